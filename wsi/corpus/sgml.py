"""Attributes and entities in markup that is only nearly XML. No declared entity is resolved."""

import html
import re

_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_ENTITY = re.compile(r"&#?\w{1,32};")


def attributes(tag: str) -> dict[str, str]:
    """A tag's attributes as they are written, with quotes or, as in SemCor, without."""
    return {key: double or single or bare for key, double, single, bare in _ATTRIBUTE.findall(tag)}


def unescape(text: str) -> str:
    """Resolve HTML's entities. Unlike `html.unescape`, this leaves `R&copy` and the like alone."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
