// Opening a view, and keeping all that it shows up to date. The address is #view[/tag][?filters].

const WORDS_SHOWN = 200, FILTERS = ["text", "verdict", "folder"];
const PATIENCE = 1000; // ms

// Actions wait for one another, so that quick keys never land on a tag that is still loading.
let queue = Promise.resolve();
let deafUntil = 0; // keys pressed before a failure or a long wait was over were meant for the photo in sight
function act(action, pressedAt = Infinity) {
  queue = queue.then(async () => {
    if (pressedAt < deafUntil) return;
    document.body.ariaBusy = true;
    const waiting = setTimeout(() => { byId("waiting").hidden = false; }, PATIENCE);
    try {
      if (index.starts) tell("problem", "");
      if (index.starts || action === start) await action();
    } catch (error) {
      showProblem(error);
      deafUntil = performance.now() + PATIENCE;
    }
    clearTimeout(waiting);
    if (!byId("waiting").hidden) deafUntil = Math.max(deafUntil, performance.now());
    byId("waiting").hidden = true;
    if (index.starts) repaint();
    document.body.ariaBusy = false;
  });
}

const tell = (id, text) => { byId(id).textContent = text; };
const showProblem = ({ message }) => tell("problem", message);

function addressOf(query, path = view.path) {
  const given = new URLSearchParams([...query].filter(([, value]) => value)).toString();
  return `#${path}${given && "?"}${given}`;
}

// By what is there and not by its number, as marks change a list between visits.
const addressOfPlace = () => addressOf([...view.filters, ["at", view.blind ? "" : subjectAt(view.at).key]]);

// Not if the reviewer has gone on meanwhile. Browsers limit how often it may be done.
function rememberPlace() {
  const { opened } = view, address = addressOfPlace();
  clearTimeout(rememberPlace.timer);
  rememberPlace.timer = setTimeout(() => {
    if (view.opened === opened && location.hash === opened) history.replaceState(null, "", address);
    if (view.opened === opened && location.hash === address) view.opened = location.hash;
  }, 150);
}

function positionOfKey(key) {
  const [row, word] = (key ?? "").split(" ").map(Number);
  return view.entries.findIndex((entry) => (typeof entry === "number" ? index.row[entry] === row && index.word[entry] === word : entry.key === key));
}

// `entries` are those of an earlier visit, for undo.
async function openView(address, { focus, entries } = {}) {
  const [path, search] = address.slice(1).split("?"), query = new URLSearchParams(search), [asked, tag] = path.split("/");
  const word = asked === "tag" ? index.words.find((each) => encodeURIComponent(each.tag) === tag) : undefined;
  const name = word ? "tag" : asked.startsWith("tag") ? "tags" : Object.hasOwn(LISTS, asked) || asked === "missing" ? asked : "summary";
  let failure; // Find stays open for another question
  entries ??= await Promise.resolve(LISTS[name]?.(filters(query), query, word)).catch((error) => {
    if (name !== "find") throw error;
    failure = error;
    return [];
  });
  view = { name, path, word, entries, opened: address, blind: name === "blind", selected: new Set(), filters: [...FILTERS, ...QUESTIONS, "to", "reason"].map((id) => [id, query.get(id) ?? ""]) };
  for (const part of document.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(name);
  for (const link of document.querySelectorAll("nav a")) {
    const tab = link.parentNode.id ? name : { tag: "tags", untagged: "missing", suggestions: "missing" }[name] ?? name;
    link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  }
  for (const id of ["tiles", "evidence", "question", "told", "fit"]) byId(id).replaceChildren();
  for (const [id, value] of view.filters) if (document.activeElement !== byId(id)) byId(id).value = value;
  byId("verdict").options[0].text = name === "suspects" ? "Suspect" : "Any verdict";
  byId("verdict").options[5].hidden = name !== "suspects";
  byId("tiles").className = name;
  byId("enlarged").hidden = byId("renaming").hidden = byId("giving").hidden = true;
  const unasked = name === "find" && (failure || !QUESTIONS.some((id) => query.get(id)));
  byId("empty").hidden = entries?.length !== 0 || unasked;
  byId("controls").hidden = !entries || unasked;
  tell("place", "");
  scrollTo(0, 0);
  if (word) byId("word").replaceChildren(word.spelling, ...ON_WORDS.map((topic) => markLabel(subjectOnWord(topic, word.spelling))));
  const only = query.get("to") ? `those proposed as “${query.get("to")}”` : query.get("reason") && `those with the reason “${query.get("reason")}”`;
  byId("narrowed").replaceChildren(...only ? [`Only ${only}. `, make("a", { href: "#suspects" }, "Show all")] : []);
  if (name === "find") byId("asked").replaceChildren(...aboutQuestion(query));
  if (failure) throw failure;
  if (unasked) byId("describe").focus();
  if (unasked && SERVED) store.ask("find", {}, { describe: "photo" }).catch(() => {}); // so that the network loads while they type
  if (name === "tags" || name === "missing") {
    view.words = countWords();
    searchWords();
  }
  renewEdits();
  if (!entries) return;
  const at = positionOfKey(query.get("at"));
  await goTo(at >= 0 ? at : name === "marks" ? 0 : nextUnmarked(0), { focus });
}

function refilter(options) {
  const address = addressOf(view.filters.map(([id, value]) => [id, FILTERS.includes(id) ? byId(id).value : value]));
  history.replaceState(null, "", address);
  return openView(address, options);
}

function searchWords() {
  const query = fold(byId("search").value), field = view.name === "missing" ? "lacking" : byId("order").value;
  const found = view.words.filter(({ names, lacking }) => names.some((name) => name.includes(query)) && (view.name === "tags" || query || lacking));
  found.sort((a, b) => b.names.includes(query) - a.names.includes(query) || b[field] - a[field]);
  tell("found", `${counted(found.length, "different tag")}${found.length > WORDS_SHOWN ? `; the first ${WORDS_SHOWN} are shown` : ""}.${marks.given.size ? " New keywords are listed here once you have written them and run tagvote update." : ""}`);
  byId("words").replaceChildren(...found.slice(0, WORDS_SHOWN).map(wordLink));
}

const repaintSoon = inBackground(repaint);

function repaint() {
  for (const element of document.querySelectorAll(".live")) element.paint();
  const selected = view.selected?.size ?? 0;
  const subjects = selected > PAGE && selectionShows() ? [...view.selected].slice(0, PAGE).map(subjectAt).flatMap(subjectsOf) : targets();
  const offered = view.chosen?.whole || (subjects.length && subjects.every(({ topic }) => topic !== "tag"));
  tell("marked", number(marks.standing().length));
  const itself = subjects[0]?.topic === "photo", fate = subjects.length && fateOfWrong(subjects[0].row);
  tell("yes", itself ? "Keep" : offered ? "Accept" : "Right");
  tell("no", itself ? "Leave out" : offered ? "Reject" : fate ? `Wrong: ${fate[0]}` : "Wrong");
  tell("selected", selected ? `${number(selected)} selected` : "");
  if (canSelect() && view.first !== undefined) tell("scope", nextSelection().whole && view.entries.length > PAGE ? "all pages" : "page");
  for (const button of document.querySelectorAll(".marking")) Object.assign(button, { disabled: !subjects.length, hidden: view.name === "leaks" && !itself });
  byId("ask-keyword").hidden = view.blind || !chosenRows(PAGE).length || itself;
  tell("give", `Give to ${selectionShows() ? `the ${number(selected)} selected` : isBox(view.chosen?.row) ? "this box" : "this photo"}`);
  byId("move").hidden = view.blind || !(SETUP.classes && subjects.length && !offered);
  byId("move").disabled = !SETUP.moves && selected <= PAGE && !subjects.some(proposalFor);
  byId("save").disabled = !marks.own.size && !marks.elsewhere.size;
  byId("undo").disabled = !undoable.length;
  byId("unstored").hidden = SERVED || !storage.failed;
  if (view.word) tell("protect", marks.shielded.has(view.word.id) ? "Stop protecting" : "Protect");
  if (view.blind) showProgress();
  else if (view.entries) paintTiles();
}

// It never asks for more than the sample can still give.
function showProgress() {
  const answers = view.entries.map(subjectOfItem).map(shownMark).filter(Boolean), left = view.entries.length - answers.length;
  const right = answers.filter(({ relevant }) => relevant === "1").length, { needed } = SETUP;
  const aim = Math.min(Math.max(300, 2 * needed), view.entries.length), short = right < needed, hopeless = right + left < needed;
  let advice = `Each answer corrects the chances. ${answers.length < aim ? `${number(aim)} are plenty.` : "That is plenty."}`;
  if (needed) advice = `That is enough to calibrate. ${answers.length < aim ? `${number(aim)} answers make it sharper.` : ""}`;
  if (short) advice = `Calibrating needs ${number(needed)} right ones: ${number(needed - right)} to go.`;
  if (hopeless) advice = "This collection has too few tags to calibrate the threshold. Your answers still overrule its verdicts.";
  if (!left) advice = `That is the whole sample. ${hopeless ? advice : ""}`;
  Object.assign(byId("progress"), short && !hopeless ? { max: needed, value: right } : { max: aim, value: answers.length });
  tell("advice", `${number(answers.length)} judged, ${number(right)} right. ${advice}`);
}
