"""Running a masked language model: no padding, and the output head at the targets only."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer
from transformers.utils import logging

from wsi.errors import WsiError
from wsi.vectors.neural.windows import Mode, Pass, Window

SUBSTITUTES = 200  # How many are kept for each target.
BATCH_PIECES = 1024  # Larger batches fall out of the processor's cache.
_UPPER_LAYERS = 4  # A state is the mean of this many last layers.
_MAX_PIECES = 512


_OPTIONS: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_SPARE_ROWS = 1024  # A table of embeddings may be padded to a round size.
_MODEL_REMEDY = "Give a masked language model such as google-bert/bert-base-uncased."
_TOKENIZER_REMEDY = "Save the model's own tokenizer in its folder, with save_pretrained."


class Pieces(NamedTuple):
    """A window as the model's input."""

    ids: list[int]
    target: range  # The places of the target's pieces. Empty where the tokenizer drops it.


class Tokenizer:
    """One interface to the fast and the slow tokenizers of transformers."""

    def __init__(self, loaded: Any) -> None:
        self._loaded, self._fast = loaded, getattr(loaded, "backend_tokenizer", None)
        self.mask, self.unknown = loaded.mask_token_id, loaded.unk_token_id
        self.mask_text = loaded.mask_token
        self.size, self.longest = len(loaded), loaded.model_max_length
        if self._fast:
            self._fast.no_truncation()
            self._fast.no_padding()

    def plain(self, text: str) -> list[int]:
        """Return a text's pieces, without the special tokens at its start and end."""
        if self._fast:
            return list(self._fast.encode(text, add_special_tokens=False).ids)
        return list(self._loaded.convert_tokens_to_ids(self._loaded.tokenize(text)))

    def pieces(self, window: Window) -> Pieces:
        """Return a window as the model's input, and where the target stands in it."""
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
        """Return the word that each piece spells, or "" if it is only part of one or no word."""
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


def load(folder: Path, *, with_head: bool = True) -> tuple[Any, Tokenizer]:
    """Load and check a model and its tokenizer. An error's message continues "Cannot load X: "."""
    with _quiet():
        config = AutoConfig.from_pretrained(folder, **_OPTIONS)
        if getattr(config, "is_encoder_decoder", False) or getattr(config, "is_decoder", False):
            raise WsiError(
                f"it has a decoder ({config.model_type}), which sees only the words before the "
                f"target. {_MODEL_REMEDY}"
            )
        try:
            loaded = AutoTokenizer.from_pretrained(folder, **_OPTIONS)
        except ImportError as error:
            raise WsiError(
                f"its tokenizer needs a package. {' '.join(str(error).split())}"
            ) from None
        model, found = (AutoModelForMaskedLM if with_head else AutoModel).from_pretrained(
            folder, output_loading_info=True, use_safetensors=True, dtype=torch.float32, **_OPTIONS
        )
    _check_weights(sorted(found["missing_keys"]), model.base_model_prefix)
    _check_tokenizer(loaded, model.config.vocab_size)
    return model.eval(), Tokenizer(loaded)


def _check_weights(missing: list[str], body: str) -> None:
    """Refuse a model with missing weights, which transformers would fill in at random."""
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
        raise WsiError(f"its tokenizer's files hold no words. {_TOKENIZER_REMEDY}")
    if tokenizer.mask_token_id is None:
        raise WsiError(f"its tokenizer has no mask token. {_TOKENIZER_REMEDY}")
    needed = max(tokenizer.vocab_size, tokenizer.mask_token_id + 1)
    if needed > rows or len(tokenizer) < rows - _SPARE_ROWS:
        raise WsiError(
            f"its tokenizer has {len(tokenizer):,} pieces and the model has {rows:,}, so they do "
            f"not belong together. {_TOKENIZER_REMEDY}"
        )


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence the progress bar and the table of unused weights that loading prints."""
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()


def device() -> str:
    """Return torch's name for the GPU, NVIDIA's or Apple's, or else for the CPU."""
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def best_precision() -> str:
    """Return bf16 if the hardware supports it, or else fp32. Never int8, which costs quality."""
    if device() == "cuda":
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bf16 = device() == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return "bf16" if has_bf16 else "fp32"


def convert(model: torch.nn.Module, body: torch.nn.Module, precision: str) -> None:
    """Move a model to its device and format. In int8, only its `body` is quantised."""
    if precision == "int8":
        for parent in list(body.modules()):
            for name, child in parent.named_children():
                if isinstance(child, torch.nn.Linear):
                    setattr(parent, name, Int8Linear(child))
    else:
        model.to(device(), torch.bfloat16 if precision == "bf16" else torch.float32)


class Int8Linear(torch.nn.Module):
    """A linear layer in 8 bits. Each token has its own scale, so its batch cannot affect it."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight, scales = _quantised(layer.weight.detach())
        self.integers, self.scales = weight.T.contiguous(), scales.T
        self.bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Quantise each token's input, multiply in integers, and scale back."""
        rows, scales = _quantised(inputs.flatten(0, -2))
        products = torch._int_mm(rows, self.integers).float().mul_(scales)
        torch.addcmul(self.bias, products, self.scales, out=products)
        return products.unflatten(0, inputs.shape[:-1])


def _quantised(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    scales = rows.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12) / 127
    return (rows / scales).round_().to(torch.int8), scales


class Network:
    """A loaded model. Any number of threads may use it at once."""

    def __init__(self, folder: Path, precision: str, mode: Mode = "visible") -> None:
        self.mode = mode
        self.model, self.tokenizer = load(folder, with_head=mode != "sentence")
        convert(self.model, self.model.base_model, precision)
        self.model.base_model.register_forward_hook(self._keep_targets)
        positions = getattr(self.model.config, "max_position_embeddings", _MAX_PIECES)
        self.longest = min(positions - 2, self.tokenizer.longest, _MAX_PIECES)
        size = min(self.tokenizer.size, self.model.config.vocab_size)
        self.words = [] if mode == "sentence" else self.tokenizer.whole_words(size)
        # The lengths of a window's `states`, `contexts` and `substitutes`.
        self.sizes = [self.model.config.hidden_size] * 2 + [min(SUBSTITUTES, len(self.words))]
        self._is_fragment = torch.tensor([not w for w in self.words], device=self.model.device)
        self._thread = threading.local()
        # torch cannot drive Apple's GPU from several threads at once.
        self._turn = threading.Lock() if self.model.device.type == "mps" else nullcontext()
        self._check_architecture()

    def _check_architecture(self) -> None:
        """Run one input, so that an unsupported model fails now and not in the middle of a job."""
        [batch] = self.batches([Window.around("a b ", "c", " d e")])
        try:
            [(_, reading)] = self.read(batch)
        except Exception as error:
            raise WsiError(
                f"wsi cannot run its architecture, {self.model.config.model_type} "
                f"({type(error).__name__}). Give a model of the BERT or RoBERTa kind."
            ) from None
        if not all(np.isfinite(part).all() for part in reading):
            raise WsiError("its output is not a number. Save or download the model again.")

    def batches(self, windows: Sequence[Window], size: int = BATCH_PIECES) -> Iterator[list[Pass]]:
        """Yield batches of about `size` pieces.

        A batch's inputs have one length, so none is padded. Windows with one text share an input.
        """
        inputs: defaultdict[tuple[int, ...], list[tuple[Window, range, int]]] = defaultdict(list)
        for window in windows:
            pieces, target, slot = self._input(window)
            inputs[pieces].append((window, target, slot))
        by_length = defaultdict(list)
        for pieces, targets in inputs.items():
            by_length[len(pieces)].append(Pass(pieces, targets))
        for length, passes in sorted(by_length.items()):
            step = max(size * (1 if self.model.device.type == "cpu" else 16) // length, 1)
            yield from (passes[start : start + step] for start in range(0, len(passes), step))

    def read(self, batch: list[Pass]) -> list[tuple[Window, tuple[np.ndarray, ...]]]:
        """Run a batch, and return each of its windows with its arrays of `ModelOutputs`."""
        targets = [(row, *target) for row, each in enumerate(batch) for target in each.targets]
        rows, windows, spans, slots = map(list, zip(*targets, strict=True))
        self._thread.places = rows, slots
        torch.set_num_threads(1)  # Batches run side by side instead, and sums keep their order.
        with self._turn, torch.inference_mode():
            pieces = torch.tensor([each.pieces for each in batch], device=self.model.device)
            output = self.model(input_ids=pieces, output_hidden_states=True)
            upper = torch.stack(self._thread.layers[-_UPPER_LAYERS:]).float().mean(dim=0)
            states = torch.stack([upper[r, s].mean(0) for r, s in zip(rows, spans, strict=True)])
            best = torch.zeros(len(rows), 0)
            if self.words:
                logits = output.logits[0, :, : len(self.words)].float()
                best = logits.masked_fill(self._is_fragment, -1e4).topk(self.sizes[-1]).indices
            found = states, upper[:, 1:-1].mean(dim=1)[rows], best
            columns = [part.cpu().numpy() for part in found]
        coverage = np.array([self._coverage(each) for each in batch])[rows]
        return list(zip(windows, zip(*columns, *coverage.T, strict=True), strict=True))

    def _coverage(self, each: Pass) -> tuple[float, float]:
        """Return the share of pieces that are unknown, and the pieces per character."""
        text, pieces = each.targets[0][0].text, each.pieces[1:-1]
        unknown = sum(piece == self.tokenizer.unknown for piece in pieces) / max(len(pieces), 1)
        return unknown, len(pieces) / max(len("".join(text.split())), 1)

    def _keep_targets(self, body: Any, inputs: Any, output: Any) -> Any:
        """Keep the hidden states, and pass only the targets' on to the output head."""
        self._thread.layers = output.hidden_states
        output.last_hidden_state = output.last_hidden_state[self._thread.places][None]
        return output

    def _input(self, window: Window) -> tuple[tuple[int, ...], range, int]:
        """Return a window's pieces, the target's range in them, and where to read its substitutes.

        A visible target's substitutes are read at its own piece. One of several pieces has no
        single one, so a mask is added after it: *target / mask*.
        """
        pieces, own = self.tokenizer.pieces(window)
        if self.mode == "masked" or not own:  # The tokenizer may have dropped it.
            pieces[own.start : own.stop] = [self.tokenizer.mask]
            own = range(own.start, own.start + 1)
        if max(pieces) >= self.model.config.vocab_size:  # Added to the tokenizer alone.
            size, unknown = self.model.config.vocab_size, self.tokenizer.unknown
            pieces = [piece if piece < size else unknown or 0 for piece in pieces]
        first, last = own[0], min(own[-1], own[0] + self.longest // 2)
        slot = first
        if self.words and (first < last or pieces[first] == self.tokenizer.unknown):
            offer = [*self.tokenizer.plain(" /"), self.tokenizer.mask]
            pieces[last + 1 : own[-1] + 1] = offer
            slot = last + len(offer)
        room = self.longest - 2
        low = max(min((first + slot + 1 - room) // 2, len(pieces) - 1 - room), 1)
        kept = (pieces[0], *pieces[low:-1][:room], pieces[-1])
        return kept, range(first - low + 1, last - low + 2), slot - low + 1
