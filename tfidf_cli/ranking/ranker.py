"""What every scheme does for a search, once it is bound to a snapshot."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask
from tfidf_cli.ranking.maxscore import WeightedList, top
from tfidf_cli.ranking.ordering import Ranked
from tfidf_cli.ranking.plan import Plan, QueryTerm
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring.factor import Part, TermScore
from tfidf_cli.store.snapshot import Snapshot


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

    ceiling: float | None = None  # no weight is higher; None if that takes a look at the term's postings

    @abstractmethod
    def df_factors(self, doc_freqs: float | list[int] | Ints) -> Floats:
        """The share of a term's weight in a chunk that comes from its df."""

    @abstractmethod
    def query_weights(self, plan: Plan) -> Sequence[float]: ...

    @abstractmethod
    def weigh(self, counts: Ints, chunks: Ints) -> Floats:
        """A new array with the weight of each count in its chunk. It is 0 for a count of 0."""

    @abstractmethod
    def parts(self, plan: Plan, chunk: int, counts: list[int]) -> list[Part]:
        """The arithmetic for each term, given its count in the chunk."""

    def scales(self, plan: Plan) -> list[float]:
        """What each term's weights are multiplied by."""
        weights = zip(plan.terms, self.query_weights(plan), strict=True)
        return [self._weighted(term).df_factor * weight for term, weight in weights]

    def rank(self, plan: Plan, allowed: Mask | None, limit: int, per_document: int) -> Ranked:
        terms = []
        for term, query_weight in sorted(zip(plan.terms, self.query_weights(plan), strict=True), key=_rarity):
            weighted = self._weighted(term)
            terms.append((weighted, weighted.df_factor * query_weight))
        return top(self.snapshot, terms, allowed, limit, per_document)

    def _weighted(self, term: QueryTerm) -> WeightedList:
        postings = self.snapshot.postings(term.key)
        weighted: WeightedList | None = postings.derived.get(self)
        if weighted is None:
            df_factor = float(self.df_factors(float(term.doc_freq)))
            weighted = postings.derived[self] = WeightedList(postings, self.weigh, df_factor, self.ceiling)
        return weighted

    def breakdown(self, plan: Plan, chunk: int, rescored: bool) -> list[TermScore]:
        counts = [self.snapshot.postings(term.key).count_at(chunk) for term in plan.terms]
        return [
            TermScore(term.word, term.term, count, term.doc_freq, part.value, (part,), term.times)
            for term, count, part in zip(plan.terms, counts, self.parts(plan, chunk, counts), strict=True)
        ]

    def weights_in(self, chunk: int, counts: list[int]) -> list[float]:
        weights: list[float] = self.weigh(np.array(counts), np.full(len(counts), chunk)).tolist()
        return weights


def _rarity(weighted: tuple[QueryTerm, float]) -> tuple[int, int]:
    return weighted[0].doc_freq, weighted[0].key
