"""Turn the keys of a record, of front matter or of a document's properties into fields."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from tfidf_cli.document import Fields

MAX_FIELDS = 100
MAX_VALUES = 256  # in one field
MAX_VALUE_LENGTH = 2000
MAX_NAME_LENGTH = 100
MAX_DEPTH = 4  # of lists and mappings under a key
LEFT_OUT = "left_out"  # the field that names the keys that are past a limit, so that none is lost unseen

_DATE_FORMATS = ["%Y", "%Y-%m", "%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d.%m.%Y", "%Y/%m/%d %H:%M:%S"]
_DATE_FORMATS += ["%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %Y"]


def to_fields(items: Iterable[tuple[object, object]]) -> Fields | None:
    """Return the fields of some keys and values, or None if there are none. Nested keys are joined with dots."""
    fields: dict[str, dict[str, None]] = {}
    left_out: dict[str, None] = {}
    for key, value in items:
        name = _text(key).lower()
        found: list[tuple[str, str]] = []
        if len(fields) >= MAX_FIELDS or _flatten(name, value, found, MAX_DEPTH, 4 * MAX_VALUES) < 0:
            left_out[name[:MAX_NAME_LENGTH]] = None
            continue
        for path, text in found:
            if path == "date":
                path, text = ("date", date) if (date := iso_date(text[:100])) else ("date_text", text)
            has_room = len(fields[path]) < MAX_VALUES if path in fields else len(fields) < MAX_FIELDS
            if has_room and 0 < len(text) <= MAX_VALUE_LENGTH and 0 < len(path) <= MAX_NAME_LENGTH:
                fields.setdefault(path, {})[text] = None
            else:
                left_out[path[:MAX_NAME_LENGTH] or "(no name)"] = None
    if left_out:
        fields.setdefault(LEFT_OUT, {}).update(dict.fromkeys(list(left_out)[:MAX_VALUES]))
    return {name: tuple(values) for name, values in fields.items()} or None


def _flatten(name: str, value: Any, found: list[tuple[str, str]], depth: int, budget: int) -> int:
    """Add each scalar to `found`, and return what is left of a budget of nodes, which YAML's aliases can't evade."""
    if not isinstance(value, (str, int, float)) and hasattr(value, "tolist"):  # numpy's arrays and scalars
        value = value.tolist()
    if isinstance(value, (str, int, float)) or not isinstance(value, (Mapping, list, tuple, set, frozenset)):
        if value is not None and value == value and (text := _text(value)):  # NaN stands for a missing value
            found.append((name, text))
        return budget - 1
    if not depth or len(value) > MAX_VALUES:
        return -1
    if isinstance(value, Mapping):
        children = [(f"{name}.{_text(key).lower()}", child) for key, child in value.items()]
    else:
        children = [(name, child) for child in (value if isinstance(value, (list, tuple)) else sorted(value, key=str))]
    for path, child in children:
        if (budget := _flatten(path, child, found, depth - 1, budget)) < 0:
            break
    return budget - 1


def _text(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value).strip()
    return text if text.isascii() else text.encode(errors="replace").decode()


@lru_cache(maxsize=4096)
def iso_date(text: str) -> str:
    """Return a date in ISO 8601, or "" if the text is no date or could be either of two, as 01/02/2024 could."""
    from datetime import UTC, date, datetime

    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text):  # seconds or milliseconds since 1970
        seconds = float(text)
        return datetime.fromtimestamp(seconds if seconds < 1e11 else seconds / 1000, UTC).isoformat()
    with suppress(ValueError):
        return date.fromisoformat(text).isoformat()
    with suppress(ValueError):
        return datetime.fromisoformat(text.removesuffix(" UTC").replace(" +", "+").replace(" -", "-")).isoformat()
    for form in _DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, form).isoformat().removesuffix("T00:00:00")
    if slashed := re.fullmatch(r"(\d\d?)[/-](\d\d?)[/-](\d{4})", text):
        month, day = sorted([int(slashed[1]), int(slashed[2])])
        return iso_date(f"{slashed[3]}-{month}-{day}") if day > 12 or day == month else ""
    with suppress(ValueError, OverflowError):
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(text).isoformat()
    return ""
