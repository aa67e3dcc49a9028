// One player's answers: kept in the browser, and saved as a table.

const element = (id) => document.getElementById(id);
const prefix = `${study} `;
let player = "", at = 0, renaming = false;

// Kept by name, so that a second player on the same browser never sees the first one's answers.
const stored = (name) => JSON.parse(localStorage.getItem(prefix + name));
const store = (name, state) => localStorage.setItem(prefix + name, JSON.stringify(state));
const tagsIn = (text) => text.split(/[,;，、]/).map((tag) => tag.trim()).filter(Boolean);
const answered = (state) => (state?.tags ?? []).filter((text) => tagsIn(text).length).length;

// Read anew for every use, as another tab may have answered, or changed the name.
function current() {
  while (stored(player)?.renamed) player = stored(player).renamed;
  return stored(player) ?? { at: 0, tags: photos.map(() => "") };
}
function playAs(name) {
  player = name;
  at = current().at;
  show();
  element("tags").focus();
}
function show() {
  const playing = Boolean(player) && !renaming;
  element("welcome").hidden = playing;
  element("game").hidden = !playing;
  if (playing) showGame(current());
  else showWelcome();
  sessionStorage.setItem(study, player);
}
function showWelcome() {
  element("start").textContent = renaming ? "Change my name, and keep my answers" : "Start";
  const names = Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  element("players").replaceChildren(...names.sort().filter((name) => !renaming && answered(stored(name))).map((name) => {
    const textContent = `Go on as ${name} (${answered(stored(name))} answered)`;
    return Object.assign(document.createElement("button"), { type: "button", textContent, onclick: () => playAs(name) });
  }));
}
function showGame(state) {
  const ended = at === photos.length, open = photos.length - answered(state);
  element("who").textContent = player;
  element("answer").hidden = ended;
  element("ending").hidden = !ended;
  element("outcome").textContent = open ? `${open} of ${photos.length} photos still have no answer` : "That was the last photo. Thank you!";
  element("advice").textContent = open
    ? "Only photos that both players answer count. Answer those, or save what you have."
    : "Now save your answers, and send the file to whoever sent you this page.";
  element("return").textContent = open ? "Go to the first of them" : "Back to the photos";
  if (ended) return;
  element("photo").src = photos[at].address;
  element("credit").textContent = photos[at].credit;
  element("place").textContent = `Photo ${at + 1} of ${photos.length}; ${answered(state)} answered.`;
  if (element("tags").value !== state.tags[at]) element("tags").value = state.tags[at];
  element("reading").textContent = reading(tagsIn(state.tags[at]));
  element("back").disabled = at === 0;
  element("next").textContent = at === photos.length - 1 ? "Finish (Enter)" : "Next (Enter)";
}
function reading(tags) {
  if (!tags.length) return "Words with only a space between them count as one tag, as in “red car”.";
  const text = `${tags.length} tag${tags.length > 1 ? "s" : ""}: ${tags.map((tag) => `“${tag}”`).join(", ")}.`;
  const joined = tags.find((tag) => /\s/.test(tag));
  return joined ? `${text} “${joined}” counts as one tag; put a comma between words that are not one name.` : text;
}
function goTo(place) {
  const state = current();
  at = place;
  store(player, { ...state, at: Math.min(at, photos.length - 1) });
  show();
  element(at === photos.length ? "outcome" : "tags").focus();
}
function ask(name) {
  element("player").value = name;
  element("saved").textContent = "";
  show();
  element("player").focus();
}
function cell(value) {
  const text = String(value).replace(/^(?=[=+\-@])/, "'"); // a spreadsheet must not run it
  return `"${text.replaceAll('"', '""')}"`;
}

element("welcome").onsubmit = (event) => {
  event.preventDefault();
  const name = element("player").value.trim(), mine = renaming && current();
  const moving = renaming && name !== player, taken = moving && answered(stored(name));
  element("problem").textContent = taken ? `${name} already has answers in this browser. Choose another name.` : "";
  if (!name || taken) return;
  if (moving) {
    store(name, { ...mine, at: Math.min(at, photos.length - 1) });
    store(player, { renamed: name });
  } else if (stored(name)?.renamed) localStorage.removeItem(prefix + name);
  renaming = false;
  playAs(name);
};
element("rename").onclick = () => { renaming = true; ask(player); };
element("leave").onclick = () => { player = ""; ask(""); };
element("tags").oninput = (event) => {
  const state = current();
  state.tags[at] = event.target.value;
  store(player, { ...state, at });
  element("saved").textContent = "";
  show();
};
element("answer").onsubmit = (event) => { event.preventDefault(); goTo(at + 1); };
// The second click of a double click would pass over a photo.
element("next").onclick = (event) => event.detail < 2;
element("back").onclick = (event) => event.detail < 2 && goTo(at - 1);
element("stop").onclick = () => goTo(photos.length);
element("return").onclick = () => {
  const open = current().tags.findIndex((text) => !tagsIn(text).length);
  goTo(open < 0 ? photos.length - 1 : open);
};
element("save").onclick = () => {
  const state = current(), rows = state.tags.map((tags, place) => [format, study, player, place + 1, tags]);
  const lines = [["format", "study", "player", "photo", "tags"], ...rows].map((row) => row.map(cell).join(","));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" }));
  link.download = `${study}-${player}.csv`;
  link.click();
  element("saved").textContent = `${link.download} has answers for ${answered(state)} of ${photos.length} photos.`;
};
window.onerror = window.onunhandledrejection = () => { element("problem").textContent = "This browser cannot keep your answers. Allow this page to store data, or try another browser."; };
storageIsReady.then(() => {
  window.onstorage = show;
  playAs(sessionStorage.getItem(study) ?? "");
});
