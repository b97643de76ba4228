"""Schemes by name: parsing `NAME:key=value,key=value`, and printing it back."""

import math
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any, NamedTuple

from tfidf_cli.errors import SchemeError
from tfidf_cli.scoring.blend import Blend
from tfidf_cli.scoring.bm25 import BM25
from tfidf_cli.scoring.smart import DF_LETTERS, IDF_VARIANTS, LOGS, NORMALIZERS, TF_LETTERS, Smart, Weighting

DEFAULT_SCHEME = "blend"

_LETTERS = (("tf", TF_LETTERS), ("df", DF_LETTERS), ("normalizer", NORMALIZERS))
# Salton and Buckley's letters of 1988, and today's for each.
_LETTERS_1988 = (
    ("1988 tf", {"b": "b", "t": "n", "n": "a"}),
    ("1988 df", {"x": "n", "f": "t", "p": "p"}),
    ("1988 normalizer", {"x": "n", "c": "c"}),
)


class _Key(NamedTuple):
    allowed: str
    parse: Callable[[str], Any]  # gives None for a value that is not allowed


def _number(low: float, high: float) -> _Key:
    def parse(text: str) -> float | None:
        try:
            value = float(text)
        except ValueError:
            return None
        return value if math.isfinite(value) and low <= value <= high else None

    return _Key(f"a number from {low:g} to {high:g}", parse)


def _choice(options: Collection[str]) -> _Key:
    return _Key(f"one of {', '.join(options)}", lambda text: text if text in options else None)


_SMART_KEYS = {
    "log": _choice(LOGS),
    "a": _number(0, 1),
    "slope": _number(0, 1),
    "pivot": _number(1e-9, 1e12),
    "alpha": _number(0, 10),
    "idf": _choice(IDF_VARIANTS),
}
# The schemes that have a name of their own: how each is made, and its keys.
NAMED: dict[str, tuple[Callable[..., Any], dict[str, _Key]]] = {
    "blend": (
        Blend,
        dict.fromkeys(Blend._fields, _number(0, 100)) | {"burst": _number(0, 2), "pieces": _number(0.01, 1)},
    ),
    "bm25": (BM25, {"k1": _number(0, 1e6), "b": _number(0, 1)}),
}


class Scheme(NamedTuple):
    name: str  # parses to the same scheme
    model: Smart | BM25 | Blend
    translated_from: str | None = None  # the name in the letters of 1988

    def __str__(self) -> str:
        return self.name


@lru_cache(maxsize=256)
def parse_scheme(text: str) -> Scheme:
    name, _, listed = (part.strip() for part in text.partition(":"))
    if name.lower() in NAMED:
        make, keys = NAMED[name.lower()]
        values = _parameters(name, listed, keys)
        return Scheme(_printed(name.lower(), values), make(**values))
    sides = name.split(".")
    if [len(side) for side in sides] != [3, 3]:
        raise SchemeError(
            f"There is no scheme {name!r}.", f"Use {', '.join(NAMED)}, or SMART letters such as lnc.ltc or Lnu.ltu."
        )
    is_old = "f" in name or "x" in name or any(side[0] == "t" for side in sides)
    if is_old:
        _check_letters(name, sides, _LETTERS_1988)
        sides = ["".join(new[letter] for letter, (_, new) in zip(side, _LETTERS_1988, strict=True)) for side in sides]
    _check_letters(name, sides, _LETTERS)
    values = _parameters(name, listed, _SMART_KEYS)
    shared = {key: value for key, value in values.items() if key in Weighting._fields}
    model = Smart(
        Weighting(sides[0], **shared), Weighting(sides[1], **shared), values.get("slope"), values.get("pivot")
    )
    return Scheme(_printed(".".join(sides), values), model, name if is_old else None)


def _check_letters(name: str, sides: list[str], tables: tuple[tuple[str, Collection[str]], ...]) -> None:
    for side in sides:
        for letter, (kind, allowed) in zip(side, tables, strict=True):
            if letter not in allowed:
                raise SchemeError(f"{letter!r} in {name} is not a {kind} letter.", f"Use one of {', '.join(allowed)}.")


def _parameters(name: str, listed: str, keys: dict[str, _Key]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for item in listed.split(",") if listed else ():
        key, _, text = (part.strip() for part in item.partition("="))
        if key not in keys:
            raise SchemeError(f"{name} has no key {key!r}.", f"Its keys are: {', '.join(keys) or 'none'}.")
        if key in values:
            raise SchemeError(f"The key {key} is given twice.", "Give it once.")
        values[key] = keys[key].parse(text)
        if values[key] is None:
            raise SchemeError(
                f"{text!r} is not a value for {key}.", f"Use {keys[key].allowed}, as in {name}:{key}=VALUE."
            )
    return values


def _printed(name: str, values: dict[str, Any]) -> str:
    listed = ",".join(f"{key}={str(value).removesuffix('.0')}" for key, value in values.items())
    return f"{name}:{listed}" if listed else name
