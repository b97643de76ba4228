"""Schemes by name: parsing `NAME:key=value,key=value`, and printing it back.

A named scheme is a module of this package that has `KEYS` and a `Model`, which takes them as keywords.
"""

import os
from collections.abc import Collection
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from tfidf_cli.errors import SchemeError

DEFAULT_SCHEME = "blend"

# Each key has its lowest and highest number, or its choices.
Keys = dict[str, tuple[Any, ...]]
FEEDBACK_KEYS: Keys = {"feedback": ("rm3", "rocchio"), "fb_docs": (1, 1000), "fb_terms": (1, 1000), "fb_weight": (0, 1)}
_WHOLE_NUMBERS = ("fb_docs", "fb_terms")
# Salton and Buckley's letters of 1988, and today's for each.
_LETTERS_1988 = (
    ("1988 tf", {"b": "b", "t": "n", "n": "a"}),
    ("1988 df", {"x": "n", "f": "t", "p": "p"}),
    ("1988 normalizer", {"x": "n", "c": "c"}),
)


class Scheme(NamedTuple):
    name: str  # parses to the same scheme
    model: Any  # the `Model` of its module
    parameters: dict[str, Any]  # for the model
    feedback: dict[str, Any]  # those of FEEDBACK_KEYS that were given
    translated_from: str | None = None  # the name in the letters of 1988

    def __str__(self) -> str:
        return self.name


def named_models() -> list[str]:
    names = sorted(name[:-3] for name in os.listdir(os.path.dirname(__file__)) if name.endswith(".py"))
    return [name for name in names if _module_of(name)]


def keys_of(name: str) -> Keys:
    """The keys of a named scheme or of SMART letters, other than those of feedback."""
    if module := _module_of(name):
        return module.KEYS  # type: ignore[no-any-return]
    from tfidf_cli.scoring.letters import IDF_VARIANTS, LOGS

    return {"log": LOGS, "a": (0, 1), "slope": (0, 1), "pivot": (1e-9, 1e12), "alpha": (0, 10), "idf": (*IDF_VARIANTS,)}


@lru_cache(maxsize=256)
def parse_scheme(text: str) -> Scheme:
    name, _, listed = (part.strip() for part in text.partition(":"))
    module, fixed, old_name = _module_of(name.lower()), {}, None
    if module:
        name = name.lower()
    else:
        name, old_name = _smart_letters(name)
        module, fixed = import_module("tfidf_cli.scoring.smart"), {"sides": name}
    values = _parameters(name, listed, keys_of(name) | FEEDBACK_KEYS)
    printed = ",".join(f"{key}={str(value).removesuffix('.0')}" for key, value in values.items())
    feedback = {key: values.pop(key) for key in FEEDBACK_KEYS if key in values}
    if feedback and "feedback" not in feedback:
        raise SchemeError(f"{min(feedback)} has no effect without feedback.", "Add feedback=rm3 or feedback=rocchio.")
    return Scheme(f"{name}:{printed}" if printed else name, module.Model, fixed | values, feedback, old_name)


def _module_of(name: str) -> Any:
    if not (
        name.isascii() and name.isalnum() and os.path.exists(os.path.join(os.path.dirname(__file__), f"{name}.py"))
    ):
        return None
    module = import_module(f"tfidf_cli.scoring.{name}")
    return module if hasattr(module, "KEYS") else None


def _smart_letters(name: str) -> tuple[str, str | None]:
    """The name in today's letters, and as it was given if that was in those of 1988."""
    from tfidf_cli.scoring.letters import DF_LETTERS, NORMALIZERS, TF_LETTERS

    sides = name.split(".")
    if [len(side) for side in sides] != [3, 3]:
        advice = f"Use {', '.join(named_models())}, or SMART letters such as lnc.ltc or Lnu.ltu."
        raise SchemeError(f"There is no scheme {name!r}.", advice)
    is_old = "f" in name or "x" in name or any(side[0] == "t" for side in sides)
    if is_old:
        _check_letters(name, sides, _LETTERS_1988)
        sides = ["".join(new[letter] for letter, (_, new) in zip(side, _LETTERS_1988, strict=True)) for side in sides]
    _check_letters(name, sides, (("tf", TF_LETTERS), ("df", DF_LETTERS), ("normalizer", NORMALIZERS)))
    return ".".join(sides), name if is_old else None


def _check_letters(name: str, sides: list[str], tables: tuple[tuple[str, Collection[str]], ...]) -> None:
    for side in sides:
        for letter, (kind, allowed) in zip(side, tables, strict=True):
            if letter not in allowed:
                raise SchemeError(f"{letter!r} in {name} is not a {kind} letter.", f"Use one of {', '.join(allowed)}.")


def _parameters(name: str, listed: str, keys: Keys) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for item in listed.split(",") if listed else ():
        key, _, text = (part.strip() for part in item.partition("="))
        if key not in keys:
            raise SchemeError(f"{name} has no key {key!r}.", f"Its keys are: {', '.join(keys)}.")
        if key in values:
            raise SchemeError(f"The key {key} is given twice.", "Give it once.")
        allowed, is_choice = keys[key], isinstance(keys[key][0], str)
        try:
            values[key] = text if is_choice else int(text) if key in _WHOLE_NUMBERS else float(text)
            if not (text in allowed if is_choice else allowed[0] <= values[key] <= allowed[1]):
                raise ValueError
        except ValueError:
            wanted = f"one of {', '.join(allowed)}" if is_choice else f"a number from {allowed[0]:g} to {allowed[1]:g}"
            raise SchemeError(
                f"{text!r} is not a value for {key}.", f"Use {wanted}, as in {name}:{key}=VALUE."
            ) from None
    return values
