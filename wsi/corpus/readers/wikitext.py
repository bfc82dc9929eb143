"""The running text of a wiki page, in any language.

gensim removes the markup that all wikis share. It knows files and categories only by their English
names, so they are dealt with here first.
"""

import re
from functools import partial

Namespaces = dict[str, str]  # Each namespace's key, by its name in lower case.

_FILE, _CATEGORY = "6", "14"
_CANONICAL = {"file": _FILE, "image": _FILE, "category": _CATEGORY}  # These work in every wiki.
# A dump does not list the aliases of its namespaces, such as the German "Bild".
_MEDIA = re.compile(r"\.(jpe?g|png|gif|svg|tiff?|webp|og[gav]|webm|wav|mp3|pdf|djvu)\s*$", re.I)
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
_PREFIXED_LINK = re.compile(
    r"\[\[([^\[\]|:\n]{1,40}):([^\[\]|\n]*+)((?:[^\[\]]++|\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])*+)\]\]"
)
_PARAMETER = re.compile(r"(?:\[\[[^\[\]]*+\]\]|[^|])++")
_OPTION = re.compile(r"[^\s=\[{<]+\s*=|[\dx ]+\s*\w{0,4}$")  # As in "alt=A map" and "200 px".
_NOT_PROSE = re.compile(
    r"<(gallery|imagemap|timeline)\b[^<>]*+(?<!/)>(?:[^<]++|<(?!/?\1))*+</\1\s*>", re.IGNORECASE
)
_SWITCH = re.compile(r"__[^\W_a-z]++(?:_[^\W_a-z]++)*+__")  # As in __NOTOC__.
_LEFTOVERS = re.compile(r"'{2,}|^[=*#:; ]+|=+ *$|\( *[,;]* *\)", re.MULTILINE)
_REDIRECT = re.compile(r"\s*[#＃][^\s\[]++\s*:?\s*\[\[")


def is_redirect(markup: str) -> bool:
    """Whether the page opens like `#REDIRECT [[Target]]`, whatever the wiki's word for it."""
    return bool(_REDIRECT.match(markup))


def plain_text(markup: str, namespaces: Namespaces) -> str:
    """The text and the captions of single pictures, without galleries and categories."""
    from gensim.corpora.wikicorpus import filter_wiki

    markup = _SWITCH.sub("", _NOT_PROSE.sub("", markup))
    markup = _PREFIXED_LINK.sub(partial(_shown, _CANONICAL | namespaces), markup)
    return _LEFTOVERS.sub("", filter_wiki(markup))


def _shown(namespaces: Namespaces, link: re.Match[str]) -> str:
    """What remains in the text of a link such as [[File:Map.png|thumb|A caption]]."""
    from gensim.corpora.wikicorpus import remove_template

    prefix, target, parameters = link.groups()
    namespace = namespaces.get(prefix.replace("_", " ").strip().casefold())
    if namespace == _FILE or _MEDIA.search(target):
        texts = [text.strip() for text in _PARAMETER.findall(remove_template(parameters))]
        # Each language has its own words for "thumb" and "left", so one word is no caption.
        captions = [text for text in texts if _is_phrase(text) and not _OPTION.match(text)]
        return captions[-1] if captions else ""
    is_translation = namespace is None and not parameters and _LANGUAGE.fullmatch(prefix)
    return "" if namespace == _CATEGORY or is_translation else link[0]


def _is_phrase(text: str) -> bool:
    return " " in text or "[[" in text or (len(text) > 6 and max(text) >= "\u3040")
