"""Numbers with as many digits as their reader needs."""

import math
from collections.abc import Sequence


def decimals_for(largest: float, digits: int) -> int:
    """The decimal places that give `digits` significant digits to a number of this size."""
    return min(max(digits - 1 - math.floor(math.log10(largest)), 0), 12) if largest > 0 else digits


def score_text(score: float) -> str:
    return f"{score:.{max(decimals_for(abs(score), 3), 3)}f}"


def share_text(share: float, score: float) -> str:
    """A summand of `score`, to the three digits that matter in it."""
    return f"{share:.{max(decimals_for(abs(score), 3), 1)}f}"


def exact_texts(values: Sequence[float]) -> list[str]:
    """A column of numbers, precise enough to check on a calculator, with their points aligned."""
    if all(float(value).is_integer() for value in values):
        return [f"{value:,.0f}" for value in values]
    places = max(decimals_for(max(map(abs, values)), 4), 4)
    return [f"{value:.{places}f}" for value in values]


def exact_text(value: float | str) -> str:
    if isinstance(value, str):
        return value
    (text,) = exact_texts([value])
    return text.rstrip("0").rstrip(".") if "." in text and float(text) == value else text


def size_text(size: float) -> str:
    power = min(int(math.log10(max(size, 1))) // 3, 4)
    return f"{size / 1000**power:.1f} {'kMGT'[power - 1]}B" if power else f"{size:.0f} bytes"
