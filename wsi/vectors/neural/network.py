"""Running a masked language model: no padding, and the output head at the targets only."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from wsi.errors import WsiError
from wsi.vectors.neural import precision as precisions
from wsi.vectors.neural.loading import load
from wsi.vectors.neural.windows import Pass, Window

SUBSTITUTES = 200
BATCH_PIECES = 512  # Larger batches fall out of the processor's cache.
_UPPER_LAYERS = 4
_LONGEST = 512


class Network:
    """A loaded model. Any number of threads may use it at once."""

    def __init__(self, folder: Path, precision: str) -> None:
        self.model, self.tokenizer = load(folder)
        precisions.convert(self.model, self.model.base_model, precision)
        self.model.base_model.register_forward_hook(self._keep_targets)
        positions = getattr(self.model.config, "max_position_embeddings", _LONGEST)
        self.longest = min(positions - 2, self.tokenizer.longest, _LONGEST)
        self.words = self.tokenizer.whole_words(
            min(self.tokenizer.size, self.model.config.vocab_size)
        )
        self.sizes = [self.model.config.hidden_size] * 2 + [min(SUBSTITUTES, len(self.words))] * 2
        self._is_fragment = torch.tensor([not w for w in self.words], device=self.model.device)
        self._thread = threading.local()
        self._try_out()

    def _try_out(self) -> None:
        """An architecture that is built otherwise fails here, and not in the midst of a job."""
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
        """For each target: its state, its context's, its substitutes with their logits,
        and how well the tokenizer knows the window.
        """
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
        columns = [part.cpu().numpy() for part in found]
        coverage = np.array([self._coverage(each) for each in batch])[rows]
        return list(zip(windows, zip(*columns, *coverage.T, strict=True), strict=True))

    def _coverage(self, each: Pass) -> tuple[float, float]:
        """The share of pieces that are unknown, and the pieces per character."""
        text, pieces = each.targets[0][0].text, each.pieces[1:-1]
        unknown = sum(piece == self.tokenizer.unknown for piece in pieces) / max(len(pieces), 1)
        return unknown, len(pieces) / max(len("".join(text.split())), 1)

    def _keep_targets(self, body: Any, inputs: Any, output: Any) -> Any:
        """Whatever the architecture, its head is given only what leaves its body."""
        self._thread.layers = output.hidden_states
        output.last_hidden_state = output.last_hidden_state[self._thread.places][None]
        return output

    def _input(self, window: Window) -> tuple[tuple[int, ...], range, int]:
        """The target stays in view, and its substitutes are read off in its own place.

        Several pieces have no one place, so a mask is offered as an alternative: *target / mask*.
        """
        pieces, own = self.tokenizer.pieces(window)
        if not own:  # The tokenizer has dropped it.
            own = range(own.start, own.start + 1)
            pieces.insert(own.start, self.tokenizer.mask)
        if max(pieces) >= self.model.config.vocab_size:  # Added to the tokenizer alone.
            size, unknown = self.model.config.vocab_size, self.tokenizer.unknown
            pieces = [piece if piece < size else unknown or 0 for piece in pieces]
        first, last = own[0], min(own[-1], own[0] + self.longest // 2)
        slot = first
        if first < last or pieces[first] == self.tokenizer.unknown:
            offer = [*self.tokenizer.plain(" /"), self.tokenizer.mask]
            pieces[last + 1 : own[-1] + 1] = offer
            slot = last + len(offer)
        room = self.longest - 2
        low = max(min((first + slot + 1 - room) // 2, len(pieces) - 1 - room), 1)
        kept = (pieces[0], *pieces[low:-1][:room], pieces[-1])
        return kept, range(first - low + 1, last - low + 2), slot - low + 1
