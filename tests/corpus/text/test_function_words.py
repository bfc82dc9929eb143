import pytest

from wsi.corpus.text.language import Language, fold, function_words, lemmatised_languages

# For each language: function words, then everyday content words.
EXAMPLES = {
    "de": ("der daß außer wurde sein", "Zeit Jahr Mensch Tag Weg Recht machen gehen groß"),
    "it": ("il dell nella essere perché", "tempo stato casa anno lavoro governo fare grande"),
    "ru": ("и её ее быть который", "вода время человек год жизнь рука говорить новый"),
    "fr": ("le qu être dont", "temps état personne point été or dire nouveau"),
    "es": ("el del haber aunque", "tiempo estado trabajo día parte hacer bueno"),
    "el": ("της είμαι ΌΠΩΣ", "χρόνος νερό άνθρωπος κάνω"),
    "hbs": ("koji који će ће njegov његов", "voda вода vreme време posao посао"),
    "nb": ("ikke være å", "tid år folk gå god"),
}


@pytest.mark.parametrize("code", lemmatised_languages())
def test_every_language_has_a_short_list_of_folded_words(code):
    words = function_words(code)
    assert 80 < len(words) < 600
    assert [word for word in words if fold(word) != word] == []


@pytest.mark.parametrize("code", EXAMPLES)
def test_only_closed_classes_are_listed(code):
    closed, content = (set(map(fold, words.split())) for words in EXAMPLES[code])
    assert closed <= function_words(code) and not content & function_words(code)


@pytest.mark.parametrize("code", ["it", "fr", "es", "hbs"])
def test_no_listed_form_has_a_content_word_for_its_lemma(code):
    lemmas = {fold(Language(code).lemma(word)) for word in function_words(code)}
    assert not lemmas & set(map(fold, EXAMPLES[code][1].split()))


@pytest.mark.parametrize("code", ["zh", "", "../de"])
def test_other_codes_have_no_list(code):
    assert function_words(code) == frozenset()
