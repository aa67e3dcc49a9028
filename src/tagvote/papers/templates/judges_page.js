// One judge's answers: kept in the browser, and saved as a judgements file.

const element = (id) => document.getElementById(id);
const inputs = [...document.querySelectorAll("input")], chosen = () => inputs.filter((input) => input.checked);
const key = (input) => `tagvote judge ${input.name}`; // the name is the image and the tag

function show() {
  for (const input of inputs) input.checked = localStorage.getItem(key(input)) === input.value;
  element("count").textContent = `${chosen().length} of ${inputs.length / 2} tags are judged.`;
}

document.onchange = async ({ target }) => {
  await storageIsReady;
  localStorage.setItem(key(target), target.value);
  show();
};
element("clear").onclick = () => {
  if (!confirm("Clear every answer in this browser? Save them first if they are still needed.")) return;
  for (const input of inputs) localStorage.removeItem(key(input));
  show();
};
element("save").onclick = () => {
  const rows = chosen().map((input) => [...input.name.split(" "), input.value]);
  const lines = [["image", "tag", "relevant"], ...rows].map((row) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(","));
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "judgements.csv" }).click();
};
window.onerror = window.onunhandledrejection = () => { element("problem").textContent = "This browser cannot keep your answers. Allow this page to store data, or try another browser."; };
storageIsReady.then(() => {
  window.onstorage = show;
  show();
});
