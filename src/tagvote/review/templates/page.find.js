// Finding photos, and giving them keywords. An entry with `whole` stands for a photo, and not for a tag.

const QUESTIONS = ["describe", "lacking", "like"], MOST_FOUND = 3000, COMPLETIONS = 30;

const wholePhoto = (row) => ({ row, whole: true, key: `photo ${row}` });
const findAddress = (question, value) => addressOf([[question, String(value)]], "find");
const tagCount = (row) => index.starts[0][row + 1] - index.starts[0][row];

// A word that fewer photos have or lack says more of each, so it comes first.
function suggestedFor(row) {
  if (!index.uses) {
    index.uses = new Int32Array(index.words.length);
    for (const word of index.word) index.uses[word]++;
  }
  return range(index.starts[1][row], index.starts[1][row + 1]).map(subjectOfItem).sort((a, b) => index.uses[a.word] - index.uses[b.word] || a.item - b.item);
}

// With the keywords that it was given unasked.
const offeredTo = (row) => [...[...marks.given.get(row)?.values() ?? []].filter((subject) => subject.item === undefined && marks.of(subject)?.relevant === "1"), ...suggestedFor(row)];

// Photos with the same suggestions lie together, so that a glance can check a page.
function untaggedPhotos(passes) {
  const found = range(0, SETUP.firstBox ? 0 : index.photos.length).filter((row) => !tagCount(row)).map(wholePhoto).filter(passes.other);
  const groups = Map.groupBy(found, ({ row }) => suggestedFor(row)[0]?.word);
  return [...groups].sort(([a, ofA], [b, ofB]) => (a === undefined) - (b === undefined) || ofB.length - ofA.length || a - b).flatMap(([, photos]) => photos);
}

// An entry `fits` if it comes before the fit gives out. The server sends that count, the rows, and their scores.
async function foundPhotos(passes, query) {
  const question = QUESTIONS.find((name) => query.get(name)?.trim()), typed = query.get(question)?.trim();
  if (!question) return [];
  const levels = question === "lacking" ? levelsOf(typed) : [typed], asked = levels.pop() ?? "";
  const bytes = await (await store.ask("find", {}, { [question]: asked })).arrayBuffer();
  const [fitting] = new Int32Array(bytes, 0, 1), count = (bytes.byteLength - 4) / 8;
  const rows = new Int32Array(bytes, 4, count), scores = new Float32Array(bytes, 4 + 4 * count, count), found = [];
  const spelling = index.words[wordOf(asked)]?.spelling ?? marks.keywordLike(asked)?.tag ?? asked;
  const path = SETUP.inPhotos && levels.length ? [...levels, spelling].join("|") : undefined;
  for (let place = 0; place < count && found.length < MOST_FOUND; place++) {
    if (!passes.other({ row: rows[place] })) continue;
    const entry = question === "lacking" ? { ...subjectOnPhoto(rows[place], spelling, "suggestion"), chance: scores[place], path } : wholePhoto(rows[place]);
    found.push(Object.assign(entry, { fits: place < fitting }));
  }
  return found;
}

// What is answered stays in its place, and so does all up to the cursor, which the next key is meant for.
async function relearn() {
  const query = new URLSearchParams(view.filters);
  if (view.name !== "find" || !query.get("lacking")) return;
  const fresh = new Map((await foundPhotos(filters(query), query)).map((entry) => [entry.key, entry]));
  const stays = (entry, position) => (position <= view.at && position >= view.first) || view.selected.has(position) || marks.of(entry);
  const kept = view.entries.map((entry, position) => (stays(entry, position) || position < view.first) && (fresh.get(entry.key) ?? { ...entry, fits: marks.of(entry)?.relevant === "1" }));
  for (const entry of kept) fresh.delete(entry.key);
  const rest = fresh.values();
  view.entries = kept.map((entry) => entry || rest.next().value).filter(Boolean);
  view.first = undefined;
  await goTo(view.at);
}

function paintFit() {
  if (view.first === undefined) return; // the tiles are being replaced
  const open = view.entries.filter((entry) => entry.fits && !marks.of(entry)).length, end = view.entries.findLastIndex((entry) => entry.fits && !marks.of(entry)) + 1;
  const edge = view.entries.findIndex((entry, position) => position >= end && !entry.fits && !marks.of(entry));
  [...byId("tiles").children].forEach((each, place) => {
    each.classList.toggle("beyond", !view.entries[view.first + place].fits && !marks.of(view.entries[view.first + place]));
    each.classList.toggle("edge", view.first + place === edge);
  });
  const text = open ? `${counted(open, "photo")}${edge < 0 && view.entries.length >= MOST_FOUND ? " or more" : ""} ${open === 1 ? "fits" : "fit"} well.` : `No ${view.entries.some((entry) => marks.of(entry)) ? "other " : ""}photo fits well. These come closest.`;
  if (byId("fit").firstChild?.data === text && view.edge === edge) return; // the button must outlast its click
  view.edge = edge;
  byId("fit").replaceChildren(...view.entries.length ? [text, " ", open && edge > 0 ? make("button", { onclick: () => act(() => goTo(edge)) }, "Go to where the fit gives out") : ""] : []);
}

function aboutQuestion(query) {
  const like = index.photos[query.get("like")], select = "Select some, and give them a keyword with K.";
  if (like) return [picture(Number(query.get("like"))), `Photos like ${like.image}. ${select}`];
  if (query.get("lacking")) return ["The percentage is the chance that the photo shows it. Accept or reject: each answer reorders the photos after the cursor."];
  return [query.get("describe") ? `The best described first. ${select}` : "Any photo's panel also has “Find photos like this”. The first sentence takes some seconds, while the network loads."];
}

function askToFind(question) {
  const value = byId(question).value.trim();
  document.activeElement.blur();
  const address = addressOf([[question, value], ["folder", byId("folder").value]], "find");
  history.pushState(null, "", address);
  return openView(address);
}

const levelsOf = (path) => path.split("|").map((level) => level.trim()).filter(Boolean);

// Every keyword that is in use or was given, by its path where it has one, and the parents.
async function knownKeywords() {
  const given = marks.standing().filter(({ mark }) => mark.relevant === "1" && ["suggestion", "rename"].includes(mark.topic)).map(({ mark }) => mark.to || mark.tag);
  const paths = [...given, ...(await readOnce("classes")), ...(await readOnce("branches")).map((levels) => levels.join("|"))], placed = new Set(paths.map((path) => fold(levelsOf(path).at(-1) ?? "")));
  const parents = paths.flatMap((path) => levelsOf(path).slice(0, -1).map((_, depth, levels) => `${levels.slice(0, depth + 1).join("|")}|`));
  const renamed = newNames();
  return [...new Set([...paths, ...parents, ...index.words.filter(({ id, tag }) => !placed.has(fold(tag)) && !renamed.has(id)).map(({ spelling }) => spelling)])].map((path) => [path, `|${fold(path)}`]);
}

function complete({ value }, known) {
  const typed = fold(value), starts = ([, folded]) => folded.includes(`|${typed}`);
  const found = known.filter(([, folded]) => folded.includes(typed)).sort((a, b) => starts(b) - starts(a) || a[0].length - b[0].length);
  byId("keywords").replaceChildren(...found.slice(0, COMPLETIONS).map(([path]) => new Option(path)));
}

// Among boxes, a whole photo takes no class.
const chosenRows = (most) => [...new Set((selectionShows() ? [...view.selected].slice(0, most).map(subjectAt) : [view.chosen]).map((subject) => subject?.row))].filter((row) => row >= (SETUP.firstBox ?? 0));

function askForKeyword() {
  if (view.blind || !chosenRows().length) return;
  byId("giving").hidden = false;
  byId("keyword").focus();
  byId("keyword").select();
}

// Commas and semicolons part keywords, as photo programs would read them so, unless the whole is a known word.
async function give() {
  const typed = byId("keyword").value, rows = chosenRows();
  const paths = (wordOf(levelsOf(typed).at(-1) ?? "") !== undefined && !/[,;].*\|/.test(typed) ? [typed] : typed.split(/[,;\t，；、]/)).filter(fold);
  if (!paths.length || paths.some((path) => /\|\s*$/.test(path))) throw new Error("Type a keyword, such as Rex, or one under a parent, such as Pets|Rex.");
  if (!SETUP.inPhotos && typed.includes("|")) throw new Error("Only keywords inside photos have parents. Type the keyword alone.");
  if (SETUP.moves && paths.length > 1) throw new Error("These photos have one class each.");
  if (rows.length * paths.length > MOST_AT_ONCE) throw new Error(`At most ${number(MOST_AT_ONCE)} tags can be marked at once.`);
  const keywords = paths.map(levelsOf).map((levels) => {
    const spelling = index.words[wordOf(levels.at(-1))]?.spelling ?? marks.keywordLike(levels.at(-1))?.tag ?? levels.at(-1);
    return { spelling, to: levels.length > 1 ? [...levels.slice(0, -1), spelling].join("|") : marks.pathOf(spelling) };
  });
  if (SETUP.moves && targets().every(({ topic, row }) => topic === "tag" && tagCount(row) === 1) && targets().length) return giveClass(keywords[0].spelling);
  // A photo that has the keyword needs a mark only to take back its removal or its move.
  const changes = keywords.flatMap(({ spelling, to }) => rows.map((row) => subjectOnPhoto(row, spelling, "suggestion"))
    .filter((subject) => subject.topic !== "tag" || marks.of(subject)?.relevant === "0" || (SETUP.moves && marks.given.has(subject.row)))
    .map((subject) => [subject, { relevant: "1", to: subject.topic === "tag" ? "" : to }]));
  await record(changes);
  view.selected.clear();
  view.span = undefined;
  await leaveField();
  await relearn();
  const count = new Set(changes.map(([{ row }]) => row)).size, [{ spelling, to }] = keywords;
  byId("told").replaceChildren(`Gave ${keywords.map((each) => `“${each.to || each.spelling}”`).join(", ")} to ${counted(count, "photo")}.${count < rows.length ? ` ${number(rows.length - count)} had ${to ? `“${spelling}” already, and got no new parent` : "it already"}.` : ""} `,
    SERVED ? make("a", { href: findAddress("lacking", to || spelling) }, `Find more for “${spelling}”`) : "");
}

async function giveClass(name) {
  const listed = await readOnce("classes"), to = listed.find((each) => fold(each) === fold(name)) ?? name, subjects = targets();
  if (SETUP.fixedClasses && !listed.includes(to) && wordOf(to) === undefined) throw new Error(`The set has no class “${name}”. Choose one from the list, or add it to the set's names and run tagvote update.`);
  await leaveField();
  await markTargets(({ spelling }) => (fold(spelling) === fold(to) ? { relevant: "1" } : { relevant: "0", to }), { subjects });
  if (!listed.includes(to) && wordOf(to) === undefined) tell("told", `“${to}” is a new class. Undo takes it back.`);
}

function listenToFinding() {
  for (const [id, action] of [["by-text", () => askToFind("describe")], ["by-word", () => askToFind("lacking")], ["giving", give]]) {
    byId(id).onsubmit = (event) => {
      event.preventDefault();
      act(action);
    };
  }
  for (const input of [byId("lacking"), byId("keyword")]) {
    let known;
    input.onfocus = () => { known = undefined; };
    input.oninput = () => index.starts && (known ??= knownKeywords()).then((paths) => complete(input, paths), showProblem);
  }
  byId("not-giving").onclick = () => act(leaveField);
}
