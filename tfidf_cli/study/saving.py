"""Keeping what takes a pass over the whole index, until its next commit."""

from collections.abc import Callable

from tfidf_cli.arrays import Floats
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.store.cache import cached

_WORTH_SAVING = 1_000_000  # terms in all


def saved(statistics: Statistics, name: tuple[object, ...], compute: Callable[[], Floats]) -> Floats:
    """`compute()`, which the repr of `name` and the live chunks must settle."""
    snapshot = statistics.snapshot
    if statistics.total("chunk.length") < _WORTH_SAVING:
        return compute()
    return cached(snapshot.members[0].directory, [*name, snapshot.contents], compute)
