"""Running a masked language model: no padding, and the output head at the targets only."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer
from transformers.utils import logging

from wsi.vectors.neural import precision as precisions
from wsi.vectors.neural.windows import Pass, Window

SUBSTITUTES = 200
BATCH_PIECES = 512  # Larger batches fall out of the processor's cache.
_UPPER_LAYERS = 4
_LONGEST = 512


class Network:
    """A loaded model. Any number of threads may use it at once."""

    def __init__(self, folder: Path, precision: str) -> None:
        options: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        with _quiet():
            self.tokenizer: Any = AutoTokenizer.from_pretrained(folder, **options)
            options |= {"use_safetensors": True, "dtype": torch.float32}
            self.model, found = AutoModelForMaskedLM.from_pretrained(
                folder, output_loading_info=True, **options
            )
        if found["missing_keys"] or self.tokenizer.mask_token is None:
            raise ValueError("it has no trained head for masked words")
        precisions.convert(self.model.eval(), self.model.base_model, precision)
        self.model.base_model.register_forward_hook(self._keep_targets)
        positions = getattr(self.model.config, "max_position_embeddings", _LONGEST)
        self.longest = min(positions - 2, self.tokenizer.model_max_length, _LONGEST)
        self.words = self._whole_words()
        self.sizes = [self.model.config.hidden_size] * 2 + [min(SUBSTITUTES, len(self.words))] * 2
        self._is_fragment = torch.tensor([not w for w in self.words], device=self.model.device)
        self._thread = threading.local()

    def batches(self, windows: Sequence[Window], size: int = BATCH_PIECES) -> Iterator[list[Pass]]:
        """Inputs of one length go together. Windows with the same text share an input."""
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
        """For each target: its state, its context's, and its substitutes with their logits."""
        targets = [(row, *target) for row, each in enumerate(batch) for target in each.targets]
        rows, windows, spans, slots = map(list, zip(*targets, strict=True))
        self._thread.places = rows, slots
        torch.set_num_threads(1)  # Batches run side by side instead, and sums keep their order.
        with torch.inference_mode():
            pieces = torch.tensor([each.pieces for each in batch], device=self.model.device)
            output = self.model(input_ids=pieces, output_hidden_states=True)
            upper = torch.stack(self._thread.layers[-_UPPER_LAYERS:]).float().mean(dim=0)
            states = torch.stack([upper[r, s].mean(0) for r, s in zip(rows, spans, strict=True)])
            logits = output.logits[0, :, : len(self.words)].float()
            logits, best = logits.masked_fill(self._is_fragment, -1e4).topk(self.sizes[-1])
            found = states, upper[:, 1:-1].mean(dim=1)[rows], best, logits - logits[:, :1]
        return list(zip(windows, zip(*(f.cpu().numpy() for f in found), strict=True), strict=True))

    def _keep_targets(self, body: Any, inputs: Any, output: Any) -> Any:
        """Whatever the architecture, its head is given only what leaves its body."""
        self._thread.layers = output.hidden_states
        output.last_hidden_state = output.last_hidden_state[self._thread.places][None]
        return output

    def _input(self, window: Window) -> tuple[tuple[int, ...], range, int]:
        """The target stays in view, and its substitutes are read off in its own place.

        Several pieces have no one place, so a mask is offered as an alternative: *target / mask*.
        """
        encoded = self.tokenizer.backend_tokenizer.encode(window.text)
        pieces = encoded.ids
        own = [
            place
            for place, (start, end) in enumerate(encoded.offsets)
            if start < window.end and end > window.start
        ]
        if not own:  # The tokenizer has dropped it.
            own = [max(sum(0 < end <= window.start for _, end in encoded.offsets), 0) + 1]
            pieces.insert(own[0], self.tokenizer.mask_token_id)
        first, last = own[0], min(own[-1], own[0] + self.longest // 2)
        slot = first
        if first < last or pieces[first] == self.tokenizer.unk_token_id:
            offer = [*self._plain(" /"), self.tokenizer.mask_token_id]
            pieces[last + 1 : own[-1] + 1] = offer
            slot = last + len(offer)
        room = self.longest - 2
        low = max(min((first + slot + 1 - room) // 2, len(pieces) - 1 - room), 1)
        kept = (pieces[0], *pieces[low:-1][:room], pieces[-1])
        return kept, range(first - low + 1, last - low + 2), slot - low + 1

    def _plain(self, text: str) -> list[int]:
        return list(self.tokenizer.backend_tokenizer.encode(text, add_special_tokens=False).ids)

    def _whole_words(self) -> list[str]:
        """The word that each piece spells, or "" if it only continues one or has no letters."""
        tokenizer = self.tokenizer.backend_tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        [anchor, *_] = self._plain("a")
        size = min(tokenizer.get_vocab_size(), self.model.config.vocab_size)
        texts = tokenizer.decode_batch([[anchor, piece] for piece in range(size)])
        words = ("".join(text.split()[1:]) for text in texts)
        return [word if word[:1].isalpha() else "" for word in words]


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
