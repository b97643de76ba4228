"""Searching on a cluster. The workers share out one query by shards, and a batch by queries."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from tfidf_cli.cluster import tasks
from tfidf_cli.errors import DamagedIndexError, TfidfError
from tfidf_cli.query.options import Options
from tfidf_cli.search import batch
from tfidf_cli.search.collector import Ranked
from tfidf_cli.search.hits import Results
from tfidf_cli.search.searcher import QueryText, Searcher
from tfidf_cli.shards.searching import Request, ShardedSearcher
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.manifest import read_manifest

if TYPE_CHECKING:
    from tfidf_cli.cluster.client import Cluster

Answer = TypeVar("Answer")

_LEAST_SHARE = 16  # queries, for which a task is worth its cost


class ClusterSearcher(ShardedSearcher):
    """Reads the query, reranks the pool and makes snippets here, from the storage that it shares with the workers."""

    def __init__(self, plain: Searcher, sizes: tuple[int, ...], is_local: bool, cluster: "Cluster") -> None:
        super().__init__(plain, sizes, is_local)
        self._cluster = cluster
        self._pin = tasks.Pin(batch.pinned(plain), sizes, is_local)
        self._here = tasks.Opened.of(plain, sizes, is_local)

    def ask_all(self, request: Request) -> Ranked:
        """A worker gets one task, and the same shards each time so that its caches serve."""
        shards = range(len(self.sizes))
        step = min(len(self._cluster.workers()), len(shards))
        calls = [partial(tasks.Opened.rank_shards, shards=shards[at::step], request=request) for at in range(step)]
        return [each for ranked in self._run(calls) for each in ranked]

    def search_many(
        self, texts: list[QueryText], scheme: str | None, options: Options, jobs: int | None
    ) -> list[Results]:
        if options.semantic:
            return super().search_many(texts, scheme, options, jobs)
        size = max(-(-len(texts) // len(self._cluster.workers())), _LEAST_SHARE)
        shares = [texts[start : start + size] for start in range(0, len(texts), size)]
        calls = [partial(tasks.Opened.rank_queries, texts=share, scheme=scheme, options=options) for share in shares]
        ranked = zip(texts, [each for share in self._run(calls) for each in share], strict=True)
        return [batch.results_of(self._here.whole, text, scheme, options, each) for text, each in ranked]

    def _run(self, calls: "list[partial[Answer]]") -> list[Answer]:
        try:
            return self._cluster.run([partial(_on_worker, self._pin, call) for call in calls], sticky=True)
        except DamagedIndexError:
            if not self._is_superseded():
                raise
            # A writer has deleted files of this generation. They are still mapped here, so the result is the same.
            return [call(self._here) for call in calls]

    def _is_superseded(self) -> bool:
        with suppress(TfidfError):
            for segment, _, home, directory, _ in self.snapshot.leaves:
                if home.shard[1] > 1 and read_manifest(Directory(os.path.dirname(home.path))).shards != home.shard[1]:
                    return True
                if segment.name not in read_manifest(directory).files():
                    return True
        return False


def _on_worker(pin: tasks.Pin, call: Callable[[tasks.Opened], Answer]) -> Answer:
    return call(tasks.opened(pin))
