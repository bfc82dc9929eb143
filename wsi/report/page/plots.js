// The map of usages and the dendrogram.

const WIDTH = 560;
const HEIGHT = 380;

const plot = (label, height, attributes, ...content) =>
  svg(
    "svg",
    {
      class: "plot",
      viewBox: `0 0 ${WIDTH} ${height}`,
      role: "group",
      "aria-label": label,
      ...attributes,
    },
    content,
  );

function scale(values, from, to) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const range = values.reduce((a, b) => Math.max(a, b)) - low;
  return (value) => from + (to - from) * (range ? (value - low) / range : 0.5);
}

function usageMap(lines, names, total, show) {
  const x = scale(
    lines.map((line) => line.x),
    10,
    WIDTH - 10,
  );
  const y = scale(
    lines.map((line) => line.y),
    10,
    HEIGHT - 10,
  );
  const place = (line) => `translate(${x(line.x)} ${y(line.y)})`;
  const ring = svg("circle", {
    r: 8,
    fill: "none",
    stroke: "#000",
    "stroke-width": 2,
    visibility: "hidden",
  });
  const readout = h(
    "div",
    { class: "readout", "aria-live": "polite" },
    note(
      "Point at a usage to read it, or step through them with the arrow keys. Hollow ones are doubtful.",
    ),
  );
  const leftToRight = [...lines].sort((a, b) => a.x - b.x);
  let current;

  function point(line) {
    current = line;
    filled(ring, { transform: place(line), visibility: "visible" }, []);
    readout.replaceChildren(
      note(mark(line.sense), isolated(nameOf(line.sense, names))),
      sentence({ ...line, left: line.left.slice(-110), right: line.right.slice(0, 110) }),
    );
  }
  const open = () => current && show({ rows: [current.row], title: "from the map" });

  function onkeydown(event) {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter") open();
    if (!step) return;
    event.preventDefault();
    point(leftToRight.at((leftToRight.indexOf(current) + step) % lines.length));
  }

  const size = lines.length > 600 ? 0.7 : 1;
  const points = lines.map((line) =>
    svg("path", {
      class: isDoubtful(line) ? "point doubtful" : "point",
      d: shape(line.sense),
      transform: `${place(line)} scale(${size})`,
      fill: colour(line.sense),
      stroke: colour(line.sense),
      onpointerenter: () => point(line),
      onclick: open,
    }),
  );
  const sample = lines.length < total ? `A sample of ${number(lines.length)} usages` : "Each usage";
  return section(
    "Map of usages",
    note(
      `${sample}, by its context${names.length > 1 ? ", seen from the side that sets the senses apart" : ""}.`,
    ),
    plot("Map of usages", HEIGHT, { tabindex: 0, onkeydown }, points, ring),
    legend(names, lines),
    readout,
  );
}

function dendrogram({ branches, merges }, lines, names, show) {
  const ROW = 27;
  const LEAVES = 130;
  const x = scale([0, ...merges.map(([, , height]) => height)], LEAVES, 4);
  const parts = [];
  let row = 0;

  function leaf(rows) {
    const y = ROW * (row++ + 0.5);
    const { left, target, right } = lines[rows[0]];
    let end = LEAVES + 4;
    const shares = sensesIn(names, lines).map((sense) => {
      const width = (50 * rows.filter((each) => lines[each].sense === sense).length) / rows.length;
      return svg("rect", {
        x: (end += width) - width,
        y: y - 7,
        width,
        height: 14,
        fill: colour(sense),
      });
    });
    const text = svg(
      "text",
      { x: LEAVES + 84, y: y + 4 },
      left.slice(-24).replace(/^\S*\s/, ""),
      svg("tspan", { "font-weight": 700 }, target),
      right.slice(0, 24).replace(/\s\S*$/, ""),
    );
    if (isRightToLeft(target)) filled(text, { direction: "rtl", "text-anchor": "end" }, []);
    parts.push(
      svg(
        "g",
        pressable(() => show({ rows, title: "one branch of the tree" })),
        shares,
        svg(
          "text",
          { x: LEAVES + 78, y: y + 4, "text-anchor": "end", fill: "#59636e" },
          rows.length,
        ),
        text,
      ),
    );
    return [LEAVES, y];
  }

  function draw(node) {
    if (node < branches.length) return leaf(branches[node]);
    const [a, b, height] = merges[node - branches.length];
    const [[ax, ay], [bx, by]] = [draw(a), draw(b)];
    parts.push(
      svg("path", { d: `M${ax} ${ay}H${x(height)}V${by}H${bx}`, fill: "none", stroke: "#59636e" }),
    );
    return [x(height), (ay + by) / 2];
  }

  draw(branches.length + merges.length - 1);
  return section(
    "Dendrogram",
    note(
      `Ward's tree of ${sum(branches.map((rows) => rows.length))} usages in the method's vectors. ` +
        "Each branch shows its senses, its size and its most typical line.",
    ),
    plot("Dendrogram", ROW * row, {}, parts),
  );
}
