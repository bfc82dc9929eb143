"""The features that word experts learn from: those of any of our encoders, side by side."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wsi.corpus.usages import Usages
from wsi.errors import unknown
from wsi.induction.contract import Task
from wsi.induction.fitting import SAMPLE, fit_word
from wsi.induction.methods import ENCODERS, get_method
from wsi.induction.tagger import Tagger
from wsi.vectors.encoders import Encoder
from wsi.vectors.first_order import FirstOrder
from wsi.vectors.second_order import SecondOrder

_BATCH = 2000
# With labels to weigh them, more features help, where clustering would drown in them.
_FOR_EXPERTS: dict[str, Encoder] = {
    "first-order": FirstOrder(size=5000, select="frequency", common=0),
    "second-order": SecondOrder(focus=1, neighbours=0.7, form=0.35),
}


@dataclass(frozen=True)
class Features:
    encoders: list[Encoder]
    induced: Tagger | None
    task: Task

    @classmethod
    def of(cls, names: str, usages: Usages, task: Task) -> "Features":
        """`names` are encoders, and `induced` for the default method's senses, joined by commas."""
        known = [*(name for name in ENCODERS if name != "votes"), "induced"]
        wanted = [name.strip() for name in names.split(",")]
        if wrong := [name for name in wanted if name not in known]:
            raise unknown("kind of features", wrong[0], known)
        encoders = [
            _FOR_EXPERTS.get(name) or ENCODERS[name]() for name in wanted if name in ENCODERS
        ]
        induced = None
        if "induced" in wanted:
            fit, _ = fit_word(get_method("default"), usages.sample(SAMPLE, task.seed), task)
            induced = fit.tagger
        return cls([encoder.fit(usages, task.space) for encoder in encoders], induced, task)

    def __call__(self, usages: Usages) -> sparse.csr_array:
        def batch(part: Usages) -> sparse.csr_array:
            views = [encoder.encode(part, self.task.space) for encoder in self.encoders]
            views += [self.induced.tag(part, self.task.space)] if self.induced else []
            return sparse.csr_array(np.hstack(views, dtype=np.float32))

        parts = (usages[start : start + _BATCH] for start in range(0, len(usages), _BATCH))
        return sparse.vstack(list(map(batch, parts)), format="csr")

    def name(self, column: int) -> str:
        """A first-order feature as people read it; only those of a first encoder have names."""
        names = getattr(self.encoders[0], "names", ()) if self.encoders else ()
        if column >= len(names):
            return f"feature {column}"
        place, _, word = names[column].rpartition(" ")
        if not place:
            return f"'{word}' nearby"
        return f"'{word}' at {place}" if place[0] in "+-" else f"{place} '{word}'"
