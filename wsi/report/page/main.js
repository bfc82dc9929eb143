// The list of words. A word's data is parsed only when it is chosen, so a large run opens at once.

const read = (id) => JSON.parse(document.getElementById(id).textContent);
const index = read("index");
index.words.forEach((entry, place) => {
  entry.place = place;
});

const WORD_ORDERS = [
  [
    "rank",
    "Change",
    (a, b) => (a.rank ?? index.words.length) - (b.rank ?? index.words.length),
    (entry) => entry.change?.distance.toFixed(2),
  ],
  ["usages", "Frequency", (a, b) => b.usages - a.usages],
  [
    "ambiguity",
    "How clearly ambiguous",
    (a, b) => b.ambiguity - a.ambiguity,
    (entry) => entry.ambiguity?.toFixed(2),
  ],
  ["score", "Lowest score", (a, b) => a.score - b.score, (entry) => score(entry.score)],
  ["word", "Alphabet", (a, b) => collator.compare(a.word, b.word)],
].filter(([key]) => index.words.some((entry) => entry[key] != null));

const [wordView, overview] = index.results
  ? [scoredWord, scoresOverview]
  : [runWord, index.by && comparisonOverview];
const main = h("main", { tabindex: -1 });
const search = h("input", {
  type: "search",
  dir: "auto",
  oninput: listWords,
  onkeydown: fromSearch,
});
const order = h(
  "select",
  { oninput: listWords },
  options(WORD_ORDERS.map(([key, title]) => [key, title])),
);
const count = h("p", { class: "note", role: "status" });
const list = h("div", { id: "words", onkeydown: withinList });
let current = null;

function listWords() {
  const [, , compare, figure = (entry) => number(entry.usages)] = WORD_ORDERS[order.selectedIndex];
  const wanted = folded(search.value.trim());
  const found = index.words.filter((entry) => folded(entry.word).includes(wanted)).sort(compare);
  list.replaceChildren(
    ...found.map((entry) => {
      entry.button ??= h(
        "button",
        { onclick: () => choose(entry) },
        isolated(entry.word),
        bar(entry.shares, null, entry.unassigned),
        h("span", { class: "note" }),
      );
      entry.button.lastChild.textContent = figure(entry) ?? "";
      return entry.button;
    }),
  );
  count.textContent = `${number(found.length)} of ${number(index.words.length)} words`;
  markCurrent();
}

// The list is one stop for the Tab key; the arrow keys move within it.
function markCurrent() {
  const stop = current?.button.isConnected ? current.button : list.firstChild;
  for (const button of list.children) {
    button.tabIndex = button === stop ? 0 : -1;
    button.setAttribute("aria-current", button === current?.button);
  }
}

function fromSearch(event) {
  if (event.key === "Enter") list.firstChild?.click();
  if (event.key === "ArrowDown") list.firstChild?.focus();
}

function withinList(event) {
  const { nextSibling, previousSibling } = event.target;
  const next = {
    ArrowDown: nextSibling,
    ArrowUp: previousSibling,
    Home: list.firstChild,
    End: list.lastChild,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
  next.click();
}

function draw(entry) {
  current = entry;
  const content = entry
    ? wordView(read(`word-${entry.place}`), entry, index)
    : overview(index, choose);
  main.replaceChildren();
  filled(main, {}, [h("h2", {}, isolated(entry ? entry.word : index.title)), content]);
  markCurrent();
  scrollTo(0, 0);
}

// The address names the word, for links and the Back button. In a notebook there is no address.
function choose(entry) {
  draw(entry);
  if (location.protocol !== "about:") location.hash = entry ? encodeURIComponent(entry.word) : "";
}

function addressed() {
  const named = index.words.find((entry) => `#${encodeURIComponent(entry.word)}` === location.hash);
  return (
    named ??
    (overview ? null : (index.words.find((entry) => entry.button === list.firstChild) ?? current))
  );
}

addEventListener("hashchange", () => addressed() !== current && draw(addressed()));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  search.select();
  search.focus();
});

document.body.prepend(
  h(
    "nav",
    { "aria-label": "Words" },
    h("button", { class: "link skip", onclick: () => main.focus() }, "Skip to the content"),
    h("h1", {}, isolated(index.title)),
    note(index.about),
    overview && link("Overview", () => choose(null)),
    index.words.length > 0 && [
      labelled("Find a word", search),
      labelled("Sort words", order),
      count,
      list,
    ],
  ),
  main,
);
if (index.words.length) listWords();
draw(addressed());
