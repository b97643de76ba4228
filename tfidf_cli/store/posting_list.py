"""One term's live postings over all the segments of a snapshot."""

from bisect import bisect_left
from typing import Any

import numpy as np

from tfidf_cli.arrays import Ints
from tfidf_cli.store.arena import Arena

DENSE_SHARE = 8  # a term in one of this many chunks gets a place for every chunk, which needs no indexing
_SHORT = 200  # postings
_INT32 = np.dtype(np.int32)
_USES_TO_KEEP = 4


class PostingList:
    """Only the form that a query asks for is built from the segments' own arrays.

    Fresh memory costs several times what joining them does, so `arrays` are kept only once they have been reused. The
    compact form takes half as much, and is kept from the first.
    """

    __slots__ = ("_arena", "_counts", "_joined", "_slots", "_uses", "compact_chunks", "derived", "doc_freq", "runs")

    def __init__(self, runs: list[tuple[int, Ints, Ints]], doc_freq: int, slots: int, arena: Arena) -> None:
        self.runs = runs  # for each segment: the number of its first chunk, and its own chunk numbers and counts
        self.doc_freq = doc_freq
        self.derived: dict[object, Any] = {}  # what rankers have worked out from it, to be let go with it
        self.compact_chunks: Ints | None = None  # those that compact values go with; None if they go with every chunk
        self._counts: Ints | None = None  # in the compact form
        self._slots = slots
        self._arena = arena
        self._joined: tuple[Ints, Ints] | None = None
        self._uses = 0

    def arrays(self) -> tuple[Ints, Ints]:
        """The chunks that hold the term, ascending, and its count in each."""
        if self._joined is not None:
            return self._joined
        if not self.runs:
            return np.zeros(0, np.intp), np.zeros(0, np.uint8)
        bases, local, counts = zip(*self.runs, strict=True)
        chunks = np.concatenate(local, dtype=np.intp)
        stop = 0
        for base, run in zip(bases, local, strict=True):
            start, stop = stop, stop + len(run)
            if base:
                run = chunks[start:stop]
                run += base
        joined = (chunks, np.concatenate(counts))
        self._uses += 1
        if self._uses == _USES_TO_KEEP or self.doc_freq < _SHORT:
            self._joined = (self._arena.keep(chunks), self._arena.keep(joined[1]))
        return joined

    def compact(self, chunks: Ints, counts: Ints, values: Ints) -> Ints:
        """Keep a value for each posting, in the compact form. `chunks` and `counts` are those of `arrays`."""
        if self._counts is None:
            if self.doc_freq * DENSE_SHARE <= self._slots:
                self.compact_chunks = self._arena.keep(chunks, _INT32)
            self._counts = self._laid_out(chunks, counts)
        return self._laid_out(chunks, values)

    def _laid_out(self, chunks: Ints, values: Ints) -> Ints:
        if self.compact_chunks is not None:
            return self._arena.keep(values)
        table = self._arena.zeros(self._slots, values.dtype)
        table[chunks] = values
        return table

    def count_at(self, chunk: int) -> int:
        return self.count_between(chunk, chunk + 1)

    def count_between(self, start: int, stop: int) -> int:
        """The term's count in a range of chunks that lies within one segment."""
        for base, chunks, counts in reversed(self.runs):
            if base <= start:
                first = bisect_left(view := chunks.data, start - base)
                last = bisect_left(view, stop - base, first)
                return sum(counts.data[first:last]) if first < last else 0
        return 0

    def counts_at(self, wanted: Ints) -> Ints:
        """The term's count in each of these chunks, 0 where it is absent. It is quickest for an int32 array."""
        counts, chunks = self._counts, self.compact_chunks
        if counts is None:
            chunks, counts = self.arrays()
        if chunks is None:
            return counts.take(wanted)
        if not self.doc_freq:
            return np.zeros(len(wanted), np.uint8)
        places = chunks.searchsorted(wanted)
        found = counts.take(places, None, None, "clip")
        found[chunks.take(places, None, None, "clip") != wanted] = 0
        return found
