"""What the methods on a target's co-occurrence graph have in common."""

from dataclasses import dataclass

import polars as pl

from wsi.corpus.usages import REACH, Usages
from wsi.induction.background import with_background
from wsi.induction.contract import Task
from wsi.induction.graphs.contexts import Contexts, context_words
from wsi.induction.graphs.voting import Voting
from wsi.vectors.encoders import check_reach


@dataclass(frozen=True, kw_only=True)
class OnCooccurrences(Voting):
    """The vertices are the words around the target: nouns only, where the corpus came with tags.

    Args:
        reach: Tokens on each side of the target, within its paragraph.
        vertices: At most this many words, the most typical of the target.
        min_vertex: The fewest usages that a word is in. By default it grows with their number.
        min_association: How many times more often than by chance a word is near the target.
    """

    reach: int = REACH
    vertices: int = 600
    min_vertex: int | None = None
    min_association: float = 2.0

    def __post_init__(self) -> None:
        check_reach(self.reach)

    def contexts(self, usages: Usages, task: Task) -> Contexts:
        pools = with_background(usages, task, self.enough)
        fewest = self.min_vertex or 2 + sum(map(len, pools)) // 400
        words = context_words(pools, task.background, self.reach, nouns=True).filter(
            pl.col("count") >= fewest, pl.col("association") >= self.min_association
        )
        return Contexts.of(pools, words.head(self.vertices), self.reach, self.decay)
