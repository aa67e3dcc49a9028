// The open list: its cursor, its selection and the panel beside it.

const PAGE = 60;

// `name`, and for a list `entries`, the cursor `at`, the `selected` positions and the `chosen` subject.
let view = {};

const columns = () => (view.blind ? 1 : getComputedStyle(byId("tiles")).gridTemplateColumns.split(" ").length);
const subjectAt = (position) => subjectOf(view.entries[position]);
// The keys mark what is in sight: the selection, unless it lies on other pages or behind an enlarged photo.
const selectionShows = () => view.selected?.size > 0 && byId("enlarged").hidden && range(view.first, view.first + PAGE).some((position) => view.selected.has(position));
const targets = () => (selectionShows() ? [...view.selected].sort((a, b) => a - b).map(subjectAt) : [view.chosen]).flatMap(subjectsOf).filter((subject) => subject?.topic);

// A whole photo stands for the words on its tile: those without an answer, while there are any.
function subjectsOf(entry) {
  if (!entry?.whole) return [entry];
  const shown = offeredTo(entry.row).filter((subject) => view.name === "untagged" || marks.of(subject)?.relevant === "1"), open = shown.filter((subject) => !marks.of(subject));
  return open.length ? open : shown;
}

const isAnswered = (entry) => (entry.splits ? entry.rows.some((row) => marks.of(photoItself(row))) : entry.whole ? view.name === "untagged" && marks.of(subjectsOf(entry)[0] ?? entry) : shownMark(entry));
// A mark made while browsing was made with the score in sight, so the blind sample asks again.
function shownMark(subject) {
  const mark = marks.of(subject);
  return view.blind && mark?.sample !== "blind" ? undefined : mark;
}

function nextUnmarked(from) {
  for (let at = from; at < view.entries.length; at++) if (!isAnswered(subjectAt(at))) return at;
  return view.blind ? view.entries.length - 1 : from;
}

async function goTo(position, { focus = true } = {}) {
  if (!view.entries?.length) return;
  const at = view.at = Math.max(0, Math.min(position, view.entries.length - 1)), first = at - at % PAGE;
  view.chosen = undefined; // so that a failure below leaves nothing unseen to be marked
  byId("place").textContent = `${number(at + 1)} of ${number(view.entries.length)}`;
  if (view.blind) {
    byId("question").replaceChildren(...await question(subjectAt(at)));
    view.chosen = subjectAt(at);
    return showEnlarged();
  }
  rememberPlace();
  if (first !== view.first) {
    byId("tiles").replaceChildren(...await Promise.all(view.entries.slice(first, first + PAGE).map(subjectOf).map(tile)));
    view.first = first;
  }
  await showEvidence(subjectAt(at));
  const current = byId("tiles").children[at - first];
  if (focus) current.focus({ preventScroll: true });
  if (focus) current.scrollIntoView({ block: "nearest" });
}

async function showEvidence(subject) {
  const panel = byId("evidence"), samePhoto = subject.row !== undefined && subject.row === view.chosen?.row;
  panel.replaceChildren(await evidence(subject));
  if (!samePhoto) panel.scrollTop = 0;
  view.chosen = subject;
  showEnlarged();
}

// From the panel: another tag of the photo, or of a group's photos.
async function choose(subject) {
  view.selected.clear();
  if (subjectAt(view.at).group) view.chosen = subject;
  else await showEvidence(subject);
  [...byId("evidence").querySelectorAll("button")].find((chip) => chip.subject.key === subject.key)?.focus({ preventScroll: true });
}

function showEnlarged() {
  const box = byId("enlarged"), { chosen } = view;
  if (box.hidden) return;
  box.replaceChildren(
    make("h2", {}, chosen.into ? `${chosen.spelling} → ${chosen.into}` : chosen.spelling, chosen.whole && offersLine(chosen.row), markLabel(chosen), make("button", {}, make("kbd", {}, "Esc"), " Close")),
    make("div.pictures", {}, rowsOf(chosen).slice(0, 4).map(largePicture)));
}

function enlarge(wanted = byId("enlarged").hidden) {
  byId("enlarged").hidden = !(wanted && view.chosen);
  showEnlarged();
}

const between = (a, b) => range(Math.min(a, b), Math.max(a, b) + 1);
const canSelect = () => view.entries?.length && !view.blind && !["duplicates", "leaks"].includes(view.name) && byId("enlarged").hidden;

// With `extend`, all from where it began is selected, beside what was selected before.
async function move(position, extend) {
  if (!view.entries?.length) return;
  if (!extend || !canSelect()) view.span = undefined;
  else view.span ??= { from: view.at, before: [...view.selected] };
  await goTo(position);
  if (view.span) view.selected = new Set([...view.span.before, ...between(view.span.from, view.at)]);
}

function toggle(position) {
  view.span = undefined;
  if (canSelect() && !view.selected.delete(position)) view.selected.add(position);
}

// This page first, and then the whole list. Marks already made are left out, but for their own list.
function nextSelection() {
  const unmarked = (positions) => positions.filter((position) => {
    const entry = view.entries[position], isJudged = marks.others.size && marks.others.has(subjectOf(entry).key);
    return view.name === "marks" || !(isJudged || (typeof entry === "number" ? marks.ofItem.get(entry)?.relevant : isAnswered(entry)));
  });
  const onPage = unmarked(range(view.first, Math.min(view.first + PAGE, view.entries.length)));
  // Among found photos it stops where the fit gives out, unless the page lies beyond that.
  const fits = (position) => view.entries[position].fits, within = onPage.some(fits) ? fits : () => true, page = onPage.filter(within);
  const whole = page.length > 0 && page.every((position) => view.selected.has(position));
  return { whole, page, positions: () => (whole ? unmarked(range(0, view.entries.length)).filter(within) : page) };
}

function selectAll() {
  if (!canSelect()) return;
  const { page, positions } = nextSelection();
  view.selected = new Set([...view.selected, ...positions()]);
  if (page.length) return;
  tell("told", "All on this page are marked.");
  deafUntil = performance.now() + 500; // the key that follows was meant for a selection
}

// What another tab marks leaves the selection, or the next key would overwrite it unseen.
function deselect(newMarks) {
  if (!view.selected?.size || !newMarks.length) return;
  const keys = new Set(newMarks.map((mark) => subjectOfMark(mark)?.key));
  for (const position of view.selected) if (keys.has(subjectAt(position).key)) view.selected.delete(position);
  if (!view.selected.size) deafUntil = performance.now() + PATIENCE;
}

function paintTiles() {
  [...byId("tiles").children].forEach((each, place) => {
    const position = view.first + place;
    Object.assign(each, { ariaCurrent: position === view.at, ariaSelected: view.selected.has(position), tabIndex: position === view.at ? 0 : -1 });
  });
  if (view.name === "find") paintFit();
  for (const chip of byId("evidence").querySelectorAll("button")) chip.ariaPressed = chip.subject.key === view.chosen?.key;
}

function listenToTiles() {
  const tiles = byId("tiles");
  const positionOf = ({ target }) => (target.closest(".tile") ? view.first + [...tiles.children].indexOf(target.closest(".tile")) : undefined);
  let drag, beforeClick;
  tiles.onclick = (event) => {
    const position = positionOf(event), adding = event.ctrlKey || event.metaKey, ticked = event.target.matches(".tick");
    if (position === undefined || drag?.moved) return;
    act(async () => {
      if (event.detail < 2) beforeClick = new Set(view.selected);
      if (adding && view.clicked === view.at && !view.selected.size && position !== view.at) toggle(view.at);
      if (adding || ticked) toggle(position);
      else if (!event.shiftKey && !view.selected.has(position)) view.selected.clear();
      view.clicked = adding || ticked ? undefined : position;
      await move(position, event.shiftKey);
    });
  };
  tiles.ondblclick = ({ target, shiftKey, ctrlKey, metaKey }) => {
    if (!target.closest(".tile") || target.matches(".tick") || shiftKey || ctrlKey || metaKey) return;
    act(() => {
      view.selected = beforeClick; // it was for a closer look, not for a new choice
      enlarge(true);
    });
  };
  tiles.onpointerdown = (event) => {
    const adding = event.shiftKey || event.ctrlKey || event.metaKey;
    drag = event.pointerType === "touch" ? undefined : { from: positionOf(event), before: adding ? [...view.selected] : [] };
  };
  addEventListener("pointerup", () => setTimeout(() => { drag = undefined; }));
  tiles.onpointerover = (event) => {
    const to = positionOf(event), { from, before } = drag ?? {};
    if (event.buttons !== 1 || from === undefined || to === undefined || (to === from && !drag.moved) || !canSelect()) return;
    drag.moved = true;
    const width = columns(), [a, b] = [from - view.first, to - view.first];
    const box = between(Math.floor(a / width), Math.floor(b / width)).flatMap((line) => between(a % width, b % width).map((column) => line * width + column));
    act(() => {
      view.selected = new Set([...before, ...box.filter((place) => place < tiles.children.length).map((place) => view.first + place)]);
    });
  };
}
