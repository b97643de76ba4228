"""One term's live postings over all the segments of a snapshot."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from tfidf_cli.arrays import Ints

# Looking a chunk up by bisection costs about as much as spreading this many postings into a table.
_BISECTION_COST = 16


class PostingList:
    """Only the form that a query asks for is built from the segments' own arrays, and then kept."""

    __slots__ = ("_charge", "_joined", "_slots", "_table", "doc_freq", "runs")

    def __init__(
        self, runs: list[tuple[int, Ints, Ints]], doc_freq: int, slots: int, charge: Callable[[int], None]
    ) -> None:
        self.runs = runs  # for each segment: the number of its first chunk, and its own chunk numbers and counts
        self.doc_freq = doc_freq
        self._slots = slots
        self._charge = charge  # is told the bytes that are kept
        self._joined: tuple[Ints, Ints] | None = None
        self._table: Ints | None = None

    def arrays(self) -> tuple[Ints, Ints]:
        """The chunks that hold the term, ascending, and its count in each."""
        if self._joined is None:
            if self.runs:
                bases, local, counts = zip(*self.runs, strict=True)
                chunks, start = np.concatenate(local, dtype=np.intp), 0
                for base, run in zip(bases, local, strict=True):
                    stop = start + len(run)
                    if base:
                        chunks[start:stop] += base
                    start = stop
                self._joined = (chunks, np.concatenate(counts))
            else:
                self._joined = (np.zeros(0, np.intp), np.zeros(0, np.uint8))
            self._charge(9 * self.doc_freq)
        return self._joined

    def count_at(self, chunk: int) -> int:
        for base, chunks, counts in reversed(self.runs):
            if base <= chunk:
                place = bisect_left(chunks.data, chunk - base)
                return int(counts[place]) if place < len(chunks) and int(chunks[place]) == chunk - base else 0
        return 0

    def counts_at(self, wanted: Ints) -> Ints:
        """The term's count in each of these chunks, 0 where it is absent."""
        if self._table is None:
            if self.doc_freq and len(wanted) * _BISECTION_COST < self.doc_freq < self._slots // _BISECTION_COST:
                chunks, counts = self.arrays()
                places = chunks.searchsorted(wanted)
                found: Ints = counts.take(places, mode="clip") * (chunks.take(places, mode="clip") == wanted)
                return found
            table = np.zeros(self._slots, np.result_type(np.uint8, *{counts.dtype for _, _, counts in self.runs}))
            for base, chunks, counts in self.runs:
                table[base:][chunks.astype(np.intp)] = counts
            self._table = table
            self._charge(table.nbytes)
        return self._table.take(wanted)
