"""What every scheme does for a search, once it is bound to a snapshot."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask
from tfidf_cli.ranking.levels import ScoredTerm
from tfidf_cli.ranking.ordering import Ranked
from tfidf_cli.ranking.plan import Plan, QueryTerm
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.ranking.top import top
from tfidf_cli.scoring.factor import Part, TermScore
from tfidf_cli.store.posting_list import DENSE_SHARE
from tfidf_cli.store.snapshot import Snapshot

_STEPS = 28  # in a high score of the rarest term that is dense
_TERM_BYTES = 600  # of the objects, besides the arrays' data


class Ranker(ABC):
    """Ranks the chunks of `snapshot` by `statistics`, which may be of more than that."""

    pool = 0  # how many of the best are given to `rescore`

    def __init__(self, snapshot: Snapshot, statistics: Statistics) -> None:
        self.snapshot = snapshot
        self.statistics = statistics

    def terms(self, plan: Plan) -> tuple[QueryTerm, ...]:
        """Those of the query's terms that it scores."""
        return plan.terms

    @abstractmethod
    def rank(self, plan: Plan, allowed: Mask | None, limit: int, per_document: int) -> Ranked:
        """The best of the allowed chunks that hold one of the terms. The plan has at least one."""

    def rescore(self, plan: Plan, ranked: Ranked) -> list[float]:
        """The final score of each of the pool's chunks. None is lower than the score that it came with."""
        return [score for score, _ in ranked]

    @abstractmethod
    def breakdown(self, plan: Plan, chunk: int, rescored: bool) -> list[TermScore]:
        """Every term's share of the chunk's score, 0 included, by the functions that ranking uses."""

    @abstractmethod
    def constants(self) -> dict[str, float | str]:
        """The values of the symbols in its formulas that are the same for every chunk."""


class SumOfTerms(Ranker):
    """A scheme in which a term adds a factor of its own times a weight of its count in the chunk."""

    @abstractmethod
    def df_factors(self, doc_freqs: float | Ints) -> Floats:
        """The share of a term's weight in a chunk that comes from its df."""

    @abstractmethod
    def query_weights(self, plan: Plan) -> tuple[Sequence[float], float]:
        """Each term's own factor, and a positive one that they all share."""

    @abstractmethod
    def weigh(self, counts: Ints, chunks: Ints) -> Floats:
        """A new array with the weight of each count in its chunk. It is 0 for a count of 0."""

    @abstractmethod
    def parts(self, plan: Plan, chunk: int, counts: list[int]) -> list[Part]:
        """The arithmetic for each term, given its count in the chunk."""

    def rank(self, plan: Plan, allowed: Mask | None, limit: int, per_document: int) -> Ranked:
        snapshot, terms = self.snapshot, []
        query_weights, shared_factor = self.query_weights(plan)
        for term, query_weight in zip(plan.terms, query_weights, strict=True):
            postings = snapshot.postings(term.key)
            scored = postings.derived.get((self, query_weight))
            if scored is None:
                scale = float(self.df_factors(float(term.doc_freq))) * query_weight
                scored = postings.derived[self, query_weight] = ScoredTerm(postings, scale)
                snapshot.charge(_TERM_BYTES)
            if postings.doc_freq:  # on a shard it may not
                terms.append(scored)
        if not terms:
            return []
        return top(snapshot, terms, self.weigh, shared_factor, self._step, allowed, limit, per_document)

    @cached_property
    def _step(self) -> float:
        """Any size gives the same results. With this one, the levels of several common terms add up within a byte."""
        slots, doc_freq = self.snapshot.chunk_slots, self.statistics.chunk_count // DENSE_SHARE + 1
        (query_weight,), _ = self.query_weights(Plan("x", (QueryTerm("x", "x", 0, 1, doc_freq),)))
        sample = np.arange(0, slots, slots // 256 + 1)
        weights = np.sort(self.weigh(np.full(len(sample), 3), sample))
        high_score = float(self.df_factors(float(doc_freq))) * query_weight * float(weights[len(sample) * 15 // 16])
        return high_score / _STEPS or 1.0

    def breakdown(self, plan: Plan, chunk: int, rescored: bool) -> list[TermScore]:
        counts = [self.snapshot.postings(term.key).count_at(chunk) for term in plan.terms]
        return [
            TermScore(term.word, term.term, count, term.doc_freq, part.value, (part,), term.times)
            for term, count, part in zip(plan.terms, counts, self.parts(plan, chunk, counts), strict=True)
        ]

    def weights_in(self, chunk: int, counts: list[int]) -> list[float]:
        weights: list[float] = self.weigh(np.array(counts), np.full(len(counts), chunk)).tolist()
        return weights
