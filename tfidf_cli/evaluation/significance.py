"""Whether two schemes differ by more than the choice of queries would explain."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats

_TIE = 1e-12


class Difference(NamedTuple):
    mean: float
    interval: tuple[float, float] | None  # paired Student's t, 95%; None for a single query
    wins: int
    losses: int
    ties: int

    @property
    def within_noise(self) -> bool:
        return self.interval is None or self.interval[0] <= 0 <= self.interval[1]


def paired(values: Floats, baseline: Floats) -> Difference:
    gains = np.where(abs(values - baseline) > _TIE, values - baseline, 0)
    mean, count, interval = float(gains.mean()), len(gains), None
    if count > 1:
        margin = critical_t(count - 1) * float(gains.std(ddof=1)) / count**0.5
        interval = (mean - margin, mean + margin)
    return Difference(mean, interval, int((gains > 0).sum()), int((gains < 0).sum()), int((gains == 0).sum()))


@cache
def critical_t(freedom: int) -> float:
    """The two-sided 95% point. With t = sqrt(freedom) * tan(x), the density of x is cos(x) ^ (freedom - 1)."""
    angles = np.linspace(0, min(np.pi / 2, 10 / freedom**0.5), 10_001)
    areas = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)))
    return float(freedom**0.5 * np.tan(np.interp(0.95 * areas[-1], areas, angles)))
