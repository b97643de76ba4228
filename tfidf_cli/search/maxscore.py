"""The exact top k of a sum over terms, without scoring every posting (Turtle and Flood's MaxScore, a term at a time).

Rare terms come first and are scored in full. Once the terms that remain can't lift a chunk into the top k by
themselves, they are only looked up for the chunks that are still in the running.
"""

import threading
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask, distinct
from tfidf_cli.search.ordering import SLACK, Ranked, best, cutoff
from tfidf_cli.store.posting_list import PostingList
from tfidf_cli.store.snapshot import Snapshot

Weigh = Callable[[Ints, Ints], Floats]  # (counts, chunks) -> a new array of weights, 0 where the count is 0

_FEW = 64  # candidates; pruning fewer costs more than it saves


class ScaledTerm(NamedTuple):
    postings: PostingList
    scale: float  # multiplies each of its weights
    bound: float  # no scaled weight is higher


class _Scratch(threading.local):
    """A thread's accumulator, which is all zeros between queries. Fresh memory would cost more than the query."""

    def __init__(self) -> None:
        self.totals = np.zeros(0)


_scratch = _Scratch()


def top(
    snapshot: Snapshot, terms: list[ScaledTerm], weigh: Weigh, allowed: Mask | None, limit: int, per_document: int
) -> Ranked:
    """Each sum is taken in the order of `terms`, whatever is pruned, so it doesn't depend on the other chunks."""
    remaining = [*accumulate((term.bound for term in reversed(terms)), initial=0.0)][::-1]
    done, threshold, chunks, scores = _score_in_full(snapshot, terms, remaining, weigh, allowed, limit)
    for position in range(done, len(terms)):
        postings, scale, _ = terms[position]
        weights = weigh(postings.counts_at(chunks), chunks)
        weights *= scale
        scores += weights
        if len(chunks) > _FEW + limit and position + 1 < len(terms):
            threshold = max(threshold, cutoff(snapshot, chunks, scores, limit) * SLACK)
            kept = (scores >= threshold - remaining[position + 1]).nonzero()[0]
            chunks, scores = chunks.take(kept), scores.take(kept)
    return best(snapshot, chunks, scores, limit, per_document)


def _score_in_full(
    snapshot: Snapshot, terms: list[ScaledTerm], remaining: list[float], weigh: Weigh, allowed: Mask | None, limit: int
) -> tuple[int, float, Ints, Floats]:
    """The number of terms that had to be scored in full, the threshold, and the candidates with their sums so far."""
    # Taken out while in use, so that an error midway can't leave sums behind for the next query.
    totals, _scratch.totals = _scratch.totals, np.zeros(0)
    if len(totals) < snapshot.chunk_slots:
        totals = np.zeros(snapshot.chunk_slots)
    scored: list[Ints] = []
    threshold, scores = 0.0, np.zeros(0)
    for position, (postings, scale, _) in enumerate(terms):
        if remaining[position] < threshold:
            break
        if position == 1:
            totals[scored[0]] = scores
        chunks, counts = postings.arrays()
        if allowed is not None:
            kept = allowed.take(chunks).nonzero()[0]
            chunks, counts = chunks.take(kept), counts.take(kept)
        scores = weigh(counts, chunks)
        scores *= scale
        if position:
            scores += totals.take(chunks)
            totals[chunks] = scores
        scored.append(chunks)
        # No sum so far can pass the bounds so far, so until those outweigh the rest a threshold can't stop us.
        if 2 * remaining[position + 1] < remaining[0]:
            contenders = (scores > threshold).nonzero()[0] if threshold else slice(None)
            threshold = max(threshold, cutoff(snapshot, chunks[contenders], scores[contenders], limit) * SLACK)

    floor = threshold - remaining[len(scored)]
    kept = (scores >= floor).nonzero()[0]
    candidates, scores = scored[-1].take(kept), scores.take(kept)
    if len(scored) > 1:
        candidates = distinct(np.concatenate([candidates, *(each[totals.take(each) >= floor] for each in scored[:-1])]))
        scores = totals.take(candidates)
        for each in scored:
            totals[each] = 0
    _scratch.totals = totals
    return len(scored), threshold, candidates, scores
