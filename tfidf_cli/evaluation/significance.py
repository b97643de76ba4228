"""Whether two rankings differ by more than the choice of queries would explain."""

from bisect import bisect
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from math import cos, fsum, pi, sqrt, tan
from typing import NamedTuple

_TIE = 1e-12
_STEPS = 10_000


class Difference(NamedTuple):
    mean: float
    interval: tuple[float, float] | None  # paired Student's t, 95%; None for a single query
    wins: int
    losses: int
    ties: int

    @property
    def within_noise(self) -> bool:
        return self.interval is None or self.interval[0] <= 0 <= self.interval[1]


def mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)


def gains(values: Sequence[float], baseline: Sequence[float]) -> list[float]:
    return [new - old if abs(new - old) > _TIE else 0.0 for new, old in zip(values, baseline, strict=True)]


def paired(values: Sequence[float], baseline: Sequence[float]) -> Difference:
    changes = gains(values, baseline)
    change, count, interval = mean(changes), len(changes), None
    if count > 1:
        margin = critical_t(count - 1) * sqrt(mean([(each - change) ** 2 for each in changes]) / (count - 1))
        interval = (change - margin, change + margin)
    wins, ties = sum(each > 0 for each in changes), changes.count(0)
    return Difference(change, interval, wins, count - wins - ties, ties)


@cache
def critical_t(freedom: int) -> float:
    """The two-sided 95% point. With t = sqrt(freedom) * tan(x), the density of x is cos(x) ^ (freedom - 1)."""
    step = min(pi / 2, 10 / sqrt(freedom)) / _STEPS
    areas = list(accumulate([cos((i + 0.5) * step) ** (freedom - 1) for i in range(_STEPS)], initial=0.0))
    at = bisect(areas, wanted := 0.95 * areas[-1]) - 1
    return sqrt(freedom) * tan(step * (at + (wanted - areas[at]) / (areas[at + 1] - areas[at])))
