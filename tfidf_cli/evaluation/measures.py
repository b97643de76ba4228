"""The measures, as trec_eval defines them, from the ranks of one query's relevant documents."""

import re
from collections.abc import Callable, Iterable
from math import log2
from typing import NamedTuple

from tfidf_cli.errors import InputError

Found = list[tuple[int, int]]  # the rank, from 1, and the grade of each relevant document that was retrieved, in order


def _gain(found: Iterable[tuple[int, int]]) -> float:
    return sum(grade / log2(rank + 1) for rank, grade in found)


def _ndcg(found: Found, grades: list[int], depth: int) -> float:
    return _gain(found) / _gain(enumerate(sorted(grades, reverse=True)[:depth], 1))


def _average_precision(found: Found, grades: list[int], depth: int) -> float:
    return sum([count / rank for count, (rank, _) in enumerate(found, 1)]) / len(grades)


# Each takes what was found within the depth, the grades of all the relevant documents, and the depth.
_FORMULAS: dict[str, Callable[[Found, list[int], int], float]] = {
    "nDCG": _ndcg,
    "MAP": _average_precision,
    "MRR": lambda found, grades, depth: 1 / found[0][0],
    "P": lambda found, grades, depth: len(found) / depth,
    "recall": lambda found, grades, depth: len(found) / len(grades),
}
# What ir_measures and trec_eval call them.
_ALIASES = {"ap": "map", "rr": "mrr", "r": "recall", "ndcg_cut": "ndcg", "map_cut": "map", "recip_rank": "mrr"}


class Measure(NamedTuple):
    kind: str
    depth: int

    @property
    def name(self) -> str:
        return "MAP" if self == ("MAP", 1000) else f"{self.kind}@{self.depth}"

    def of(self, found: Found, grades: list[int]) -> float:
        within = [each for each in found if each[0] <= self.depth]
        return _FORMULAS[self.kind](within, grades, self.depth) if within else 0.0


MEASURES = (Measure("nDCG", 10), Measure("MAP", 1000), Measure("MRR", 10), Measure("P", 10), Measure("recall", 100))


def measure_named(name: str) -> Measure:
    """Parse a name in any case. Without a depth it has that of `MEASURES`."""
    if match := re.fullmatch(r"([a-z_]+?)(?:[@._]([1-9][0-9]{0,8}))?", name.strip().lower()):
        for kind, depth in MEASURES:
            if _ALIASES.get(match[1], match[1]) == kind.lower():
                return Measure(kind, int(match[2] or depth))
    raise InputError(f"There is no measure {name!r}.", f"Use {', '.join(_FORMULAS)}, at any depth, as in nDCG@20.")
