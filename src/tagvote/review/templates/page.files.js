// Judgements files: saving one's marks as one, and reading one back.

const FILE_COLUMNS = ["format", "image", "tag", "judge", "relevant", "topic", "to", "sample", "digest", "picture", "judge_id", "time"];
const ANSWERS = new Map([
  ...["1", "1.0", "yes", "y", "true", "right"].map((word) => [word, "1"]),
  ...["0", "0.0", "no", "n", "false", "wrong"].map((word) => [word, "0"]),
]);

function csvCell(value) {
  const text = String(value).replace(/^(?=[=+\-@\t\r])(?![+-]?[\d.]+$)/, "'"); // a spreadsheet must not run it
  return /[",;|\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// Cleared marks are in it too, so that it takes back what an earlier file said.
function marksAsFile(judge) {
  const current = [...marks.own.values()].map(({ subject, mark }) => ({ ...mark, ...index.photos[subject.row] }));
  const all = [...marks.elsewhere.values(), ...current].sort((a, b) => (a.time > b.time) - (a.time < b.time));
  const rows = all.map((mark) => {
    const row = { ...mark, format: SETUP.format, judge, judge_id: store.judge };
    return FILE_COLUMNS.map((name) => row[name]);
  });
  return `\ufeff${[FILE_COLUMNS, ...rows].map((row) => `${row.map(csvCell).join(",")}\n`).join("")}`;
}

function csvRows(text, separator) {
  const cell = new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "gy"), rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(cell)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).trim().replace(/^'(?=[=+\-@\t\r])/, ""));
    if (end !== separator) rows.push([]);
  }
  return rows;
}

// The answered and the cleared rows of a file, as marks that also have `judge` and `judge_id`.
async function marksInFile(file) {
  const refuse = (why) => { throw new Error(`${file.name} was not imported: ${why}`); };
  const text = await file.text(), key = (header) => header.toLowerCase().replace(/[\W_]+/g, "");
  if (/[\0\ufffd]/.test(text)) refuse("it is not UTF-8 text. Save it as “CSV UTF-8”.");
  const isHeader = (row) => ["image", "tag", "relevant"].every((name) => row.map(key).includes(name));
  const table = [..."\t;,"].map((separator) => csvRows(text, separator)).find((rows) => rows.slice(0, 50).some(isHeader));
  if (!table) refuse("it needs the columns image, tag and relevant.");
  const top = table.findIndex(isHeader), header = table[top].map(key);
  const found = table.slice(top + 1).flatMap((cells, below) => {
    const row = Object.fromEntries(FILE_COLUMNS.map((name) => [name, cells[header.indexOf(key(name))] ?? ""]));
    const line = `row ${top + below + 2}`, relevant = row.relevant && ANSWERS.get(row.relevant.toLowerCase());
    if (!(row.relevant || row.time) || isHeader(cells)) return [];
    if (!(Number(row.format) >= 2)) Object.assign(row, { topic: "", to: "", picture: "", judge_id: "" });
    const topic = row.topic.toLowerCase() || "tag";
    if (!row.tag) refuse(`${line} has no tag.`);
    if (Number(row.format) > SETUP.format) refuse("a newer tagvote wrote it.");
    if (relevant === undefined) refuse(`in ${line}, relevant is “${row.relevant}”. Write 1 or 0.`);
    if (!["tag", "suggestion", "photo", ...ON_WORDS].includes(topic)) refuse(`${line} has the unknown topic “${row.topic}”.`);
    if (topic === "rename" && relevant && !row.to) refuse(`${line} lacks the new name.`);
    const sample = !header.includes("sample") || row.sample.toLowerCase() === "blind" ? "blind" : "browsed";
    return [{ ...row, topic, relevant, sample, digest: row.digest.toLowerCase() }];
  });
  if (!SERVED && new Set(found.map(({ judge }) => judge).filter(Boolean)).size > 1) refuse("it holds several judges' marks. Give it to tagvote update --judgements.");
  if (!found.some(({ relevant }) => relevant)) refuse("nothing in it is marked.");
  const onPhotos = found.filter(({ topic }) => !ON_WORDS.includes(topic));
  if (onPhotos.length && !onPhotos.some(subjectOfMark)) refuse("none of its photos is in this collection, or their files have changed.");
  return found;
}
