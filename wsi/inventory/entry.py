"""Entries and their senses, as plain data."""

import re
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field, replace
from html import escape
from typing import Any

import polars as pl

from wsi.text import counted, plain

# The parts of an absolute path. These patterns must mean the same to Python and to polars.
_ROOT = r"(?:(?:hf:|file:)?(?:[A-Za-z]:|~)?[/\\]+)"
_PART = r"[^/\\]+"
_HOME = rf"(?:(?:{_PART}[/\\]+)*?(?:home|Users)[/\\]+{_PART}|root)[/\\]+"
_ABSOLUTE = rf"^{_ROOT}(?:{_HOME})?(?:{_PART}[/\\]+)*?((?:{_PART}[/\\]+)?{_PART})[/\\]*$"

# What the other word of a pattern is to the target, or with "of" what the target is to that word.
RELATIONS = (
    *("modifier", "modifies", "object", "object of", "subject", "subject of"),
    *("complement", "complement of", "particle", "preposition", "before", "after"),
)

_PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adjective", "r": "adverb", "x": "other"}
_KINDS = {"expression": "expressions", "name": "names"}  # They follow the ordinary senses.

_WORDNET_FIELDS = ("wordnet", "possibly_new", "labelled")
_CLEAR_MATCH = 0.5  # The share of the evidence that the best candidate must exceed.


def public_name(document: str) -> str:
    """Shorten an absolute path to its file and folder, and leave out a home folder's name.

    >>> [public_name(name) for name in ("/home/ann/texts/news/a.txt", "/home/ann/a.txt", "x/y/z")]
    ['news/a.txt', 'a.txt', 'x/y/z']
    """
    return re.sub(_ABSOLUTE, r"\1", document)


def percent(share: float) -> str:
    """Write a share so that a small one does not look like none.

    >>> percent(0.214), percent(0.004)
    ('21%', '<1%')
    """
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def public_names(documents: pl.Expr) -> pl.Expr:
    """Apply `public_name` to a column of text."""
    return documents.str.replace(_ABSOLUTE, "${1}")


@dataclass(frozen=True)
class Example:
    """A sentence that shows a sense: the target with the text on each side of it."""

    left: str
    target: str
    right: str
    source: str  # The document's title or name, and the line in it.

    def __str__(self) -> str:
        return f"{self.left}[{self.target}]{self.right}"


@dataclass(frozen=True)
class Pattern:
    """A word that stands in a grammatical relation to the target, as in a word sketch."""

    relation: str  # One of `RELATIONS`.
    word: str
    text: str  # The two together: "central bank", "break a law".
    count: int  # Of the sense's usages that it was described from.


@dataclass(frozen=True)
class Candidate:
    """A WordNet sense that an induced sense may match. `score` is its share of the evidence."""

    key: str
    score: float
    synonyms: list[str]
    gloss: str

    @property
    def meaning(self) -> str:
        """The synonyms and the gloss, on one line."""
        return f"{', '.join(self.synonyms)}: {self.gloss}"

    def __str__(self) -> str:
        return f"{self.key} ({self.score:.0%}) {self.meaning}"


@dataclass(frozen=True)
class Sense:
    """One meaning of a word, with the keywords and examples that describe it."""

    id: str
    share: float  # Of the word's random sample, without repeats.
    keywords: list[str]
    examples: list[Example]
    kind: str = field(default="sense", kw_only=True)  # sense, expression or name
    pos: str | None = field(default=None, kw_only=True)  # n, v, a, r or x
    label: str = field(default="", kw_only=True)  # A few words that tell it from the others.
    patterns: list[Pattern] = field(default_factory=list, kw_only=True)
    subsenses: list["Sense"] = field(default_factory=list, kw_only=True)
    # The leaves of the word's tree that it covers; none if the user drew its bounds.
    leaves: list[int] = field(default_factory=list, kw_only=True, repr=False)
    # In a mapped inventory:
    wordnet: list[Candidate] = field(default_factory=list)  # The best first.
    possibly_new: bool = False  # No sense of WordNet fits well.
    labelled: int = 0  # The labelled usages behind the candidates; with none, glosses decided.

    @property
    def heading(self) -> str:
        """What it is listed under: `noun`, `expressions`, `names`; empty if that is not known."""
        return _KINDS.get(self.kind) or _PARTS_OF_SPEECH.get(self.pos or "", "")

    @property
    def title(self) -> str:
        """The label, or for a sense without one its first keywords."""
        return self.label or ", ".join(self.keywords[:3])

    @property
    def further_patterns(self) -> list[str]:
        """The texts of the patterns that do not repeat the label."""
        texts = dict.fromkeys(pattern.text for pattern in self.patterns)
        return [text for text in texts if text not in self.label]

    @property
    def patterns_by_relation(self) -> dict[str, list[Pattern]]:
        """The patterns as a word sketch lists them, the relation of the best one first."""
        found: dict[str, list[Pattern]] = {}
        for pattern in self.patterns:
            found.setdefault(pattern.relation, []).append(pattern)
        return found

    @property
    def is_uncertain(self) -> bool:
        """Whether the other WordNet candidates together have as much evidence as the best."""
        return bool(self.wordnet) and self.wordnet[0].score <= _CLEAR_MATCH

    @property
    def verdict_sign(self) -> str:
        """`?` for an uncertain match in WordNet, and `=` for a clear one."""
        return "?" if self.is_uncertain else "="

    @property
    def verdict(self) -> str:
        """The match in WordNet on one line, or an empty string if the sense is not mapped."""
        best = str(self.wordnet[0]) if self.wordnet else ""
        if self.possibly_new:
            return f"possibly new; nearest is {best}" if best else "not in WordNet"
        return f"uncertain; best guess is {best}" if self.is_uncertain else best

    def with_wordnet_match(self, other: "Sense") -> "Sense":
        """Return the sense with the other's match in WordNet."""
        return replace(self, **{name: getattr(other, name) for name in _WORDNET_FIELDS})

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Sense":
        """Make a sense from its fields as JSON values."""
        examples = [Example(**example) for example in fields["examples"]]
        wordnet = [Candidate(**candidate) for candidate in fields.get("wordnet", ())]
        return replace(
            cls(**fields),
            examples=examples,
            wordnet=wordnet,
            patterns=[Pattern(**pattern) for pattern in fields.get("patterns", ())],
            subsenses=list(map(cls.from_json, fields.get("subsenses", ()))),
        )

    def as_json(self) -> dict[str, Any]:
        """Return what `asdict` would, in a tenth of the time."""
        lists = {
            name: [dict(vars(item)) for item in getattr(self, name)]
            for name in ("examples", "patterns", "wordnet")
        }
        return vars(self) | lists | {"subsenses": [sense.as_json() for sense in self.subsenses]}


@dataclass(frozen=True)
class Entry:
    """A word with its senses, the most frequent first. It is also a sequence of those senses."""

    word: str
    usages: int  # In the whole corpus.
    sampled: int  # How many of them it was fitted on,
    repeats: int  # and how many of those repeat another.
    without_evidence: int  # Sampled usages that were given the senses' priors.
    forms: dict[str, int]
    senses: list[Sense]
    unattested: list[Candidate] | None = None  # If mapped: WordNet's senses that none of ours is.
    agreement: float | None = None  # Of a cheap tagger with the language model.
    dropped: int = 0  # Sampled usages that an edit took out of the run.
    unassigned: float = 0.0  # The share of the usages that fit no sense.

    def __iter__(self) -> Iterator[Sense]:
        return iter(self.senses)

    def __len__(self) -> int:
        return len(self.senses)

    def __getitem__(self, number: int) -> Sense:
        return self.senses[number]

    @property
    def sections(self) -> dict[str, list[Sense]]:
        """The senses by heading: parts of speech by their share, then expressions and names."""
        found: dict[str, list[Sense]] = {}
        for sense in self:
            found.setdefault(sense.heading, []).append(sense)
        places = {heading: place for place, heading in enumerate(_KINDS.values(), 1)}
        shares = {heading: sum(sense.share for sense in own) for heading, own in found.items()}
        order = sorted(found, key=lambda heading: (places.get(heading, 0), -shares[heading]))
        return {heading: found[heading] for heading in order}

    @property
    def summary(self) -> str:
        """The numbers of senses and usages, on one line."""
        notes = [counted(self.usages, "usage")]
        if self.sampled < self.usages:
            notes.append(f"{self.sampled:,} sampled")
        if self.repeats:
            notes.append(f"{counted(self.repeats, 'repeat')} set aside")
        if self.unassigned:
            notes.append(f"{percent(self.unassigned)} unassigned")
        if self.dropped:
            notes.append(f"{self.dropped:,} dropped")
        if self.without_evidence >= self.sampled / 200:
            notes.append(f"{self.without_evidence / self.sampled:.0%} without evidence")
        if self.agreement is not None:
            notes.append(f"the tagger agrees with the model on {self.agreement:.0%}")
        return f"{counted(len(self.senses), 'sense')} in {', '.join(notes)}"

    def __repr__(self) -> str:
        width = max((len(sense.id) for sense in self), default=0)
        rows = []
        for heading, senses in self.sections.items():
            rows += [heading] if heading else []
            for sense in senses:
                keywords = ", ".join(sense.keywords[: 6 if sense.label else None])
                about = ": ".join(filter(None, [sense.label, keywords]))
                rows.append(f"  {sense.id:{width}}  {percent(sense.share):>4}  {about}")
                if sense.subsenses:
                    titles = " | ".join(subsense.title for subsense in sense.subsenses)
                    rows.append(f"  {'':{width}}        subsenses: {titles}")
                if sense.verdict:
                    rows.append(f"  {'':{width}}     {sense.verdict_sign}  {sense.verdict}")
        return "\n".join(map(plain, [f"{self.word}: {self.summary}", *rows]))

    def _repr_html_(self) -> str:
        def quoted(example: Example) -> str:
            shown = replace(example, source=public_name(example.source))
            left, target, right, source = map(escape, astuple(shown))
            return f'<div dir="auto">{left}<b>{target}</b>{right} <small>({source})</small></div>'

        def row(sense: Sense) -> str:
            facts = {
                "Patterns": "; ".join(sense.further_patterns),
                "Keywords": ", ".join(sense.keywords),
                "Subsenses": " | ".join(f"{s.title} ({percent(s.share)})" for s in sense.subsenses),
                "WordNet": sense.verdict,
            }
            lines = [f'<div dir="auto"><b>{escape(sense.label)}</b></div>']
            lines += [f"<div><i>{n}:</i> {escape(text)}</div>" for n, text in facts.items() if text]
            return (
                f"<tr><th>{escape(sense.id)}</th><td>{escape(percent(sense.share))}</td>"
                f'<td style="text-align: start">{"".join([*lines, *map(quoted, sense.examples)])}'
                "</td></tr>"
            )

        rows = ""
        for heading, senses in self.sections.items():
            rows += heading and f'<tr><th colspan="3" style="text-align: start">{heading}</th></tr>'
            rows += "".join(map(row, senses))
        caption = escape(f"{self.word}: {self.summary}")
        return f'<table class="tex2jax_ignore"><caption>{caption}</caption>{rows}</table>'

    def as_json(self) -> dict[str, Any]:
        """Return the entry as JSON values, with its mapping onto WordNet if it has one."""
        is_mapped = self.unattested is not None
        hidden = ("leaves",) if is_mapped else ("leaves", *_WORDNET_FIELDS)

        def shown(sense: dict[str, Any]) -> dict[str, Any]:
            fields = {name: value for name, value in sense.items() if name not in hidden}
            return fields | {"subsenses": list(map(shown, sense["subsenses"]))}

        entry = self._as_dict() if is_mapped else self.parts_as_json()[0]
        return entry | {"senses": list(map(shown, entry["senses"]))}

    def _as_dict(self) -> dict[str, Any]:
        unattested = None if self.unattested is None else [dict(vars(c)) for c in self.unattested]
        return vars(self) | {"senses": [s.as_json() for s in self], "unattested": unattested}

    def parts_as_json(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the entry without its mapping, and the mapping, since a run stores them apart."""
        entry = self._as_dict()
        senses = [{name: sense.pop(name) for name in _WORDNET_FIELDS} for sense in entry["senses"]]
        return entry, {"senses": senses, "unattested": entry.pop("unattested")}

    def with_mapping(self, mapping: dict[str, Any]) -> "Entry":
        """Return the entry with a mapping from `parts_as_json`."""
        senses = [
            replace(sense, **mapped | {"wordnet": [Candidate(**c) for c in mapped["wordnet"]]})
            for sense, mapped in zip(self, mapping["senses"], strict=True)
        ]
        unattested = [Candidate(**candidate) for candidate in mapping["unattested"]]
        return replace(self, senses=senses, unattested=unattested)

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> "Entry":
        """Make an entry from the first of `parts_as_json`."""
        return replace(cls(**entry), senses=list(map(Sense.from_json, entry["senses"])))


@dataclass(frozen=True)
class Skipped:
    """A word that is absent or too rare, or whose fit failed."""

    word: str
    usages: int
    needed: int
    near: dict[str, int] = field(default_factory=dict)  # The counts of words spelled like it.
    error: str = ""

    def __str__(self) -> str:
        if self.error:
            return f"'{self.word}' failed: {self.error}"
        problem = f"has {counted(self.usages, 'usage')} in the corpus"
        if self.usages:
            problem += f", fewer than {self.needed} (--min-count)"
        near = ", ".join(f"{word} ({count:,})" for word, count in self.near.items())
        return f"'{self.word}' {problem}." + (f" Near spellings: {near}." if near else "")
