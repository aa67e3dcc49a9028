// The server's plan: what is pending, what is written, and the command that goes on from here.
let plan;

// Only where it shows, since the server reads the photos' keywords for it.
const renewEdits = inBackground(async () => {
  if (!SERVED || !["summary", "marks"].includes(view.name)) return;
  plan = await (await store.ask("edits")).json();
  showEdits();
});

function editList(title, { edits, photos, words, more }) {
  const rows = words.map(([action, what, count]) => make("tr", {}, make("td", {}, number(count)), make("td", {}, `${action} `, make("b", {}, what.replace(" -> ", " → ")))));
  return [
    heading(`${title}: ${edits ? `${counted(edits, "edit")} in ${counted(photos, plan.programs ? "file" : "photo")}` : "nothing"}`),
    make("div.words", {}, make("table", {}, rows), more && make("p.note", {}, `And ${counted(more, "other word")}.`)),
  ];
}

function showEdits() {
  const { pending, written, programs, left } = plan;
  byId("edits").hidden = !(pending.edits || written.edits || left);
  byId("pending").replaceChildren(...editList("Pending", pending),
    left ? make("p.caveat", {}, `Marks on ${counted(left, "photo")} must wait, as they have changed or cannot be read. Run tagvote update.`) : "");
  byId("written").replaceChildren(...(programs ? editList("Written", written) : []));
  byId("finish").hidden = !pending.edits;
  byId("program").hidden = !programs;
  tell("effect", programs ? "Run this in a terminal to write them. It asks first, and tagvote undo takes it back."
    : "Run this in a terminal to write an edited copy. Your originals never change, so the edits stay listed here.");
  if (programs && !byId("program").length) {
    byId("program").append(new Option("For any program", ""), ...Object.entries(programs).map(([name, title]) => new Option(`For ${title}`, name)));
    byId("program").value = storage.read("tagvote program") ?? "";
  }
  showCommand();
  marks.states.clear();
  for (const state of ["written", "pending"]) {
    for (const [row, action, ...names] of plan[state].subjects) {
      for (const name of names.filter(Boolean).map((path) => path.split("|").findLast(Boolean))) {
        if (action === "leave out") marks.states.set(photoItself(row).key, state);
        else if (action === "rename") marks.states.set(subjectOnWord("rename", name).key, state);
        else if (row >= 0) marks.states.set(subjectOnPhoto(row, name, "tag").key, state);
      }
    }
  }
  repaint();
}

function showCommand() {
  const program = byId("program").value;
  tell("command", `${plan.command}${program && ` --for ${program}`}`);
}

function listenToEdits() {
  byId("program").onchange = ({ target }) => {
    storage.write("tagvote program", target.value);
    showCommand();
  };
  byId("copy").onclick = () => act(async () => {
    await navigator.clipboard.writeText(byId("command").textContent);
    tell("told", "Copied.");
  });
}
