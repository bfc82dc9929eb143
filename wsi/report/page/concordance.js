// A word's usages, aligned on the target, to filter and to sort.

const DOUBT = 0.7;
const PAGE = 100;
const isDoubtful = (line) => line.probability != null && line.probability < DOUBT;

// The page stores columns; this gives an object for each line.
function linesOf(columns, fields = {}) {
  const at = (source, row) =>
    Object.fromEntries(Object.entries(source).map(([name, all]) => [name, all[row]]));
  return columns.target.map((_, row) => ({ row, ...at(columns, row), fields: at(fields, row) }));
}

const tokens = (text) => text.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
const ORDERS = {
  corpus: ["Corpus order", (line) => line.row],
  sure: ["Most confident", (line) => -line.probability],
  unsure: ["Least confident", (line) => line.probability],
  before: ["Word before", (line) => tokens(line.left).slice(-3).reverse().join(" ")],
  after: ["Word after", (line) => tokens(line.right).slice(0, 3).join(" ")],
};

function sorted(lines, order) {
  const keyed = lines.map((line) => [ORDERS[order][1](line), line]);
  keyed.sort(([a], [b]) => (typeof a === "string" ? collator.compare(a, b) : a - b));
  return keyed.map(([, line]) => line);
}

function lineView(line, names, titles) {
  const facts = { Sense: nameOf(line.sense, titles), Subsense: line.subsense, Id: line.id, ...line.fields };
  let details;
  function toggle() {
    if (!details) {
      const listed = Object.entries(facts).map(
        ([name, value]) => value && [isolated(`${name}: ${value}`), " · "],
      );
      details = h(
        "div",
        { class: "details", hidden: "" },
        sentence(line),
        note(listed.filter(Boolean).flat().slice(0, -1)),
      );
      view.after(details);
    }
    details.hidden = !details.hidden;
    view.setAttribute("aria-expanded", !details.hidden);
  }
  const view = h(
    "button",
    {
      class: isDoubtful(line) ? "line doubtful" : "line",
      "aria-expanded": "false",
      onclick: toggle,
    },
    h(
      "span",
      { class: "sense", title: facts.Sense },
      mark(line.sense),
      isolated(nameOf(line.sense, names)),
    ),
    h("span", { class: "note confidence" }, line.probability?.toFixed(2), isDoubtful(line) && "?"),
    h("span", { class: "before" }, h("span", {}, line.left)),
    h("span", { class: "after" }, h("b", {}, line.target), line.right),
    h("span", { class: "note source" }, isolated(line.source)),
  );
  return view;
}

// `total` is how many usages the lines are drawn from. `show` sets the filters from outside.
// `titles` are longer names of the senses, for where there is room.
function concordance(lines, names, total, titles = names) {
  const graded = lines.some((line) => line.probability != null);
  const fieldNames = Object.keys(lines[0]?.fields ?? {});
  const orders = Object.entries(ORDERS).filter(([name]) => graded || !name.endsWith("sure"));
  const choices = sensesIn(names, lines).map((each) => [each, nameOf(each, titles)]);
  const sense = h("select", {}, options([["", "All"], ...choices]));
  const field = h(
    "select",
    { oninput: listValues },
    options(fieldNames.map((name) => [name, name])),
  );
  const value = h("select");
  const text = h("input", { type: "search", dir: "auto" });
  const order = h("select", {}, options(orders.map(([name, [title]]) => [name, title])));
  const doubtful = h("input", { type: "checkbox" });
  const status = h("p", { class: "note", role: "status" });
  const list = h("div", {
    class: "lines",
    dir: lines.some((line) => isRightToLeft(line.target)) ? "rtl" : "ltr",
  });
  const more = link("Show more lines", extend);
  let chosen = null; // Some lines picked elsewhere on the page: { rows, title }.
  let matching = [];
  let shown = 0;

  function listValues() {
    const values = [...new Set(lines.map((line) => line.fields[field.value]))]
      .filter(Boolean)
      .sort(collator.compare);
    value.replaceChildren(...options([["", "All"], ...values.map((each) => [each, each])]));
  }

  function extend() {
    const next = matching.slice(shown, (shown += PAGE));
    list.append(...next.map((line) => lineView(line, names, titles)));
    more.hidden = shown >= matching.length;
  }

  function update() {
    const wanted = folded(text.value.trim());
    const rows = chosen && new Set(chosen.rows);
    matching = sorted(
      lines.filter(
        (line) =>
          (!rows || rows.has(line.row)) &&
          (sense.value === "" || line.sense === Number(sense.value)) &&
          (value.value === "" || line.fields[field.value] === value.value) &&
          (!doubtful.checked || isDoubtful(line)) &&
          (!wanted || folded(line.left + line.target + line.right).includes(wanted)),
      ),
      order.value,
    );
    status.replaceChildren(`${number(matching.length)} of ${number(lines.length)} lines`);
    if (chosen)
      status.append(
        ": ",
        isolated(chosen.title),
        ". ",
        link("Show all", () => show({})),
      );
    list.replaceChildren();
    shown = 0;
    extend();
  }

  function show(wish) {
    chosen = wish.rows ? wish : null;
    sense.value = wish.sense ?? "";
    if (wish.field) field.value = wish.field;
    listValues();
    value.value = wish.value ?? "";
    text.value = "";
    doubtful.checked = false;
    update();
    view.scrollIntoView({ block: "start" });
    view.focus({ preventScroll: true });
  }

  const view = section(
    "Concordance",
    lines.length < total &&
      note(`This is a sample: ${number(lines.length)} of ${number(total)} usages.`),
    h(
      "div",
      { class: "controls", oninput: update },
      labelled("Sense", sense),
      labelled("Text", text),
      fieldNames.length > 0 && [labelled("Field", field), labelled("Value", value)],
      labelled("Sort lines", order),
      graded &&
        h(
          "label",
          { class: "check" },
          doubtful,
          `Doubtful only (${number(lines.filter(isDoubtful).length)})`,
        ),
    ),
    status,
    list,
    more,
  );
  view.tabIndex = -1;
  listValues();
  update();
  return { view, show };
}
