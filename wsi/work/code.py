"""Telling this wsi from any other, also from one with the same version number."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    text = "".join(file.read_text("utf-8") for file in sources)
    return hashlib.sha256(text.encode()).hexdigest()[:20]
