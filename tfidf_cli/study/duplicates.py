"""Every pair of documents whose cosine reaches a threshold, found exactly without comparing all pairs.

This is prefix filtering (Bayardo, Ma and Srikant, 2007) with Euclidean bounds. Each vector lists its terms rarest
first, and its prefix ends where what is left is shorter than the threshold. The rest alone can't reach the threshold,
so two near-duplicates share a term of their prefixes, and few documents share so rare a term.
"""

from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, distinct, joined, offsets_of, ranges, run_offsets
from tfidf_cli.errors import InputError
from tfidf_cli.ranking.ordering import rounded
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.study.similar import Place, place_of
from tfidf_cli.study.vectors import Units, UnitVectors, batches, cosine_model, id_ranks

DEFAULT_THRESHOLD = 0.9
MAX_STEPS = 500_000_000  # products of two weights, in each of the two stages
MAX_PAIRS = 1_000_000

_BATCH = 1 << 19
_ROUNDING = 1e-9
_TERM = 0xFFFFFFFF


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
    rows = _Rows(UnitVectors(Units(searcher.statistics, whole_documents=True), model.document))
    left, right, cosines = _pairs(rows, threshold - _ROUNDING)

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
    """The vectors one after another. `places` packs each weight's document and its term's rank by rarity."""

    def __init__(self, vectors: UnitVectors) -> None:
        keys, doc_freqs = vectors.units.statistics.vocabulary
        rarity = np.empty(len(keys), np.intp)
        rarity[doc_freqs.argsort(kind="stable")] = np.arange(len(keys))
        places, weights = [], []
        for block in vectors.units.blocks():
            # A term of one document is in no dot product. Leaving it out tightens the bounds.
            weight = vectors.weights(block) * (block.doc_freqs > 1).repeat(block.doc_freqs)
            places.append(
                (block.units << 32 | rarity[keys.searchsorted(block.keys)].repeat(block.doc_freqs))[weight > 0]
            )
            weights.append(weight[weight > 0])
        self.places, self.weights = joined(places), joined(weights, np.float64)
        del places, weights
        self.weights = self.weights[self.places.argsort()]
        self.places.sort()
        self.offsets = self.places.searchsorted(np.arange(vectors.units.slots + 1) << 32)
        self.sizes = np.diff(self.offsets)
        self._squares_before = np.append(0, np.cumsum(self.weights**2))
        # The running sum loses precision as it grows, and a bound must never be too low.
        self._margin = _ROUNDING + 1e-12 * self._squares_before[-1]

    def length_from(self, positions: Ints, documents: Ints) -> Floats:
        """At least the length of what each document's vector has from this position on."""
        squares = self._squares_before[self.offsets[documents + 1]] - self._squares_before[positions]
        lengths: Floats = np.sqrt(squares + self._margin)
        return lengths

    def prefixes(self, threshold: float) -> Ints:
        """The positions of every weight that is in a prefix."""
        starts, floors = self.offsets[:-1], self._squares_before[self.offsets[1:]] + self._margin - threshold**2
        stops = self._squares_before.searchsorted(floors, "right").clip(starts, self.offsets[1:])
        return ranges(starts, stops - starts)[0]

    def cosines(self, left: Ints, right: Ints) -> Floats:
        cosines = np.zeros(len(left))
        for first, last in batches(self.sizes[left], _BATCH):
            sizes = self.sizes[left[first:last]]
            positions, offsets = ranges(self.offsets[left[first:last]], sizes)
            wanted = self.places[positions] & _TERM | (right[first:last] << 32).repeat(sizes)
            found = self.places.searchsorted(wanted).clip(max=len(self.places) - 1)
            products = self.weights[positions] * self.weights[found] * (self.places[found] == wanted)
            cosines[first:last] = np.add.reduceat(products, offsets[:-1])
        return cosines


def _pairs(rows: _Rows, threshold: float) -> tuple[Ints, Ints, Floats]:
    prefix = rows.prefixes(threshold)
    documents, terms, weights = rows.places[prefix] >> 32, rows.places[prefix] & _TERM, rows.weights[prefix]
    last_terms = np.zeros(len(rows.sizes), np.intp)
    np.maximum.at(last_terms, documents, terms)

    # In the prefixes' posting lists, each entry meets those that follow it.
    by_term = terms.argsort(kind="stable")
    followers = np.empty(len(prefix), np.intp)
    followers[by_term] = np.arange(1, len(prefix) + 1)
    meetings = terms[by_term].searchsorted(terms, "right") - followers
    _refuse_past(meetings.sum(), MAX_STEPS)

    prefix_offsets = documents.searchsorted(np.arange(len(rows.sizes) + 1))
    lefts, rights, scores, steps, pairs = [], [], [], 0, 0
    for first, last in batches(np.diff(offsets_of(meetings)[prefix_offsets]), _BATCH):
        own = slice(prefix_offsets[first], prefix_offsets[last])
        met = by_term[ranges(followers[own], meetings[own])[0]]
        packed = documents[own].repeat(meetings[own]) << 32 | documents[met]
        order = packed.argsort()
        starts = run_offsets(packed[order])[:-1]
        partial = np.add.reduceat((weights[own].repeat(meetings[own]) * weights[met])[order], starts)
        left, right = packed[order[starts]] >> 32, packed[order[starts]] & _TERM

        # The sum is complete up to where the first of the two prefixes ends. Cauchy-Schwarz bounds the remainder.
        boundary = np.minimum(last_terms[left], last_terms[right])
        rests = [
            rows.length_from(rows.places.searchsorted(side << 32 | boundary, "right"), side) for side in (left, right)
        ]
        possible = partial + rests[0] * rests[1] >= threshold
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
