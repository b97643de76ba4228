"""The query tree: conditions on whole documents. `Phrase` and `Prefix` of `query.query` are leaves of it too."""

from typing import NamedTuple, TypeAlias

from tfidf_cli.query.query import Phrase, Prefix


class Term(NamedTuple):
    key: int
    field: str  # an inverted field of the schema


class Value(NamedTuple):
    """One of a field's values is this text, or contains it."""

    field: str
    text: str
    contains: bool


class Range(NamedTuple):
    """One of a field's values is a date, or else a number, from `low` to `high`."""

    field: str
    low: float
    high: float
    of_dates: bool = True


class Within(NamedTuple):
    path: str  # absolute


class Glob(NamedTuple):
    patterns: tuple[str, ...]
    folder: str | None  # that they are written from, if it is not the index's parent


class Type(NamedTuple):
    name: str  # a role, language or format


class And(NamedTuple):
    children: "tuple[Node, ...]"


class Or(NamedTuple):
    children: "tuple[Node, ...]"


class Not(NamedTuple):
    child: "Node"


Node: TypeAlias = Term | Phrase | Prefix | Value | Range | Within | Glob | Type | And | Or | Not
