"""A search in two rounds: the shards' statistics are summed, and then each shard ranks its own chunks by the sums."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from tfidf_cli.api.shares import Counts, SharedSearcher, Shares, counts_of
from tfidf_cli.cluster.statistics import SummedStatistics, summed
from tfidf_cli.cluster.tasks import OpenShards, Pin, Query, opened
from tfidf_cli.errors import DamagedIndexError, TfidfError
from tfidf_cli.ranking.ordering import Ranked
from tfidf_cli.ranking.plan import Options
from tfidf_cli.search.hits import Context, Results
from tfidf_cli.search.query import MAX_QUERY_BYTES
from tfidf_cli.sources.text import clean_text
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.manifest import read_manifest

if TYPE_CHECKING:
    from tfidf_cli.cluster.client import Cluster

Answer = TypeVar("Answer")

_BATCH = 256  # queries that share their two rounds


class ClusterSearcher(SharedSearcher):
    """Reads the query, rescores the pool and makes snippets here, from the storage that it shares with the workers."""

    def __init__(self, shares: Shares, cluster: "Cluster") -> None:
        self._sums = SummedStatistics(shares.whole)
        super().__init__(shares, self._sums)
        self._cluster = cluster
        self._pin = Pin.of(shares)

    def counts(self, keys: list[int]) -> list[Counts]:
        counts = self._round(partial(OpenShards.count, keys=keys))
        self._sums.learn(summed(counts))
        return counts

    def context(self, query: str, scheme: str | None, options: Options) -> Context:
        self._sum_statistics([query])
        return super().context(query, scheme, options)

    def candidates(self, context: Context, options: Options) -> Ranked:
        return self._candidates([context], options)[0]

    def search_many(self, queries: list[str], scheme: str | None, options: Options) -> list[Results]:
        if options.semantic:
            return super().search_many(queries, scheme, options)
        results = []
        for start in range(0, len(queries), _BATCH):
            batch = queries[start : start + _BATCH]
            self._sum_statistics(batch)
            contexts = [self.context(query, scheme, options) for query in batch]
            for context, ranked in zip(contexts, self._candidates(contexts, options), strict=True):
                results.append(self.results(context, ranked, options.limit))
        return results

    def _sum_statistics(self, queries: list[str]) -> None:
        """The first round. It is skipped when all the words were counted before."""
        spans = [span for query in queries for span in self.analyzer.spans(clean_text(query[:MAX_QUERY_BYTES]))]
        if keys := {token.key for span in spans for token in span.tokens} - self._sums.terms.keys():
            self.counts(list(keys))

    def _candidates(self, contexts: list[Context], options: Options) -> list[Ranked]:
        """The second round. Each shard gives as many as the whole needs, since all of them might be its own."""
        keys = {term.key for context in contexts for term in context.plan.terms}
        if not keys:
            return [[] for _ in contexts]
        queries = [Query(context.plan, context.scheme.name, options) for context in contexts]
        sums = None if self.shares.local else counts_of(self._sums, keys)
        by_shard = self._round(partial(OpenShards.rank, queries=queries, sums=sums))
        return [
            self.gathered(rankings, context, options) for context, *rankings in zip(contexts, *by_shard, strict=True)
        ]

    def _round(self, ask: Callable[[OpenShards, int], Answer]) -> list[Answer]:
        """Every shard's answer. A worker gets one task, and the same shards each time so that its caches serve."""
        shards = range(len(self.shares.homes))
        step = min(len(self._cluster.workers()), len(shards))
        try:
            answers = self._cluster.run(
                [partial(_ask_each, self._pin, shards[first::step], ask) for first in range(step)], sticky=True
            )
        except DamagedIndexError:
            if not self._is_superseded():
                raise
            # A writer has deleted files of this generation. They are still mapped here, so the result is the same.
            here = OpenShards(self.shares)
            return [ask(here, shard) for shard in shards]
        return [answers[shard % step][shard // step] for shard in shards]

    def _is_superseded(self) -> bool:
        with suppress(TfidfError):
            for home, segments in self._pin.shards:
                if home.shard[1] > 1 and read_manifest(Directory(os.path.dirname(home.path))).shards != home.shard[1]:
                    return True
                if {name for name, _ in segments} - read_manifest(Directory(home.path)).files():
                    return True
        return False


def _ask_each(pin: Pin, shards: range, ask: Callable[[OpenShards, int], Answer]) -> list[Answer]:
    return [ask(opened(pin), shard) for shard in shards]
