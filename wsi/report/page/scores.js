// An evaluation: methods beside baselines, and each word's clusters against its gold senses.

const score = (fraction) => (fraction == null ? "n/a" : (100 * fraction).toFixed(1));

function withInterval(value, deviation, interval, baseline) {
  const [low, high] = interval ?? [value, value];
  const at = (fraction) => 3 + 90 * Math.max(fraction, 0);
  const ink = baseline ? GREY : COLOURS[0];
  return [
    score(value) + (deviation == null ? "" : ` ±${score(deviation)}`),
    interval && h("span", { class: "note" }, `${score(low)} to ${score(high)}`),
    value != null &&
      svg(
        "svg",
        { class: "interval", viewBox: "0 0 96 8", "aria-hidden": "true" },
        svg("path", { d: "M3 4H93", stroke: "#d9dee3" }),
        svg("path", { d: `M${at(low)} 4H${at(high)}`, stroke: ink, "stroke-width": 3 }),
        svg("circle", { cx: at(value), cy: 4, r: 3, fill: ink }),
      ),
  ];
}

// What a system was given besides the text: a column only if some system does not induce.
const givenTitle = (index) => (index.given.length ? ["Given"] : []);
const givenCell = (index, row) => index.given.slice(row, row + 1);

function scoresOverview(index, choose) {
  const [measures, titles] = [Object.keys(index.measures), Object.values(index.measures)];
  const systems = index.results.map((row, place) => [
    [
      h(row.baseline || row.given !== "nothing" ? "span" : "b", {}, isolated(row.method)),
      row.baseline && h("span", { class: "note" }, " baseline"),
    ],
    ...givenCell(index, place),
    row.senses_per_word.toFixed(2),
    ...measures.map((measure) =>
      withInterval(row.scores[measure], row.deviations[measure], row.intervals[measure], row.baseline),
    ),
  ]);
  const words = index.words.map((entry) => [
    link(entry.word, () => choose(entry)),
    number(entry.usages),
    entry.shares.length,
    entry.scores.senses,
    ...measures.map((measure) => score(entry.scores[measure])),
  ]);
  return [
    section(
      "Methods and baselines",
      table(["System", ...givenTitle(index), "Senses", ...titles], systems),
      index.notes.map((text) => note(text)),
    ),
    words.length > 0 &&
      section(
        `${index.results[0].method} by word${index.wordScope}`,
        table(["Word", "Instances", "Gold senses", "Clusters", ...titles], words),
      ),
  ];
}

function confusion(word, system, total) {
  const lines = linesOf({ ...word.lines, sense: system.labels }, word.fields);
  const { view, show } = concordance(lines, system.clusters, total);
  const most = Math.max(...system.counts.flat());
  const cell = (sense) => (count, column) =>
    count > 0 &&
    h(
      "button",
      {
        class: "link",
        style: { background: `rgba(86, 180, 233, ${(0.6 * count) / most})`, padding: "0 .5rem" },
        onclick: () => show({ sense, field: "gold", value: word.gold[column] }),
      },
      number(count),
    );
  const rows = system.counts.map((counts, sense) => [
    [mark(sense), isolated(system.clusters[sense])],
    ...counts.map(cell(sense)),
  ]);
  return [
    section(
      "Clusters by gold sense",
      note("Choose a count to read its usages."),
      table(["Cluster", ...word.gold.map(isolated)], rows, { class: "confusion" }),
    ),
    view,
  ];
}

function scoredWord(word, entry, index) {
  const rows = word.scores.map(([name, scores], place) => [
    isolated(name),
    ...givenCell(index, place),
    scores.senses,
    ...Object.keys(index.measures).map((measure) => score(scores[measure])),
  ]);
  const holder = h("div", { style: { display: "grid", gap: "1rem" } });
  const draw = () =>
    holder.replaceChildren(...confusion(word, word.systems[method.value], entry.usages));
  const method = h(
    "select",
    { oninput: draw },
    options(word.systems.map((system, n) => [n, system.name])),
  );
  draw();
  return [
    section(
      `Scores${index.wordScope}`,
      table(["System", ...givenTitle(index), "Clusters", ...Object.values(index.measures)], rows),
    ),
    word.systems.length > 1 && h("div", { class: "controls" }, labelled("Method", method)),
    holder,
  ];
}
