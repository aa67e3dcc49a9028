// The server's plan: what is pending, what is written, and the command that goes on from here.
let plan, planning, planIsOld;

// Only where it shows, since the server reads the photos' keywords for it.
function renewEdits() {
  planIsOld = view.name === "summary" || view.name === "marks";
  planning ??= (async () => {
    await Promise.resolve();
    while (planIsOld) {
      planIsOld = false;
      plan = await (await store.ask("edits")).json();
      showEdits();
    }
  })().catch(showProblem).finally(() => { planning = undefined; });
}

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
  if (programs && !byId("program").length) {
    byId("program").append(new Option("For any program", ""), ...Object.entries(programs).map(([name, title]) => new Option(`For ${title}`, name)));
    byId("program").value = storage.read("tagvote program") ?? "";
  }
  showCommand();
  marks.states.clear();
  for (const state of ["written", "pending"]) {
    for (const [row, ...names] of plan[state].subjects) {
      for (const name of names.filter(Boolean).map((path) => path.split("|").findLast(Boolean))) {
        marks.states.set(subjectOnWord("rename", name).key, state);
        if (row >= 0) marks.states.set(subjectOnPhoto(row, name, "tag").key, state);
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
    tell("told", "Copied. Run it in a terminal: this page will notice.");
  });
}
