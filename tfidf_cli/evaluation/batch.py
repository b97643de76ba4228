"""Ranking the same queries under many schemes. Their postings are gathered once, and weighed once for each scheme."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, joined, offsets_of, run_offsets
from tfidf_cli.ranking.ordering import rounded
from tfidf_cli.ranking.plan import Plan
from tfidf_cli.ranking.ranker import SumOfTerms
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.study.vectors import in_tie_order


class _Query(NamedTuple):
    plan: Plan
    terms: Ints  # the position of each among the batch's terms
    runs: list[slice]  # of the batch's postings
    sizes: Ints


class Batch:
    """Gives the documents that a search without phrases or filters would, in its order. Weights are the ranker's."""

    def __init__(self, snapshot: Snapshot, plans: list[Plan]) -> None:
        terms = sorted({(term.doc_freq, term.key) for plan in plans for term in plan.terms})
        lists = [snapshot.postings(key).arrays() for _, key in terms]
        self._doc_freqs = np.array([doc_freq for doc_freq, _ in terms], np.intp)
        self._chunks = joined([chunks for chunks, _ in lists])
        self._counts = joined([counts for _, counts in lists], np.uint32)
        sizes = np.array([len(chunks) for chunks, _ in lists], np.intp)
        offsets, numbers = offsets_of(sizes).tolist(), {key: number for number, (_, key) in enumerate(terms)}
        self._queries = []
        for plan in plans:
            own = np.array([numbers[term.key] for term in plan.terms], np.intp)
            runs = [slice(offsets[term], offsets[term + 1]) for term in own.tolist()]
            self._queries.append(_Query(plan, own, runs, sizes[own]))

        # Scores are summed by a chunk's place in the order of ties, where each document's chunks are adjacent.
        ordered = in_tie_order(snapshot)
        place_of = np.zeros(snapshot.chunk_slots, np.intp)
        place_of[ordered] = np.arange(len(ordered))
        self._places = place_of[self._chunks]
        self._place_count = len(ordered)
        documents = snapshot.chunk_documents[ordered]
        self._starts = run_offsets(documents)[:-1]
        self._documents = documents[self._starts]

    def rank(self, ranker: SumOfTerms, depth: int) -> Iterator[Ints]:
        """For each plan, the numbers of its best `depth` documents."""
        weights, df_factors = ranker.weigh(self._counts, self._chunks), ranker.df_factors(self._doc_freqs)
        for plan, terms, runs, sizes in self._queries:
            if not runs:
                yield self._documents[:0]
                continue
            places = np.concatenate([self._places[run] for run in runs])
            products = np.concatenate([weights[run] for run in runs])
            query_weights, shared_factor = ranker.query_weights(plan)
            products *= (df_factors[terms] * np.array(query_weights) * shared_factor).repeat(sizes)
            # A chunk with a query term is listed even at a score of 0, and one with none is not.
            scores = np.full(self._place_count, -1.0)
            scores[places] = 0
            np.add.at(scores, places, products)
            if len(self._starts) < len(scores):
                scores = np.maximum.reduceat(scores, self._starts)
            yield self._documents[_best_first(rounded(scores), depth)]


def _best_first(scores: Floats, depth: int) -> Ints:
    """The positions of the highest scores that are not negative. Of equal ones the earlier comes first."""
    kept = (scores >= 0).nonzero()[0]
    if len(kept) > 2 * depth:
        kept = (scores >= np.partition(scores[kept], -depth)[-depth]).nonzero()[0]
    kept = kept[(-scores[kept]).argsort()]
    # Two quicksorts beat one stable sort. The second is of each score's rank, packed with its position.
    ordered = scores[kept]
    kept[1:] |= (ordered[1:] != ordered[:-1]).cumsum() << 32
    kept.sort()
    return kept[:depth] & 0xFFFFFFFF
