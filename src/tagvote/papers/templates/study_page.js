// One player's answers: kept in the browser, and saved as a table.

const element = (id) => document.getElementById(id);
let player = "", state;

// Kept by name, so that a second player on the same browser never sees the first one's answers.
function load() {
  state = JSON.parse(localStorage.getItem(`${study} ${player}`)) ?? { at: 0, tags: photos.map(() => "") };
}
function show() {
  localStorage.setItem(`${study} ${player}`, JSON.stringify(state));
  const answered = state.tags.filter((tags) => tags.trim()).length;
  element("photo").src = photos[state.at].address;
  element("credit").textContent = photos[state.at].credit;
  element("place").textContent = `Photo ${state.at + 1} of ${photos.length}; ${answered} answered.`;
  element("tags").disabled = !player;
  element("tags").placeholder = player ? "" : "Type your name first";
  if (element("tags").value !== state.tags[state.at]) element("tags").value = state.tags[state.at];
  element("back").disabled = state.at === 0;
  element("next").disabled = !player || state.at === photos.length - 1;
}
function move(step) {
  state.at += step;
  show();
  element("tags").focus();
}
function cell(value) {
  const text = String(value).replace(/^(?=[=+\-@])/, "'"); // a spreadsheet must not run it
  return `"${text.replaceAll('"', '""')}"`;
}
element("player").oninput = (event) => {
  player = event.target.value.trim();
  sessionStorage.setItem(study, player);
  load();
  show();
};
element("tags").oninput = (event) => { state.tags[state.at] = event.target.value; show(); };
element("answer").onsubmit = (event) => { event.preventDefault(); move(1); };
element("back").onclick = () => move(-1);
element("save").onclick = () => {
  element("problem").textContent = player ? "" : "Type your name first.";
  if (!player) return;
  const rows = state.tags.map((tags, at) => [format, study, player, at + 1, tags]);
  const lines = [["format", "study", "player", "photo", "tags"], ...rows].map((row) => row.map(cell).join(","));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" }));
  link.download = `${study}-${player}.csv`;
  link.click();
};
element("player").value = player = sessionStorage.getItem(study) ?? "";
load();
show();
