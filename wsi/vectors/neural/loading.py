"""Loading a masked language model, and refusing one whose readings would mean nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer
from transformers.utils import logging

from wsi.errors import WsiError
from wsi.vectors.neural.tokenizer import Tokenizer

_OPTIONS: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_SPARE_ROWS = 1024  # A table of embeddings may be padded to a round size.
_ANOTHER = "Give a masked language model such as google-bert/bert-base-uncased."
_OWN_TOKENIZER = "Save the model's own tokenizer in its folder, with save_pretrained."


def load(folder: Path) -> tuple[Any, Tokenizer]:
    """The model and its tokenizer. An error's message continues "Cannot load the model: "."""
    with _quiet():
        config = AutoConfig.from_pretrained(folder, **_OPTIONS)
        if getattr(config, "is_encoder_decoder", False) or getattr(config, "is_decoder", False):
            raise WsiError(
                f"it has a decoder ({config.model_type}), which sees only the words before the "
                f"target. {_ANOTHER}"
            )
        try:
            loaded = AutoTokenizer.from_pretrained(folder, **_OPTIONS)
        except ImportError as error:
            raise WsiError(
                f"its tokenizer needs a package. {' '.join(str(error).split())}"
            ) from None
        model, found = AutoModelForMaskedLM.from_pretrained(
            folder, output_loading_info=True, use_safetensors=True, dtype=torch.float32, **_OPTIONS
        )
    _check_weights(sorted(found["missing_keys"]), model.base_model_prefix)
    _check_tokenizer(loaded, model.config.vocab_size)
    return model.eval(), Tokenizer(loaded)


def _check_weights(missing: list[str], body: str) -> None:
    """transformers fills in missing weights at random."""
    if of_body := [name for name in missing if name.startswith(f"{body}.")]:
        raise WsiError(
            f"its files lack weights that config.json calls for, such as {of_body[0]}. "
            "Save or download the model again."
        )
    if missing:
        raise WsiError(
            "it has no trained head for masked words, so its substitutes would be random. Give "
            "the model that it was made from, or save it from AutoModelForMaskedLM."
        )


def _check_tokenizer(tokenizer: Any, rows: int) -> None:
    pieces = tokenizer.get_vocab().keys() - set(tokenizer.all_special_tokens)
    if not any(letter.isalpha() for piece in pieces for letter in piece):
        raise WsiError(f"its tokenizer's files hold no words. {_OWN_TOKENIZER}")
    if tokenizer.mask_token_id is None:
        raise WsiError(f"its tokenizer has no mask token. {_OWN_TOKENIZER}")
    needed = max(tokenizer.vocab_size, tokenizer.mask_token_id + 1)
    if needed > rows or len(tokenizer) < rows - _SPARE_ROWS:
        raise WsiError(
            f"its tokenizer has {len(tokenizer):,} pieces and the model has {rows:,}, so they do "
            f"not belong together. {_OWN_TOKENIZER}"
        )


@contextmanager
def _quiet() -> Iterator[None]:
    """Loading would print a bar, and a table of the weights that other tasks use."""
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
