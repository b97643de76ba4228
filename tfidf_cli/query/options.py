"""What a search takes besides its query and scheme, checked before anything is read."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from tfidf_cli.errors import InputError

if TYPE_CHECKING:
    from datetime import date
    from typing import TypedDict

    _Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

    class Filters(TypedDict, total=False):
        """The keywords of `Index.search`."""

        per_document: int  # chunks; 1 by default
        require_all: bool  # only documents with every word
        exclude: str | Iterable[str]  # no document with one of these words or "phrases"
        match: str | None  # only documents that satisfy this Boolean expression
        within: _Paths  # only these folders or files
        globs: str | Iterable[str]
        glob_base: str | None  # the folder that globs are written from; by default the index's parent
        types: str | Iterable[str]
        exclude_types: str | Iterable[str]
        where: str | Iterable[str]  # conditions on fields, such as "from~acme"
        since: str | float | date | None  # a date, a time, or an age such as "2d"
        until: str | float | date | None
        sort: str | None  # "score", "date" or "path"
        plain: bool  # no phrases, prefixes or spelling correction
        semantic: bool  # count meaning too; needs the extra of that name
        model: str | os.PathLike[str] | None  # for `semantic`: owner/name on Hugging Face, or a folder


ALL = sys.maxsize  # as a limit
SORTS = ("score", "date", "path")
_LISTS = ("exclude", "within", "globs", "types", "exclude_types", "where")


class Options(NamedTuple):
    limit: int = 10
    per_document: int = 1
    plain: bool = False
    semantic: bool = False
    model: str | None = None
    sort: str | None = None
    glob_base: str | None = None
    # From here on, each narrows the search if it is true.
    require_all: bool = False
    exclude: tuple[str, ...] = ()
    match: str | None = None
    within: tuple[str, ...] = ()  # absolute
    globs: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    exclude_types: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    since: float | None = None  # in seconds since the epoch, and never 0
    until: float | None = None

    @property
    def narrows(self) -> bool:
        return any(self[7:])


def make_options(limit: int | None, filters: "Filters") -> Options:
    """Raises InputError for a keyword or a value that is not usable."""
    limit = ALL if limit is None else _count("limit", limit)
    if not filters:
        return Options(limit)
    values: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
    if unknown := sorted(filters.keys() - Options._fields):
        known = ", ".join(Options._fields[1:])
        raise InputError(f"A search takes no keyword {unknown[0]!r}.", f"Its keywords are: scheme, limit, {known}.")
    for name, value in values.items():
        if name in _LISTS:
            is_one = isinstance(value, str | os.PathLike | Mapping) or not isinstance(value, Iterable)
            values[name] = tuple([_text(name, each) for each in ([value] if is_one else value)])
        elif name in ("since", "until"):
            from tfidf_cli.query.times import period

            values[name] = period(value)[name == "until"] or 1e-9
        elif name == "per_document":
            values[name] = _count(name, value)
        elif name in ("match", "sort", "glob_base", "model"):
            values[name] = os.path.abspath(value) if isinstance(value, os.PathLike) else _text(name, value)
    if values.get("sort", "score") not in SORTS:
        raise InputError(f"There is no order {values['sort']!r}.", f"Use one of {', '.join(SORTS)}.")
    values["within"] = tuple(map(os.path.abspath, values.get("within", ())))
    return Options(limit, **values)


def _count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 1:
        raise InputError(f"The {name} must be a whole number of at least 1, not {value!r}.", "Give such a number.")
    return min(int(value), ALL)


def _text(name: str, value: object) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or ("\0" in text and name in ("within", "globs", "glob_base", "model")):
        raise InputError(f"{name} takes text, not {value!r:.80}.", "Give a string, or a list where it may be repeated.")
    return text
