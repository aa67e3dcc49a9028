// The views, and what keys and buttons do. The address holds the place: #view[/tag]/position.

const PAGE = 48, WORDS_SHOWN = 200;
const AIM = Math.max(300, 2 * SETUP.needed); // right tags in the blind sample
const JUDGE_KEY = "tagvote judge";

let marks = new Marks(storage.read(JUDGE_KEY) ?? "");
let undoable = [], unsaved = false;
let view = {}; // its name; for a list also address, length, position (`at`) and chosen `item`

// Actions wait for one another, so that quick keys never land on a tag that is still loading.
let queue = Promise.resolve();
function act(action) {
  queue = queue.then(async () => {
    document.body.ariaBusy = true;
    try {
      await action();
    } catch (error) {
      view.item = undefined;
      byId("problem").textContent = error.message;
    }
    showMarks();
    document.body.ariaBusy = false;
  });
}

async function openView(address) {
  byId("problem").textContent = "";
  const [name, ...rest] = address.slice(1).split("/");
  const position = Number.parseInt(rest[name === "tag" ? 1 : 0]);
  const word = name === "tag" && (await readWords()).find(({ tag }) => encodeURIComponent(tag) === rest[0]);
  if (word) {
    view = { name: "tags", address: `#tag/${rest[0]}`, table: "uses", start: word.start, length: word.photos };
    byId("word").textContent = word.spelling;
  } else if (["suspects", "suggestions", "pairs"].includes(name)) {
    view = { name, address: `#${name}`, table: name, start: 0, length: SETUP.tables[name].length };
  } else if (name === "blind") {
    const sample = await readSample();
    view = { name, address: "#blind", sample, length: sample.length };
  } else {
    view = { name: ["tag", "tags"].includes(name) ? "tags" : "summary" };
  }
  for (const part of document.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").includes(word ? "tag" : view.name);
  }
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view.name}` ? "page" : null;
  for (const id of ["tiles", "evidence", "question"]) byId(id).replaceChildren();
  byId("empty").hidden = view.length !== 0;
  byId("controls").hidden = !view.length;
  scrollTo(0, 0);
  if (view.name === "tags" && !word) await searchWords();
  else if (view.length) await goTo(Number.isNaN(position) ? whereLeftOff() : position);
}

// The place in the long list of suspects is remembered, until a run changes that list.
const placeKey = () => `tagvote place ${JSON.stringify([SETUP.collection, marks.judge])}`;

function whereLeftOff() {
  if (view.sample) return nextUnanswered(0);
  const place = view.name === "suspects" && storage.read(placeKey());
  return place && place.list === SETUP.tables.suspects.files[0] ? place.at : 0;
}

async function searchWords() {
  // Upper case first, which folds ß as the tags' own normalisation does.
  const fold = (text) => text.normalize("NFKC").toUpperCase().toLowerCase().replace(/\s/g, "").replaceAll("ς", "σ");
  const query = fold(byId("search").value), field = byId("order").value;
  const found = (await readWords()).filter((word) => (word.folded ??= fold(word.tag)).includes(query));
  found.sort((a, b) => (b.folded === query) - (a.folded === query) || b[field] - a[field]);
  const more = found.length > WORDS_SHOWN ? `; the first ${WORDS_SHOWN} are shown` : "";
  byId("found").textContent = `${counted(found.length, "tag")}${more}.`;
  byId("words").replaceChildren(...found.slice(0, WORDS_SHOWN).map(wordLink));
}

// A mark made while browsing was made with the score in sight, so the sample asks again.
function shownMark(item) {
  const mark = marks.of(item);
  return view.sample && !mark?.blind ? undefined : mark;
}

function nextUnanswered(from) {
  const at = view.sample.findIndex((item, place) => place >= from && !shownMark(item));
  return at < 0 ? view.length - 1 : at;
}

async function goTo(position) {
  if (!view.length) return;
  const at = view.at = Math.max(0, Math.min(position, view.length - 1));
  history.replaceState(null, "", view.sample ? view.address : `${view.address}/${at}`);
  byId("place").textContent = `${number(at + 1)} of ${number(view.length)}`;
  if (view.sample) {
    view.item = await readTag([view.sample[at].row, view.sample[at].place]);
    return byId("question").replaceChildren(...question(view.item));
  }
  if (view.name === "suspects") storage.write(placeKey(), { list: SETUP.tables.suspects.files[0], at });
  const first = at - at % PAGE;
  if (first !== view.first) {
    const records = await readRecords(view.table, view.start + first, view.start + Math.min(first + PAGE, view.length));
    view.items = await Promise.all(records.map(view.name === "pairs" ? readPair : readTag));
    view.first = first;
    byId("tiles").className = view.name;
    byId("tiles").replaceChildren(...view.items.map((item, place) => tile(item, () => act(() => goTo(first + place)))));
  }
  const tiles = [...byId("tiles").children];
  tiles.forEach((each, place) => { each.ariaCurrent = place === at - first; });
  await choose(view.items[at - first]);
  tiles[at - first].scrollIntoView({ block: "nearest" });
}

async function choose(item) {
  view.item = item;
  byId("problem").textContent = "";
  byId("evidence").replaceChildren(await evidence(item, (other) => act(() => choose(other))));
}

// A run takes judgements only of the tags that photos have.
const markable = () => view.item && view.item.verdict !== "suggested";

// `right` is true, false, or undefined to take the mark away.
async function judge(right) {
  const { item } = view;
  if (!markable() || (right === undefined && !shownMark(item))) return;
  undoable.push({ item, before: marks.of(item), address: `${view.address}/${view.at}` });
  unsaved = true;
  if (right === undefined) return marks.put(keyOf(item), undefined);
  marks.set(item, right, Boolean(view.sample));
  if (view.sample) await goTo(nextUnanswered(view.at + 1));
  else if (item.tag === view.items[view.at - view.first].tag) await goTo(view.at + 1);
}

async function undo() {
  if (!undoable.length) return;
  const { item, before, address } = undoable.pop();
  marks.put(keyOf(item), before);
  unsaved = true;
  await openView(address);
  if (!view.sample) await choose(item);
}

async function save() {
  if (!marks.all.size) return;
  const href = URL.createObjectURL(new Blob([await marks.csv()], { type: "text/csv" }));
  make("a", { href, download: `${["judgements", marks.judge].filter(Boolean).join("-")}.csv` }).click();
  unsaved = false;
}

function changeJudge() {
  const before = marks, name = byId("judge").value.trim();
  if (name === before.judge) return;
  marks = new Marks(name);
  if (!before.judge) marks.takeOver(before); // whoever began without a name
  storage.write(JUDGE_KEY, name);
  undoable = [];
  if (view.sample) return goTo(nextUnanswered(0));
}

function showMarks() {
  for (const label of document.querySelectorAll(".mark")) {
    const mark = shownMark(label.item);
    label.className = mark ? `mark ${mark.right ? "right" : "wrong"}` : "mark";
    label.textContent = mark ? (mark.right ? "✓ right" : "✗ wrong") : "";
  }
  byId("marked").textContent = counted(marks.all.size, "mark");
  byId("save").disabled = !marks.all.size;
  for (const button of document.querySelectorAll(".marking")) button.disabled = !markable();
  byId("undo").disabled = !undoable.length;
  byId("unstored").hidden = !storage.failed;
  if (view.sample) showProgress();
}

function showProgress() {
  const answers = view.sample.map(shownMark).filter(Boolean);
  const right = answers.filter((mark) => mark.right).length, enough = right >= SETUP.needed;
  let advice = `Calibrating needs ${number(SETUP.needed)} right ones: ${number(SETUP.needed - right)} to go.`;
  if (enough) advice = `That is enough to calibrate. About ${number(AIM)} right ones make it sharper.`;
  if (right >= AIM) advice = "That is plenty. Save your marks.";
  if (answers.length === view.length) advice = `That is the whole sample${enough ? "" : ", though too few to calibrate"}. Save your marks.`;
  Object.assign(byId("progress"), { max: enough ? AIM : SETUP.needed, value: right });
  byId("advice").textContent = `${number(answers.length)} judged, ${number(right)} right. ${advice}`;
}

const columns = () => view.sample ? 1 : getComputedStyle(byId("tiles")).gridTemplateColumns.split(" ").length;
const ACTIONS = new Map(Object.entries({
  r: () => judge(true),
  w: () => judge(false),
  c: () => judge(undefined),
  u: undo,
  s: save,
  arrowleft: () => goTo(view.at - 1),
  arrowright: () => goTo(view.at + 1),
  arrowup: () => goTo(view.at - columns()),
  arrowdown: () => goTo(view.at + columns()),
  home: () => goTo(0),
  end: () => goTo(view.length - 1),
  p: () => view.items && goTo(view.first - PAGE),
  n: () => view.items && goTo(view.first + PAGE),
}));

addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (!ACTIONS.has(key) || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  if (!view.length && key !== "s") return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) act(ACTIONS.get(key)); // a held key must not mark unseen tags
});
for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => act(ACTIONS.get(button.dataset.key));
byId("search").oninput = byId("order").onchange = () => act(searchWords);
byId("search").onkeydown = ({ key, isComposing }) => {
  if (key === "Enter" && !isComposing) act(() => byId("words").firstChild?.click());
};
byId("judge").value = marks.judge;
byId("judge").onchange = () => act(changeJudge);
byId("judge").onkeydown = ({ key, target }) => {
  if (key === "Enter") target.blur();
};
addEventListener("hashchange", ({ newURL }) => act(() => openView(new URL(newURL).hash)));
addEventListener("storage", ({ key }) => {
  if (!key || key.startsWith(marks.prefix)) act(() => marks.reload());
});
addEventListener("beforeunload", (event) => {
  if (storage.failed && unsaved) event.preventDefault();
});
act(() => openView(location.hash));
