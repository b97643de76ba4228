"""The collection statistics that scoring needs. They count live chunks only, and never depend on the segments."""

from functools import cached_property

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask, joined, run_offsets
from tfidf_cli.store.postings import BODY, Postings
from tfidf_cli.store.snapshot import Snapshot

_FRACTION_BITS = 36  # leaves room in an int64 to sum over a hundred million chunks


class Statistics:
    """Of everything that is searched together. A ranker may be given a snapshot of just a share of that."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._totals: dict[str, int] = {}

    @cached_property
    def chunk_count(self) -> int:
        return int(np.count_nonzero(self.snapshot.live))

    @cached_property
    def document_count(self) -> int:
        """Of those that have a term."""
        has_terms = np.zeros(self.snapshot.row_slots, bool)
        has_terms[self.snapshot.chunk_documents[self.snapshot.live]] = True
        return int(np.count_nonzero(has_terms))

    def total(self, column: str) -> int:
        """The sum of a per-chunk column, such as `chunk.length`."""
        if column not in self._totals:
            values = self.snapshot.column(column)
            self._totals[column] = int(values.sum(dtype=np.int64) - values[~self.snapshot.live].sum(dtype=np.int64))
        return self._totals[column]

    def doc_freq(self, key: int, field: str = BODY) -> int:
        return self.snapshot.postings(key, field).doc_freq

    def occurrences(self, key: int) -> int:
        """A term's count summed over all chunks."""
        postings = self.snapshot.postings(key)
        total: int | None = postings.derived.get("occurrences")
        if total is None:
            total = postings.derived["occurrences"] = sum(int(counts.sum()) for _, _, counts in postings.runs)
        return total

    @cached_property
    def vocabulary(self) -> tuple[Ints, Ints]:
        """The key of every term, ascending, and its df."""
        keys, counts = [], []
        for member, live in zip(self.snapshot.members, self.snapshot.live_by_member, strict=True):
            postings = member.segment.postings(BODY)
            own_keys, offsets = postings.dictionary()
            keys.append(own_keys)
            counts.append(_live_doc_freqs(postings, offsets, live))
        all_keys = joined(keys, np.uint64)
        order = all_keys.argsort(kind="stable")  # merges the sorted runs
        all_keys = all_keys[order]
        starts = run_offsets(all_keys)[:-1]
        doc_freqs = np.add.reduceat(joined(counts, np.int32)[order], starts)
        return all_keys[starts][doc_freqs > 0], doc_freqs[doc_freqs > 0]

    def doc_freqs(self, keys: Ints) -> Ints:
        """The df of many terms at once, and 1 for any that only deleted chunks hold."""
        known, doc_freqs = self.vocabulary
        if not len(known):
            return np.ones(len(keys), np.int32)
        places = known.searchsorted(keys)
        return np.where(known.take(places, mode="clip") == keys, doc_freqs.take(places, mode="clip"), 1)

    def mean(self, values: Floats) -> float:
        """The mean of a value for each chunk. It is summed in integers, so the order of the chunks can't matter."""
        fractions, wholes = np.modf(values[self.snapshot.live])
        total = (
            float(wholes.sum())
            + int(np.ldexp(fractions, _FRACTION_BITS).round().astype(np.int64).sum()) / 2**_FRACTION_BITS
        )
        return float(total) / max(self.chunk_count, 1)


def _live_doc_freqs(postings: Postings, offsets: Ints, live: Mask | None) -> Ints:
    doc_freqs = np.diff(offsets).astype(np.int32)
    if live is not None:
        dead = (~live).take(postings.chunks.whole()).nonzero()[0]
        doc_freqs -= np.bincount(offsets.searchsorted(dead, "right") - 1, minlength=len(doc_freqs))
    return doc_freqs
