// The pieces that views are made of. Users' text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
// No estimate is sure enough for 0% or 100%.
const percent = (chance) => (chance < 0.01 ? "<1%" : chance > 0.99 ? ">99%" : `${Math.round(100 * chance)}%`);
const chanceOf = (item) => item < SETUP.tags && index.chance[item] >= 0 && !/^(judge|moved|protected)/.test(reasonOf(item)) && percent(index.chance[item] / SETUP.scale);
const scoreOf = (item) => (index.score[item] / SETUP.scale).toFixed(2);
// A folder of an earlier release has only the score.
const sureness = ({ item, chance }) => (chance !== undefined ? percent(chance) : item >= SETUP.tags && (SETUP.pRight ? percent(index.score[item] / SETUP.scale) : scoreOf(item)));
const tagAddress = (word) => `#tag/${encodeURIComponent(index.words[word].tag)}`;

function make(selector, properties = {}, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat(2).filter(Boolean));
  return element;
}

// An element that follows the marks. `state` gives its text and, if that changes too, its class.
function live(selector, state) {
  const element = make(`${selector}.live`), usual = element.className;
  element.paint = () => {
    const [text, look = ""] = state();
    Object.assign(element, { textContent: text || "", className: `${usual} ${look}` });
  };
  element.paint();
  return element;
}

function picture(row) {
  const { image, digest } = index.photos[row], name = make("span.name", {}, image);
  if (!digest) return make("span.picture", { title: image }, name);
  const src = `review/thumbnails/${digest.slice(0, 2)}/${digest}.jpg`;
  return make("span.picture", { title: image }, make("img", { src, alt: image, draggable: false, onerror: ({ target }) => target.replaceWith(name) }));
}

// The thumbnail stands in until the original has come, and where it cannot.
function largePicture(row) {
  const shown = picture(row), { image, digest } = index.photos[row];
  const caption = make("span.note", {}, image);
  if (SERVED && digest) {
    make("img", {
      src: `original/${digest}`, alt: image, onload: ({ target }) => shown.replaceChildren(target),
      onerror: () => store.ask(`original/${digest}`).catch(({ message }) => caption.append(` (only its thumbnail: ${message})`)),
    });
  }
  return make("figure", {}, shown, caption);
}

function answerText({ topic, relevant, to }, { row }) {
  const [yes, no] = {
    tag: ["✓ right", `✗ ${fateOfWrong(row)?.[1] ?? "wrong"}`], photo: ["✓ kept", "✗ left out"], suggestion: [SETUP.moves && tagCount(row) === 1 ? "→ move here" : "+ add", "✗ rejected"], rename: [`→ ${to}`, "✗ rejected"], protection: ["protected", "unprotected"],
  }[topic];
  if (topic === "tag" && to) return `→ ${to}`;
  return relevant === "1" ? yes : no;
}

const answerLook = ({ topic, relevant, to }) => (relevant === "1" ? "right" : topic === "tag" && to ? SUGGESTED : "wrong");

const markLabel = (subject) => live("span.mark", () => {
  const own = shownMark(subject), answers = !view.blind && marks.others.get(subject.key)?.answers;
  if (!view.blind && movedTo(subject)) return [`→ ${movedTo(subject)}`, SUGGESTED];
  if (own) return [answerText(own, subject), answerLook(own)];
  if (!answers) return [];
  const agreed = answers.every(({ relevant }) => relevant === answers[0].relevant);
  return agreed ? [answerText(answers.at(-1), subject), `${answerLook(answers[0])} theirs`] : ["judges differ", "review theirs"];
});

const verdictLabel = (item) => live("span.verdict", () => {
  if (reasonOf(item) === "moved" || movedTo(subjectOfItem(item))) return ["moved", SUGGESTED];
  return [reasonOf(item) === "outlier" ? "outlier" : verdictOf(item), verdictOf(item)];
});
const creditLine = ({ credit }) => credit && make("span.credit", { title: credit }, credit);
const spellingLine = (text) => make("b.spelling", { title: text }, text);

// As that photo spells it.
const spellingOn = (photo, item) => photo.tags[item - index.starts[0][photo.row]]?.[0] || index.words[index.word[item]].spelling;

// The photos that stand for an entry.
function rowsOf(subject) {
  if (subject.rows || subject.row !== undefined) return subject.rows ?? [subject.row];
  const into = subject.into && wordOf(subject.into);
  return into === undefined || into === subject.word ? examplesOf(subject.word, 2) : [subject.word, into].flatMap((word) => examplesOf(word, 1));
}

// The tags that only some photos of a group have.
function disputedIn(rows) {
  const words = rows.map((row) => itemsOn(row).filter((item) => item < SETUP.tags).map((item) => index.word[item]));
  return { words, disputed: [...new Set(words.flat())].filter((word) => !words.every((own) => own.includes(word))) };
}

// The words that a photo was given and, among the untagged, those suggested for it.
function offersLine(row) {
  const line = make("span.offers.live");
  line.paint = () => {
    const shown = offeredTo(row).map((subject) => [subject.spelling, marks.of(subject)]).filter(([, mark]) => view.name === "untagged" || mark?.relevant === "1");
    const parts = shown.map(([spelling, mark]) => [`${mark?.relevant === "1" ? "+ " : ""}${spelling}`, mark ? answerLook(mark) : SUGGESTED]);
    if (line.state !== (line.state = JSON.stringify(parts))) line.replaceChildren(...parts.map(([text, look]) => make(`span.verdict.${look}`, {}, text)));
  };
  line.paint();
  return line;
}

function captionOf(subject, photo) {
  const { item, pair, merge, group, spelling, into } = subject, remark = (...parts) => make("span.remark", {}, parts);
  if (subject.splits) return [splitLines(subject), remark(make("span.verdict.unknown", {}, group), counted(subject.rows.length, "photo"))];
  if (subject.topic === "photo") return [remark(index.photos[subject.row].image)];
  if (group) {
    const { words, disputed } = disputedIn(subject.rows);
    const lists = words.slice(0, 4).map((own) => spellingLine(own.filter((word) => disputed.includes(word)).map((word) => index.words[word].spelling).join(", ") || "–"));
    return [disputed.length && make("span.pictures", {}, lists),
      remark(make("span.verdict.unknown", {}, group), `${counted(words.length, "photo")}, ${disputed.length ? `${counted(disputed.length, "tag")} in dispute` : "the same tags"}`)];
  }
  if (subject.whole) return [tagCount(subject.row) && make("span.proposal", {}, range(0, photo.tags.length).map((place) => spellingOn(photo, index.starts[0][subject.row] + place)).join(", ")), offersLine(subject.row)];
  if (subject.chance !== undefined) return [remark(spellingLine(spelling), sureness(subject))];
  if (merge) return [spellingLine(`${spelling} → ${into}`), remark(make("span.verdict.unknown", {}, merge.kind), `${number(merge.photos)} + ${counted(merge.intoPhotos, "photo")}`)];
  if (item === undefined) return [spellingLine(spelling), remark({ tag: "no longer on it", suggestion: "to add", rename: "the whole word", protection: "the whole word" }[subject.topic])];
  const title = spellingLine(item < SETUP.tags ? spellingOn(photo, item) : spelling);
  if (pair) return [title, remark(pair.copy && make("span.verdict.review", {}, "copies"), `on ${counted(pair.tagPhotos, "photo")}`)];
  return [title, remark(verdictLabel(item), live("span", () => [chanceOf(item) || sureness(subject)])),
    live("span.proposal", () => [!movedTo(subject) && proposalFor(subject) && `${proposalFor(subject)}?`])];
}

async function tile(subject) {
  const photos = await Promise.all(rowsOf(subject).slice(0, 4).map(readDetails));
  return make("div.tile", { role: "option", tabIndex: -1 },
    make("span.pictures", {}, photos.length ? photos.map(({ row }) => picture(row)) : make("span.picture")),
    markLabel(subject), (subject.topic || subject.whole) && make("span.tick", { title: "Select" }), captionOf(subject, photos[0]),
    view.name === "marks" && live("span.state", () => [marks.of(subject) && marks.states.get(subject.key)]), photos.map(creditLine));
}

function wordLink({ id, spelling, photos, suspect, unknown, lacking }) {
  if (view.name === "missing") {
    const href = SERVED ? findAddress("lacking", spelling) : addressOf([["text", spelling]], "suggestions");
    return make("a.word", { href }, spellingLine(spelling), make("span.note", {}, `${number(lacking)} to add · on ${counted(photos, "photo")}`), markLabel(subjectOnWord("rename", spelling)));
  }
  const remark = unknown === photos ? "cannot be judged" : `${number(suspect)} suspect`;
  return make("a.word", { href: tagAddress(id) }, spellingLine(spelling), make("span.note", {}, `${counted(photos, "photo")} · ${remark}`),
    ON_WORDS.map((topic) => markLabel(subjectOnWord(topic, spelling))));
}

async function question(subject) {
  const photo = await readDetails(subject.row);
  return [
    make("h2", {}, "Does ", make("b", {}, spellingOn(photo, subject.item)), " fit this photo?", markLabel(subject)),
    picture(subject.row),
    make("p.note", {}, [photo.image, photo.credit].filter(Boolean).join(" · ")),
  ];
}
