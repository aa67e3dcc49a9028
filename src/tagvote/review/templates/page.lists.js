// What each list holds. An entry is an item's number or an object. A list keeps its order while it
// is open, so that nothing moves under the reviewer's hands.

const subjectOf = (entry) => (typeof entry === "number" ? subjectOfItem(entry) : entry);

function itemsWhere(start, stop, wanted) {
  const found = [];
  for (let item = start; item < stop; item++) if (wanted(item)) found.push(item);
  return found;
}

const byScore = (a, b) => index.score[a] - index.score[b] || a - b;
const byChance = (a, b) => (SETUP.byChance && index.chance[b] - index.chance[a]) || byScore(a, b);

// Tests of items and of other entries, from the address's `verdict`, `folder` and `text`.
function filters(query) {
  const verdict = query.get("verdict") || "any", folder = query.get("folder"), text = fold(query.get("text") ?? "");
  const inFolder = (row) => !folder || nameKey(index.photos[row].image).startsWith(`${folder}/`);
  // A word of the collection means that word alone. Other text must not start inside a word: tree is not in street.
  const exact = text ? wordOf(query.get("text")) : undefined;
  const holds = (name) => name.split(/(?<![\p{L}\p{M}])|(?![\p{L}\p{M}])|(?=\p{Script=Han})/u).some((_, at, parts) => fold(parts.slice(at).join("")).startsWith(text));
  const fits = (name) => (exact === undefined ? fold(name).includes(text) && holds(name) : fold(name) === text);
  const hasText = (row) => exact === undefined && (index.photos[row].folded ??= fold(index.photos[row].image)).includes(text) && holds(index.photos[row].image);
  const rows = folder && Uint8Array.from(index.photos.keys(), inFolder);
  const renamed = text && newNames();
  const [named, spelled] = text ? [Uint8Array.from(index.photos.keys(), hasText), index.words.map(({ id, spelling }) => fits(spelling) || fits(renamed.get(id) ?? spelling))] : [];
  const to = query.get("to") && wordOf(query.get("to")), reason = query.get("reason");
  const narrowed = (item) => (!query.get("to") || index.proposed[item] === to) && (!reason || reasonOf(item) === reason);
  return {
    item: (item) => narrowed(item) && (!folder || rows[index.row[item]]) && (!text || named[index.row[item]] || spelled[index.word[item]])
      && (verdict === "any" || verdictOf(item) === verdict),
    other(entry) {
      const shown = entry.rows ?? [entry.row].filter((row) => row !== undefined);
      const answer = { 1: "keep", 0: "remove" }[marks.of(entry)?.relevant];
      return (!folder || shown.some(inFolder)) && (verdict === "any" || (entry.item < SETUP.tags ? verdictOf(entry.item) : answer) === verdict)
        && (!text || [entry.spelling, entry.into, ...entry.whole ? offeredTo(entry.row).map(({ spelling }) => spelling) : []].some((name) => name && fits(name)) || shown.some(hasText));
    },
  };
}

const tablesRead = {};
const readOnce = async (table) => tablesRead[table] ??= await readTable(table);

// Each gives the entries that pass the filters.
const LISTS = {
  suspects: (passes, query) => itemsWhere(0, SETUP.tags, (item) => (query.get("verdict") || isSuspect(item)) && passes.item(item)).sort(byChance),
  tag: (passes, query, word) => itemsWhere(0, SETUP.tags, (item) => index.word[item] === word.id && passes.item(item)).sort(byScore),
  suggestions: (passes) => itemsWhere(SETUP.tags, index.row.length, passes.item).sort((a, b) => index.score[b] - index.score[a] || a - b),
  untagged: untaggedPhotos,
  find: SERVED ? foundPhotos : () => [],
  pairs: async (passes) => (await readOnce("pairs")).filter(([item]) => passes.item(item)).map(([item, neighbor, tagPhotos, copy]) => (
    { ...subjectOfItem(item), rows: [index.row[item], neighbor], pair: { tagPhotos, copy } })),
  merges: async (passes) => (await readOnce("merges")).map(([spelling, into, kind, photos, intoPhotos, both, photoLikeness, meaningLikeness]) => (
    { ...subjectOnWord("rename", spelling), into, merge: { kind, photos, intoPhotos, both, photoLikeness, meaningLikeness } })).filter(passes.other),
  duplicates: async (passes) => (await readOnce("duplicates")).map(([kind, rows], place) => ({ key: `group ${place}`, rows, group: kind })).filter(passes.other),
  leaks: async (passes) => (await readOnce("leaks")).map(([kind, rows, splits], place) => ({ key: `leak ${place}`, rows, splits, group: kind })).filter(passes.other),
  marks(passes) {
    const own = marks.standing().sort((a, b) => (a.mark.time < b.mark.time) - (a.mark.time > b.mark.time));
    const others = [...marks.others.values()].filter(({ subject }) => !marks.of(subject));
    return [...own, ...others].map(({ subject, mark, answers }) => (
      subject.topic === "rename" ? { ...subject, into: (mark ?? answers.at(-1)).to } : subject)).filter(passes.other);
  },
  blind: () => readOnce("sample"),
};

// The photos that show a word best.
let bestUses;
function examplesOf(word, count) {
  if (!bestUses) {
    bestUses = index.words.map(() => []);
    for (let item = 0; item < SETUP.tags; item++) {
      const best = bestUses[index.word[item]];
      if (best.length === 5 && index.score[item] <= index.score[best[4]]) continue;
      best.push(item);
      best.sort((a, b) => index.score[b] - index.score[a]).splice(5);
    }
  }
  return (bestUses[word] ?? []).slice(0, count).map((item) => index.row[item]);
}

function countWords() {
  const renamed = newNames();
  const counts = index.words.map((word) => ({ ...word, photos: 0, suspect: 0, unknown: 0, lacking: 0, names: [word.tag, renamed.get(word.id) ?? word.tag].map(fold) }));
  for (let item = SETUP.tags; item < index.row.length; item++) counts[index.word[item]].lacking += !marks.ofItem.get(item)?.relevant;
  for (let item = 0; item < SETUP.tags; item++) {
    const count = counts[index.word[item]];
    count.photos++;
    count.suspect += isSuspect(item);
    count.unknown += verdictOf(item) === "unknown";
  }
  return counts;
}

function allFolders() {
  const folders = new Set();
  for (const { image } of index.photos) {
    for (let path = nameKey(image); path.lastIndexOf("/") > 0 && !folders.has(path = path.slice(0, path.lastIndexOf("/")));) folders.add(path);
  }
  return [...folders].sort();
}
