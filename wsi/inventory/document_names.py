"""Names for pages and exports, which are passed on and so hold no absolute path.

Runs of formats 1 and 2 name their documents as the user typed the corpus's path.
"""

import re

import polars as pl

# These patterns must mean the same to Python and to polars.
_ROOT = r"(?:(?:hf:|file:)?(?:[A-Za-z]:|~)?[/\\]+)"
_PART = r"[^/\\]+"
_HOME = rf"(?:(?:{_PART}[/\\]+)*?(?:home|Users)[/\\]+{_PART}|root)[/\\]+"
_ABSOLUTE = rf"^{_ROOT}(?:{_HOME})?(?:{_PART}[/\\]+)*?((?:{_PART}[/\\]+)?{_PART})[/\\]*$"


def public_name(document: str) -> str:
    """An absolute path as its file and folder, unless that is a user's home. Others are kept.

    >>> [public_name(name) for name in ("/home/ann/texts/news/a.txt", "/home/ann/a.txt", "x/y/z")]
    ['news/a.txt', 'a.txt', 'x/y/z']
    """
    return re.sub(_ABSOLUTE, r"\1", document)


def public_names(documents: pl.Expr) -> pl.Expr:
    """What `public_name` does to one name, for a column of text."""
    return documents.str.replace(_ABSOLUTE, "${1}")
