"""The named numbers that a score is made of."""

from typing import NamedTuple, TypeVar

from tfidf_cli.arrays import Floats

# Search passes a formula a whole posting list, and explain passes it one posting.
Numbers = TypeVar("Numbers", float, Floats)


class Factor(NamedTuple):
    """One multiplicand of a weight, or the divisor if it is named "normalizer"."""

    name: str
    formula: str
    value: float


class Part(NamedTuple):
    """One summand of a term's contribution: the query's weight times the document's."""

    name: str  # "text" under SMART and bm25; `blend` has several
    value: float
    query_weight: float
    weight: float
    query_factors: tuple[Factor, ...] = ()
    factors: tuple[Factor, ...] = ()
    inputs: tuple[tuple[str, float], ...] = ()  # the values of the symbols in the formulas


class TermScore(NamedTuple):
    term: str  # as it was written in the query
    stem: str  # as the index holds it
    tf: int
    df: int
    contribution: float
    parts: tuple[Part, ...]
    query_tf: int = 1
