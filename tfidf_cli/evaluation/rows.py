"""The lines of qrels and of runs, each of which has a query, a document and a number."""

import re
from collections.abc import Callable, Iterator
from math import isnan
from typing import Any, NamedTuple

from tfidf_cli.errors import InputError

_HEADER_WINDOW = 10  # lines
_QUERY, _DOCUMENT = "(q|query|topic)[-_ ]?(id)?", "(corpus|doc|document|p)[-_ ]?(id|no)?"


class Layout(NamedTuple):
    noun: str  # what a line is
    shape: str  # the advice for one that is not
    headings: tuple[str, ...]  # patterns for the name of the number's column, the preferred one first
    columns: dict[int, tuple[int, ...]]  # by how many fields a line has, where the three are if there is no header
    parse: Callable[[str], Any]  # gives the number, or raises ValueError


def parse_number(value: Any) -> float:
    """A number, however a spreadsheet wrote it, or else ValueError."""
    number = float(value.replace("−", "-").replace(",", ".") if isinstance(value, str) else value)
    if isnan(number):
        raise ValueError(value)
    return number


class Rows:
    """A header, if there is one, says which column is which."""

    def __init__(self, path: str, text: str, layout: Layout) -> None:
        self._path, self._lines, self._layout = path, text.split("\n"), layout
        self._columns, self._start = layout.columns, 0
        self.heading = ""  # the pattern that the header has, if any
        self.width = 0  # the number of fields in the first row, once that has been read
        for number, line in enumerate(self._lines[:_HEADER_WINDOW], 1):
            for fields in _splittings(line.lower()):
                for heading in layout.headings:
                    found = [_position(pattern, fields) for pattern in (_QUERY, _DOCUMENT, heading)]
                    if min(found) >= 0:
                        self._columns = dict.fromkeys(range(max(found) + 1, len(fields) + 1), tuple(found))
                        self._start, self.heading = number, heading
                        return

    def __iter__(self) -> Iterator[tuple[str, str, Any]]:
        for number, line in enumerate(self._lines[self._start :], self._start + 1):
            if not line.strip().strip(' \t,;"') or line.lstrip().startswith(("#", "```")):
                continue
            if row := self._row(line):
                yield row
            elif self.width or self.heading or any(map(str.isdigit, line.split()[0])):  # or else it is a title
                cause = f"{self._path}, line {number}: {line.strip()!r:.80} is not {self._layout.noun}."
                raise InputError(cause, self._layout.shape)

    def _row(self, line: str) -> tuple[str, str, Any] | None:
        """Every row is laid out like the first, so that one which lacks a field is not misread."""
        for fields in _splittings(line):
            if columns := self._columns.get(len(fields)):
                query, document, value = columns
                try:
                    row = fields[query], fields[document], self._layout.parse(fields[value])
                except ValueError:
                    return None
                if not (self.width or self.heading):
                    self._columns = {len(fields): columns}
                self.width = self.width or len(fields)
                return row
        return None


def _position(pattern: str, fields: list[str]) -> int:
    return next((at for at, name in enumerate(fields) if re.fullmatch(pattern, name)), -1)


def _splittings(line: str) -> Iterator[list[str]]:
    """Ids may hold spaces where tabs part them, and commas where white space does."""
    line = line.strip("\t,; ")
    for delimiter in ("\t", None, ";", ","):
        if (delimiter or "") in line:
            fields = line.split(delimiter)
            fields = [field.strip().strip('"') for field in fields] if delimiter or '"' in line else fields
            if fields and all(fields) and not fields[0].endswith((",", ";")):
                yield fields
