"""Build the explorer's page for a run, and keep the pages in a run's folder up to date."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wsi.change.comparison import Change, Comparison, compare
from wsi.errors import WsiError
from wsi.induction.contract import Evidence
from wsi.inventory.data import Names
from wsi.inventory.diagnostics import Collocate, dendrogram
from wsi.inventory.diagnostics import positions as map_positions
from wsi.inventory.entry import Example, Sense, public_name, public_names
from wsi.inventory.inventory import Inventory
from wsi.inventory.word import Word
from wsi.report.page import Page, embedded
from wsi.report.privacy import available_fields, choose_fields, has_parts_of_speech, named_fields
from wsi.runtime.folders import COMPARISON, REPORT, is_page, saved_options
from wsi.text import counted, plain, plain_cells

log = logging.getLogger("wsi")

_MAX_NODES, _HUBS_PER_SENSE, _EDGES_PER_NODE = 56, 3, 2

_LINES_A_PAGE, _MIN_LINES_PER_WORD = 30_000, 50
_LONG_SIDE, _SHORT_SIDE, _MAX_VALUE_LENGTH = 300, 100, 80

_FORMS_SHOWN = 6
_QUOTED_VALUE = re.compile(r"(?<= ').+?(?='[ ;.])")  # In a comparison's notes.
_MANY_LINES = 10_000
_MANY_WORDS, _CHOSEN_WORDS = 2000, 300


def graph_data(evidence: Evidence, word: str) -> dict[str, Any]:
    """Select the part of a method's graph to draw: hubs, top words, and paths to the target."""
    nodes, target = evidence.nodes, f"<{word}>"
    links: dict[str, dict[str, float]] = defaultdict(dict)
    for a, b, attributes in evidence.edges:
        links[a][b] = links[b][a] = attributes.get("weight", -attributes.get("distance", 0))
    parents = _parents(links, target)

    # Take nodes from each sense in turn, and those in no sense a third as often.
    turns: Counter[int | None] = Counter()
    hubs: Counter[int | None] = Counter()
    priority = {}
    for node, attributes in nodes.items():
        sense = attributes.get("sense")
        turns[sense] += 3 if sense is None else 1
        is_hub = attributes.get("role") in ("hub", "committee")
        hubs[sense] += is_hub
        if sense is not None or links[node]:
            priority[node] = 0 if is_hub and hubs[sense] <= _HUBS_PER_SENSE else turns[sense]
    places: dict[str, int] = {}
    for node in sorted(priority, key=priority.__getitem__):
        if len(places) >= _MAX_NODES:
            break
        while node not in places:
            places[node] = len(places)
            node = parents.get(node, node)

    edges = set()
    for node, place in places.items():
        near = sorted((n for n in links[node] if n in places), key=lambda n: -links[node][n])
        for other in [*near[:_EDGES_PER_NODE], *([parents[node]] if node in parents else [])]:
            edges.add((min(place, places[other]), max(place, places[other])))
    roles = {node: "target" if node == target else nodes[node].get("role") for node in places}
    titles = {"hub": "Hubs and their tree", "committee": "Committees", "target": "Tree of words"}
    return {
        "title": next(
            (titles[role] for role in titles if role in roles.values()), "Graph of words"
        ),
        "nodes": [
            {
                "label": plain(node)[:30],
                "sense": nodes[node].get("sense"),
                "role": role if role in titles else "word",
            }
            for node, role in roles.items()
        ],
        "edges": sorted(edges),
        "total": len(nodes),
    }


def _parents(links: dict[str, dict[str, float]], root: str) -> dict[str, str]:
    """Return each node's parent in a breadth-first tree from `root`."""
    parents, queue = {}, [root]
    for node in queue:
        for child in links[node]:
            if child != root and child not in parents:
                parents[child] = node
                queue.append(child)
    return parents


def lines_per_word(sizes: list[int]) -> int:
    """Return the cap on each word's lines. Words with fewer usages leave room for the others."""
    room = _LINES_A_PAGE
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return max(share, _MIN_LINES_PER_WORD)
        room -= size
    return max(sizes, default=0)


def sample_rows(groups: np.ndarray, most: int, needed: list[int]) -> np.ndarray:
    """Return sorted rows: those `needed`, three of each group, and random ones up to `most`."""
    priority = np.random.default_rng(0).random(len(groups))
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        priority[members[np.argsort(priority[members])[:3]]] = -1
    priority[needed] = -1
    return np.sort(np.argsort(priority)[: max(most, np.count_nonzero(priority < 0))])


def short_contexts(*, short: bool) -> list[pl.Expr]:
    """Return expressions for `left`, `target` and `right` on one line, cut between words."""
    side = _SHORT_SIDE if short else _LONG_SIDE
    left, target, right = (_one_line(pl.col(name)) for name in ("left", "target", "right"))
    cut_left = left.str.tail(side).str.replace(r"^\S{0,20}\s*", "… ")
    cut_right = right.str.head(side).str.replace(r"\s\S{0,20}$", "") + " …"
    return [
        pl.when(left.str.len_chars() > side).then(cut_left).otherwise(left),
        target,
        pl.when(right.str.len_chars() > side).then(cut_right).otherwise(right),
    ]


def _short_value(column: pl.Expr) -> pl.Expr:
    """Shorten metadata values and paths, so that they fit a drop-down list."""
    short = public_names(column.cast(pl.String)).str.head(_MAX_VALUE_LENGTH)
    return _one_line(short).str.strip_chars()


def _one_line(text: pl.Expr) -> pl.Expr:
    return plain_cells(text).str.replace_all("  +", " ")


def explore(
    inventory: Inventory,
    *,
    comparison: Comparison | None = None,
    words: Names = None,
    usages: int | None = None,
    top: int | None = None,
    fields: str | Sequence[str] | None = None,
) -> Page:
    """Return the explorer, an HTML page of the senses. Call its `save`, or show it in a notebook.

    Args:
        comparison: What `compare` found, to rank and plot.
        words: Only these words.
        usages: Lines for each word; 0 for all. By default, up to 30,000 in the whole page.
        top: Only this many words, the most ambiguous or the most changed; 0 for all. By default
            all, or 300 of more than 2,000.
        fields: The metadata fields to hold: names, `[]` or `"all"`. By default those that group
            many documents, such as year and genre, and none that identifies people.

    >>> import wsi
    >>> "apollo.1" in explore(wsi.induce(words="apollo"), usages=20).html
    True
    """
    for number, what in ((usages, "usages of a word"), (top, "words")):
        if number is not None and number < 0:
            raise WsiError(f"A page cannot hold {number} {what}. Give 0 for all, or more.")
    inventory = inventory.only(words)
    options: dict[str, Any] = {
        "words": list(inventory) if words else None,
        "usages": usages,
        "top": top,
    }
    total = len(inventory)
    if top is None:
        top = _CHOSEN_WORDS if total > _MANY_WORDS else 0
    if 0 < top < total:
        changed = comparison and [c.word for c in comparison.words if c.word in inventory][:top]
        inventory = inventory.only(changed or inventory.most_ambiguous(top))
    tables = dict(inventory.samples.items())
    sizes = [len(table) for table in tables.values()]
    most = lines_per_word(sizes) if usages is None else usages or max(sizes)
    edits: dict[str, list[str]] = {name: [] for name in inventory}
    for step in inventory.history.steps:
        edits.get(step.word, []).append(plain(str(step)))

    samples = [_WordSample(word, tables[name], most) for name, word in inventory.words.items()]
    shown = pl.concat((tables[c.word.entry.word][c.rows] for c in samples), rechunk=True)
    held = pl.concat(tables.values())
    chosen = choose_fields(held, fields, inventory.settings["language"])
    options["fields"] = None if fields is None else chosen
    pos_column = ["pos"] if has_parts_of_speech(held) else []
    texts, filters = _texts(shown), _filters(shown, [*chosen, *pos_column])
    blocks, start = [], 0
    for sample in samples:
        own = slice(start, start := start + len(sample.rows))
        data = sample.data(texts[own], filters[own])
        blocks.append(embedded(data | {"edits": edits[sample.word.entry.word]}))

    settings, edited = inventory.settings, len(inventory.history.edits)
    about = [f"Method: {settings['method']}", *([counted(edited, "edit")] if edited else [])]
    if len(inventory) < total:
        order = "changed" if comparison else "ambiguous"
        about.append(f"The {len(inventory):,} most {order} of {total:,} words")
    index = {
        "title": plain(f"Senses in {public_name(settings['corpus'])}"),
        "about": " · ".join(about),
        "words": [_index_entry(word) for word in inventory.words.values()],
    }
    if comparison:
        index, options["comparison"] = _with_comparison(index, comparison), comparison.options
        chosen = [*chosen, comparison.by]  # Its values name the groups.
    metadata = [name for name in available_fields(held) if name not in pos_column]
    return replace(
        Page.of(index, blocks, options),
        fields=[name for name in metadata if name in chosen],
        omitted_fields=[name for name in metadata if name not in (*chosen, "title")],
    )


def _index_entry(word: Word) -> dict[str, Any]:
    shares = [round(sense.share, 4) for sense in word.entry]
    return {
        "word": word.entry.word,
        "usages": word.entry.usages,
        "shares": shares,
        "unassigned": round(word.entry.unassigned, 4),
        "ambiguity": 1 - max(shares) if word.ambiguity is None else word.ambiguity,
    }


def _with_comparison(index: dict[str, Any], comparison: Comparison) -> dict[str, Any]:
    def counts(change: Change) -> list[tuple[str, list[int]]]:
        # As pairs, since JavaScript would sort an object's numeric keys.
        return [(public_name(group), row) for group, row in change.counts.items()]

    changes = {
        change.word: {"rank": rank, "change": vars(change) | {"counts": counts(change)}}
        for rank, change in enumerate(comparison.words)
    }
    return index | {
        "title": plain(f"{index['title']} by {comparison.by}"),
        "by": comparison.by,
        "ordered": comparison.ordered,
        "notes": [
            _QUOTED_VALUE.sub(lambda found: public_name(found[0]), note)
            for note in comparison.notes
        ],
        "words": [word | changes.get(word["word"], {}) for word in index["words"]],
    }


def _example(example: Example) -> dict[str, str]:
    shown = replace(example, source=public_name(example.source))
    return {part: plain(text) for part, text in asdict(shown).items()}


def _description(sense: Sense) -> dict[str, Any]:
    return {
        "id": plain(sense.id),
        "label": plain(sense.label),
        "share": sense.share,
        "keywords": list(map(plain, sense.keywords)),
        "patterns": [
            [relation, [[plain(pattern.text), pattern.count] for pattern in patterns]]
            for relation, patterns in sense.patterns_by_relation.items()
        ],
        "examples": [_example(example) for example in sense.examples],
        "subsenses": list(map(_description, sense.subsenses)),
    }


def _texts(shown: pl.DataFrame) -> pl.DataFrame:
    name = pl.col("document")
    if "title" in shown.columns:
        name = pl.coalesce(pl.col("title").cast(pl.String).replace("", None), name)
    line = pl.when(pl.col("line") > 1).then(pl.format(", line {}", "line")).otherwise(pl.lit(""))
    texts = shown.lazy().select(  # Lazy, so that shared expressions are computed once.
        "id",
        *short_contexts(short=len(shown) > _MANY_LINES),
        probability=((pl.col("probability") * 100 + 1e-6).floor() / 100).round(2),
        source=_short_value(name) + line,
    )
    return texts.collect()


def _filters(shown: pl.DataFrame, fields: list[str]) -> pl.DataFrame:
    names = dict.fromkeys([*fields, "document"])
    return shown.select(_short_value(pl.selectors.by_name(name).as_expr()) for name in names)


class _WordSample:
    """The usages of a word that the page shows: some of each sense, and one for each collocate."""

    def __init__(self, word: Word, table: pl.DataFrame, most: int) -> None:
        self.word, self.forms = word, table["target"].to_numpy()
        self.labels = word.labels(table)
        self.subsenses = table.get_column("subsense", default=pl.Series([None] * len(table)))
        self.collocates = [word.collocates(self.labels, sense) for sense in range(len(word.entry))]
        needed = [c.rows[0] for sense in self.collocates for side in sense for c in side]
        needed += self.subsenses.arg_unique().to_list()
        self.rows = sample_rows(self.labels, most, needed)
        self.places = np.full(len(table), -1)
        self.places[self.rows] = np.arange(len(self.rows))

    def data(self, texts: pl.DataFrame, fields: pl.DataFrame) -> dict[str, Any]:
        """Return the word's data for the page's script, given the sampled rows' text and fields."""
        word = self.word
        data: dict[str, Any] = {
            "summary": word.entry.summary,
            "senses": [self._card(place, sense) for place, sense in enumerate(word.entry)],
            "sections": [
                [heading, [word.ids.index(sense.id) for sense in senses]]
                for heading, senses in word.entry.sections.items()
            ],
            "lines": texts.to_dict(as_series=False) | {"sense": self.labels[self.rows].tolist()},
            "fields": {f.name: f.to_list() for f in fields if f.null_count() < len(f)},
        }
        if any(sense.subsenses for sense in word.entry):
            data["lines"]["subsense"] = [s and plain(s) for s in self.subsenses.gather(self.rows)]
        if word.diagnostics:
            vectors = word.diagnostics.vectors
            positions = map_positions(vectors, np.unique(self.labels, return_inverse=True)[1])[
                self.rows
            ]
            x, y = np.rint(200 * positions.T).astype(int)
            data["lines"] |= {"x": x.tolist(), "y": y.tolist()}
            if not word.evidence:
                data["dendrogram"] = vars(dendrogram(vectors[self.rows]))
        if word.evidence and word.evidence.nodes:
            data["graph"] = graph_data(word.evidence, word.entry.word)
        return data

    def _card(self, place: int, sense: Sense) -> dict[str, Any]:
        forms = Counter(self.forms[self.labels == place].tolist())
        card = _description(sense) | {
            "usages": forms.total(),
            "forms": forms.most_common(_FORMS_SHOWN),
            "gloss": sense.wordnet[0].meaning if sense.wordnet else "",
            "match": sense.wordnet[0].score if sense.wordnet else None,
            "uncertain": sense.is_uncertain,
            "possiblyNew": sense.possibly_new,
        }
        if diagnostics := self.word.diagnostics:
            card["collocates"] = [
                list(map(self._collocate, side)) for side in self.collocates[place]
            ]
            card["stability"] = diagnostics.stability[place] if len(self.word.entry) > 1 else None
        return card

    def _collocate(self, collocate: Collocate) -> dict[str, Any]:
        places = self.places[collocate.rows]
        return {
            "word": plain(collocate.word),
            "logDice": round(collocate.log_dice, 1),
            "count": len(places),
            "rows": places[places >= 0].tolist(),
        }


def save_page(page: Page, path: Path, announcement: str) -> None:
    """Save a page, and log its path and the metadata in it, since it may be passed on."""
    log.warning("%s %s", announcement, page.save(path))
    held = f"the fields {', '.join(page.fields)}" if page.fields else "no metadata"
    omitted = f" Left out: {', '.join(page.omitted_fields)}." if page.omitted_fields else ""
    if page.fields or omitted:
        log.warning(
            "It holds quoted lines, their documents' names and %s.%s --fields chooses.",
            held,
            omitted,
        )


def write_pages(inventory: Inventory, run: Path, fields: Sequence[str] | None = None) -> None:
    """Write `report.html` in the folder of a saved run, and renew its comparison if it has one.

    `fields` is as for `explore`; by default a page keeps the options that it had. A page that
    cannot be written is a warning, not an error.
    """
    for name in (REPORT, COMPARISON) if is_page(run / COMPARISON) else (REPORT,):
        try:
            write_page(inventory, run / name, fields)
        except WsiError as error:
            log.warning("No page was written. %s", error)


def write_page(inventory: Inventory, path: Path, fields: Sequence[str] | None = None) -> None:
    """Write one page with the options that it had, as far as the run still allows them."""
    options, comparison = saved_options(path), None
    if path.name == COMPARISON or "comparison" in options:
        try:
            if "comparison" not in options:
                raise WsiError("It does not record its options.")
            comparison = compare(inventory, **options["comparison"])
        except WsiError as error:
            log.warning(
                "Removed %s, which was out of date and cannot be renewed. %s "
                "`wsi compare` makes a new one.",
                path,
                error,
            )
            path.unlink()
            return
    if (fields := fields or options.get("fields")) is not None:
        known = available_fields(inventory.samples.read([]))
        fields, absent = named_fields(fields, known)
        for name in absent:
            log.warning("The run has no field '%s'. It has: %s.", name, ", ".join(known) or "none")
    page = explore(
        inventory,
        comparison=comparison,
        words=[word for word in options.get("words") or () if word in inventory.words],
        usages=options.get("usages"),
        top=options.get("top"),
        fields=fields,
    )
    save_page(page, path, "The plots are in" if comparison else "Explore it in a browser:")
