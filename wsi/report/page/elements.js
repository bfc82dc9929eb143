// Building blocks. Users' text only ever becomes text nodes and attribute values, never markup.

// Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes say the same again.
const COLOURS = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#333333",
  "#b8ad1e",
];
const SHAPES = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  "M-3.5-3.5h7v7h-7z",
  "M0-4.6L4.6 3.6h-9.2z",
  "M0-5L5 0L0 5L-5 0z",
  "M0 4.6L4.6-3.6h-9.2z",
  "M-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
  "M-4-4.5L5 0L-4 4.5z",
];
const GREY = "#9aa3ad";
const UNASSIGNED = -1; // In place of a sense's number.
const CROSS = "M-4-2.8L-2.8-4L0-1.2L2.8-4L4-2.8L1.2 0L4 2.8L2.8 4L0 1.2L-2.8 4L-4 2.8L-1.2 0z";
const colour = (sense) => COLOURS[(sense ?? UNASSIGNED) % COLOURS.length] ?? GREY;
const shape = (sense) => SHAPES[(sense ?? 0) % SHAPES.length] ?? CROSS;
const nameOf = (sense, names) => names[sense] ?? "unassigned";
// The numbers of the senses, and UNASSIGNED if one of the lines is.
const sensesIn = (names, lines = []) => [
  ...names.keys(),
  ...(lines.some((line) => line.sense === UNASSIGNED) ? [UNASSIGNED] : []),
];

const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const number = (count) => count.toLocaleString("en");
const sum = (values) => values.reduce((total, value) => total + value, 0);
const folded = (text) => text.normalize("NFC").toLocaleLowerCase();
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const isRightToLeft = (text) => /^\P{L}*[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/u.test(text);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const h = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const isolated = (text) => h("bdi", {}, text);
const note = (...text) => h("p", { class: "note" }, text);
const link = (text, onclick) => h("button", { class: "link", onclick }, isolated(text));
const section = (title, ...content) =>
  h("section", { "aria-label": title }, h("h3", {}, title), content);
const labelled = (text, control) =>
  h("label", {}, text, filled(control, { "aria-label": text }, []));
const options = (pairs) => pairs.map(([value, text]) => h("option", { value }, text));

const mark = (sense) =>
  svg(
    "svg",
    { class: "mark", viewBox: "-5 -5 10 10", "aria-hidden": "true" },
    svg("path", { d: shape(sense), fill: colour(sense) }),
  );

const legend = (names, lines) =>
  h(
    "div",
    { class: "legend" },
    sensesIn(names, lines).map((sense) => h("span", {}, mark(sense), isolated(nameOf(sense, names)))),
  );

// A bar divided among the senses. With their names it is tall enough to hold the shares.
function bar(counts, names, unassigned = 0) {
  const parts = [...counts.entries(), [UNASSIGNED, unassigned]].map(([sense, count]) => {
    const share = count / (sum(counts) + unassigned);
    const ink = [0, 6].includes(sense % COLOURS.length) ? "#fff" : "#000";
    const style = { flex: `${share} 0 0`, background: colour(sense), color: ink };
    const title = names && `${nameOf(sense, names)}: ${percent(share)}`;
    return count > 0 && h("span", { style, title }, names && share > 0.08 && percent(share));
  });
  return h("div", { class: names ? "bar tall" : "bar", "aria-hidden": !names && "true" }, parts);
}

function table(header, rows, attributes = {}) {
  const cell = (content, column) =>
    column ? h("td", {}, content) : h("th", { scope: "row" }, content);
  return h(
    "div",
    { class: "scroll" },
    h(
      "table",
      attributes,
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          header.map((title) => h("th", { scope: "col" }, title)),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((cells) => h("tr", {}, cells.map(cell))),
      ),
    ),
  );
}

const sentence = ({ left, target, right, source }) =>
  h(
    "p",
    { class: "example", dir: isRightToLeft(target) ? "rtl" : "auto" },
    left,
    h("b", {}, target),
    right,
    " ",
    h("span", { class: "note" }, isolated(source)),
  );

// What makes a part of a drawing work like a button.
const pressable = (action) => ({
  role: "button",
  tabindex: 0,
  onclick: action,
  onkeydown(event) {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action();
  },
});
