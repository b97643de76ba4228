"""Ranking the same queries under many schemes. Their postings are gathered once, and weighed once for each scheme."""

from collections.abc import Iterator

import numpy as np

from tfidf_cli.arrays import Floats, Ints, joined, offsets_of, run_offsets
from tfidf_cli.search.ordering import rounded
from tfidf_cli.search.plan import Plan
from tfidf_cli.search.ranker import SumOfTerms
from tfidf_cli.search.vectors import in_tie_order
from tfidf_cli.store.snapshot import Snapshot


class Batch:
    """Gives the documents that a search without phrases or filters would, in its order. Weights are the ranker's."""

    def __init__(self, snapshot: Snapshot, plans: list[Plan]) -> None:
        doc_freqs = {term.key: term.doc_freq for plan in plans for term in plan.terms}
        lists = [snapshot.postings(key).arrays() for key in doc_freqs]
        self._chunks = joined([chunks for chunks, _ in lists])
        self._counts = joined([counts for _, counts in lists], np.uint32)
        offsets = offsets_of([len(chunks) for chunks, _ in lists]).tolist()
        self._runs = dict(zip(doc_freqs, map(slice, offsets, offsets[1:]), strict=False))

        # Scores are summed by a chunk's place in the order of ties, where each document's chunks are adjacent.
        ordered = in_tie_order(snapshot)
        place_of = np.zeros(snapshot.chunk_slots, np.intp)
        place_of[ordered] = np.arange(len(ordered))
        self._places = place_of[self._chunks]
        documents = snapshot.chunk_documents[ordered]
        self._starts = run_offsets(documents)[:-1]
        self._documents = documents[self._starts]
        self._place_count = len(ordered)

    def rank(self, ranker: SumOfTerms, plans: list[Plan], depth: int) -> Iterator[Ints]:
        """For each of some of the plans, the numbers of its best `depth` documents."""
        weights = ranker.weigh(self._counts, self._chunks)
        for plan in plans:
            if not plan.terms:
                yield self._documents[:0]
                continue
            rarest_first = sorted(
                zip([(term.doc_freq, term.key) for term in plan.terms], ranker.scales(plan), strict=True)
            )
            runs = [(self._runs[key], scale) for (_, key), scale in rarest_first]
            places = np.concatenate([self._places[run] for run, _ in runs])
            products = np.concatenate([weights[run] * scale for run, scale in runs])
            scores = np.bincount(places, products, self._place_count).astype(np.float64, copy=False)
            if not scores.all():
                # A chunk with a query term is listed even at a score of 0, and one with none is not.
                unmatched = np.ones(self._place_count, bool)
                unmatched[places] = False
                scores[unmatched] = -1
            if len(self._starts) < len(scores):
                scores = np.maximum.reduceat(scores, self._starts)
            yield self._documents[_best_first(rounded(scores), depth)]


def _best_first(scores: Floats, depth: int) -> Ints:
    """The positions of the highest scores that are not negative. Of equal ones the earlier comes first."""
    floor = max(np.partition(scores, -depth)[-depth], 0) if depth < len(scores) else 0
    kept = (scores >= floor).nonzero()[0]
    kept = kept[(-scores[kept]).argsort()]
    # Two quicksorts beat one stable sort. The second is of each score's rank, packed with its position.
    ordered = scores[kept]
    kept[1:] |= (ordered[1:] != ordered[:-1]).cumsum() << 32
    kept.sort()
    return kept[:depth] & 0xFFFFFFFF
