"""The explorer's page: one HTML file that holds its data, script and style, and loads nothing."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from wsi.errors import WsiError
from wsi.runtime.files import replacing
from wsi.runtime.folders import header, is_page
from wsi.text import plain

_SCRIPTS = ("elements", "concordance", "plots", "graph", "senses", "scores", "main")


@dataclass(frozen=True, repr=False)
class Page:
    """A self-contained HTML page. Call `save`, or let a notebook show it."""

    html: str
    fields: Sequence[str] = ()  # The metadata fields that it holds.
    omitted_fields: Sequence[str] = ()  # The run's other fields.

    @classmethod
    def of(
        cls, index: dict[str, Any], words: Sequence[str], options: dict[str, Any] | None = None
    ) -> "Page":
        """Assemble a page from the data of its word list, and each word's `embedded` data.

        The page records `options`, the arguments that made it, so that it can be made again.
        """
        parts = [files(__name__).joinpath(f"{name}.js").read_text("utf-8") for name in _SCRIPTS]
        script = "\n".join(['"use strict";', *parts])
        # The policy lets this one script run, and nothing be fetched.
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
        blocks = {"index": embedded(index)} | {f"word-{n}": word for n, word in enumerate(words)}
        lines = [
            header(options or {}),
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(plain(index['title']))}</title>",
            f"<style>{files(__name__).joinpath('page.css').read_text('utf-8')}</style>",
            "<body><noscript>Open this file in a browser, with JavaScript on.</noscript>",
            *(f'<script type="application/json" id="{k}">{v}</script>' for k, v in blocks.items()),
            f"<script>{script}</script></body></html>",
        ]
        return cls("\n".join(lines))

    def save(self, path: str | Path) -> Path:
        """Write the page and return its path. It replaces an earlier page, but no other file."""
        path = Path(path)
        if path.exists() and not is_page(path):
            raise WsiError(
                f"{path} exists and is not a page of wsi's. Move it, or use another name."
            )
        with replacing(path) as draft:
            draft.write_bytes(self.html.encode("utf-8", "replace"))
        return path

    def _repr_html_(self) -> str:
        return (
            '<iframe title="Word senses" sandbox="allow-scripts" '
            f'style="width: 100%; height: 50rem; border: 0" srcdoc="{escape(self.html)}"></iframe>'
        )


def data_of(path: Path) -> list[str]:
    """Return the JSON blocks of a saved page, the index first; none if the file is no page."""
    html = path.read_text("utf-8", errors="replace") if is_page(path) else ""
    return re.findall(r'<script type="application/json" id="[\w-]+">([^<]*)</script>', html)


def embedded(value: Any) -> str:
    """Return JSON that is safe inside a script element."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
