"""Senses as dictionary entries in Markdown."""

import polars as pl

from wsi.inventory.inventory import Inventory
from wsi.inventory.word import Word
from wsi.report.senses import FORMS_SHOWN
from wsi.text import markdown_text


def dictionary(inventory: Inventory) -> str:
    entries = [_entry(inventory.words[name], table) for name, table in inventory.by_word().items()]
    return "\n\n".join([*entries, f"Corpus: {markdown_text(inventory.settings['corpus'])}."]) + "\n"


def _entry(word: Word, table: pl.DataFrame) -> str:
    entry, labels = word.entry, word.labels(table)
    forms = ", ".join(list(entry.forms)[:FORMS_SHOWN])
    lines = [
        f"## {markdown_text(entry.word)}",
        "",
        f"{entry.summary}. Forms: {markdown_text(forms)}.",
    ]
    for place, sense in enumerate(entry):
        facts = {"Keywords": ", ".join(sense.keywords), "WordNet": sense.verdict}
        for title, found in zip(("Before", "After"), word.collocates(labels, place), strict=False):
            facts[f"{title} it"] = ", ".join(collocate.word for collocate in found)
        lines += ["", f"{place + 1}. **{markdown_text(sense.id)}** ({sense.share:.0%})"]
        lines += [f"    - {title}: {markdown_text(text)}" for title, text in facts.items() if text]
        for example in sense.examples:
            left, target, right, source = map(markdown_text, vars(example).values())
            lines.append(f"    - “{left}**{target}**{right}” ({source})")
    return "\n".join(lines)
