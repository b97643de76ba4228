"""What the SMART letters ask about chunks, the Euclidean length of their weighted vectors above all."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from tfidf_cli.arrays import Floats, Ints, distinct, joined
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring.smart import Weighting
from tfidf_cli.store.cache import cached
from tfidf_cli.store.postings import BODY
from tfidf_cli.store.snapshot import Member, Snapshot

_SLICE = 1 << 16  # postings handled at a time, to stay in the processor's cache
_WORTH_SAVING = 4000  # chunks in the collection


class ChunkVectors:
    """Some chunks, or all, as `scoring.smart.Vector`s."""

    def __init__(
        self, weighting: Weighting, snapshot: Snapshot, statistics: Statistics, chunks: Ints | slice = slice(None)
    ) -> None:
        self._weighting = weighting
        self._snapshot = snapshot
        self._statistics = statistics
        self._chunks = chunks

    def _counted(self, values: Ints) -> Floats:
        """A chunk with no terms is never scored, but must not be divided by."""
        return np.maximum(values[self._chunks], 1.0)

    @property
    def max_tf(self) -> Floats:
        return self._counted(self._snapshot.column("chunk.max_tf"))

    @property
    def length(self) -> Floats:
        return self._counted(self._snapshot.column("chunk.length"))

    @property
    def distinct(self) -> Floats:
        return self._counted(self._snapshot.column("chunk.distinct"))

    @property
    def size(self) -> Floats:
        return self._counted(self._snapshot.chunk_sizes)

    @property
    def euclidean(self) -> Floats:
        members = zip(self._snapshot.members, self._snapshot.chunk_bases, strict=True)
        return joined([self._saved_lengths(*member) for member in members], np.float64)[self._chunks]

    def _saved_lengths(self, member: Member, base: int) -> Floats:
        if self._statistics.snapshot.chunk_slots < _WORTH_SAVING:
            return self._lengths(member, base)
        identity: list[object] = [member.segment.name, self._weighting]
        if self._weighting.letters[1] != "n":
            # Then a length depends on the df of every term in the chunk, and so on the whole collection.
            identity += self._statistics.snapshot.contents
        return cached(member.directory, identity, lambda: self._lengths(member, base))

    def _lengths(self, member: Member, base: int) -> Floats:
        """Each chunk's squares are added in the order of the terms' keys, which is the same in any segment."""
        weighting, statistics = self._weighting, self._statistics
        keys, offsets, chunks, counts = member.segment.postings(BODY).whole()
        doc_freqs = statistics.doc_freqs(keys) if weighting.letters[1] != "n" else np.ones(len(keys))
        df_factors = weighting.df_factor(max(statistics.chunk_count, 1), doc_freqs.astype(np.float64))
        squares = np.zeros(member.segment.chunk_count)
        cuts = distinct(np.append(offsets.searchsorted(np.arange(0, len(chunks), _SLICE)), len(keys)))
        for first, last in pairwise(cuts.tolist()):
            start, stop = offsets[first], offsets[last]
            local = chunks[start:stop].astype(np.intp)
            weights = df_factors[first:last].repeat(np.diff(offsets[first : last + 1]))
            weights *= tf_factors(
                weighting, counts[start:stop], ChunkVectors(weighting, self._snapshot, statistics, local + base)
            )
            weights *= weights
            np.add.at(squares, local, weights)
        return np.sqrt(squares)


def tf_factors(weighting: Weighting, counts: Ints, vectors: ChunkVectors) -> Floats:
    """The tf factor of each count, and 0 for a count of 0."""
    factors: Floats = count_parts(weighting, counts, vectors) / weighting.tf_letter.divisor(weighting, vectors)
    return factors


def count_parts(weighting: Weighting, counts: Ints, vectors: ChunkVectors | None) -> Floats:
    """The tf factors before the letter's divisor."""
    if vectors is not None and counts.itemsize == 1 and not weighting.tf_letter.count_needs_vector:
        return _count_table(weighting).take(counts)
    parts: Floats = weighting.tf_letter.of_count(weighting, np.maximum(counts, 1.0, dtype=np.float64), vectors)
    parts *= counts > 0
    return parts


@lru_cache(maxsize=64)
def _count_table(weighting: Weighting) -> Floats:
    return count_parts(weighting, np.arange(256), None)
