// The tables of page_data.py. The index is held whole; the rest loads when a view needs it.

const FILES_KEPT = 600;
const loadedFiles = new Map();

// Every data file calls this.
function receive(records) {
  document.currentScript.records = records;
}

function loadScript(name) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = `review/data/${name}.js`;
    script.onload = script.onerror = () => {
      script.remove();
      if (script.records) return resolve(script.records);
      loadedFiles.delete(name);
      const missing = new Error("Part of this page's data is missing. If tagvote has run again, reload the page. If you moved index.html, put the folder “review” beside it.");
      (SERVED ? store.catchUp() : Promise.resolve()).then(() => reject(missing), reject); // which notices a new run, or a stopped server
    };
    document.head.append(script);
  });
}

async function readTable(table) {
  return [].concat(...await Promise.all((SETUP.tables[table]?.files ?? []).map(loadScript)));
}

async function readDetails(row) {
  const { perFile, files } = SETUP.tables.details, name = files[Math.floor(row / perFile)];
  const records = loadedFiles.get(name) ?? loadScript(name);
  loadedFiles.delete(name); // a Map keeps its order, so the least recently used comes first
  loadedFiles.set(name, records);
  if (loadedFiles.size > FILES_KEPT) loadedFiles.delete(loadedFiles.keys().next().value);
  const [owner, credit, tags] = (await records)[row % perFile];
  return { ...index.photos[row], row, owner, credit, tags };
}

// An item is a tag of a photo or, from SETUP.tags on, a suggestion. Each column has one value for it.
const index = {};

async function readIndex() {
  const columns = ["row", "word", "reason", "chance", "score", "proposed"];
  const [photos, words, copies, ...values] = await Promise.all(["photos", "words", "copies", ...columns].map(readTable));
  index.copies = copies;
  columns.forEach((name, place) => { index[name] = Int32Array.from(values[place]); });
  index.photos = photos.map(([image, digest, picture]) => ({ image, digest, picture }));
  index.words = words.map(([tag, spelling], id) => ({ id, tag, spelling: spelling || tag }));
  index.starts = [[0, SETUP.tags], [SETUP.tags, index.row.length]].map(([first, stop]) => {
    const starts = new Int32Array(photos.length + 1);
    for (let row = 0, item = first; row <= photos.length; row++) {
      while (item < stop && index.row[item] < row) item++;
      starts[row] = item;
    }
    return starts;
  });
}

const range = (start, stop) => Array.from({ length: stop - start }, (_, step) => start + step);
const itemsOn = (row) => index.starts.flatMap((starts) => range(starts[row], starts[row + 1]));

// Upper case first, which folds ß as the tags' own normalisation does.
const fold = (text) => text.normalize("NFKC").toUpperCase().toLowerCase().replace(/\s/g, "").replaceAll("ς", "σ");
const nameKey = (name) => name.normalize("NFC").replaceAll("\u00a0", " ").trim().replaceAll("\\", "/").replace(/^\.\//, "");

// A function from a key to the places in a list that have it. It does its work when first asked.
function lookup(list, keyOf) {
  let places;
  return (key) => {
    places ??= Map.groupBy(list().keys(), (place) => keyOf(list()[place]));
    return places.get(key) ?? [];
  };
}

const wordsSpelled = lookup(() => index.words, (word) => word.spelling);
const wordsLike = lookup(() => index.words, (word) => fold(word.tag));
const wordOf = (spelling) => wordsSpelled(spelling)[0] ?? wordsLike(fold(spelling))[0];
const photosBy = {
  digest: lookup(() => index.photos, (photo) => photo.digest),
  picture: lookup(() => index.photos, (photo) => photo.picture),
  name: lookup(() => index.photos, (photo) => nameKey(photo.image)),
};

// As `PhotoFinder` does, for marks that no server has placed. A name never outweighs different content.
function rowOf({ image, digest, picture }) {
  const named = (rows) => rows.find((row) => index.photos[row].image === image) ?? rows.find((row) => nameKey(index.photos[row].image) === nameKey(image));
  if (!digest || !SETUP.pixels) return named(photosBy.name(nameKey(image)));
  const identical = photosBy.digest(digest);
  const known = picture || index.photos[identical[0]]?.picture, alike = known ? photosBy.picture(known) : [];
  const renamed = () => {
    const others = new Set(index.copies.filter((names) => names.includes(image)).flat());
    return [identical, alike].map((rows) => rows.filter((row) => !others.has(index.photos[row].image))).find((rows) => rows.length === 1)?.[0];
  };
  return named(identical) ?? named(alike) ?? renamed();
}
