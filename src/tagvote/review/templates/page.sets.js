// What only training sets have: boxes, leaks between splits, and photos that leave the set.

const WHOLE = "*"; // the tag of a mark on a photo itself
const isBox = (row) => row >= SETUP.firstBox;
const photoItself = (row) => ({ topic: "photo", row, spelling: WHOLE, key: `itself ${row}` });

// What an export does where a label is wrong, if that is more than to drop the label: as an order, and when done.
const fateOfWrong = (row) => (isBox(row) ? ["delete box", "deleted"] : SETUP.needsLabel && tagCount(row) === 1 ? ["leave out", "left out"] : undefined);

// The class that this judge chose instead: on the label itself, or by accepting another.
function movedTo(subject) {
  if (subject.topic !== "tag") return undefined;
  const accepted = SETUP.moves && tagCount(subject.row) === 1 && [...marks.given.get(subject.row)?.values() ?? []].find((each) => marks.of(each)?.relevant === "1");
  return marks.of(subject)?.to || accepted?.spelling;
}

// Training comes first, then validation, and then the tests.
const splitOrder = (split) => `${[/train/i, /val|dev/i, /./].findIndex((pattern) => pattern.test(split))} ${split}`;

// In each group, the copies in the split at that place in its order stay, and the others leave. Without a place all stay.
async function keepCopies(place, groups) {
  if (view.name !== "leaks") return;
  if (!groups.length) return tell("told", "All are settled. To change one, choose it and press T, O or B.");
  const changes = groups.flatMap(({ rows, splits }) => {
    const kept = splits.filter(Boolean).map(splitOrder).sort().at(place);
    return rows.map((row, n) => [photoItself(row), { relevant: place === undefined || !splits[n] || splitOrder(splits[n]) === kept ? "1" : "0" }]);
  });
  await record(changes);
  if (groups.length === 1) await goTo(view.at + 1);
  tell("told", `An export leaves out ${counted(changes.filter(([, { relevant }]) => relevant === "0").length, "photo")} of ${counted(groups.length, "leak")}. Undo takes that back.`);
}

const splitLines = ({ rows, splits }) => make("span.pictures", {}, rows.slice(0, 4).map((row, place) => make("span.remark", {}, make("b", {}, splits[place]), markLabel(photoItself(row)))));

function aboutLeak({ rows, splits }) {
  const members = rows.slice(0, 12).map((row, place) => make("div", {}, picture(row), make("p.note", {}, index.photos[row].image), chips(splits[place], [photoItself(row)])));
  return [make("p", {}, "A model that trains on one of these has seen the other. Keep one split's copies, or choose a photo to mark it alone."), make("div.members", {}, members)];
}
