"""Subtitles: SubRip, WebVTT and SubStation Alpha."""

import re
from collections.abc import Iterator
from typing import Any

from wsi.corpus.documents import Document, in_pieces
from wsi.corpus.files import InputFile
from wsi.corpus.readers.web_pages import unescape
from wsi.errors import WsiError

OPENING = re.compile(
    r"\s*+(WEBVTT([ \t].*)?\n|\[Script Info\]\s*\n|\d+ *\n+\d+:\d\d:\d\d[,.]\d+ *--> *\d)", re.I
)
_TIMED_WORD = re.compile(r"<[\d:.]{9,}>")
_CUT_SENTENCE = re.compile(r"(?:\.\.\.|…) (?:\.\.\.|…) ?")
_SENTENCE_END = re.compile(r"[.!?…。！？♪\])][\"'”’»]?$")
_PAUSE = 2000  # A pause of so many milliseconds after a sentence ends a passage.
_LONG_PAUSE = 10_000  # This one does so even inside a sentence.


def read(file: InputFile) -> Iterator[Document]:
    """Yield the cues as one text, since sentences cross them. A pause ends a passage."""
    source = file.whole_text()
    text: list[str] = []
    last_line, last_end = "", 0
    for cue, lines in _cues(source, file.name):
        pause = cue.start - last_end
        # Rolling captions and layered effects show a line again.
        is_rolling = pause == 0 and (len(lines) > 1 or not _SENTENCE_END.search(last_line))
        if lines[0] == last_line and (pause < 0 or is_rolling):
            lines = lines[1:]
        if text and pause >= (_PAUSE if _SENTENCE_END.search(last_line) else _LONG_PAUSE):
            text[-1] = "\n\n"
        for last_line in lines:
            text += last_line, " "
        last_end = cue.end
    return in_pieces(file.name, [_CUT_SENTENCE.sub(" ", "".join(text[:-1]))], file.metadata)


def _cues(source: str, name: str) -> Iterator[tuple[Any, list[str]]]:
    """Yield each cue that has text, with its lines."""
    import pysubs2

    if not source.strip():
        return
    try:
        events = pysubs2.SSAFile.from_string(_TIMED_WORD.sub("", source))
    except (pysubs2.Pysubs2Error, ValueError, KeyError, IndexError) as error:
        raise WsiError(
            f"{name} does not open as SRT, WebVTT or ASS subtitles ({error}). "
            "Mend it, or read it as it stands with --input-format text."
        ) from None
    for cue in sorted(events, key=lambda cue: cue.start):
        if cue.is_text:
            text = cue.plaintext
            if events.format == "vtt":  # Notes and the next cue's name follow an empty line.
                text = text.partition("\n\n")[0]
            if lines := [" ".join(x.split()) for x in unescape(text).split("\n") if x.strip()]:
                yield cue, lines
