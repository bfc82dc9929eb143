"""Attributes and entities in markup that is only nearly XML. No declared entity is resolved."""

import html
import re

_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_ENTITY = re.compile(r"&#?\w{1,32};")
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf)([\w.-]+)""", re.IGNORECASE)


def declared_encoding(opening: bytes) -> str | None:
    """The encoding in an XML declaration, unless it is Unicode, which shows in the bytes."""
    return declared[1].decode() if (declared := _DECLARED.match(opening)) else None


def attributes(tag: str) -> dict[str, str]:
    """A tag's attributes as they are written, with quotes or, as in SemCor, without."""
    return {key: double or single or bare for key, double, single, bare in _ATTRIBUTE.findall(tag)}


def unescape(text: str) -> str:
    """Resolve HTML's entities. Unlike `html.unescape`, this leaves `R&copy` and the like alone."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
