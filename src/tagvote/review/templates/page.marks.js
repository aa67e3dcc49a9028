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
  const row = rowOf(mark);
  return row === undefined ? undefined : subjectOnPhoto(row, mark.tag, mark.topic);
}

// Identical files with the same tag share a mark.
function withTwins(subject) {
  if (subject.topic !== "tag" || !SETUP.pixels) return [subject];
  const others = photosBy.digest(index.photos[subject.row].digest).filter((row) => row !== subject.row);
  return [subject, ...others.map((row) => subjectOnPhoto(row, subject.spelling, "tag")).filter(({ item }) => item !== undefined)];
}

const marks = {
  own: new Map(), // by key, `{ subject, mark }`. One that was cleared stays, with a blank answer
  elsewhere: new Map(), // this judge's marks on photos that are not here now
  others: new Map(), // by key, `{ subject, answers }` from the run's other judges
  ofItem: new Map(),
  shielded: new Set(), // the protected words

  // Of two marks the later holds. On a tie the one taken last does.
  take(mark) {
    const subject = subjectOfMark(mark);
    if (!subject) return this.elsewhere.set(JSON.stringify([mark.image, mark.digest, mark.tag]), mark);
    const before = this.own.get(subject.key)?.mark;
    if (before && (before.time > mark.time || (before.time === mark.time && before.inRun))) return;
    this.own.set(subject.key, { subject, mark });
    if (subject.item !== undefined) this.ofItem.set(subject.item, mark);
    if (subject.topic === "protection") this.shielded[mark.relevant === "1" ? "add" : "delete"](subject.word);
  },

  // A saved file may have been corrected since, so at the same time the run's answer holds.
  takeFromRun(answers, judge) {
    for (const [row, topic, tag, relevant, to, sample, time, name, id] of answers) {
      const { image = "", digest = "", picture = "" } = index.photos[row] ?? {};
      const mark = { topic, image, digest, picture, tag, relevant, to, sample, time, inRun: true };
      if (id === judge) this.take(mark);
      else if (relevant) {
        const subject = subjectOfMark(mark);
        this.others.set(subject.key, { subject, answers: [...this.others.get(subject.key)?.answers ?? [], { ...mark, name }] });
      }
    }
  },

  of({ key }) {
    const mark = this.own.get(key)?.mark;
    return mark?.relevant ? mark : undefined;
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

const SUGGESTED = "suggested";

// With this judge's marks, which the run may not have seen.
function reasonOf(item) {
  if (item >= SETUP.tags) return SUGGESTED;
  const answer = marks.ofItem.get(item)?.relevant, reason = SETUP.reasons[index.reason[item]];
  if (answer) return answer === "1" ? "judged right" : "judged wrong";
  const doubted = reason === "low score" || reason === "borderline score";
  return doubted && marks.shielded.has(index.word[item]) ? "protected" : reason;
}

const verdictOf = (item) => SETUP.verdicts[reasonOf(item)] ?? SUGGESTED;

function isSuspect(item) {
  const reason = reasonOf(item);
  return reason === "low score" || reason === "borderline score" || reason === "judges disagree";
}

const proposalFor = ({ topic, item }) => topic === "tag" && index.words[index.proposed[item]]?.spelling;
