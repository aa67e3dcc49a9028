// What keys and buttons do.

const MOST_AT_ONCE = 50_000, DOUBLE_CLICK = 180; // ms; slower clicks are meant one by one
const undoable = [];
let unsaved = false;

// `changes` pairs subjects with their new answers. One undo takes them all back. Gives their number.
async function record(changes) {
  const reversed = changes.filter(([{ topic }, { relevant }]) => topic === "rename" && relevant === "1").map(([subject, { to }]) => marks.reversedBy(subject, to));
  const rivals = changes.filter(([{ row, topic }, answer]) => row !== undefined && topic !== "photo" && answer.sample !== "blind" && choosesClass(answer)).flatMap(([subject]) => marks.rivalsOf(subject));
  const distinct = [...new Map([...[...reversed.filter(Boolean), ...rivals].map((subject) => [subject, { relevant: "" }]), ...changes].map((change) => [change[0].key, change])).values()];
  if (!distinct.length) return 0;
  const step = distinct.map(([subject, answer]) => ({ subject, before: marks.of(subject), made: marks.draft(subject, answer) }));
  await store.add(step.map(({ made }) => made));
  undoable.push({ step, address: view.entries?.length ? addressOfPlace() : location.hash, path: view.path, selected: [...view.selected], entries: view.entries });
  unsaved = true;
  return distinct.length;
}

// `answerFor` gives a subject's new answer, or nothing to leave it alone.
async function markTargets(answerFor, { advance = true, subjects = targets() } = {}) {
  if (view.selected?.size > MOST_AT_ONCE) throw new Error(`At most ${number(MOST_AT_ONCE)} tags can be marked at once. Narrow the list with a filter.`);
  const inBulk = selectionShows();
  const changes = subjects.map((subject) => [subject, answerFor(subject)]).filter(([, answer]) => answer);
  if (!changes.length) return;
  const count = await record(changes);
  const onTile = view.chosen?.key === subjectAt(view.at).key;
  if (inBulk) tell("told", `${counted(count, "tag")} ${advance ? "marked" : "cleared"}. Undo takes them all back.`);
  else if (view.name === "find" && view.chosen?.whole && changes[0][1].relevant !== "1") tell("told", `Took ${changes.map(([{ spelling }]) => `“${spelling}”`).join(", ")} off this photo. Undo takes that back.`);
  if (inBulk) view.selected.clear();
  view.span = view.clicked = undefined;
  if (view.blind && advance) await goTo(nextUnmarked(view.at + 1));
  else if (advance && inBulk) await goTo(nextSelection().page[0] ?? MOVES.n()); // a page is left only when it is done
  else if (advance && onTile) await goTo(view.at + 1);
  await relearn();
}

// Rejecting a merge leaves a word the other name that it was given, and a blind "wrong" leaves a photo its new class.
function answer(relevant) {
  const paths = {}, pathOf = (spelling) => paths[`to ${spelling}`] ??= marks.pathOf(spelling);
  return markTargets((subject) => {
    const { into } = subject, before = marks.of(subject);
    if (view.blind) return { relevant, sample: "blind", to: relevant === "0" ? before?.to : "" };
    if (subject.topic === "suggestion") return { relevant, to: relevant === "1" ? subject.path || before?.to || pathOf(subject.spelling) : "" };
    return relevant === "0" && into && before?.relevant === "1" && before.to !== into ? before : { relevant, to: into };
  });
}

async function undo() {
  if (!undoable.length) return;
  const { step, address, path, selected, entries } = undoable.at(-1);
  const same = (a, b) => (a?.relevant ?? "") === b.relevant && (!b.relevant || a.to === b.to);
  const untouched = step.filter(({ subject, made }) => same(marks.of(subject), made));
  if (untouched.length) await store.add(untouched.map(({ subject, before }) => marks.draft(subject, before ?? { relevant: "" })));
  undoable.pop();
  unsaved = true;
  if (entries !== view.entries || path !== view.path) {
    // Going there is a step of its own, from which Back returns.
    history[path === view.path ? "replaceState" : "pushState"](null, "", address || "#summary");
    await openView(address, { entries });
  }
  const [{ subject }] = step, at = view.entries ? positionOfKey(view.blind ? subject.key : new URLSearchParams(address.split("?")[1]).get("at")) : -1;
  if (at >= 0) await goTo(at);
  if (entries === view.entries) view.selected = new Set(selected);
  if (at >= 0 && !selected.length && !view.blind && view.chosen.key !== subject.key && rowsOf(view.chosen).includes(subject.row)) await choose(subject);
  const left = step.length - untouched.length;
  tell("told", `Took back ${counted(untouched.length, "mark")}.${left ? ` Left ${number(left)} that another tab has changed since.` : ""}`);
}

function save() {
  if (byId("save").disabled) return;
  const name = byId("judge").value.trim();
  const href = URL.createObjectURL(new Blob([marksAsFile(name)], { type: "text/csv" }));
  make("a", { href, download: `${["judgements", name].filter(Boolean).join("-")}.csv` }).click();
  unsaved = false;
}

// Another judge's marks stay theirs. One's own come back, unless there is a later answer.
async function importMarks(found) {
  const isOwn = ({ judge, judge_id: id }) => (id ? id === store.judge : !judge || !SERVED || judge === byId("judge").value.trim());
  const matched = found.map(({ judge, judge_id: id, ...mark }) => ({ subject: subjectOfMark(mark), mark, judge, id, own: isOwn({ judge, judge_id: id }) })).filter(({ subject }) => subject);
  const theirs = matched.filter(({ own }) => !own), whose = [...new Set(theirs.map(({ judge }) => judge || "another judge"))].join(" and ");
  if (theirs.length && !await store.addOthers(theirs, whose)) return;
  const mine = matched.filter(({ own, mark }) => (own || !SERVED) && mark.relevant);
  const fresh = mine.filter(({ subject, mark }) => !(mark.time && marks.of(subject)?.time > mark.time));
  if (!SERVED && !byId("judge").value && found[0].judge) browserStore.setName(found[0].judge);
  await record(fresh.map(({ subject, mark }) => [subject, mark]));
  offerReleasedMarks();
  await openView(location.hash);
  const also = (count, text) => (count ? ` Left out ${number(count)} ${text}.` : "");
  const told = SERVED && theirs.length ? `${counted(theirs.length, "mark")} by ${whose}${fresh.length ? `, and ${number(fresh.length)} of yours` : ""}` : counted(fresh.length, "mark");
  tell("told", `Imported ${told}.${also(found.length - matched.length, "whose photos are not here")}${also(mine.length - fresh.length, "that you have changed since")}`);
}

function offerReleasedMarks() {
  byId("released").replaceChildren(...[...releasedMarks()].map(([judge, found]) => make("p.caveat", {},
    `This browser holds ${counted(found.length, "mark")} ${judge && `by ${judge} `}on these photos from tagvote 0.1. `,
    make("button", { onclick: () => act(() => importMarks(found)) }, "Take them over"))));
}

function askForName() {
  if (!view.word) return;
  byId("renaming").hidden = false;
  const mark = marks.of(subjectOnWord("rename", view.word.spelling));
  Object.assign(byId("new-name"), { value: mark?.relevant === "1" ? mark.to : view.word.spelling }).select();
  byId("new-name").focus();
}

// The name of another word merges the two. Its own name takes a renaming back.
async function rename() {
  const typed = byId("new-name").value.trim().replace(/\s*\|\s*/g, "|"), subject = subjectOnWord("rename", view.word.spelling), other = wordOf(typed);
  const merges = other !== undefined && other !== view.word.id, to = merges ? index.words[other].spelling : typed;
  if (!fold(typed)) throw new Error("A word needs a name. To remove it, select its photos and mark them wrong.");
  if (to !== subject.spelling) await record([[subject, { relevant: "1", to }]]);
  else if (marks.of(subject)) await record([[subject, { relevant: "" }]]);
  if (to !== subject.spelling) tell("told", `“${subject.spelling}” will ${merges ? "join" : "be called"} “${to}” when you export or apply.`);
  await leaveField();
}

async function protect() {
  const on = !marks.shielded.has(view.word.id);
  await record([[subjectOnWord("protection", view.word.spelling), { relevant: on ? "1" : "" }]]);
  tell("told", on ? `No verdict will doubt or remove “${view.word.spelling}”. Your own marks still can.` : "");
}

function leaveField() {
  byId("renaming").hidden = byId("giving").hidden = true;
  document.activeElement.blur();
  return goTo(view.at);
}

function cancel() {
  if (byId("enlarged").hidden) view.selected?.clear();
  view.span = undefined;
  enlarge(false);
}

const MOVES = {
  arrowleft: () => view.at - 1,
  arrowright: () => view.at + 1,
  arrowup: () => view.at - columns(),
  arrowdown: () => view.at + columns(),
  home: () => 0,
  end: () => Infinity,
  p: () => (view.blind ? view.at : view.first - PAGE),
  n: () => (view.blind || view.first + PAGE >= view.entries?.length ? view.at : view.first + PAGE),
};
const ACTIONS = {
  r: () => answer("1"),
  w: () => answer("0"),
  m: () => view.blind || (targets().some(proposalFor) ? markTargets((subject) => proposalFor(subject) && { relevant: "0", to: proposalFor(subject) }) : SETUP.moves && askForKeyword()),
  t: () => keepCopies(0, view.entries.slice(view.at, view.at + 1)),
  o: () => keepCopies(-1, view.entries.slice(view.at, view.at + 1)),
  b: () => keepCopies(undefined, view.entries.slice(view.at, view.at + 1)),
  "all first": () => keepCopies(0, view.entries.filter((entry) => !isAnswered(entry))),
  "all last": () => keepCopies(-1, view.entries.filter((entry) => !isAnswered(entry))),
  c: () => markTargets((subject) => shownMark(subject) && { relevant: "" }, {
    advance: false, subjects: view.chosen?.whole && view.name === "untagged" ? chosenRows().flatMap(offeredTo) : targets(),
  }),
  k: askForKeyword,
  u: undo,
  s: save,
  a: selectAll,
  e: () => enlarge(),
  enter: () => enlarge(),
  " ": () => toggle(view.at),
  escape: cancel,
  f: () => byId(view.name === "find" ? "describe" : "text").focus(),
  f2: askForName,
  protect,
};

function press(key, extend) {
  const pressedAt = performance.now();
  act(() => {
    tell("told", "");
    return Object.hasOwn(MOVES, key) ? move(MOVES[key](), extend) : ACTIONS[key]();
  }, pressedAt);
}

// Where the layout has no Latin letters, a key counts as the letter that is usually in its place.
function keyOf({ key = "", code }) {
  return (/^[ -~]+$/.test(key) ? key : code?.match(/^Key(.)$/)?.[1] ?? key).toLowerCase();
}

function onKey(event) {
  const { target } = event, pressed = keyOf(event);
  const key = event.ctrlKey || event.metaKey ? !event.shiftKey && { z: "u", a: "a" }[pressed] : pressed;
  const ownKey = key === " " || key === "enter";
  if (ownKey && event.repeat && target.matches("button")) return event.preventDefault();
  if (target.matches("input") && key === "escape") return act(leaveField);
  if (event.altKey || target.matches("input, select") || (ownKey && target.matches("a, button, summary"))) return;
  const plain = !event.ctrlKey && !event.metaKey;
  if (view.words && plain && event.key?.length === 1) return byId("search").focus(); // where the letter then goes
  if (!Object.hasOwn(MOVES, key) && !Object.hasOwn(ACTIONS, key)) return;
  if (!view.entries && key !== (plain ? "s" : "u")) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) press(key, event.shiftKey); // a held key must not mark unseen tags
}

function listen() {
  addEventListener("keydown", onKey);
  for (const button of document.querySelectorAll("[data-key]")) {
    const { key } = button.dataset;
    // It takes no focus from a click, or Space would press it again. Nor does a double click mark an unseen photo.
    button.onmousedown = (event) => event.preventDefault();
    let last = -Infinity;
    button.onclick = ({ detail, timeStamp }) => {
      if (detail > 0 && timeStamp - last < DOUBLE_CLICK && "rwmtob".includes(key)) return;
      last = timeStamp;
      press(key);
    };
  }
  listenToTiles();
  const onEnter = (id, action) => {
    byId(id).onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) act(action);
    };
  };
  byId("enlarged").onclick = ({ detail }) => detail < 2 && act(() => enlarge(false));
  byId("question").addEventListener("click", ({ target }) => target.closest(".picture") && act(() => enlarge(true)));
  byId("evidence").addEventListener("click", ({ target }) => target.matches("#evidence > div > .picture *") && act(() => enlarge(true)));
  byId("search").oninput = byId("order").onchange = () => act(searchWords);
  onEnter("search", () => byId("words").firstChild?.click());
  onEnter("text", leaveField);
  onEnter("judge", leaveField);
  for (const id of FILTERS) {
    let byPointer = false; // then the keys go back to the photos
    byId(id).onpointerdown = () => { byPointer = id !== "text"; };
    byId(id).addEventListener("keydown", () => { byPointer = false; });
    byId(id).oninput = () => act(() => view.filters.some(([name, value]) => FILTERS.includes(name) && byId(name).value !== value) && refilter({ focus: byPointer }));
  }
  byId("renaming").onsubmit = (event) => {
    event.preventDefault();
    act(rename);
  };
  byId("judge").onchange = ({ target }) => act(() => store.askName(target.value.trim()));
  byId("judges").onchange = ({ target }) => act(() => browserStore.choose(target.value));
  listenToEdits();
  listenToFinding();
  byId("import").onclick = () => byId("file").click();
  byId("file").onchange = ({ target }) => act(async () => {
    const [file] = target.files;
    try {
      if (file) await importMarks(await marksInFile(file));
    } finally {
      target.value = "";
    }
  });
  addEventListener("hashchange", ({ newURL }) => act(() => openView(new URL(newURL).hash)));
  addEventListener("beforeunload", (event) => {
    if (!SERVED && storage.failed && unsaved) event.preventDefault();
  });
  for (const [id, size] of [["top", "--top"], ["controls", "--bottom"]]) {
    new ResizeObserver(() => document.documentElement.style.setProperty(size, `${byId(id).offsetHeight}px`)).observe(byId(id));
  }
}

async function start() {
  const [answers] = await Promise.all([readTable("answers"), readIndex(), storageIsReady]);
  await store.open(answers);
  const folders = allFolders();
  for (const folder of folders) byId("folder").add(new Option(folder, folder));
  byId("folder").hidden = !folders.length;
  offerReleasedMarks();
  await openView(location.hash);
}

listen();
act(start);
