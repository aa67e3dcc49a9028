// Marks, and what they are about. A mark is a row of a judgements file, so its values are text.
// A subject has a `topic`, a `spelling` and a `key`, and may have a `word`, a `row` and an `item`.

const ON_WORDS = ["rename", "protection"];

function subjectOfItem(item) {
  const row = index.row[item], word = index.word[item];
  return { topic: item < SETUP.tags ? "tag" : "suggestion", row, word, item, spelling: index.words[word].spelling, key: `${row} ${word}` };
}

function subjectOnWord(topic, spelling) {
  const word = wordOf(spelling);
  return { topic, word, spelling, key: `${topic} ${topic === "rename" ? spelling : word ?? fold(spelling)}` };
}

// The photo may have gained or lost the tag since it was marked.
function subjectOnPhoto(row, spelling, topic) {
  const word = wordOf(spelling), item = itemsOn(row).find((each) => index.word[each] === word);
  if (item < SETUP.tags || (item !== undefined && topic === "suggestion")) return subjectOfItem(item);
  return { topic, row, word, spelling, key: `${row} ${word ?? `"${fold(spelling)}`}` };
}

function subjectOfMark(mark) {
  if (ON_WORDS.includes(mark.topic)) return subjectOnWord(mark.topic, mark.tag);
  const row = "row" in mark ? mark.row ?? undefined : rowOf(mark);
  if (row !== undefined && mark.topic === "photo") return photoItself(row);
  return row === undefined ? undefined : subjectOnPhoto(row, mark.tag, mark.topic);
}

const marks = {
  own: new Map(), // by key, `{ subject, mark }`. One that was cleared stays, with a blank answer
  elsewhere: new Map(), // this judge's marks on photos that are not here now
  others: new Map(), // by key, `{ subject, answers }` from the run's other judges
  ofItem: new Map(),
  given: new Map(), // by row and then by key, the subjects of marks on tags that the photo lacks
  shielded: new Set(), // the protected words
  states: new Map(), // by key, whether its edit is pending or written

  // Of two marks the later holds. On a tie the one taken last does.
  take(mark) {
    const subject = subjectOfMark(mark);
    if (mark.judge_id) return subject && this.takeOthers(subject, mark);
    if (!subject) return this.elsewhere.set(JSON.stringify([mark.image, mark.digest, mark.tag]), mark);
    const before = this.own.get(subject.key)?.mark;
    if (before && (before.time > mark.time || (before.time === mark.time && before.inRun))) return;
    this.own.set(subject.key, { subject, mark });
    if (subject.item !== undefined) this.ofItem.set(subject.item, mark);
    if (subject.topic === "suggestion") this.given.set(subject.row, (this.given.get(subject.row) ?? new Map()).set(subject.key, subject));
    if (subject.topic === "protection") this.shielded[mark.relevant === "1" ? "add" : "delete"](subject.word);
  },

  takeOthers(subject, mark) {
    const earlier = this.others.get(subject.key)?.answers ?? [], same = earlier.find(({ judge_id: id }) => id === mark.judge_id);
    if (same?.time > mark.time) return;
    const answers = [...earlier.filter((each) => each !== same), mark].filter(({ relevant }) => relevant);
    this.others[answers.length ? "set" : "delete"](subject.key, { subject, answers });
  },

  // A saved file may have been corrected since, so at the same time the run's answer holds.
  takeFromRun(answers, own) {
    answers.forEach(([row, topic, tag, relevant, to, sample, time, judge, id], place) => {
      const { image = "", digest = "", picture = "" } = index.photos[row] ?? {};
      const mark = { topic, image, digest, picture, tag, relevant, to, sample, time, row, inRun: true };
      this.take(id === own ? mark : { ...mark, judge, judge_id: id || `${judge} ${place}` });
    });
  },

  // A rename that would close a circle is a change of mind, and takes back the one that it reverses.
  reversedBy(subject, to) {
    const renames = this.standing().filter(({ mark }) => mark.topic === "rename" && mark.relevant === "1" && fold(mark.to) !== fold(mark.tag));
    const next = (name) => renames.find(({ mark }) => fold(mark.tag) === fold(name)), first = next(to);
    for (let link = first, steps = 0; link && link.subject.key !== subject.key && steps < renames.length; link = next(link.mark.to), steps++) {
      if (fold(link.mark.to) === fold(subject.spelling)) return first.subject;
    }
  },

  of({ key }) {
    const mark = this.own.get(key)?.mark;
    return mark?.relevant ? mark : undefined;
  },

  // The latest mark that gave a photo this keyword, for its spelling.
  keywordLike(spelling) {
    const folded = fold(spelling);
    return this.standing().findLast(({ mark }) => mark.topic === "suggestion" && mark.relevant === "1" && fold(mark.tag) === folded)?.mark;
  },

  // The path under which it was given so far, or "". To choose one of several would be a guess.
  pathOf(spelling) {
    const given = this.standing().filter(({ mark }) => mark.topic === "suggestion" && mark.relevant === "1" && mark.to && fold(mark.tag) === fold(spelling));
    const paths = [...new Map(given.map(({ mark }) => [fold(mark.to), mark.to])).values()];
    if (paths.length > 1) throw new Error(`You have given both ${paths.join(" and ")}. Type the one that you mean, with its parent.`);
    return paths[0] ?? "";
  },

  // Where a photo has one class, to choose one takes back the other choices.
  rivalsOf({ row, key }) {
    if (tagCount(row) > 1) return [];
    const subjects = [...itemsOn(row).map(subjectOfItem), ...this.given.get(row)?.values() ?? []];
    return subjects.filter((subject) => subject.key !== key && choosesClass(this.of(subject)));
  },

  standing() {
    return [...this.own.values()].filter(({ mark }) => mark.relevant);
  },

  // A corrected answer stays in the blind sample: dropping those that people revisit would bias it.
  draft(subject, { relevant, to = "", sample }) {
    const before = this.own.get(subject.key)?.mark;
    const { image = "", digest = "", picture = "" } = index.photos[subject.row] ?? {};
    const time = new Date(Math.max(Date.now(), (Date.parse(before?.time) || 0) + 1)).toISOString(); // clocks go back
    sample ??= relevant && before?.relevant ? before.sample : "browsed";
    return { topic: subject.topic, image, digest, picture, tag: subject.spelling, relevant, to, sample, time };
  },
};

const choosesClass = (answer) => SETUP.moves && (answer?.relevant === "1" || Boolean(answer?.to));

// By a word's number, the name that it has at the end of its renames.
function newNames() {
  const renames = marks.standing().filter(({ mark }) => mark.topic === "rename" && mark.relevant === "1");
  const next = new Map(renames.map(({ mark }) => [fold(mark.tag), SETUP.inPhotos ? levelsOf(mark.to).at(-1) : mark.to]));
  return new Map(renames.map(({ subject, mark }) => [subject.word, renames.reduce((name) => next.get(fold(name)) ?? name, mark.tag)]));
}

const SUGGESTED = "suggested";

const reasonOf = (item) => (item < SETUP.tags ? SETUP.reasons[index.reason[item]] : SUGGESTED);
const verdictOf = (item) => SETUP.verdicts[reasonOf(item)] ?? SUGGESTED;

const isDoubted = (item) => ["review", "remove"].includes(verdictOf(item)) && !["judged wrong", "moved"].includes(reasonOf(item));
const isSuspect = (item) => isDoubted(item) && !marks.ofItem.get(item)?.relevant && !(SETUP.moves && movedTo(subjectOfItem(item))) && !marks.shielded.has(index.word[item]);
const proposalFor = ({ topic, item }) => topic === "tag" && index.words[index.proposed[item]]?.spelling;
