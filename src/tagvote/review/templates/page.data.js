// The tables of page_data.py, loaded a file at a time when a view needs them.

const FILES_KEPT = 600;
const loadedFiles = new Map();

// Every data file calls this.
function receive(records) {
  document.currentScript.records = records;
}

function loadFile(name) {
  const records = loadedFiles.get(name) ?? new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = `review/data/${name}.js`;
    script.onload = script.onerror = () => {
      script.remove();
      if (script.records) return resolve(script.records);
      loadedFiles.delete(name);
      reject(new Error("Part of this page's data is missing. If tagvote has run again, reload the page. If you moved index.html, put the folder “review” beside it."));
    };
    document.head.append(script);
  });
  loadedFiles.delete(name); // a Map keeps its order, so the least recently used comes first
  loadedFiles.set(name, records);
  if (loadedFiles.size > FILES_KEPT) loadedFiles.delete(loadedFiles.keys().next().value);
  return records;
}

async function readRecords(table, start = 0, stop = SETUP.tables[table].length) {
  const { perFile, files } = SETUP.tables[table];
  const first = Math.floor(start / perFile);
  const parts = await Promise.all(files.slice(first, Math.ceil(stop / perFile)).map(loadFile));
  return parts.flatMap((part, number) => {
    const offset = (first + number) * perFile;
    return part.slice(Math.max(start - offset, 0), stop - offset);
  });
}

// A photo's `tags` hold its suggestions too, and each points back to its photo.
async function readPhoto(row) {
  const [[image, digest, owner, credit, tags]] = await readRecords("photos", row, row + 1);
  const photo = { image, digest, owner, credit };
  photo.tags = tags.map(([tag, spelling, score, verdict = "suggested", reason, chance, proposed, votes, expected, voters, ...supporters]) => ({
    photo, identity: digest || image, tag, spelling: spelling || tag, score, verdict, reason, chance, proposed, votes, expected, voters,
    supporters: supporters.filter((supporter) => supporter >= 0),
  }));
  return photo;
}

async function readTag([row, place]) {
  return (await readPhoto(row)).tags[place];
}

async function readPair([row, place, neighbor, tagPhotos, copy]) {
  const [item, partner] = await Promise.all([readTag([row, place]), readPhoto(neighbor)]);
  return { ...item, partner, tagPhotos, copy };
}

let vocabulary;
async function readWords() {
  vocabulary ??= (await readRecords("words")).map(([tag, spelling, start, photos, suspect, unknown]) => (
    { tag, spelling, start, photos, suspect, unknown }));
  return vocabulary;
}

async function readSample() {
  return (await readRecords("sample")).map(([row, place, identity, tag]) => ({ row, place, identity, tag }));
}
