"""One term's live postings over all the segments of a snapshot."""

from bisect import bisect_left
from typing import Any

import numpy as np

from tfidf_cli.arrays import Ints
from tfidf_cli.store.arena import Arena

# Looking a chunk up by bisection costs about as much as spreading this many postings into a table.
_BISECTION_COST = 24
_SHORT = 300  # postings
_USES_TO_KEEP = 4
_BYTE = np.dtype(np.uint8)


class PostingList:
    """Only the form that a query asks for is built from the segments' own arrays.

    Fresh memory costs several times what building does, so a form is kept only once its rebuilding has cost as much.
    """

    __slots__ = ("_joined", "_slots", "_spent_on_tables", "_table", "_uses", "arena", "derived", "doc_freq", "runs")

    def __init__(self, runs: list[tuple[int, Ints, Ints]], doc_freq: int, slots: int, arena: Arena) -> None:
        self.runs = runs  # for each segment: the number of its first chunk, and its own chunk numbers and counts
        self.doc_freq = doc_freq
        self.arena = arena
        self.derived: dict[object, Any] = {}  # what rankers have worked out from it, to be let go with it
        self._slots = slots
        self._joined: tuple[Ints, Ints] | None = None
        self._table: Ints | None = None
        self._uses = self._spent_on_tables = 0

    @property
    def is_kept(self) -> bool:
        return self._joined is not None

    def arrays(self) -> tuple[Ints, Ints]:
        """The chunks that hold the term, ascending, and its count in each."""
        if self._joined is not None:
            return self._joined
        if not self.runs:
            return np.zeros(0, np.intp), np.zeros(0, np.uint8)
        bases, local, counts = zip(*self.runs, strict=True)
        chunks = np.concatenate(local, dtype=np.intp)
        if self.doc_freq < _SHORT * len(bases) and len(bases) > 2:
            chunks += np.array(bases).repeat(list(map(len, local)))
        else:
            start = 0
            for base, run in zip(bases, local, strict=True):
                stop = start + len(run)
                if base:
                    chunks[start:stop] += base
                start = stop
        joined = (chunks, np.concatenate(counts))
        self._uses += 1
        if self._uses == _USES_TO_KEEP or self.doc_freq < _SHORT:
            self._joined = (self.arena.keep(chunks), joined[1])
        return joined

    def count_at(self, chunk: int) -> int:
        for base, chunks, counts in reversed(self.runs):
            if base <= chunk:
                place = bisect_left(chunks.data, chunk - base)
                return int(counts[place]) if place < len(chunks) and int(chunks[place]) == chunk - base else 0
        return 0

    def counts_at(self, wanted: Ints) -> Ints:
        """The term's count in each of these chunks, 0 where it is absent."""
        if self._table is not None:
            return self._table.take(wanted)
        table_cost = self._slots // 16 + self.doc_freq
        self._spent_on_tables += min(
            table_cost, len(wanted) * _BISECTION_COST + (0 if self.is_kept else self.doc_freq // 2)
        )
        is_worth_keeping = self._spent_on_tables > self._slots // 2 + self.doc_freq
        if self.doc_freq and len(wanted) * _BISECTION_COST < table_cost and not is_worth_keeping:
            chunks, counts = self.arrays()
            places = chunks.searchsorted(wanted)
            found: Ints = counts.take(places, mode="clip")
            found *= chunks.take(places, mode="clip") == wanted
            return found
        table = np.zeros(self._slots, max([_BYTE, *(counts.dtype for _, _, counts in self.runs)]))
        for base, chunks, counts in self.runs:
            table[base:][chunks.astype(np.intp)] = counts
        if is_worth_keeping:
            self._table = self.arena.keep(table)
        return table.take(wanted)
