"""The named numbers that a score is made of."""

from typing import Any, NamedTuple

Inputs = tuple[tuple[str, float], ...]  # the values of the symbols in some formulas


class Factor(NamedTuple):
    """One multiplicand of a weight, or the divisor if it is named "normalizer"."""

    name: str
    formula: str
    value: float


class Part(NamedTuple):
    """One summand of a term's contribution: the query's weight times the document's."""

    name: str  # "text" under every scheme; `blend` has several more
    value: float
    query_weight: float
    weight: float
    query_factors: tuple[Factor, ...] = ()
    factors: tuple[Factor, ...] = ()
    inputs: Inputs = ()


class TermScore(NamedTuple):
    term: str  # as it was written in the query
    stem: str  # as the index holds it
    tf: int
    df: int
    contribution: float
    parts: tuple[Part, ...]
    query_tf: int = 1
    feedback: float = 0.0  # the weight that feedback added to it
    sources: tuple[str, ...] = ()  # the ids of the results that feedback took it from

    def to_dict(self) -> dict[str, Any]:
        """The term as JSON has it."""
        shown = {name: getattr(self, name) for name in ("term", "stem", "tf", "df", "contribution")}
        added = {"feedback": self.feedback, "sources": list(self.sources)} if self.feedback else {}
        return shown | {"parts": {part.name: part.value for part in self.parts}} | added
