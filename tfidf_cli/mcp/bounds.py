"""Fitting an answer into the number of characters that an agent asked for."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

from tfidf_cli.errors import InputError
from tfidf_cli.render.json_forms import Json
from tfidf_cli.render.text import compact_json

_NAMES = ("id", "path", "scheme")  # of no use unless whole
_SHORTEST_TEXT = 16
_CHARS_PER_ITEM = 16  # a list is cut to as many items as a text is to this many characters


def fitted(head: Json, key: str, entries: Iterable[Json], max_chars: int) -> Json:
    """`head` with as many of `entries` under `key` as fit, and `truncated`. Entries are read only as far as needed.

    If not even one fits, the longest texts and lists are cut until it does.
    """
    kept: list[Json] = []
    answer = head | {key: kept, "truncated": False}
    size = len(compact_json(answer))
    for entry in entries:
        size += len(compact_json(entry)) + 1
        if size > max_chars and kept:
            answer["truncated"] = True
            break
        kept.append(entry)
    if len(compact_json(answer)) <= max_chars:
        return answer
    answer["truncated"] = True
    for candidate in (answer, answer | {key: []}):
        if cut := _longest_that_fits(candidate, max_chars):
            return cut
    raise InputError(f"The answer does not fit in {max_chars} characters.", "Raise max_chars.")


def _longest_that_fits(answer: Json, max_chars: int) -> Json | None:
    lengths = range(_SHORTEST_TEXT, max_chars)
    fitting = bisect_right(lengths, max_chars, key=lambda length: len(compact_json(_cut(answer, length))))
    return _cut(answer, lengths[fitting - 1]) if fitting else None


def _cut(value: Any, length: int) -> Any:
    if isinstance(value, dict):
        return {name: each if name in _NAMES else _cut(each, length) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_cut(each, length) for each in value[: length // _CHARS_PER_ITEM]]
    return value[: length - 1] + "…" if isinstance(value, str) and len(value) > length else value
