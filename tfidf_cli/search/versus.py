"""Why one document outranks another for a query: the term that decides it, and the factor within that term."""

import math
from collections.abc import Callable
from typing import NamedTuple

from tfidf_cli.scoring.explanation import Factor, Part, TermScore
from tfidf_cli.search.explain import Explanation


class Versus(NamedTuple):
    first: Explanation
    second: Explanation
    winner: Explanation | None  # None if neither is listed, or both are the same chunk
    sentence: str
    term: str | None = None  # the one with the widest gap in the winner's favour
    part: str | None = None  # likewise, among that term's parts
    factor: str | None = None  # the one with the largest ratio in that part, if both chunks have the part


def paired_terms(first: Explanation, second: Explanation) -> list[tuple[TermScore, TermScore]]:
    """Each term's share in both. A share that only one of them has is 0 in the other."""
    ours, theirs = ({(term.term, term.stem): term for term in each.terms} for each in (first, second))
    absent = {name: term._replace(tf=0, contribution=0.0, parts=()) for name, term in (ours | theirs).items()}
    return [(ours.get(name, nothing), theirs.get(name, nothing)) for name, nothing in absent.items()]


def versus(
    first: Explanation, second: Explanation, name_of: Callable[[Explanation], str] = lambda each: each.id
) -> Versus:
    """Both must explain one query under one scheme. `name_of` says what the sentence calls each."""
    winner, loser = sorted((first, second), key=lambda each: (each.rank is None, -each.score, each.rank))
    ahead, behind = name_of(winner), name_of(loser)
    if first.hit.chunk == second.hit.chunk:
        return Versus(first, second, None, "These are the same chunk, so nothing separates them.")
    if winner.rank is None:
        return Versus(first, second, None, f"Neither is listed: {ahead} {winner.why_not}; {behind} {loser.why_not}.")
    if loser.rank is None:
        return Versus(first, second, winner, f"Only {ahead} is listed: {behind} {loser.why_not}.")
    if winner.score == loser.score:
        return Versus(first, second, winner, f"They tie, so {ahead} comes first by its path or id, then position.")

    ours, theirs = max(paired_terms(winner, loser), key=lambda pair: pair[0].contribution - pair[1].contribution)
    their_parts = {part.name: part for part in theirs.parts if part.value}
    part = max(ours.parts, key=lambda part: part.value - getattr(their_parts.get(part.name), "value", 0.0))
    factor, reason = _reason(ours, theirs, part, their_parts.get(part.name), behind)
    subject = f'"{ours.term}"' if ours.stem else ours.term
    sentence = (
        f"{ahead} outranks {behind} by {winner.score - loser.score:.4g}, and gains most on {subject} "
        f"({_against(ours.contribution, theirs.contribution)}){reason}."
    )
    return Versus(first, second, winner, sentence, ours.term, part.name, factor)


def _reason(ours: TermScore, theirs: TermScore, part: Part, other: Part | None, behind: str) -> tuple[str | None, str]:
    """The deciding factor's name, and the end of the sentence."""
    if ours.stem and not theirs.contribution and not theirs.tf:
        return None, f", which the chunk of {behind} lacks"
    where = f", chiefly in the {part.name} part" if len(ours.parts) > 1 else ""
    if other is None or not (pairs := list(zip(part.factors, other.factors, strict=False))):
        return None, f"{where} ({_against(part.value, other.value if other else 0)})" if where else ""
    factor, their_factor = max(pairs, key=lambda pair: _advantage(*pair))
    own_counts = {"tf": ours.tf}, {"tf": theirs.tf}
    inputs, their_inputs = (
        (counts if ours.stem and part is ours.parts[0] else {}) | dict(each.inputs)
        for counts, each in zip(own_counts, (part, other), strict=True)
    )
    causes = [
        f"{symbol} {_against(value, their_inputs[symbol])}"
        for symbol, value in inputs.items()
        if symbol in factor.formula and symbol != factor.formula and their_inputs.get(symbol, value) != value
    ]
    name = "tf factor" if factor.name == "tf" != factor.formula else factor.name
    comparison = "smaller" if factor.value < their_factor.value else "larger"
    because = f", from {' and '.join(causes)}" if causes else ""
    return factor.name, f"{where}: its {name} is {comparison} ({_against(factor.value, their_factor.value)}){because}"


def _advantage(ours: Factor, theirs: Factor) -> float:
    """How many times larger this factor makes our weight than theirs."""
    more, less = (theirs.value, ours.value) if ours.name == "normalizer" else (ours.value, theirs.value)
    return more / less if less else math.inf


def _against(ours: float, theirs: float) -> str:
    return " against ".join(f"{value:,.0f}" if value >= 1000 else f"{value:.4g}" for value in (ours, theirs))
