"""Every pair of documents whose cosine reaches a threshold, found exactly without comparing all pairs.

This is prefix filtering (Bayardo, Ma and Srikant, 2007) with Euclidean bounds. Each vector lists its terms rarest
first, and its prefix ends where what is left is shorter than the threshold. The rest alone can't reach the threshold,
so two near-duplicates share a term of their prefixes, and few documents share so rare a term.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, distinct, joined, offsets_of, ranges, run_offsets
from tfidf_cli.errors import InputError
from tfidf_cli.ranking.ordering import rounded
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring.smart import Weighting
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.study.similar import Place, place_of
from tfidf_cli.study.vectors import Units, UnitVectors, batches, cosine_model, id_ranks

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


def near_duplicates(searcher: Searcher, threshold: float, scheme: str | None, limit: int | None) -> Duplicates:
    if not 0 < threshold <= 1:
        raise InputError(f"{threshold} is not a threshold for a cosine.", "Give a number above 0 and up to 1.")
    snapshot, (_, model) = searcher.snapshot, cosine_model(scheme)
    left, right, cosines = _pairs(_Rows(searcher.statistics, model.document), threshold - _ROUNDING)

    place = id_ranks(snapshot)
    left, right = np.where(place[left] < place[right], (left, right), (right, left))
    cosines = rounded(np.minimum(cosines, 1.0))
    order = np.lexsort((place[right], place[left], -cosines))[:limit]
    involved = distinct(np.append(left, right)).tolist()
    places = {document: place_of(snapshot, int(snapshot.row_chunks[document])) for document in involved}
    sides = (map(places.__getitem__, side[order].tolist()) for side in (left, right))
    found = Duplicates(map(Pair, cosines[order].tolist(), *sides))
    found.total, found.documents = len(left), len(involved)
    return found


class _Rows:
    """The vectors one after another, each with its rarest term first. A term is known by its rank by rarity.

    A term of one document is in no dot product, and is left out, which tightens the bounds.
    """

    def __init__(self, statistics: Statistics, weighting: Weighting) -> None:
        units = Units(statistics, whole_documents=True)
        units.hold()
        self.sizes = np.zeros(units.slots, np.intp)
        for block in units.blocks():
            np.add.at(self.sizes, block.units[(block.doc_freqs > 1).repeat(block.doc_freqs)], 1)
        self.offsets = offsets_of(self.sizes)
        self.terms, self.weights = np.empty(self.offsets[-1], np.int32), np.empty(self.offsets[-1])
        self._fill(UnitVectors(units, weighting))
        for documents, own in self._batches():
            order = (documents << 32 | self.terms[own]).argsort()
            self.terms[own], self.weights[own] = self.terms[own].take(order), self.weights[own].take(order)
        self._spread = np.zeros(len(statistics.vocabulary[0]))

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
        return joined(places), joined(weights, np.float64), joined(rests, np.float64)

    def cosines(self, left: Ints, right: Ints) -> Floats:
        """`right` ascends. Each of its documents is spread over the vocabulary once, for all its partners."""
        cosines = np.zeros(len(right))
        for first, last in batches(self.sizes[left], _BATCH):
            positions, offsets = ranges(self.offsets[left[first:last]], self.sizes[left[first:last]])
            terms, products = self.terms.take(positions), self.weights.take(positions)
            runs = run_offsets(right[first:last])
            ends = pairwise(offsets[runs].tolist())
            for document, (start, stop) in zip(right[first + runs[:-1]].tolist(), ends, strict=True):
                own = slice(*self.offsets[document : document + 2].tolist())
                self._spread[self.terms[own]] = self.weights[own]
                products[start:stop] *= self._spread.take(terms[start:stop])
                self._spread[self.terms[own]] = 0
            cosines[first:last] = np.add.reduceat(products, offsets[:-1])
        return cosines

    def _fill(self, vectors: UnitVectors) -> None:
        keys, doc_freqs = vectors.units.statistics.vocabulary
        rarity = np.empty(len(keys), np.int32)
        rarity[doc_freqs.argsort(kind="stable")] = np.arange(len(keys))
        free = self.offsets[:-1].copy()
        for block in vectors.units.blocks():
            kept = (block.doc_freqs > 1).repeat(block.doc_freqs).nonzero()[0]
            by_document = np.sort(block.units.take(kept) << 32 | kept)
            runs = run_offsets(by_document >> 32)
            documents, sizes, order = by_document.take(runs[:-1]) >> 32, np.diff(runs), by_document & _LOW
            positions, _ = ranges(free.take(documents), sizes)
            free[documents] += sizes
            first = keys.searchsorted(block.keys[0])
            self.terms[positions] = rarity[first : first + len(block.keys)].repeat(block.doc_freqs).take(order)
            self.weights[positions] = vectors.weights(block).take(order)

    def _batches(self) -> Iterator[tuple[Ints, slice]]:
        """The entries of some whole documents at a time, and each one's document."""
        for first, last in batches(self.sizes, _SORTED_AT_ONCE):
            yield np.arange(first, last).repeat(self.sizes[first:last]), slice(self.offsets[first], self.offsets[last])


def _pairs(rows: _Rows, threshold: float) -> tuple[Ints, Ints, Floats]:
    prefix, weights, rests = rows.prefixes(threshold)
    documents, terms = prefix >> 32, prefix & _LOW
    last_terms = np.zeros(len(rows.sizes), np.intp)
    np.maximum.at(last_terms, documents, terms)

    # In the prefixes' posting lists, each entry meets those that come before it.
    by_term = terms.argsort(kind="stable")
    runs = run_offsets(terms[by_term])
    earliest, meetings = np.empty((2, len(prefix)), np.intp)
    earliest[by_term] = runs[:-1].repeat(np.diff(runs))
    meetings[by_term] = np.arange(len(prefix))
    meetings -= earliest
    _refuse_past(meetings.sum(), MAX_STEPS)

    prefix_offsets = documents.searchsorted(np.arange(len(rows.sizes) + 1))
    lefts, rights, scores, steps, pairs = [], [], [], 0, 0
    for first, last in batches(np.diff(offsets_of(meetings)[prefix_offsets]), _BATCH):
        own = slice(prefix_offsets[first], prefix_offsets[last])
        met = by_term[ranges(earliest[own], meetings[own])[0]]
        packed = documents[own].repeat(meetings[own]) << 32 | documents[met]
        order = packed.argsort()
        starts = run_offsets(packed[order])[:-1]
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
    return joined(lefts), joined(rights), joined(scores, np.float64)


def _refuse_past(amount: int, most: int) -> None:
    if amount > most:
        raise InputError(
            "Too many pairs of documents come near this threshold to compare them all.",
            "Raise --threshold, use a weighting with idf such as ltc, or leave repeated files out of the index.",
        )
