// One judge's marks: kept in the browser by photo content and tag, and saved as a judgements file.

const keyOf = ({ identity, tag }) => JSON.stringify([identity, tag]);

// Falls back on memory, so that judging and saving still work where the browser keeps nothing.
const storage = {
  failed: false,
  unstored: new Map(),
  write(key, value) {
    try {
      if (value === undefined) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
      this.unstored.delete(key);
    } catch {
      this.failed = true;
      this.unstored.set(key, value);
    }
  },
  read(key) {
    return this.entries(key).get("");
  },
  entries(prefix) {
    let stored = [];
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
      stored = keys.map((key) => [key, JSON.parse(localStorage.getItem(key))]);
    } catch {
      this.failed = true;
    }
    const found = [...new Map([...stored, ...this.unstored])].filter(([key, value]) => key.startsWith(prefix) && value !== undefined);
    return new Map(found.map(([key, value]) => [key.slice(prefix.length), value]));
  },
};

// Each mark is an entry of its own, so that two open tabs cannot overwrite each other's work.
class Marks {
  constructor(judge) {
    this.judge = judge;
    this.prefix = `tagvote marks 1 ${JSON.stringify([SETUP.collection, judge])}`;
    this.reload();
  }

  reload() {
    this.all = storage.entries(this.prefix);
  }

  // `{ image, digest, spelling, right, blind }`, if the tag is marked.
  of(item) {
    return this.all.get(keyOf(item));
  }

  put(key, mark) {
    if (mark) this.all.set(key, mark);
    else this.all.delete(key);
    storage.write(this.prefix + key, mark);
  }

  // A corrected answer stays in the sample: dropping those that people revisit would bias it.
  set(item, right, blind) {
    const { image, digest } = item.photo;
    this.put(keyOf(item), { image, digest, spelling: item.spelling, right, blind: blind || Boolean(this.of(item)?.blind) });
  }

  takeOver(other) {
    for (const [key, mark] of [...other.all]) {
      other.put(key, undefined);
      this.put(key, { ...mark, blind: mark.blind || Boolean(this.all.get(key)?.blind) });
    }
  }

  async csv() {
    const copies = new Map();
    for (const [identity, tag, image] of await readRecords("copies")) {
      const key = keyOf({ identity, tag });
      if (!copies.has(key)) copies.set(key, []);
      copies.get(key).push(image);
    }
    const rows = [...this.all.keys()].sort().flatMap((key) => {
      const mark = this.all.get(key);
      // One look is one blind judgement, however many copies it settles.
      return (copies.get(key) ?? [mark.image]).map((image, copy) => [
        SETUP.format, image, mark.spelling, this.judge, Number(mark.right), mark.digest, mark.blind && !copy ? "blind" : "browsed"]);
    });
    const header = ["format", "image", "tag", "judge", "relevant", "digest", "sample"];
    return `\ufeff${[header, ...rows].map((row) => `${row.map(csvCell).join(",")}\n`).join("")}`;
  }
}

function csvCell(value) {
  const text = String(value).replace(/^(?=[=+\-@\t\r])(?![+-]?[\d.]+$)/, "'"); // a spreadsheet must not run it
  return /[",;|\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
