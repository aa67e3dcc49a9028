// The pieces that views are made of. Users' text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
// No estimate is sure enough for 0% or 100%.
const percent = (chance) => (chance < 0.01 ? "<1%" : chance > 0.99 ? ">99%" : `${Math.round(100 * chance)}%`);
const hasChance = ({ chance, reason }) => chance >= 0 && !reason.startsWith("judge");
const tagAddress = (tag) => `#tag/${encodeURIComponent(tag)}/0`;

const REASONS = new Map([
  ["low score", "The photo does not fit this tag."],
  ["borderline score", "The photo fits this tag poorly."],
  ["good score", "The photo looks like others that carry this tag."],
  ["fits the word", "The photo fits what this word means, better than nearly all photos without it."],
  ["place", "It names a place, and a photo need not show where it was taken."],
  ["name", "It is a name, which pixels cannot refute."],
  ["date", "It gives a date or season, which pixels cannot refute."],
  ["event", "It names an occasion, which pixels cannot refute."],
  ["camera or technique", "It tells how the photo was made, which pixels cannot refute."],
  ["praise", "It is an opinion or an award, which pixels cannot refute."],
  ["rights", "It states rights, which pixels cannot refute."],
  ["protected", "It is on the list of protected tags."],
  ["not visual", "The pixels do not predict this tag well enough to judge it."],
  ["too rare", "Too few photos carry this tag to learn what it looks like."],
  ["one owner", "Only one owner uses this tag, so nobody can confirm it."],
  ["featureless photo", "The photo has too little detail to compare."],
  ["judged right", "People judged it right, which overrules the score."],
  ["judged wrong", "People judged it wrong, which overrules the score."],
  ["judges disagree", "As many people judged it right as wrong."],
]);

function make(selector, properties = {}, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

function picture({ image, digest }) {
  const name = make("span.name", {}, image);
  if (!digest) return make("span.picture", { title: image }, name);
  const src = `review/thumbnails/${digest.slice(0, 2)}/${digest}.jpg`;
  return make("span.picture", { title: image }, make("img", { src, alt: image, onerror: (event) => event.target.replaceWith(name) }));
}

const verdictLabel = ({ verdict }) => make(`span.verdict.${verdict}`, {}, verdict);
const creditLine = ({ credit }) => credit && make("span.credit", { title: credit }, credit);
const markLabel = (item) => make("span.mark", { item }); // filled in by `showMarks`

function tile(item, onclick) {
  const remark = item.partner
    ? [item.copy && make("span.verdict.review", {}, "copies"), `on ${counted(item.tagPhotos, "photo")}`]
    : [verdictLabel(item), hasChance(item) ? make("span", { title: "The chance that it is wrong" }, percent(item.chance)) : item.score.toFixed(2)];
  const photos = [item.photo, item.partner].filter(Boolean);
  return make("button.tile", { onclick },
    make("span.pictures", {}, photos.map(picture)), markLabel(item),
    make("b.spelling", { title: item.spelling }, item.spelling), make("span.remark", {}, remark), photos.map(creditLine));
}

function voteBars({ votes, expected }) {
  const bar = (label, value, text) => [
    make("span", {}, label), make("span.track", {}, make("span", { style: `width: ${100 * value / Math.max(votes, expected, 1)}%` })), make("b", {}, text)];
  return make("div.votes", {}, bar("Votes", votes, number(votes)), bar("Expected by chance", expected, expected.toFixed(1)));
}

async function voters(item) {
  const supporters = await Promise.all(item.supporters.map(readPhoto));
  const whose = SETUP.owners ? ", each by a different owner," : "";
  const nearest = item.votes > supporters.length ? ` The nearest ${supporters.length}:` : "";
  return [
    make("h3", {}, "Neighbours that voted"), voteBars(item),
    make("p.note", {}, `Of the ${counted(item.voters, "most similar photo")}${whose} ${item.votes ? number(item.votes) : "none"} ${item.votes > 1 ? "carry" : "carries"} this tag.${nearest}`),
    make("div.supporters", {}, supporters.map((photo) => make("span", {}, picture(photo), creditLine(photo)))),
  ];
}

async function evidence(item, choose) {
  const { photo } = item, suggested = item.verdict === "suggested";
  const chips = (heading, tags) => tags.length ? [make("h3", {}, heading), make("div.chips", {}, tags.map((other) => (
    make(`button.verdict.${other.verdict}`, { onclick: () => choose(other), ariaPressed: other.tag === item.tag, title: other.verdict }, other.spelling, markLabel(other)))))] : [];
  return make("div", {},
    picture(photo),
    make("p.note", {}, [photo.image, photo.owner, photo.credit].filter(Boolean).join(" · ")),
    make("h2", {}, make("a", { href: tagAddress(item.tag), title: "All photos with this tag" }, item.spelling), verdictLabel(item), markLabel(item)),
    make("p", {}, `${suggested ? "The photo lacks this tag, but looks like those that carry it." : REASONS.get(item.reason) ?? item.reason} Score ${item.score.toFixed(2)}.`),
    hasChance(item) && make("p", {}, `Chance that it is wrong: ${percent(item.chance)}.`),
    item.proposed && make("p", {}, "Proposed class: ", make("b", {}, item.proposed)),
    suggested ? [] : await voters(item),
    chips("Tags on this photo", photo.tags.filter((other) => other.verdict !== "suggested")),
    chips("Suggested for it", photo.tags.filter((other) => other.verdict === "suggested")));
}

function wordLink({ tag, spelling, photos, suspect, unknown }) {
  const remark = unknown === photos ? "cannot be judged" : `${number(suspect)} suspect`;
  return make("a.word", { href: tagAddress(tag) },
    make("b.spelling", { title: spelling }, spelling), make("span.note", {}, `${counted(photos, "photo")} · ${remark}`));
}

function question(item) {
  return [
    make("h2", {}, "Does ", make("b", {}, item.spelling), " fit this photo?", markLabel(item)),
    picture(item.photo),
    make("p.note", {}, [item.photo.image, item.photo.credit].filter(Boolean).join(" · ")),
  ];
}
