"""Readers turn files and Python objects into documents. `sources` picks the right one."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read and analyse a corpus. An index is rebuilt when any of these changes."""

    language: str = "en"
    text_column: str | None = None
    format: str | None = None
    encoding: str | None = None
    spacy: str | None = None
    metadata: str | None = None  # The path of a table with a row for each file.
