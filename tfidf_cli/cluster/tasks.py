"""What runs on a worker. Any task can be run again, on any worker, with the same result."""

import os
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.api.folder import unreadable_shard
from tfidf_cli.api.sharding import Order, carry_out
from tfidf_cli.api.shares import Counts, Shares, counts_of
from tfidf_cli.cluster.statistics import SummedStatistics
from tfidf_cli.errors import DamagedIndexError, NoIndexError
from tfidf_cli.indexing.local import LocalIndex
from tfidf_cli.indexing.report import Observer, Report
from tfidf_cli.ranking.ordering import Ranked
from tfidf_cli.ranking.plan import Options, Plan
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.home import Home
from tfidf_cli.store.segment import Segment
from tfidf_cli.store.snapshot import Member

_OPEN_INDEXES = 4


class Pin(NamedTuple):
    """One generation of every shard. Segments never change, so their names and deleted rows settle it."""

    shards: tuple[tuple[Home, tuple[tuple[str, bytes], ...]], ...]
    home: Home
    language: str | None
    stopwords: frozenset[str]

    @classmethod
    def of(cls, shares: Shares) -> Self:
        shards = tuple(
            (home, tuple((member.segment.name, member.deleted.astype(np.uint16).tobytes()) for member in members))
            for home, members in zip(shares.homes, shares.members, strict=True)
        )
        return cls(shards, shares.whole.home, shares.analyzer.language, shares.analyzer.stopwords)


class Query(NamedTuple):
    plan: Plan
    scheme: str
    options: Options


class OpenShards:
    """The two rounds of a search, for any of the shards."""

    def __init__(self, shares: Shares) -> None:
        self._shares = shares
        self._statistics = SummedStatistics(shares.whole)
        self._searchers = [
            Searcher(each.snapshot, shares.analyzer, shares.default_scheme, self._statistics) for each in shares.alone
        ]

    def count(self, shard: int, keys: list[int]) -> Counts:
        return counts_of(self._shares.alone[shard].statistics, keys)

    def rank(self, shard: int, queries: list[Query], sums: Counts | None) -> list[Ranked]:
        """The shard's best for each query, by the sums or else by its own statistics."""
        if sums is None:
            return [self._shares.rank_alone(shard, plan, parse_scheme(name), how) for plan, name, how in queries]
        self._statistics.learn(sums)
        searcher = self._searchers[shard]
        return [searcher.candidates(searcher.bind(plan, parse_scheme(name)), how) for plan, name, how in queries]


@lru_cache(_OPEN_INDEXES)
def opened(pin: Pin) -> OpenShards:
    members = []
    for home, segments in pin.shards:
        directory = Directory(home.path)
        try:
            members.append(
                [
                    Member(Segment(directory, name), np.frombuffer(deleted, np.uint16), home, directory)
                    for name, deleted in segments
                ]
            )
        except OSError as error:
            raise _out_of_reach(home, error) from None
    homes = [home for home, _ in pin.shards]
    return OpenShards(Shares(homes, members, pin.home, Analyzer(pin.language, pin.stopwords), "", False))


def update(order: Order) -> Report:
    """Paths in the report are absolute, since the caller has another current folder."""
    try:
        shard = LocalIndex(order.home)
    except (NoIndexError, OSError) as error:
        raise _out_of_reach(order.home, error) from None
    # Dask gives a task one core.
    report = carry_out(order._replace(jobs=order.jobs or 1), shard, Observer())
    return report._replace(
        skipped=tuple(skip._replace(path=os.path.abspath(skip.path)) for skip in report.skipped),
        missing=tuple(map(os.path.abspath, report.missing)),
    )


def _out_of_reach(home: Home, error: NoIndexError | OSError) -> DamagedIndexError:
    return DamagedIndexError(
        f"On a worker: {unreadable_shard(home, error).cause}",
        "Every worker needs the index and its sources at the same paths, and must run as the index's owner.",
    )
