// A run: one word's senses, and how its words differ between groups.

function collocateList(title, collocates, show) {
  const entry = ({ word, logDice, count, rows }) =>
    h(
      "button",
      {
        title: `In ${number(count)} usages`,
        onclick: () =>
          show({
            rows,
            title: `${word}, ${title.toLowerCase()} the word in ${number(count)} usages`,
          }),
      },
      h("bdi", { class: "link" }, word),
      h("span", { class: "note" }, logDice.toFixed(1)),
    );
  return h("div", {}, note(h("span", {}, title), h("span", {}, "logDice")), collocates.map(entry));
}

function stabilityOf(value) {
  const verdict = value >= 0.85 ? "Stable" : value >= 0.7 ? "Fairly stable" : "Unstable";
  const title =
    "How well the sense comes back when resamples of the usages are clustered afresh (Jaccard).";
  return h("span", { class: value < 0.7 && "badge", title }, `${verdict}: ${value.toFixed(2)}`);
}

function glossOf({ gloss, match, uncertain, possiblyNew }) {
  const [badge, label] = possiblyNew
    ? ["possibly new", "Nearest in WordNet"]
    : uncertain
      ? ["uncertain", "Best guess in WordNet"]
      : ["", "WordNet"];
  const evidence = match < 0.995 ? ` (${percent(match)})` : "";
  return h(
    "p",
    { class: "gloss" },
    badge && [h("span", { class: "badge" }, badge), " "],
    gloss && [h("span", { class: "note" }, `${label}${evidence}: `), gloss],
  );
}

const FITTED = "Usages among those that were fitted, which may be more than the run holds";
const patternList = ({ patterns }) =>
  patterns.length > 0 &&
  h(
    "dl",
    { class: "patterns" },
    patterns.map(([relation, texts]) => [
      h("dt", { class: "note" }, relation),
      h(
        "dd",
        {},
        texts.map(([text, count], n) => [
          n > 0 && ", ",
          isolated(text),
          h("span", { class: "note", title: FITTED }, `\u00a0${number(count)}`),
        ]),
      ),
    ]),
  );

const keywordList = ({ label, keywords }) =>
  h("p", { class: label ? "keywords" : "keywords label", dir: "auto" }, keywords.join(", "));

// A subsense opens to its own description. The lines know only the level just below the senses.
function subsenseView(subsense, lines, show) {
  const rows = lines.filter((line) => line.subsense === subsense.id).map((line) => line.row);
  return h(
    "details",
    { class: "subsense" },
    h(
      "summary",
      {},
      isolated(subsense.label || subsense.keywords.slice(0, 3).join(", ")),
      " ",
      h("span", { class: "note" }, isolated(subsense.id), ` · ${percent(subsense.share)}`),
    ),
    keywordList(subsense),
    patternList(subsense),
    subsense.examples.map(sentence),
    rows.length > 0 && note(link("Show its lines", () => show({ rows, title: subsense.id }))),
    subsense.subsenses.map((each) => subsenseView(each, lines, show)),
  );
}

function card(sense, place, lines, show) {
  const forms = sense.forms.map(([form, count], n) => [
    n > 0 && ", ",
    isolated(form),
    ` ${number(count)}`,
  ]);
  return h(
    "article",
    { style: { borderTopColor: colour(place) } },
    h(
      "header",
      {},
      h("h3", {}, mark(place), isolated(sense.id)),
      h("span", { class: "share" }, percent(sense.share)),
    ),
    sense.label && h("p", { class: "label", dir: "auto" }, sense.label),
    keywordList(sense),
    patternList(sense),
    (sense.gloss || sense.possiblyNew) && glossOf(sense),
    note(
      link(`${number(sense.usages)} usages in the run`, () => show({ sense: place })),
      sense.stability != null && [" · ", stabilityOf(sense.stability)],
      " · ",
      forms,
    ),
    sense.examples.map(sentence),
    sense.subsenses.length > 0 &&
      h(
        "div",
        {},
        note("Subsenses"),
        sense.subsenses.map((subsense) => subsenseView(subsense, lines, show)),
      ),
    sense.collocates?.flat().length > 0 &&
      h(
        "div",
        { class: "collocates" },
        collocateList("Before", sense.collocates[0], show),
        collocateList("After", sense.collocates[1], show),
      ),
  );
}

const significance = ({ q_value: q, significant }) =>
  `${q < 0.001 ? "<0.001" : q.toFixed(3)}${significant ? " *" : ""}`;

const turnover = ({ senses, keywords, gained, lost }) =>
  [
    ["Gained", gained],
    ["Lost", lost],
  ].flatMap(([verb, ids]) =>
    ids.map((id) =>
      h(
        "div",
        { class: "text" },
        `${verb}: `,
        mark(senses.indexOf(id)),
        isolated(id),
        " ",
        h("bdi", { class: "note" }, keywords[senses.indexOf(id)].slice(0, 3).join(", ")),
      ),
    ),
  );

function changeView(change, by) {
  const rows = change.counts.map(([group, counts]) => [
    isolated(group),
    number(sum(counts)),
    bar(counts, change.senses),
  ]);
  return section(
    `Shares by ${by}`,
    note(
      `Jensen–Shannon distance ${change.distance.toFixed(2)}, where chance gives ${change.chance.toFixed(2)}; ` +
        `q ${significance(change)}`,
    ),
    table([isolated(by), "Usages", ""], rows, { class: "shares" }),
    legend(change.senses),
    turnover(change),
  );
}

function runWord(word, entry, index) {
  const names = word.senses.map((sense) => sense.id);
  const titles = word.senses.map(({ id, label }) => (label ? `${id} ${label}` : id));
  const lines = linesOf(word.lines, word.fields);
  const { view, show } = concordance(lines, names, entry.usages, titles);
  return [
    note(
      word.summary,
      sensesIn(names, lines).includes(UNASSIGNED) && [
        " · ",
        link("Show the unassigned usages", () => show({ sense: UNASSIGNED })),
      ],
    ),
    bar(entry.shares, titles, entry.unassigned),
    entry.change && changeView(entry.change, index.by),
    word.sections.map(([heading, places]) => [
      heading && h("h3", { class: "heading" }, heading),
      h(
        "div",
        { class: word.sections.length > 1 ? "cards even" : "cards" },
        places.map((place) => card(word.senses[place], place, lines, show)),
      ),
    ]),
    h(
      "div",
      { class: "pair" },
      word.lines.x
        ? usageMap(lines, titles, entry.usages, show)
        : note("This run holds no map, stability or collocates. Induce it again to get them."),
      word.graph
        ? graph(word.graph, titles)
        : word.dendrogram && dendrogram(word.dendrogram, lines, names, show),
    ),
    view,
    word.edits.length > 0 &&
      section(
        "Edits",
        h(
          "ol",
          {},
          word.edits.map((edit) => h("li", {}, isolated(edit))),
        ),
      ),
  ];
}

function comparisonOverview(index, choose) {
  const SHOWN = 100;
  const compared = index.words.filter((entry) => entry.change).sort((a, b) => a.rank - b.rank);
  const end = ([group, counts], senses) => [
    h("span", { class: "note text" }, isolated(group)),
    bar(counts, senses),
  ];
  const ends = index.ordered ? ["First group", "Last group"] : ["One group", "Another"];
  const rows = compared.slice(0, SHOWN).map((entry) => {
    const { change } = entry;
    return [
      link(entry.word, () => choose(entry)),
      change.distance.toFixed(2),
      change.chance.toFixed(2),
      significance(change),
      end(change.counts[0], change.senses),
      end(change.counts.at(-1), change.senses),
      turnover(change),
    ];
  });
  return section(
    "Words by Jensen–Shannon distance",
    compared.length > SHOWN &&
      note(`The first ${SHOWN} of ${number(compared.length)} words; the list has all.`),
    table(["Word", "Distance", "By chance", "q", ...ends, ""], rows),
    note("* Significant at a false discovery rate of 5%. ", index.notes.join(" ")),
  );
}
