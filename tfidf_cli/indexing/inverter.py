"""Turning the tokens of chunks into posting lists, by sorting."""

from typing import Any, NamedTuple

import numpy as np

from tfidf_cli.arrays import Ints, joined, run_offsets
from tfidf_cli.store.postings import Inverted

# A posting is packed into a uint64 as its term, chunk and count, from the top down, so sorting groups it by term.
_COUNT_BITS = 24
_CHUNK_BITS = 16
_TERM_SHIFT = np.uint64(_COUNT_BITS + _CHUNK_BITS)
_SLICE = 1 << 16  # postings handled at a time, to stay in the processor's cache


class Shapes(NamedTuple):
    """For each chunk of a batch, what the weighting schemes need to know of its terms."""

    length: Ints
    distinct: Ints
    max_tf: Ints


class Inverter:
    """Collects one field's postings, a batch of chunks at a time."""

    def __init__(self) -> None:
        self.posting_count = 0
        self._batches: list[tuple[Ints, Ints, Ints]] = []

    def add(self, terms: Ints, offsets: Ints, chunks: Ints) -> Shapes:
        """Count the term numbers that lie between `offsets`, for each of `chunks`. Term 0 is left out."""
        term_bits = int(terms.max(initial=1)).bit_length()
        packed_type: Any = np.uint32 if len(chunks) << term_bits < 1 << 32 else np.uint64
        floors = np.arange(len(chunks) + 1, dtype=packed_type) << packed_type(term_bits)
        packed = floors[:-1].repeat(np.diff(offsets))
        packed |= terms.astype(packed_type, copy=False)
        if not terms.all():
            packed = packed[terms != 0]
        packed.sort()

        runs = run_offsets(packed)
        pairs = packed.take(runs[:-1])
        counts = np.diff(runs).astype(np.uint32)
        bounds = pairs.searchsorted(floors)
        distinct = np.diff(bounds)
        max_tf = np.zeros(len(chunks), np.uint32)
        max_tf[distinct > 0] = np.maximum.reduceat(counts, bounds[:-1][distinct > 0])

        pairs &= packed_type((1 << term_bits) - 1)
        narrow_counts = counts.astype(np.min_scalar_type(max_tf.max(initial=0)))
        self._batches.append((pairs, chunks.astype(np.uint16).repeat(distinct), narrow_counts))
        self.posting_count += len(pairs)
        return Shapes(np.diff(runs[bounds]), distinct, max_tf)

    def finish(self, keys: Ints) -> Inverted:
        """The posting lists, given the key of each term number."""
        order = keys.argsort()
        shifted_ranks = np.empty(len(keys), np.uint64)
        shifted_ranks[order] = np.arange(len(keys), dtype=np.uint64) << _TERM_SHIFT

        packed = np.empty(self.posting_count, np.uint64)
        end = len(packed)
        while self._batches:
            terms, chunks, counts = self._batches.pop()
            place = packed[end - len(terms) : end]
            np.left_shift(chunks, _COUNT_BITS, out=place, dtype=np.uint64)
            place |= counts
            place |= shifted_ranks.take(terms)
            end -= len(terms)
        packed.sort()

        all_chunks, all_counts = np.empty(len(packed), np.uint16), np.empty(len(packed), np.uint32)
        term_starts, previous = [], np.uint64(2**63)
        for start in range(0, len(packed), _SLICE):
            part = packed[start : start + _SLICE]
            all_chunks[start : start + _SLICE] = part >> np.uint64(_COUNT_BITS)
            all_counts[start : start + _SLICE] = part & np.uint64((1 << _COUNT_BITS) - 1)
            ranks = part >> _TERM_SHIFT
            term_starts.append(run_offsets(ranks)[int(ranks[0] == previous) : -1] + start)
            previous = ranks[-1]
        starts = joined(term_starts)
        used_keys = keys[order[(packed[starts] >> _TERM_SHIFT).view(np.int64)]]
        return Inverted(used_keys, np.append(starts, len(packed)), all_chunks, all_counts)
