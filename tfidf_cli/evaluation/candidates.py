"""The schemes that tuning chooses among."""

from itertools import product
from typing import NamedTuple

from tfidf_cli.scoring.bm25 import BM25
from tfidf_cli.scoring.scheme import NAMED, parse_scheme
from tfidf_cli.scoring.smart import DF_LETTERS, NORMALIZERS, TF_LETTERS, Smart

SLOPES = tuple(step / 20 for step in range(1, 21))
B_VALUES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 1.0)
K1_VALUES = (0.3, 0.6, 0.9, 1.2, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0)
_WEIGHT_FACTORS = (0.0, 0.5, 1.0, 2.0, 4.0)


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
    model = parse_scheme(scheme).model
    if isinstance(model, BM25):
        return _sweep(scheme, "b", B_VALUES)
    if isinstance(model, Smart) and model.document.letters[2] != "n":
        return _sweep(scheme, "slope", SLOPES)
    return None


def sweeps(scheme: str) -> list[Sweep]:
    """Over slope, or k1 and b, or each weight of a blend. One that is given stays fixed while another is free."""
    model, (name, given) = parse_scheme(scheme).model, _split(scheme)
    if isinstance(model, Smart):
        return list(filter(None, [length_sweep(scheme)]))
    if isinstance(model, BM25):
        if list(given) == ["k1"]:
            return [_sweep(scheme, "b", B_VALUES)]
        if list(given) == ["b"]:
            return [_sweep(scheme, "k1", K1_VALUES)]
        return [_sweep(with_value(name, "k1", k1), "b", B_VALUES) for k1 in K1_VALUES]
    usual = parse_scheme(name).model._asdict()
    free = [key for key in usual if key not in given] or list(usual)
    tried = {key: sorted({usual[key] * factor for factor in _WEIGHT_FACTORS}) for key in free}
    _, keys = NAMED[name]
    return [
        _sweep(scheme, key, tuple(each for each in tried[key] if keys[key].parse(str(each)) is not None))
        for key in free
    ]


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


def _sweep(scheme: str, parameter: str, values: tuple[float, ...]) -> Sweep:
    name, given = _split(scheme)
    given.pop(parameter, None)
    return Sweep(_joined(name, given), parameter, values)


def _split(scheme: str) -> tuple[str, dict[str, str]]:
    name, _, listed = parse_scheme(scheme).name.partition(":")
    return name, dict(item.split("=") for item in listed.split(",") if item)


def _joined(name: str, parameters: dict[str, str]) -> str:
    return parse_scheme(f"{name}:{','.join(map('='.join, parameters.items()))}").name
