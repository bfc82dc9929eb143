"""Readers turn files and Python objects into documents. `formats` picks the right one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wsi.corpus.text.language import FirstAnalysis, Language

_ANALYSIS = ("language", "spacy", "analysis", "forms", "function_words")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read and analyse a corpus. An index is rebuilt when any of these changes."""

    language: str = "en"
    text_column: str | None = None
    format: str | None = None
    encoding: str | None = None
    spacy: str | None = None
    metadata: str | None = None  # The path of a table with a row for each file.
    # These three are as in `Language`. The lists are held whole, since a run needs no other file.
    analysis: int = Language.analysis
    forms: str = field(default="", repr=False)
    function_words: str = field(default="", repr=False)

    @classmethod
    def recorded_in(cls, settings: Mapping[str, Any]) -> "Reading":
        """The analysis that a run or an index recorded. The first one had no number."""
        recorded = {"analysis": FirstAnalysis.analysis, **settings}
        return cls(**{name: recorded[name] for name in _ANALYSIS if name in recorded})

    @property
    def record(self) -> dict[str, Any]:
        """What a run must know in order to analyse new text in the same way."""
        return {name: getattr(self, name) for name in _ANALYSIS}

    @property
    def analyser(self) -> Language:
        kind = FirstAnalysis if self.analysis == FirstAnalysis.analysis else Language
        return kind(self.language, self.forms, self.function_words)
