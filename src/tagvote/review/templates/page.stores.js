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

// Each mark is an entry of its own, so that two open tabs cannot overwrite each other's work.
const browserStore = {
  prefix: `tagvote marks 2 ${SETUP.collection} `,
  judgeKey: `tagvote judge of ${SETUP.collection}`,
  fields: ["topic", "image", "digest", "picture", "tag", "relevant", "to", "sample", "time"],

  async open() {
    // It begins with a letter, or a spreadsheet might turn it into a number.
    this.become(storage.read(this.judgeKey) ?? `j${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}`);
    const take = (values) => marks.take(Object.fromEntries(this.fields.map((name, place) => [name, values[place]])));
    for (const [, values] of storage.entries(this.prefix)) take(values);
    addEventListener("storage", ({ key, newValue }) => {
      if (key === this.judgeKey && newValue) this.judge = JSON.parse(newValue);
      if (!key?.startsWith(this.prefix) || !newValue) return;
      take(JSON.parse(newValue));
      repaintSoon();
    });
  },

  become(judge) {
    storage.write(this.judgeKey, this.judge = judge);
  },

  async add(drafts) {
    for (const mark of drafts) {
      const about = mark.image ? [mark.image, mark.digest.slice(0, 12), mark.tag] : [mark.topic, mark.tag];
      storage.write(this.prefix + JSON.stringify(about), this.fields.map((name) => mark[name]));
      marks.take(mark);
    }
  },
};

// A mark shows only once the server has said that it is on disk.
const serverStore = {
  seen: 0,
  outdated: false,

  async open() {
    await this.catchUp();
    const look = () => document.hidden || this.catchUp().then(() => {
      if (byId("problem").textContent === GONE) tell("problem", "");
      repaintSoon();
    }, showProblem);
    setInterval(look, 2000);
    document.addEventListener("visibilitychange", look);
  },

  async ask(address, options) {
    const response = await fetch(`${address}?run=${SETUP.run}&seen=${this.seen}`, options).catch(() => {
      throw new Error(GONE);
    });
    if (response.ok) return response;
    if (response.status === 409) await this.catchUp();
    throw new Error(response.status === 403 ? GONE : await response.text());
  },

  async catchUp(options) {
    const answer = await (await this.ask("marks", options)).json();
    const unseen = answer.marks.filter((mark) => mark.number > this.seen);
    this.judge = answer.judge;
    for (const mark of unseen) marks.take(mark);
    this.seen = unseen.at(-1)?.number ?? this.seen;
    if (unseen.length) this.renewVerdicts(300);
  },

  add(drafts) {
    return this.catchUp({ method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(drafts) });
  },

  // Beside the marking, which never waits for it. Marks made meanwhile share the next round.
  renewVerdicts(delay) {
    this.outdated = true;
    this.renewing ??= (async () => {
      while (this.outdated) {
        await new Promise((wake) => setTimeout(wake, delay));
        this.outdated = false;
        const bytes = await (await this.ask("verdicts")).arrayBuffer(), { tags } = SETUP;
        index.proposed.set(new Int32Array(bytes, 0, tags));
        index.chance.set(new Int16Array(bytes, 4 * tags, tags));
        index.reason.set(new Uint8Array(bytes, 6 * tags, tags));
        byId("outcome").innerHTML = await (await this.ask("summary")).text(); // which the template has escaped
        repaint();
      }
    })().catch(showProblem).finally(() => { this.renewing = undefined; });
    return this.renewing;
  },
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
