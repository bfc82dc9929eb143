"""A model's tokenizer, whether it is one of the `tokenizers` library or written in Python."""

from typing import Any, NamedTuple

from wsi.vectors.neural.windows import Window


class Pieces(NamedTuple):
    """A window as the model's input."""

    ids: list[int]
    target: range  # The places of the target's pieces. Empty where the tokenizer drops it.


class Tokenizer:
    def __init__(self, loaded: Any) -> None:
        self._loaded, self._fast = loaded, getattr(loaded, "backend_tokenizer", None)
        self.mask, self.unknown = loaded.mask_token_id, loaded.unk_token_id
        self.size, self.longest = len(loaded), loaded.model_max_length
        if self._fast:
            self._fast.no_truncation()
            self._fast.no_padding()

    def plain(self, text: str) -> list[int]:
        """A text's pieces, without the marks of its start and end."""
        if self._fast:
            return list(self._fast.encode(text, add_special_tokens=False).ids)
        return list(self._loaded.convert_tokens_to_ids(self._loaded.tokenize(text)))

    def pieces(self, window: Window) -> Pieces:
        if not self._fast:  # It gives no offsets, so the target is split on its own.
            parts = window.text[: window.start], window.target, window.text[window.end :]
            left, own, right = map(self.plain, parts)
            ids = self._loaded.build_inputs_with_special_tokens([*left, *own, *right])
            first = self._loaded.build_inputs_with_special_tokens([-1]).index(-1) + len(left)
            return Pieces(ids, range(first, first + len(own)))
        encoded = self._fast.encode(window.text)
        own = [
            place
            for place, (start, end) in enumerate(encoded.offsets)
            if start < window.end and end > window.start
        ]
        if own:
            return Pieces(encoded.ids, range(own[0], own[-1] + 1))
        first = sum(0 < end <= window.start for _, end in encoded.offsets) + 1
        return Pieces(encoded.ids, range(first, first))

    def whole_words(self, size: int) -> list[str]:
        """The word that each piece spells, or "" if it is only part of one or has no letters."""
        [anchor, *_] = self.plain("a")
        if self._fast:
            texts = self._fast.decode_batch([[anchor, piece] for piece in range(size)])
            words = ["".join(text.split()[1:]) for text in texts]
        else:  # Some mark the piece that is continued, so each stands between two words.
            word = self._loaded.convert_ids_to_tokens(anchor)
            pieces = self._loaded.convert_ids_to_tokens(list(range(size)))
            texts = [self._loaded.convert_tokens_to_string([word, p, word]) for p in pieces]
            words = ["".join(text.split()[1:-1]) for text in texts]
        return [word if word[:1].isalpha() else "" for word in words]
