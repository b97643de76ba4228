"""A term's scores under one scheme, each rounded up to a whole number of steps, in the form that is quickest to add."""

from collections.abc import Callable

import numpy as np

from tfidf_cli.arrays import Floats, Ints
from tfidf_cli.store.posting_list import PostingList

# (counts, chunks) -> a new array of weights, 0 where the count is 0. The counts may have a row for each of some terms.
Weigh = Callable[[Ints, Ints], Floats]

TOP_LEVEL = 1 << 40  # stands for any score from there up
_BYTE, _SHORT, _LONG = map(np.dtype, (np.uint8, np.uint16, np.uint64))


def type_for(highest: int) -> np.dtype[np.generic]:
    return _BYTE if highest < 1 << 8 else _SHORT if highest < 1 << 16 else _LONG


class ScoredTerm:
    """Its score in a chunk is its weight times `scale`."""

    __slots__ = ("highest", "levels", "postings", "scale")

    def __init__(self, postings: PostingList, scale: float) -> None:
        self.postings = postings
        self.scale = scale
        self.highest = 0  # of its levels; 0 until they are worked out
        self.levels: Ints  # in the compact form of the postings

    def find_levels(self, weigh: Weigh, step: float) -> None:
        chunks, counts = self.postings.arrays()
        steps = weigh(counts, chunks)
        steps *= self.scale / step
        highest = steps.item(steps.argmax())
        if highest > TOP_LEVEL:
            highest = steps.clip(None, TOP_LEVEL, steps).max()
        levels = steps.astype(type_for(int(highest) + 1))
        levels += 1
        self.levels = self.postings.compact(chunks, counts, levels)
        self.highest = int(highest) + 1
