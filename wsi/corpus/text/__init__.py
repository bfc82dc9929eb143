"""From text to words: tokens, spellings, lemmas and parts of speech."""
