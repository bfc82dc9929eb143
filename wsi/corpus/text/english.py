"""The lemma of an English form, given its part of speech."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from wsi.corpus.text.pos_tagger import TAGS, bits, english_tagger

# simplemma takes "playing" to "playe" and "weed" to "wee". These are its frequent slips.
_OVERLONG_LEMMAS = """
assaile cancell crafte deposite develope dispell fixe growe guarde interne labell lense mimick mixe
outputt panick playe preferr prefixe proclaime recoupe signall smoothe springe sweare thanke thinke
traffick travell unfolde winge
"""
# The right lemma for each wrong one of simplemma's.
MENDED_LEMMAS = {lemma: lemma[:-1] for lemma in _OVERLONG_LEMMAS.split()}
MENDED_LEMMAS |= {"determin": "determine", "exemplifie": "exemplify", "loave": "loaf"}
# The right lemma for each form that simplemma takes to another real word.
LEMMAS_OF_FORMS = {
    **{form: form for form in ("greed", "reed", "weed")},
    **{"singing": "sing", "swinging": "swing", "gone": "go", "worse": "bad"},
    **{"calves": "calf", "shelves": "shelf", "thieves": "thief", "wives": "wife"},
}

# Each lemma with its irregular forms. Those of verbs also hold after a prefix: "overthrew".
_VERBS = """
arise arose arisen | awake awoke awoken | be am is are was were been being 'm 're | bear bore born
borne | beat beaten | begin began begun | bend bent | bid bade bidden | bind bound | bite bit bitten
| bleed bled | blow blew blown | break broke broken | breed bred | bring brought | build built |
burn burnt | buy bought | catch caught | choose chose chosen | cling clung | clothe clad | come came
| creep crept | deal dealt | die dying | dig dug | dive dove | do did done does | draw drew drawn |
dream dreamt | drink drank drunk | drive drove driven | dwell dwelt | eat ate eaten | fall fell
fallen | feed fed | feel felt | fight fought | find found | flee fled | fling flung | fly flew flown
| forsake forsook forsaken | freeze froze frozen | get got gotten | give gave given | go went gone
goes | grind ground | grow grew grown | hang hung | have has had having 've | hear heard | hew hewn
| hide hid hidden | hold held | keep kept | kneel knelt | know knew known | lay laid | lead led |
lean leant | leap leapt | learn learnt | leave left | lend lent | lie lay lain lying | light lit |
lose lost | make made | mean meant | meet met | mow mown | pay paid | plead pled | prove proven |
ride rode ridden | ring rang rung | rise rose risen | run ran | saw sawn | say said | see saw seen |
seek sought | sell sold | send sent | sew sewn | shake shook shaken | shave shaven | shear shorn |
shine shone | shoot shot | show shown | shrink shrank shrunk | sing sang sung | sink sank sunk
sunken | sit sat | slay slew slain | sleep slept | slide slid | sling slung | slink slunk | smell
smelt | smite smote smitten | sneak snuck | sow sown | speak spoke spoken | speed sped | spell spelt
| spend spent | spill spilt | spin spun | spit spat | spoil spoilt | spring sprang sprung | stand
stood | steal stole stolen | stick stuck | sting stung | stink stank stunk | strew strewn | stride
strode | strike struck stricken | string strung | strive strove striven | swear swore sworn | sweep
swept | swell swollen | swim swam swum | swing swung | take took taken | teach taught | tear tore
torn | tell told | think thought | throw threw thrown | tie tying | tread trod trodden | vie vying |
wake woke woken | wear wore worn | weave wove woven | weep wept | win won | wind wound | wring wrung
| write wrote written
"""
_NOUNS = """
analysis analyses | brother brethren | calf calves | child children | crisis crises | dwarf dwarves
| elf elves | foot feet | goose geese | half halves | hoof hooves | knife knives | leaf leaves |
life lives | loaf loaves | louse lice | mouse mice | ox oxen | penny pence | scarf scarves | self
selves | sheaf sheaves | shelf shelves | thief thieves | tooth teeth | wharf wharves | wife wives |
wolf wolves
"""
# Irregular comparatives and superlatives.
_GRADED = "bad worse worst | far farther farthest furthest | good better best | little less least"
_CONTRACTIONS = """
be ain't isn't aren't wasn't weren't | can can't cannot | do don't doesn't didn't | have hasn't
hadn't | not n't | shall shan't | will won't 'll
"""
# Plurals that are words of their own, though a singular could be made of them.
_NO_SINGULAR = {
    *("agenda", "clothes", "data", "economics", "ethics", "headquarters", "mathematics"),
    *("media", "news", "opera", "people", "physics", "police", "politics", "series", "species"),
}
_PREFIXES = r"^(?:be|for|fore|in|inter|mis|off|out|over|pre|re|un|under|up|with)+?"
_ENDINGS = {
    **dict.fromkeys(["NNS", "NNPS", "VBZ"], ("s", "es")),
    **dict.fromkeys(["VBD", "VBN"], ("ed",)),
    **dict.fromkeys(["JJR", "RBR"], ("er", "est")),
    "VBG": ("ing",),
}
# By the first letter of an inflected form's tag, the tags that its lemma may have.
_BASE_TAGS = {"N": bits("NN"), "V": bits("VB"), "J": bits("JJ", "RB"), "R": bits("JJ", "RB")}
_SHORT_SYLLABLE = re.compile("(?:[^aeiou]|^|qu)[aeiou][^aeiouwxy]$")


def lemma(form: str, tag: str | None, dictionary: Callable[[str], str]) -> str:
    """Lemmatise a form.

    Args:
        form: The form in its plain spelling.
        tag: One of the tagger's tags. With None, the form's commonest is taken.
        dictionary: Gives a form's lemma without regard to context. It is asked about rare words.

    >>> [lemma("leaves", tag, str) for tag in ("NNS", "VBZ")], lemma("won", None, str)
    (['leaf', 'leave'], 'win')
    """
    word = form.lower()
    if word in _lemmas(_CONTRACTIONS) or word.endswith("n't"):
        return _lemmas(_CONTRACTIONS).get(word, word[:-3])
    entry = english_tagger().entries.get(word)
    if tag is None:
        if entry is None:
            return dictionary(form) if form == word else form
        tag = "NNP" if form != word and entry.own_tags & bits("NNP") else TAGS[entry.usual]
    is_name = tag.startswith("NNP") or (entry is not None and entry.is_capitalised)
    if form.isupper() and is_name and (len(form) < 5 or entry is None):  # "CTS", "AIDS"
        return form
    if tag == "NNPS" and entry and entry.is_capitalised and entry.own_tags & bits("NNP"):
        return form  # "Wales" is no plural, whatever its context suggests.
    if tag not in _ENDINGS and entry and entry.inflection and not entry.own_tags & bits(tag):
        tag = entry.inflection  # "Banks" in a name, "trading" as a noun
    elif entry is None and tag == "JJ" and word.endswith(_ENDINGS["JJR"]):
        tag = "JJR"  # The tagger has not seen it, but may know its base.
    base = _uninflect(word, tag, dictionary) if tag in _ENDINGS else word
    if not is_name:
        return base
    return form if base == word else base.capitalize()


def irregular_forms() -> list[str]:
    """Return the irregular forms, which the tagger's lexicon must hold however rare they are."""
    return [*_lemmas(_VERBS), *_lemmas(_NOUNS), *_lemmas(_GRADED)]


def _uninflect(word: str, tag: str, dictionary: Callable[[str], str]) -> str:
    """Return the lemma of a lower-case form whose tag marks it as inflected."""
    if (irregular := _irregular_lemma(word, tag)) is not None:
        return irregular
    entries = english_tagger().entries
    stems = list(_stems(word, _ENDINGS[tag]))
    known = [s for s in stems if s in entries and entries[s].base_tags & _BASE_TAGS[tag[0]]]
    if known:
        is_s_form = tag in ("NNS", "NNPS", "VBZ")
        # "staring" is no form of "star", which would double its consonant.
        if not is_s_form and known[0] + "e" in known and _SHORT_SYLLABLE.search(known[0]):
            return known[0] + "e"
        return known[0] if is_s_form else min(known, key=lambda stem: entries[stem].rank)
    listed = dictionary(word).lower()
    if listed in stems or (tag == "NNS" and listed != word):  # "criteria", "indices"
        return listed
    is_plain_plural = stems and word.endswith("s") and not word.endswith(("ss", "us", "is", "ics"))
    return stems[0] if is_plain_plural else word


def _irregular_lemma(word: str, tag: str) -> str | None:
    if tag[0] in "JR":
        return _lemmas(_GRADED).get(word, word if word in ("more", "most", "further") else None)
    if tag[0] == "N":
        if word in _NO_SINGULAR:
            return word
        return word[:-3] + "man" if word.endswith("men") else _lemmas(_NOUNS).get(word)
    verbs, entries = _lemmas(_VERBS), english_tagger().entries
    if word in verbs:
        return verbs[word]
    for cut in range(2, len(word) - 2):
        if word[cut:] in verbs and re.fullmatch(_PREFIXES, word[:cut]):
            base = word[:cut] + verbs[word[cut:]]
            if base in entries and entries[base].base_tags & bits("VB"):
                return base
    return None


def _stems(word: str, endings: tuple[str, ...]) -> Iterator[str]:
    """Yield each lemma of which the word could be a regular form with one of these endings."""
    for ending in endings:
        stem = word.removesuffix(ending)
        if stem == word or len(stem) < 2 or word.endswith("ss"):
            continue
        if ending == "s":
            if word.endswith("ies") and len(word) > 4:
                yield word[:-3] + "y"
            elif word.endswith(("sses", "xes", "shes", "ches")) and len(word) > 4:
                yield word[:-2]
            yield stem
            continue
        if ending == "es" and not stem.endswith(("s", "x", "z", "sh", "ch", "o", "i")):
            continue
        yield stem
        if ending != "es":
            yield stem + "e"
        if stem.endswith("i") and ending != "ing":
            yield stem[:-1] + "y"
        if stem[-1] == stem[-2] or stem.endswith("ick"):
            yield stem[:-1]


@cache
def _lemmas(table: str) -> dict[str, str]:
    """Parse a table such as `_VERBS`."""
    rows = (row.split() for row in table.split("|"))
    return {form: lemma for lemma, *forms in rows for form in forms}
