"""Every pair of documents whose cosine reaches a threshold, found exactly without comparing all pairs.

This is prefix filtering (Bayardo, Ma and Srikant, 2007) with Euclidean bounds. Each vector lists its terms rarest
first, and its prefix ends where what is left is shorter than the threshold. The rest alone can't reach the threshold,
so two near-duplicates share a term of their prefixes, and few documents share so rare a term.
"""

from collections.abc import Iterator
from itertools import pairwise
from numbers import Real
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfidf_cli.errors import InputError
from tfidf_cli.scoring.letters import Weighting
from tfidf_cli.search.collector import rounded
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.study.cursor import rows as sparse_rows
from tfidf_cli.study.similar import Place, place_of
from tfidf_cli.study.vectors import both_sides, unit_vectors, weightings

Ints = NDArray[Any]
Floats = NDArray[np.float64]

DEFAULT_THRESHOLD = 0.9
MAX_STEPS = 500_000_000  # products of two weights, in each of the two stages
MAX_PAIRS = 1_000_000

_BATCH = 1 << 19
_SORTED_AT_ONCE = 1 << 15
_ROUNDING = 1e-9
_LOW = 0xFFFFFFFF


class Pair(NamedTuple):
    score: float  # the cosine
    first: Place  # by id
    second: Place


class Duplicates(list[Pair]):
    """The closest pairs first."""

    total = 0  # pairs that reach the threshold, listed or not
    documents = 0  # that are in one of those


def near_duplicates(snapshot: Snapshot, threshold: float, scheme: str | None, limit: int) -> Duplicates:
    if not (isinstance(threshold, Real) and 0 < threshold <= 1):
        raise InputError(f"{threshold!r} is not a threshold for a cosine.", "Give a number above 0 and up to 1.")
    left, right, cosines = _pairs(_Rows(snapshot, weightings(both_sides(scheme))[0]), threshold - _ROUNDING)
    firsts = snapshot.numbering.first_chunks
    places = {document: place_of(snapshot, firsts[document]) for document in {*left.tolist(), *right.tolist()}}
    pairs = [
        Pair(rounded(min(cosine, 1.0)), *sorted((places[one], places[other]), key=attrgetter("id")))
        for cosine, one, other in zip(cosines.tolist(), left.tolist(), right.tolist(), strict=True)
    ]
    found = Duplicates(sorted(pairs, key=lambda pair: (-pair.score, pair.first.id, pair.second.id))[:limit])
    found.total, found.documents = len(pairs), len(places)
    return found


class _Rows:
    """The vectors one after another, each with its rarest term first. A term is known by its rank by rarity.

    A term of one document is in no dot product, and is left out, which tightens the bounds.
    """

    def __init__(self, snapshot: Snapshot, weighting: Weighting) -> None:
        arrays = sparse_rows(snapshot, True, unit_vectors(snapshot, True, weighting), 2)
        self.offsets, self.terms, self.weights, _, doc_freqs = map(np.asarray, arrays)
        self.sizes, self._spread = np.diff(self.offsets), np.zeros(len(doc_freqs))
        rarity = doc_freqs.argsort(kind="stable").argsort()
        for documents, own in self._batches():
            terms = rarity.take(self.terms[own])
            order = (documents << 32 | terms).argsort()
            self.terms[own], self.weights[own] = terms.take(order), self.weights[own].take(order)

    def prefixes(self, threshold: float) -> tuple[Ints, Floats, Floats]:
        """Each entry of a prefix: its document and term packed, its weight, and at least the length of what follows."""
        places, weights, rests = [], [], []
        for documents, own in self._batches():
            before = np.append(0, np.cumsum(self.weights[own] ** 2))
            # The running sum loses precision as it grows, and a bound must never be too low.
            totals = before.take(self.offsets.take(documents + 1) - own.start) + _ROUNDING + 1e-12 * before[-1]
            kept = (totals - before[:-1] >= threshold**2).nonzero()[0]
            places.append(documents[kept] << 32 | self.terms[own][kept])
            weights.append(self.weights[own][kept])
            rests.append(np.sqrt(totals[kept] - before[kept + 1]))
        return _joined(places), _joined(weights, np.float64), _joined(rests, np.float64)

    def cosines(self, left: Ints, right: Ints) -> Floats:
        """`right` ascends. Each of its documents is spread over the vocabulary once, for all its partners."""
        cosines = np.zeros(len(right))
        for first, last in _batches(self.sizes[left], _BATCH):
            positions, offsets = _ranges(self.offsets[left[first:last]], self.sizes[left[first:last]])
            terms, products = self.terms.take(positions), self.weights.take(positions)
            runs = _run_offsets(right[first:last])
            ends = pairwise(offsets[runs].tolist())
            for document, (start, stop) in zip(right[first + runs[:-1]].tolist(), ends, strict=True):
                own = slice(*self.offsets[document : document + 2].tolist())
                self._spread[self.terms[own]] = self.weights[own]
                products[start:stop] *= self._spread.take(terms[start:stop])
                self._spread[self.terms[own]] = 0
            cosines[first:last] = np.add.reduceat(products, offsets[:-1])
        return cosines

    def _batches(self) -> Iterator[tuple[Ints, slice]]:
        """The entries of some whole documents at a time, and each one's document."""
        for first, last in _batches(self.sizes, _SORTED_AT_ONCE):
            yield np.arange(first, last).repeat(self.sizes[first:last]), slice(self.offsets[first], self.offsets[last])


def _pairs(rows: _Rows, threshold: float) -> tuple[Ints, Ints, Floats]:
    prefix, weights, rests = rows.prefixes(threshold)
    documents, terms = prefix >> 32, prefix & _LOW
    last_terms = np.zeros(len(rows.sizes), np.intp)
    np.maximum.at(last_terms, documents, terms)

    # In the prefixes' posting lists, each entry meets those that come before it.
    by_term = terms.argsort(kind="stable")
    runs = _run_offsets(terms[by_term])
    earliest, meetings = np.empty((2, len(prefix)), np.intp)
    earliest[by_term] = runs[:-1].repeat(np.diff(runs))
    meetings[by_term] = np.arange(len(prefix))
    meetings -= earliest
    _refuse_past(meetings.sum(), MAX_STEPS)

    prefix_offsets = documents.searchsorted(np.arange(len(rows.sizes) + 1))
    lefts, rights, scores, steps, pairs = [], [], [], 0, 0
    for first, last in _batches(np.diff(_offsets_of(meetings)[prefix_offsets]), _BATCH):
        own = slice(prefix_offsets[first], prefix_offsets[last])
        met = by_term[_ranges(earliest[own], meetings[own])[0]]
        packed = documents[own].repeat(meetings[own]) << 32 | documents[met]
        order = packed.argsort()
        starts = _run_offsets(packed[order])[:-1]
        partial = np.add.reduceat((weights[own].repeat(meetings[own]) * weights[met])[order], starts)
        right, left = packed[order[starts]] >> 32, packed[order[starts]] & _LOW

        # The sum is complete up to where the first of the two prefixes ends. Cauchy-Schwarz bounds the remainder.
        boundary = np.minimum(last_terms[left], last_terms[right])
        lengths = [rests[prefix.searchsorted(side << 32 | boundary, "right") - 1] for side in (left, right)]
        possible = partial + lengths[0] * lengths[1] >= threshold
        left, right = left[possible], right[possible]
        _refuse_past(steps := steps + rows.sizes[left].sum(), MAX_STEPS)
        cosines = rows.cosines(left, right)
        near = cosines >= threshold
        _refuse_past(pairs := pairs + near.sum(), MAX_PAIRS)
        lefts.append(left[near])
        rights.append(right[near])
        scores.append(cosines[near])
    return _joined(lefts), _joined(rights), _joined(scores, np.float64)


def _joined(arrays: list[Ints], dtype: type = np.intp) -> Ints:
    return np.concatenate(arrays) if arrays else np.zeros(0, dtype)


def _offsets_of(sizes: Ints) -> Ints:
    return np.append(0, sizes.cumsum())


def _run_offsets(values: Ints) -> Ints:
    """Return where each run of equal values starts, followed by their number. None of them is negative."""
    return np.diff(values, prepend=-1, append=-2).nonzero()[0]


def _batches(sizes: Ints, budget: int) -> Iterator[tuple[int, int]]:
    """Return consecutive ranges of `sizes` that each add up to about `budget`, or to one size that is larger."""
    offsets = _offsets_of(sizes)
    cuts = offsets.searchsorted(np.arange(0, offsets[-1], budget), "right") - 1
    return pairwise(sorted({0, len(sizes), *cuts.tolist()}))


def _ranges(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Return `size` numbers from `start` on for each pair, joined, and the offsets of those runs in the result."""
    offsets = _offsets_of(sizes)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes), offsets


def _refuse_past(amount: int, most: int) -> None:
    if amount > most:
        raise InputError(
            "Too many pairs of documents come near this threshold to compare them all.",
            "Raise --threshold, use a weighting with idf such as ltc, or leave repeated files out of the index.",
        )
