"""A snapshot seen shard by shard: each one's counts, and its own ranking."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.api.renaming import named_from
from tfidf_cli.arrays import Mask
from tfidf_cli.ranking.ordering import Ranked, best
from tfidf_cli.ranking.plan import Options, Plan, QueryTerm
from tfidf_cli.ranking.ranker import Ranker
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring.factor import TermScore
from tfidf_cli.scoring.scheme import Scheme
from tfidf_cli.search.hits import Context, Hit, Results
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.home import Home
from tfidf_cli.store.snapshot import Member, Snapshot

_SUMMED_COLUMNS = ("chunk.length", "chunk.title_length")


class Counts(NamedTuple):
    """The statistics that add up over shards."""

    chunks: int
    documents: int
    totals: dict[str, int]  # by column
    terms: dict[int, tuple[int, int]]  # by key: its df, and the times that it occurs


def counts_of(statistics: Statistics, keys: Iterable[int]) -> Counts:
    return Counts(
        statistics.chunk_count,
        statistics.document_count,
        {column: statistics.total(column) for column in _SUMMED_COLUMNS},
        {key: (statistics.doc_freq(key), statistics.occurrences(key)) for key in keys},
    )


class Shares:
    """A shard's chunks and rows are consecutive in the whole, so their numbers differ by a base."""

    def __init__(
        self, homes: list[Home], members: list[list[Member]], home: Home, analyzer: Analyzer, scheme: str, local: bool
    ) -> None:
        self.homes = homes
        self.members = [[named_from(home, member, analyzer) for member in each] for each in members]
        self.whole = Snapshot([member for each in self.members for member in each], home)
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
        terms = [term._replace(doc_freq=searcher.statistics.doc_freq(term.key)) for term in plan.terms]
        return searcher.bind(plan._replace(terms=tuple(term for term in terms if term.doc_freq)), scheme)

    def rank_alone(self, shard: int, plan: Plan, scheme: Scheme, options: Options) -> Ranked:
        return self.alone[shard].candidates(self.by_itself(shard, plan, scheme), options)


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

    def candidates(self, context: Context, options: Options) -> Ranked:
        if not self.shares.local:
            return super().candidates(context, options)
        rank = self.shares.rank_alone
        rankings = [rank(shard, context.plan, context.scheme, options) for shard in range(len(self.shares.homes))]
        return self.gathered(rankings, context, options)

    def gathered(self, rankings: list[Ranked], context: Context, options: Options) -> Ranked:
        """The candidates of the whole, given each shard's. With local statistics each shard keeps its own pool."""
        ranked = [
            (score, base + chunk)
            for base, own in zip(self.shares.chunk_bases, rankings, strict=False)
            for score, chunk in own
        ]
        if self.shares.local:
            return ranked
        return _in_order(self.snapshot, ranked, max(options.limit, context.ranker.pool))

    def results(self, context: Context, ranked: Ranked, limit: int) -> Results:
        if not self.shares.local:
            return super().results(context, ranked, limit)
        shares, hits = self.shares, {}
        for shard, own in groupby(ranked, lambda scored: shares.shard_of(scored[1])):
            base, alone = shares.chunk_bases[shard], shares.by_itself(shard, context.plan, context.scheme)
            for hit in shares.alone[shard].results(alone, [(score, chunk - base) for score, chunk in own], limit):
                hits[base + hit.chunk] = hit
        merged = _in_order(self.snapshot, [(hit.score, chunk) for chunk, hit in hits.items()], limit)
        results = Results(
            Hit(context, rank, score, chunk, hits[chunk].rescored) for rank, (score, chunk) in enumerate(merged, 1)
        )
        results.context = context
        return results


def _in_order(snapshot: Snapshot, scored: Ranked, limit: int) -> Ranked:
    """A document lies in one shard, which has already kept to the number of chunks for each."""
    if not scored:
        return []
    scores, chunks = map(np.array, zip(*scored, strict=True))
    limit = min(limit, len(scored))
    return best(snapshot, chunks, scores, limit, limit)


class _EachByItself(Ranker):
    """Scores by the statistics of the chunk's own shard."""

    def __init__(self, shares: Shares, scheme: Scheme, overall: Ranker) -> None:
        super().__init__(overall.snapshot, overall.statistics)
        self._shares = shares
        self._scheme = scheme
        self._overall = overall

    def terms(self, plan: Plan) -> tuple[QueryTerm, ...]:
        return self._overall.terms(plan)

    def rank(self, plan: Plan, allowed: Mask | None, limit: int, per_document: int) -> Ranked:
        ranked: Ranked = []
        for shard, (start, stop) in enumerate(pairwise(self._shares.chunk_bases)):
            own, _, ranker, _ = self._shares.by_itself(shard, plan, self._scheme)
            if own.terms:
                passing = None if allowed is None else allowed[start:stop]
                ranked += [(score, start + chunk) for score, chunk in ranker.rank(own, passing, limit, per_document)]
        return _in_order(self.snapshot, ranked, limit)

    def breakdown(self, plan: Plan, chunk: int, rescored: bool) -> list[TermScore]:
        shard = self._shares.shard_of(chunk)
        own, _, ranker, _ = self._shares.by_itself(shard, plan, self._scheme)
        return ranker.breakdown(own, chunk - self._shares.chunk_bases[shard], rescored) if own.terms else []

    def constants(self) -> dict[str, float | str]:
        """Those of the whole. Each shard has its own, which `Index.explain` puts in their place."""
        return self._overall.constants()
