"""Reading the times that people type: dates, and ages such as `2d`."""

import math
import time
from datetime import date, datetime, timedelta

from tfidf_cli.errors import InputError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "mo": 30 * 86400, "y": 365 * 86400}
_UNITS = {
    "second": "s",
    "sec": "s",
    "minute": "m",
    "min": "m",
    "hour": "h",
    "day": "d",
    "week": "w",
    "month": "mo",
    "year": "y",
}


def period(when: object) -> tuple[float, float]:
    """The first and last instant of a year, month or day in local time, or one moment twice, in seconds."""
    if isinstance(when, int | float) and not isinstance(when, bool) and math.isfinite(when):
        return when, when
    text = (when.isoformat() if isinstance(when, date) else when).strip() if isinstance(when, date | str) else ""
    age = text.lower().removesuffix("ago").strip()
    if age in ("today", "yesterday"):
        text = (date.today() - timedelta(age == "yesterday")).isoformat()
    unit = age.lstrip("0123456789. ")
    try:
        if seconds := _SECONDS.get(unit) or _SECONDS.get(_UNITS.get(unit.removesuffix("s"), "")):
            return (moment := time.time() - seconds * float(age.removesuffix(unit))), moment
        start = datetime.fromisoformat(text + {4: "-01-01", 7: "-01"}.get(len(text), ""))
        if len(text) > 10:
            return start.timestamp(), start.timestamp()
        stop = start + timedelta({4: 366, 7: 31}.get(len(text), 1))
        return start.timestamp(), math.nextafter(
            (stop if len(text) > 7 else stop.replace(day=1)).timestamp(), -math.inf
        )
    except (ValueError, OverflowError, OSError):
        advice = "Give a date such as 2026-03-01, or an age such as 2d, 3h or 1w."
        raise InputError(f"{when!r} is not a time.", advice) from None
