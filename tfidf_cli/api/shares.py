"""A snapshot seen shard by shard: each one's counts, and its own ranking."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.arrays import Mask
from tfidf_cli.scoring.factor import TermScore
from tfidf_cli.scoring.scheme import Scheme
from tfidf_cli.search.filters import documents_with
from tfidf_cli.search.hits import Context, Results
from tfidf_cli.search.ordering import Ranked, best
from tfidf_cli.search.plan import Options, Plan, QueryTerm
from tfidf_cli.search.ranker import Ranker
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.search.statistics import Statistics
from tfidf_cli.store.home import Home
from tfidf_cli.store.snapshot import Member, Snapshot

_SUMMED_COLUMNS = ("chunk.length", "chunk.title_length")


class Counts(NamedTuple):
    """The statistics that add up over shards."""

    chunks: int
    documents: int
    totals: dict[str, int]  # by column
    terms: dict[int, tuple[int, int]]  # by key: the chunks and the documents that hold it


def document_freq(snapshot: Snapshot, key: int) -> int:
    return int(np.count_nonzero(documents_with(snapshot, [key])))


def counts_of(statistics: Statistics, keys: Iterable[int]) -> Counts:
    return Counts(
        statistics.chunk_count,
        statistics.document_count,
        {column: statistics.total(column) for column in _SUMMED_COLUMNS},
        {key: (statistics.doc_freq(key), document_freq(statistics.snapshot, key)) for key in keys},
    )


class Shares:
    """A shard's chunks and rows are consecutive in the whole, so their numbers differ by a base."""

    def __init__(
        self, homes: list[Home], members: list[list[Member]], home: Home, analyzer: Analyzer, scheme: str, local: bool
    ) -> None:
        self.homes = homes
        self.members = members
        self.whole = Snapshot([member for each in members for member in each], home)
        self.analyzer = analyzer
        self.default_scheme = scheme
        self.local = local  # whether each shard is to be scored by its own statistics
        self.chunk_bases = [0, *accumulate(sum(member.segment.chunk_count for member in each) for each in members)]
        self.row_bases = [0, *accumulate(sum(member.segment.row_count for member in each) for each in members)]

    @cached_property
    def alone(self) -> list[Searcher]:
        """For each shard, a searcher that knows of no other."""
        return [Searcher(Snapshot(each, self.whole.home), self.analyzer, self.default_scheme) for each in self.members]

    def shard_of(self, chunk: int) -> int:
        return bisect_right(self.chunk_bases, chunk) - 1

    def shard_of_row(self, row: int) -> int:
        return bisect_right(self.row_bases, row) - 1

    def by_itself(self, shard: int, plan: Plan, scheme: Scheme) -> Context:
        """The plan with the shard's own df and without the terms that it lacks, bound to its own statistics."""
        searcher = self.alone[shard]
        scored = searcher.bind(plan, scheme).ranker.terms(plan)
        terms = [term._replace(doc_freq=searcher.statistics.doc_freq(term.key)) for term in scored]
        return searcher.bind(plan._replace(terms=tuple(term for term in terms if term.doc_freq)), scheme)

    def merged(self, rankings: Iterable[Ranked], limit: int, per_document: int) -> Ranked:
        """The best of every shard's best, in the numbers of the whole."""
        scored = [
            (score, base + chunk)
            for base, ranked in zip(self.chunk_bases, rankings, strict=False)
            for score, chunk in ranked
        ]
        if not scored:
            return []
        scores, chunks = map(np.array, zip(*scored, strict=True))
        return best(self.whole, chunks, scores, min(limit, len(scored)), per_document)


class SharedSearcher(Searcher):
    """Reads a query against the whole. With local statistics, it leaves the scores to the shards."""

    def __init__(self, shares: Shares, statistics: Statistics | None = None) -> None:
        super().__init__(shares.whole, shares.analyzer, shares.default_scheme, statistics)
        self.shares = shares

    def counts(self, keys: list[int]) -> list[Counts]:
        """Of each shard."""
        return [counts_of(each.statistics, keys) for each in self.shares.alone]

    def search_many(self, queries: list[str], scheme: str | None, options: Options) -> list[Results]:
        return [self.search(query, scheme, options) for query in queries]

    def context(self, query: str, scheme: str | None, options: Options) -> Context:
        context = super().context(query, scheme, options)
        if not self.shares.local:
            return context
        return context._replace(ranker=_EachByItself(self.shares, context.scheme, context.ranker))


class _EachByItself(Ranker):
    """Merges scores that come from different statistics, as if they could be compared."""

    def __init__(self, shares: Shares, scheme: Scheme, overall: Ranker) -> None:
        super().__init__(overall.snapshot, overall.statistics)
        self.pool = overall.pool
        self._shares = shares
        self._scheme = scheme
        self._overall = overall

    def terms(self, plan: Plan) -> tuple[QueryTerm, ...]:
        return self._overall.terms(plan)

    def rank(self, plan: Plan, allowed: Mask | None, limit: int, per_document: int) -> Ranked:
        rankings = []
        for shard, (start, stop) in enumerate(pairwise(self._shares.chunk_bases)):
            own, ranker = self._in(shard, plan)
            passing = None if allowed is None else allowed[start:stop]
            rankings.append(ranker.rank(own, passing, min(limit, stop - start), per_document) if own.terms else [])
        return self._shares.merged(rankings, limit, per_document)

    def rescore(self, plan: Plan, ranked: Ranked) -> list[float]:
        pools: dict[int, Ranked] = {}
        for score, chunk in ranked:
            pools.setdefault(self._shares.shard_of(chunk), []).append((score, chunk))
        final: dict[int, float] = {}
        for shard, pool in pools.items():
            own, ranker = self._in(shard, plan)
            scores = ranker.rescore(own, [(score, chunk - self._shares.chunk_bases[shard]) for score, chunk in pool])
            final.update(zip([chunk for _, chunk in pool], scores, strict=True))
        return [final[chunk] for _, chunk in ranked]

    def breakdown(self, plan: Plan, chunk: int, rescored: bool) -> list[TermScore]:
        shard = self._shares.shard_of(chunk)
        own, ranker = self._in(shard, plan)
        return ranker.breakdown(own, chunk - self._shares.chunk_bases[shard], rescored) if own.terms else []

    def constants(self) -> dict[str, float | str]:
        """Those of the whole. Each shard has its own, which `Index.explain` puts in their place."""
        return self._overall.constants()

    def _in(self, shard: int, plan: Plan) -> tuple[Plan, Ranker]:
        context = self._shares.by_itself(shard, plan, self._scheme)
        return context.plan, context.ranker
