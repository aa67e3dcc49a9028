// The panel beside a list: why tagvote thinks so.

const heading = (text) => make("h3", {}, text);
const wordTitle = ({ word, spelling }) => (word === undefined ? spelling : make("a", { href: tagAddress(word), title: "All photos with this tag" }, spelling));

async function gallery(rows) {
  const photos = await Promise.all(rows.map(readDetails));
  return make("div.supporters", {}, photos.map((photo) => make("span", {}, picture(photo.row), creditLine(photo))));
}

const bar = (label, share, text) => [
  make("span", {}, label), make("span.track", {}, make("span", { style: `width: ${100 * Math.min(Math.max(share, 0), 1)}%` })), make("b", {}, text)];

// The data of an earlier release ends with the supporters.
async function grounds(subject, [, votes, expected, asked, ...more]) {
  const rows = more.slice(0, 5).filter((row) => row >= 0);
  const [fit = null, votesCount = true, answer = null, rivalChance = null, usual = null] = more.slice(5);
  const yes = 1 / (1 + Math.exp(-answer)), most = Math.max(votes, expected, usual, 1);
  const whose = SETUP.owners ? ", each by a different owner," : "";
  const nearest = votes > rows.length ? ` The nearest ${rows.length}:` : "";
  return [
    fit !== null && [
      heading("How well the word fits"),
      make("div.votes", {}, bar("This photo", fit, fit.toFixed(2)), bar("Where it plainly shows", 1, "1.00"), bar("Photos without it", 0, "0.00")),
    ],
    answer !== null && [heading("A second look"), make("p", {}, `Asked whether the photo shows “${subject.spelling}”, a vision-language model says ${answer > 0 ? "yes" : "no"} (${percent(Math.max(yes, 1 - yes))} sure).`)],
    rivalChance !== null && live("p", () => [proposalFor(subject) && `Before any second look or mark, “${proposalFor(subject)}” had a chance of ${percent(rivalChance)} to be its class.`]),
    votesCount && [
      heading("Neighbours that voted"),
      make("div.votes", {}, bar("This photo", votes / most, number(votes)), usual !== null && bar("Usual with this tag", usual / most, number(Math.round(usual))), bar("Expected by chance", expected / most, expected.toFixed(1))),
      make("p.note", {}, `Of the ${counted(asked, "most similar photo")}${whose} ${votes ? number(votes) : "none"} ${votes > 1 ? "carry" : "carries"} this tag.${nearest}`),
      await gallery(rows),
    ],
  ];
}

// Choosing one makes it what the keys and buttons mark.
function chips(title, subjects) {
  return subjects.length ? [heading(title), make("div.chips", {}, subjects.map((subject) => make("button", { subject, onclick: () => act(() => choose(subject)) },
    live("span.verdict", () => [subject.topic === "photo" ? "this photo" : subject.spelling, subject.item === undefined ? SUGGESTED : verdictOf(subject.item)]), markLabel(subject))))] : [];
}

function otherJudges(subject) {
  const answers = marks.others.get(subject.key)?.answers ?? [];
  return answers.length && make("p.judges", {}, `Other judges: ${answers.map((mark) => `${mark.judge || "a judge"}: ${answerText(mark, subject)}`).join("; ")}.`);
}

async function aboutPhoto(subject) {
  const { item, row } = subject, photo = await readDetails(row), all = itemsOn(row).map(subjectOfItem), sure = sureness(subject);
  if (subject.topic === "photo") return [picture(row), make("p.note", {}, photo.image), make("h2", {}, "The photo itself", markLabel(subject))];
  return [
    picture(row),
    make("p.note", {}, [photo.image, !isBox(row) && photo.owner, photo.credit].filter(Boolean).join(" · ")),
    SERVED && make("p", {}, make("a", { href: findAddress("like", row) }, "Find photos like this")),
    !subject.whole && make("h2", {}, wordTitle(subject), item !== undefined && verdictLabel(item), markLabel(subject)),
    item < SETUP.tags ? [
      live("p", () => [SETUP.explanations[reasonOf(item)] + (SETUP.byChance ? "" : ` Score ${scoreOf(item)}.`)]),
      live("p", () => [chanceOf(item) && `Chance that it is wrong: ${chanceOf(item)}.`]),
      live("p", () => [!movedTo(subject) && proposalFor(subject) && `Proposed class: ${proposalFor(subject)}`]),
    ] : !subject.whole && make("p", {}, "The photo does not have this tag.", sure && ` ${sure.endsWith("%") ? "Chance that it shows it:" : "Score"} ${sure}.`),
    otherJudges(subject),
    item < SETUP.tags && await grounds(subject, photo.tags[item - index.starts[0][row]]),
    !isBox(row) && chips("Tags on this photo", all.filter(({ topic }) => topic === "tag")),
    chips("Suggested or given", offeredTo(row)),
  ];
}

async function aboutWord(subject) {
  const { spelling, into, merge, word } = subject, target = into && wordOf(into);
  const likeness = (what, value) => value !== null && make("p", {}, `Likeness of their ${what}: ${value.toFixed(2)} of 1.`);
  return [
    make("h2", {}, wordTitle(subject), into && ["→", wordTitle({ word: target, spelling: into })], markLabel(subject)),
    merge && [
      make("p", {}, `If you accept, “${spelling}” becomes “${into}” on ${counted(merge.photos, "photo")}. Photos with “${into}” now: ${number(merge.intoPhotos)}. With both: ${number(merge.both)}.`),
      likeness("photos", merge.photoLikeness), likeness("meanings", merge.meaningLikeness),
    ],
    otherJudges(subject),
    word === undefined ? make("p", {}, "No photo has this word now.") : [heading(spelling), await gallery(examplesOf(word, 5))],
    target !== undefined && target !== word && [heading(into), await gallery(examplesOf(target, 5))],
  ];
}

function aboutGroup({ rows }) {
  const { words, disputed } = disputedIn(rows);
  const members = rows.slice(0, 12).map((row, place) => {
    const subjects = (has) => disputed.filter((word) => words[place].includes(word) === has).map((word) => subjectOnPhoto(row, index.words[word].spelling, has ? "tag" : "suggestion"));
    return make("div", {}, picture(row), make("p.note", {}, index.photos[row].image), chips("Has", subjects(true)), chips("Lacks", subjects(false)));
  });
  return [
    make("p", {}, disputed.length ? "Choose a tag, and mark it wrong where it is, or add it where it lacks." : "Their tags agree."),
    make("div.members", {}, members),
    rows.length > members.length && make("p.note", {}, `duplicates.csv lists all ${number(rows.length)}.`),
  ];
}

async function evidence(subject) {
  const about = subject.splits ? aboutLeak : subject.group ? aboutGroup : subject.row === undefined ? aboutWord : aboutPhoto;
  return make("div", {}, ...await about(subject));
}
