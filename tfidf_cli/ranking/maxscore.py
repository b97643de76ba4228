"""The exact top k of a sum over terms, without scoring every posting (Turtle and Flood's MaxScore, a term at a time).

Rare terms come first and are scored in full. Once the terms that remain can't lift a chunk into the top k by
themselves, they are only looked up for the chunks that are still in the running.
"""

import threading
from collections.abc import Callable

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask
from tfidf_cli.ranking.ordering import SLACK, Ranked, best, cutoff
from tfidf_cli.store.posting_list import PostingList
from tfidf_cli.store.snapshot import Snapshot

# (counts, chunks) -> a new array of weights, 0 where the count is 0. The counts may have a row for each of some terms.
Weigh = Callable[[Ints, Ints], Floats]

_LONG_LIST = 10_000  # postings; before scoring more than this in full, it pays to seek a higher threshold
_PROBED = 300
_FEW = 300  # candidates; pruning fewer costs more than it saves
_SHORT_LIST = 1000  # scores; among more, it pays to pick out those above the threshold first


class WeightedList:
    """A term's postings under one scheme. Its weights are kept when the postings are."""

    __slots__ = ("_kept", "ceiling", "cutoffs", "df_factor", "postings", "weigh")

    def __init__(self, postings: PostingList, weigh: Weigh, df_factor: float, ceiling: float | None) -> None:
        self.postings = postings
        self.df_factor = df_factor
        self.cutoffs: dict[int, float] = {}  # by limit: the weight that so many documents reach
        self.weigh = weigh
        self._kept: tuple[Ints, Floats] | None = None
        self.ceiling = float(self.arrays()[1].max(initial=0)) if ceiling is None else ceiling  # no weight is higher

    def arrays(self) -> tuple[Ints, Floats]:
        if self._kept is not None:
            return self._kept
        chunks, counts = self.postings.arrays()
        weights = self.weigh(counts, chunks)
        if self.postings.is_kept:
            self._kept = (self.postings.arrays()[0], self.postings.arena.keep(weights))
        return chunks, weights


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
    search = _Search(snapshot, terms, allowed, limit)
    return best(snapshot, *search.run(), limit, per_document)


class _Search:
    def __init__(self, snapshot: Snapshot, terms: list[ScaledTerm], allowed: Mask | None, limit: int) -> None:
        self._snapshot = snapshot
        self._terms = terms
        self._allowed = allowed
        self._limit = limit
        self._threshold = 0.0  # `limit` documents are known to reach it
        self._remaining = remaining = [0.0] * (len(terms) + 1)  # the most that the terms from each one on can add
        for position in range(len(terms) - 1, -1, -1):
            term, scale = terms[position]
            remaining[position] = remaining[position + 1] + scale * term.ceiling

    def run(self) -> tuple[Ints, Floats]:
        """Some chunks, among which are the best, and their scores."""
        terms, remaining = self._terms, self._remaining
        chunks, scores = self._scores_of(0)
        if remaining[1] < self._threshold or len(terms) == 1:
            return self._complete(*self._in_the_running(chunks, scores, 1), 1)

        # Taken out while in use, so that an error midway can't leave sums behind for the next query.
        totals, _scratch.totals = _scratch.totals, None
        if totals is None or len(totals) < self._snapshot.chunk_slots:
            totals = np.zeros(self._snapshot.chunk_slots)
        scored, is_probed = [chunks], False
        for position in range(1, len(terms)):
            if (
                not is_probed
                and remaining[position] >= self._threshold
                and terms[position][0].postings.doc_freq > _LONG_LIST
            ):
                self._probe(chunks, scores, position)
                is_probed = True
            if remaining[position] < self._threshold:
                break
            totals[chunks] = scores
            chunks, scores = self._scores_of(position)
            scores += totals.take(chunks)
            scored.append(chunks)
            # No sum so far can pass the bounds so far, so until those outweigh the rest a threshold can't stop us.
            if 2 * remaining[position + 1] < remaining[0]:
                self._raise_threshold(chunks, scores)

        found = [self._in_the_running(chunks, scores, len(scored))]
        if len(scored) > 1:
            # Each chunk is taken from the last list that has it, and then marked so that the others pass it over.
            totals[found[0][0]] = -1
            for earlier in reversed(scored[:-1]):
                found.append(self._in_the_running(earlier, totals.take(earlier), len(scored)))
                totals[found[-1][0]] = -1
            _clear(totals, [*scored[:-1], found[0][0]])
        _scratch.totals = totals
        chunks, scores = map(np.concatenate, zip(*found, strict=True))
        return self._complete(chunks, scores, len(scored))

    def _scores_of(self, position: int) -> tuple[Ints, Floats]:
        term, scale = self._terms[position]
        chunks, weights = term.arrays()
        if self._allowed is not None:
            kept = self._allowed.take(chunks).nonzero()[0]
            chunks, weights = chunks.take(kept), weights.take(kept)
            if not position:
                self._raise_threshold(chunks, weights * scale)
        elif not position:
            if self._limit not in term.cutoffs:
                term.cutoffs[self._limit] = cutoff(self._snapshot, chunks, weights, self._limit)
            self._threshold = term.cutoffs[self._limit] * scale * SLACK
        return chunks, weights * scale

    def _probe(self, chunks: Ints, scores: Floats, done: int) -> None:
        """Finish a few promising chunks early. Their scores may spare us a long list."""
        if len(chunks) > _PROBED:
            ordered = np.partition(scores, -_PROBED)
            kept = (scores >= ordered[-_PROBED]).nonzero()[0][: 2 * _PROBED]
            chunks, scores = chunks.take(kept), scores.take(kept)
        self._raise_threshold(*self._complete(chunks, scores.copy(), done))

    def _complete(self, chunks: Ints, scores: Floats, done: int) -> tuple[Ints, Floats]:
        """Add the terms that are not yet done, dropping chunks as they fall out of the running."""
        while done < len(self._terms) and len(chunks) > _FEW + self._limit:
            self._add(self._terms[done : done + 1], chunks, scores)
            done += 1
            self._raise_threshold(chunks, scores)
            chunks, scores = self._in_the_running(chunks, scores, done)
        if done < len(self._terms):
            self._add(self._terms[done:], chunks, scores)
        return chunks, scores

    def _add(self, terms: list[ScaledTerm], chunks: Ints, scores: Floats) -> None:
        counts = [term.postings.counts_at(chunks) for term, _ in terms]
        weights = terms[0][0].weigh(np.array(counts) if len(counts) > 1 else counts[0][None], chunks)
        for row, (_, scale) in zip(weights, terms, strict=True):
            row *= scale
            scores += row

    def _in_the_running(self, chunks: Ints, scores: Floats, done: int) -> tuple[Ints, Floats]:
        kept = (scores >= max(self._threshold - self._remaining[done], 0)).nonzero()[0]
        return chunks.take(kept), scores.take(kept)

    def _raise_threshold(self, chunks: Ints, scores: Floats) -> None:
        if self._threshold and len(scores) > _SHORT_LIST:
            contenders = (scores > self._threshold).nonzero()[0]
            chunks, scores = chunks.take(contenders), scores.take(contenders)
        self._threshold = max(self._threshold, cutoff(self._snapshot, chunks, scores, self._limit) * SLACK)


def _clear(totals: Floats, touched: list[Ints]) -> None:
    if 8 * sum(map(len, touched)) > len(totals):
        totals.fill(0)
    else:
        for chunks in touched:
            totals[chunks] = 0
