"""The exact top k of a sum over terms, without scoring every posting (Turtle and Flood's MaxScore, a term at a time).

Rare terms come first and are scored in full. Once the terms that remain can't lift a chunk into the top k by
themselves, they are only looked up for the chunks that are still in the running.
"""

import threading
from collections.abc import Callable

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask, distinct
from tfidf_cli.search.ordering import SLACK, Ranked, best, cutoff
from tfidf_cli.store.posting_list import PostingList
from tfidf_cli.store.snapshot import Snapshot

Weigh = Callable[[Ints, Ints], Floats]  # (counts, chunks) -> a new array of weights, 0 where the count is 0

_FEW = 300  # candidates; pruning fewer costs more than it saves
_SHORT_LIST = 1000  # scores; among more, it pays to pick out those above the threshold first


class WeightedList:
    """A term's postings under one scheme. Its weights are kept when the postings are."""

    __slots__ = ("_kept", "_weigh", "ceiling", "cutoffs", "df_factor", "postings")

    def __init__(self, postings: PostingList, weigh: Weigh, df_factor: float, ceiling: float | None) -> None:
        self.postings = postings
        self.df_factor = df_factor
        self.cutoffs: dict[int, float] = {}  # by limit: the weight that so many documents reach
        self._weigh = weigh
        self._kept: tuple[Ints, Floats] | None = None
        self.ceiling = float(self.arrays()[1].max(initial=0)) if ceiling is None else ceiling  # no weight is higher

    def arrays(self) -> tuple[Ints, Floats]:
        if self._kept is not None:
            return self._kept
        chunks, counts = self.postings.arrays()
        weights = self._weigh(counts, chunks)
        if self.postings.is_kept:
            self._kept = (self.postings.arrays()[0], self.postings.arena.keep(weights))
        return chunks, weights

    def weights_at(self, chunks: Ints) -> Floats:
        return self._weigh(self.postings.counts_at(chunks), chunks)


ScaledTerm = tuple[WeightedList, float]  # and what its weights are multiplied by in this query


class _Scratch(threading.local):
    """A thread's accumulator, which is all zeros between queries. Fresh memory would cost more than the query."""

    def __init__(self) -> None:
        self.totals: Floats | None = None
        # Once it has freed a block this large, glibc keeps smaller ones instead of returning them after every query.
        np.empty(24 << 20, np.uint8)


_scratch = _Scratch()


def top(snapshot: Snapshot, terms: list[ScaledTerm], allowed: Mask | None, limit: int, per_document: int) -> Ranked:
    """Each sum is taken in the order of `terms`, whatever is pruned, so it doesn't depend on the other chunks."""
    remaining = [0.0] * (len(terms) + 1)  # the most that the terms from each one on can add
    for position in range(len(terms) - 1, -1, -1):
        term, scale = terms[position]
        remaining[position] = remaining[position + 1] + scale * term.ceiling
    done, threshold, chunks, scores = _score_in_full(snapshot, terms, remaining, allowed, limit)
    for position in range(done, len(terms)):
        term, scale = terms[position]
        weights = term.weights_at(chunks)
        weights *= scale
        scores += weights
        if len(chunks) > _FEW + limit:
            threshold = _raised(threshold, snapshot, chunks, scores, limit)
            kept = (scores >= threshold - remaining[position + 1]).nonzero()[0]
            chunks, scores = chunks.take(kept), scores.take(kept)
    return best(snapshot, chunks, scores, limit, per_document)


def _raised(threshold: float, snapshot: Snapshot, chunks: Ints, scores: Floats, limit: int) -> float:
    if threshold and len(scores) > _SHORT_LIST:
        contenders = (scores > threshold).nonzero()[0]
        chunks, scores = chunks.take(contenders), scores.take(contenders)
    return max(threshold, cutoff(snapshot, chunks, scores, limit) * SLACK)


def _score_in_full(
    snapshot: Snapshot, terms: list[ScaledTerm], remaining: list[float], allowed: Mask | None, limit: int
) -> tuple[int, float, Ints, Floats]:
    """The number of terms that had to be scored in full, the threshold, and the candidates with their sums so far."""
    # Taken out while in use, so that an error midway can't leave sums behind for the next query.
    totals, _scratch.totals = _scratch.totals, None
    if totals is None or len(totals) < snapshot.chunk_slots:
        totals = np.zeros(snapshot.chunk_slots)
    scored: list[Ints] = []
    threshold, scores = 0.0, totals
    for position, (term, scale) in enumerate(terms):
        if remaining[position] < threshold:
            break
        if position == 1:
            totals[scored[0]] = scores
        chunks, weights = term.arrays()
        scores = weights * scale
        if allowed is None and not position:
            if limit not in term.cutoffs:
                term.cutoffs[limit] = cutoff(snapshot, chunks, weights, limit)
            threshold = term.cutoffs[limit] * scale * SLACK
        elif allowed is not None:
            kept = allowed.take(chunks).nonzero()[0]
            chunks, scores = chunks.take(kept), scores.take(kept)
        if position:
            scores += totals.take(chunks)
            totals[chunks] = scores
        scored.append(chunks)
        # No sum so far can pass the bounds so far, so until those outweigh the rest a threshold can't stop us.
        if (position or allowed is not None) and 2 * remaining[position + 1] < remaining[0]:
            threshold = _raised(threshold, snapshot, chunks, scores, limit)

    floor = threshold - remaining[len(scored)]
    kept = (scores >= floor).nonzero()[0]
    candidates, scores = scored[-1].take(kept), scores.take(kept)
    if len(scored) > 1:
        earlier = np.concatenate(scored[:-1]) if len(scored) > 2 else scored[0]
        candidates = distinct(np.concatenate([candidates, earlier[totals.take(earlier) >= floor]]))
        scores = totals.take(candidates)
        _clear(totals, [earlier, scored[-1]])
    _scratch.totals = totals
    return len(scored), threshold, candidates, scores


def _clear(totals: Floats, touched: list[Ints]) -> None:
    if 8 * sum(map(len, touched)) > len(totals):
        totals.fill(0)
    else:
        for chunks in touched:
            totals[chunks] = 0
