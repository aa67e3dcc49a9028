// Where marks are kept. A store has a `judge`, and gives every mark that it holds to `marks.take`.

const GONE = "tagvote review cannot be reached, so nothing more can be marked. Your earlier marks are safe. Start it again, and open the link that it prints.";

// Falls back on memory, so that judging and saving still work where the browser keeps nothing.
const storage = {
  failed: false,
  write(key, value) {
    try {
      localStorage.setItem(key, JSON.stringify(value));
    } catch {
      this.failed = true;
    }
  },
  entries(prefix) {
    try {
      return Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => [key.slice(prefix.length), JSON.parse(localStorage.getItem(key))]);
    } catch {
      this.failed = true;
      return [];
    }
  },
  read(key) {
    return new Map(this.entries(key)).get("");
  },
};

const NAME_KEY = "tagvote judge", NEW_JUDGE = "new";

// Each mark is an entry of its own, so that two open tabs cannot overwrite each other's work.
// People who share a browser each have their marks. `judges` has their names by their ids.
const browserStore = {
  judgeKey: `tagvote judge of ${SETUP.collection}`,
  judgesKey: `tagvote judges of ${SETUP.collection}`,
  fields: ["topic", "image", "digest", "picture", "tag", "relevant", "to", "sample", "time"],
  newId: () => `j${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}`, // with a letter, or a spreadsheet might make it a number

  async open(answers) {
    this.answers = answers;
    this.become(storage.read(this.judgeKey) ?? this.newId(), storage.read(NAME_KEY) ?? "");
    addEventListener("storage", ({ key, newValue }) => {
      if (!key?.startsWith(this.prefix) || !newValue) return;
      deselect([this.take(JSON.parse(newValue))]);
      repaintSoon();
    });
  },

  take(values) {
    const mark = Object.fromEntries(this.fields.map((name, place) => [name, values[place]]));
    marks.take(mark);
    return mark;
  },

  become(judge, name) {
    this.judges = { ...this.judges, ...storage.read(this.judgesKey) };
    storage.write(this.judgeKey, this.judge = judge);
    this.setName(this.judges[judge] ?? name);
    this.prefix = `tagvote marks 2 ${SETUP.collection}${Object.keys(this.judges)[0] === judge ? "" : `/${judge}`} `;
    for (const held of [marks.own, marks.elsewhere, marks.others, marks.ofItem, marks.given, marks.shielded]) held.clear();
    undoable.length = 0;
    for (const [, values] of storage.entries(this.prefix)) this.take(values);
    marks.takeFromRun(this.answers, judge);
  },

  setName(name) {
    storage.write(this.judgesKey, this.judges = { ...this.judges, ...storage.read(this.judgesKey), [this.judge]: byId("judge").value = name });
    const known = Object.entries(this.judges).map(([id, own], place) => new Option(own || `Judge ${place + 1}`, id, false, id === this.judge));
    byId("judges").replaceChildren(...known, new Option("Another person…", NEW_JUDGE));
  },

  async choose(id, name = id === NEW_JUDGE ? prompt("Your name?") : "") {
    if (name === null) return this.setName(this.judges[this.judge]);
    this.become(id === NEW_JUDGE ? this.newId() : id, name.trim());
    byId("judges").blur();
    await openView(location.hash);
  },

  async askName(name) {
    const before = this.judges[this.judge], known = Object.keys(this.judges).find((id) => name && this.judges[id] === name);
    const isOther = before && name && marks.own.size && (known || confirm(`Is ${name} another person than ${before}? OK starts with no marks. Cancel only changes the name.`));
    await (isOther ? this.choose(known ?? NEW_JUDGE, name) : this.setName(name));
  },

  // Only the server can hold them beside one's own. The owner's id has the last word, so nobody may take it.
  async addOthers([{ id, judge }], whose) {
    if (!confirm(`These marks are by ${whose}. OK goes on as that judge. To count them beside yours, cancel, and give the file to tagvote update --judgements.`)) return false;
    this.become(id.startsWith("j") ? id : this.newId(), judge);
    return true;
  },

  async add(drafts) {
    for (const mark of drafts) {
      const about = mark.image ? [mark.image, mark.digest.slice(0, 12), mark.tag] : [mark.topic, mark.tag];
      storage.write(this.prefix + JSON.stringify(about), this.fields.map((name) => mark[name]));
      marks.take(mark);
    }
  },
};

// Gives a function that has `task` run soon, and that nobody need wait for. Calls made meanwhile share the next round.
function inBackground(task) {
  let isWanted;
  const request = (delay = 0) => {
    isWanted = true;
    request.done ??= (async () => {
      while (isWanted) {
        await new Promise((wake) => setTimeout(wake, delay));
        isWanted = false;
        await task();
      }
    })().catch(showProblem).finally(() => { request.done = undefined; });
  };
  return request;
}

const renewVerdicts = inBackground(async () => {
  const bytes = await (await store.ask("verdicts")).arrayBuffer(), { tags } = SETUP;
  index.proposed.set(new Int32Array(bytes, 0, tags));
  index.chance.set(new Int16Array(bytes, 4 * tags, tags));
  index.reason.set(new Uint8Array(bytes, 6 * tags, tags));
  byId("outcome").innerHTML = await (await store.ask("summary")).text(); // which the template has escaped
  repaint();
});

// A mark shows only once the server has said that it is on disk.
const serverStore = {
  seen: 0,

  async open(answers) {
    byId("judge").value = storage.read(NAME_KEY) ?? "";
    await this.catchUp();
    marks.takeFromRun(answers, this.judge);
    renewVerdicts();
    if (marks.own.size || marks.others.size) await renewVerdicts.done;
    const look = () => document.hidden || this.catchUp().then(() => {
      if (byId("problem").textContent === GONE) tell("problem", "");
      repaintSoon();
    }, showProblem);
    setInterval(look, 2000);
    document.addEventListener("visibilitychange", look);
  },

  async ask(address, options, query = {}) {
    const response = await fetch(`${address}?${new URLSearchParams({ ...query, run: SETUP.run, seen: this.seen })}`, options).catch(() => {
      throw new Error(GONE);
    });
    if (response.ok) return response;
    if (response.status === 409 || response.status === 410) await this.catchUp();
    throw new Error(response.status === 403 ? GONE : await response.text());
  },

  async catchUp(options) {
    const answer = await (await this.ask("marks", options)).json();
    if (answer.run !== SETUP.run) { // the marks are safe, and the address holds the place
      location.reload();
      throw new Error("tagvote has run again, so the page is reloading.");
    }
    const unseen = answer.marks.filter((mark) => mark.number > this.seen);
    this.judge = answer.judge;
    for (const mark of unseen) marks.take(mark);
    deselect(unseen.filter(({ time }) => !this.sent?.has(time)));
    this.seen = unseen.at(-1)?.number ?? this.seen;
    if (view.name && (unseen.length || this.state !== answer.state)) {
      if (this.state !== answer.state || unseen.some((mark) => subjectOfMark(mark)?.topic !== "suggestion")) renewVerdicts(300);
      renewEdits();
    }
    this.state = answer.state;
  },

  async add(drafts) {
    this.sent = new Set(drafts.map(({ time }) => time));
    await this.catchUp({ method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(drafts) });
  },

  async addOthers(theirs) {
    await this.add(theirs.map(({ subject, mark, judge, id }) => {
      const made = marks.draft(subject, mark);
      return { ...made, time: mark.time || made.time, judge, judge_id: id || judge };
    }));
    return true;
  },

  askName: (name) => storage.write(NAME_KEY, name),
};

const store = SERVED ? serverStore : browserStore;

// Release 0.1 kept marks under the folder's name, which another collection may share.
function releasedMarks() {
  const prefix = `tagvote marks 1 ${JSON.stringify([SETUP.name]).slice(0, -1)},`;
  const found = storage.entries(prefix).map(([key, { image, digest, spelling, right, blind }]) => ({
    judge: JSON.parse(key.slice(0, key.indexOf('"]["') + 1)),
    topic: "tag", image, digest, tag: spelling, relevant: right ? "1" : "0", sample: blind ? "blind" : "browsed",
  }));
  return Map.groupBy(found.filter((mark) => {
    const subject = subjectOfMark(mark);
    return subject && !marks.of(subject);
  }), ({ judge }) => judge);
}
