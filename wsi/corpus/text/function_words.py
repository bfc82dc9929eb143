"""The closed word classes of each language but English.

The lists in `function_word_lists/` are model-written. Unlike stop lists for search, they hold no
word for its frequency alone. A function word that is spelt like a common noun or verb is listed
only if it is much the commoner of the two: French *son* is, and Italian *stato* is not.
"""

from functools import cache
from importlib.resources import files


@cache
def function_words(code: str) -> frozenset[str]:
    """A language's function words, forms and lemmas, case-folded. Empty if it has no list."""
    for file in files(__package__).joinpath("function_word_lists").iterdir():
        if file.name == f"{code}.txt":
            lines = file.read_text("utf-8").casefold().splitlines()
            return frozenset(word for line in lines for word in line.partition("#")[0].split())
    return frozenset()
