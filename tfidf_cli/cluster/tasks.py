"""What runs on a worker. Any task can be run again, on any worker, with the same result."""

import os
from functools import lru_cache
from typing import NamedTuple, Self

from tfidf_cli.errors import DamagedIndexError, NoIndexError
from tfidf_cli.query.options import Options
from tfidf_cli.search import batch
from tfidf_cli.search.collector import Ranked
from tfidf_cli.search.searcher import QueryText, Searcher
from tfidf_cli.shards.folder import unreadable_shard
from tfidf_cli.shards.searching import Request, ShardedSearcher
from tfidf_cli.shards.sharding import Order, carry_out
from tfidf_cli.store.home import Home
from tfidf_cli.sync.local import LocalIndex
from tfidf_cli.sync.report import Observer, Report

_OPEN_INDEXES = 4


class Pin(NamedTuple):
    """One generation of every shard."""

    searcher: bytes  # from `batch.pinned`
    sizes: tuple[int, ...]
    is_local: bool


class Opened(NamedTuple):
    sharded: ShardedSearcher
    whole: Searcher  # gives the same results, and goes by shards only if the statistics are local

    @classmethod
    def of(cls, plain: Searcher, sizes: tuple[int, ...], is_local: bool) -> Self:
        sharded = ShardedSearcher(plain, sizes, is_local)
        return cls(sharded, sharded if is_local else plain)

    def rank_shards(self, shards: range, request: Request) -> Ranked:
        return self.sharded.answer(shards, request)

    def rank_queries(self, texts: list[QueryText], scheme: str | None, options: Options) -> list[Ranked]:
        return batch.rankings(self.whole, texts, scheme, options)


@lru_cache(_OPEN_INDEXES)
def opened(pin: Pin) -> Opened:
    try:
        return Opened.of(batch.reopened(pin.searcher), pin.sizes, pin.is_local)
    except OSError as error:
        raise _out_of_reach(Home.at(os.path.dirname(error.filename or ".")), error) from None


def update(order: Order) -> Report:
    """Paths in the report are absolute, since the caller has another current folder."""
    try:
        shard = LocalIndex(order.home)
    except (NoIndexError, OSError) as error:
        raise _out_of_reach(order.home, error) from None
    # Dask gives a task one core.
    report = carry_out(order._replace(jobs=order.jobs or 1), shard, Observer())
    return report._replace(
        not_saved=report.not_saved or ("A worker could not save the changes." if shard.left_out else None),
        skipped=tuple(skip._replace(path=os.path.abspath(skip.path)) for skip in report.skipped),
        missing=tuple(map(os.path.abspath, report.missing)),
    )


def _out_of_reach(home: Home, error: NoIndexError | OSError) -> DamagedIndexError:
    return DamagedIndexError(
        f"On a worker: {unreadable_shard(home, error).cause}",
        "Every worker needs the index and its sources at the same paths, and must run as the index's owner.",
    )
