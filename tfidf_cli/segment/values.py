"""How the values of fields are compared: as folded text, and as numbers or dates."""

import math
from unicodedata import normalize


def folded(value: str) -> bytes:
    return (value.lower() if value.isascii() else normalize("NFKC", value).casefold()).encode("utf-8", "replace")


def as_number(value: str) -> float:
    """A number as itself, a date in ISO 8601 in seconds since the epoch, and anything else as NaN."""
    if not value.lstrip("+-.")[:1].isdigit():
        return math.nan
    try:
        return float(value)
    except ValueError:
        return as_time(value)


def as_time(value: str) -> float:
    """A year, month, day or moment in ISO 8601, in seconds since the epoch, or NaN. It is never 0, which means none."""
    from datetime import datetime

    try:
        return datetime.fromisoformat(value + {4: "-01-01", 7: "-01"}.get(len(value), "")).timestamp() or 1e-9
    except (ValueError, OverflowError, OSError):
        return math.nan
