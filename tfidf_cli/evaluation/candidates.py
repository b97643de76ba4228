"""The schemes that tuning chooses among."""

import re
from functools import cache
from inspect import signature
from itertools import product
from typing import Any, NamedTuple

from tfidf_cli.scoring.letters import DF_LETTERS, NORMALIZERS, TF_LETTERS
from tfidf_cli.scoring.scheme import FEEDBACK_KEYS, keys_of, parse_scheme

# The values that are customary for some keys. Any other key is tried at multiples of its default.
_CUSTOMARY: dict[str, tuple[float, ...]] = {
    "slope": tuple(step / 20 for step in range(1, 21)),
    "b": (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 1.0),
    "k1": (0.3, 0.6, 0.9, 1.2, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0),
    "mu": (25, 50, 100, 200, 300, 500, 750, 1000, 1500, 2000, 3000),
    "fb_docs": (3, 5, 10, 20, 40),
    "fb_terms": (5, 10, 20, 40, 80),
    "fb_weight": (0.1, 0.3, 0.5, 0.7, 0.9),
}
_FACTORS = (0.0, 0.5, 1.0, 2.0, 4.0)
_LENGTH_KEYS = ("slope", "b", "mu")


class Sweep(NamedTuple):
    """Schemes that differ in one parameter."""

    name: str  # what they have in common
    parameter: str
    values: tuple[float, ...]

    @property
    def schemes(self) -> list[str]:
        return [with_value(self.name, self.parameter, value) for value in self.values]


def with_value(scheme: str, key: str, value: float) -> str:
    name, parameters = _split(scheme)
    return _joined(name, parameters | {key: f"{value:g}"})


def length_sweep(scheme: str) -> Sweep | None:
    """Over the parameter that sets how much length counts, if the scheme has one."""
    tried = _model_values(scheme)
    return next((_sweep(scheme, key, tried[key]) for key in _LENGTH_KEYS if key in tried), None)


def sweeps(scheme: str) -> list[Sweep]:
    """Over the keys of feedback if the scheme has that, and else over its model's: two as a grid, and more in turn.

    A key that is given stays fixed while another is free.
    """
    given, tried = _split(scheme)[1], _model_values(scheme)
    for_feedback = {key: _CUSTOMARY[key] for key in FEEDBACK_KEYS if key in _CUSTOMARY and key not in given}
    if "feedback" in given and for_feedback:
        tried = for_feedback
    free = [key for key in tried if key not in given] or list(tried)
    if len(free) == 2:
        outer, inner = free
        return [_sweep(with_value(scheme, outer, value), inner, tried[inner]) for value in tried[outer]]
    return [_sweep(scheme, key, tried[key]) for key in free]


def _model_values(scheme: str) -> dict[str, tuple[float, ...]]:
    """The values to try for each key of the scheme's model that has a number as its default."""
    name = _split(scheme)[0]
    if "." in name:
        return {"slope": _CUSTOMARY["slope"]} if name[2] != "n" else {}
    parameters, tried = signature(parse_scheme(name).model).parameters, {}
    for key, allowed in keys_of(name).items():
        default: Any = parameters[key].default
        if isinstance(default, int | float):
            values = _CUSTOMARY.get(key) or [default * factor for factor in _FACTORS]
            tried[key] = tuple(sorted({min(max(value, allowed[0]), allowed[1]) for value in values}))
    return tried


def smart_family() -> list[str]:
    """One name for each way in which the 3,600 SMART combinations can rank.

    The query's normalizer, and the divisor that makes its `l` an `L`, scale all scores alike. A chunk's `c`
    cancels that divisor too. Under any other normalizer the two df factors are just multiplied, and can swap sides.
    """
    order = list(DF_LETTERS)
    return [
        f"{tf}{df}{normalizer}.{query_tf}{query_df}c"
        for tf, df, normalizer in product(TF_LETTERS, DF_LETTERS, NORMALIZERS)
        for query_tf, query_df in product(TF_LETTERS, DF_LETTERS)
        if query_tf != "L" and (tf != "L" if normalizer == "c" else order.index(df) <= order.index(query_df))
    ]


@cache
def without_query_tf(scheme: str) -> str:
    """A scheme that ranks a query alike if no term of it is repeated: each tf letter then gives every term a 1."""
    return re.sub(r"^(\w{3}\.)\w", r"\1n", scheme)


def _sweep(scheme: str, parameter: str, values: tuple[float, ...]) -> Sweep:
    name, given = _split(scheme)
    given.pop(parameter, None)
    return Sweep(_joined(name, given), parameter, values)


def _split(scheme: str) -> tuple[str, dict[str, str]]:
    name, _, listed = parse_scheme(scheme).name.partition(":")
    return name, dict(item.split("=") for item in listed.split(",") if item)


def _joined(name: str, parameters: dict[str, str]) -> str:
    return parse_scheme(f"{name}:{','.join(map('='.join, parameters.items()))}").name
