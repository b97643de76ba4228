"""Where the definitions in a text begin and end, as the chunker needs to know."""

import re
from bisect import bisect_left, bisect_right
from functools import cache

from tfidf_cli.analysis.definitions import match_definitions
from tfidf_cli.analysis.syntax import CODE

_MAX_LEAD = 4000  # bytes of comments and decorators that stay with a definition
_MAX_SIBLINGS = 64  # definitions stepped over in search of an outer one
_SPACE, _CLOSING_BRACE = b" }"
_LEAD_MARKS = (b"/", b"*", b"#", b"@", b"[", b"template")


class Scopes:
    """The definitions of one text. A definition's place is the offset of its line."""

    def __init__(self, text: bytes, syntax: str) -> None:
        matches = match_definitions(text, syntax)
        self._text = text
        self._is_code = syntax in CODE
        self._lines = list(map(re.Match.start, matches))
        self._names = [match[match.lastindex or 0] for match in matches]
        self._ends: dict[int, int] = {}
        self._opened = {self._lead(0): 0} if matches else {}  # boundary: the definition that it leads to

    def names_between(self, start: int, end: int) -> bytes:
        return b" ".join(self._names[bisect_left(self._lines, start) : bisect_left(self._lines, end)])

    def boundary(self, low: int, high: int) -> int:
        """The last start of a definition in (low, high], a top-level one if possible, or 0 if there is none."""
        text, lines = self._text, self._lines
        nested = 0
        for index in range(min(bisect_right(lines, high), len(lines) - 1), bisect_right(lines, low) - 1, -1):
            first = text[lines[index]]
            is_nested = first <= _SPACE
            if first == _CLOSING_BRACE or (is_nested and nested) or lines[index] > high + _MAX_LEAD:
                continue
            if low < (lead := self._lead(index)) <= high:
                self._opened[lead] = index
                if not is_nested:
                    return lead
                nested = lead
        return nested

    def name_at(self, start: int) -> str:
        """In code, the name of the definition that begins at `start` or surrounds it."""
        if not self._is_code:
            return ""
        index = self._opened.get(start)
        if index is None:
            index = self._surrounding(start)
        return "" if index is None else self._names[index].decode(errors="ignore")

    def _lead(self, index: int) -> int:
        """Where a definition starts, with the comment, decorators or return type on the lines above it."""
        text, line = self._text, self._lines[index]
        floor = self._lines[index - 1] if index else -1
        if index and text.find(b"\n", floor) + 1 == line:  # one of a run of constants, the commonest case
            return line
        # Usually all of that is one paragraph, with no other code in it.
        gap = text.rfind(b"\n\n", max(floor, line - _MAX_LEAD, 0), line)
        if gap < 0 and (index or line > _MAX_LEAD):
            above = text.rfind(b"\n", 0, max(line - 1, 0)) + 1
            return above if above > floor and text[above:line].lstrip().startswith(_LEAD_MARKS) else line
        start = gap + 2 if gap >= 0 else 0
        lead = text[start:line].strip()
        is_return_type = b"\n" not in lead and not lead.endswith((b";", b"}", b")"))
        return start if is_return_type or lead.startswith(_LEAD_MARKS) else line

    def _surrounding(self, offset: int) -> int | None:
        last = bisect_right(self._lines, offset) - 1
        depth = _MAX_LEAD
        for index in range(last, max(last - _MAX_SIBLINGS, -1), -1):
            opening = self._text[self._lines[index] : self._lines[index] + 32]
            indent = len(opening) - len(opening.lstrip(b" \t"))
            if indent < depth:
                if offset < self._end(index, indent):
                    return index
                if indent == 0:
                    break
                depth = indent
        return None

    def _end(self, index: int, indent: int) -> int:
        if index not in self._ends:
            closer = _closer(indent).search(self._text, self._lines[index])
            self._ends[index] = closer.start() + 1 if closer else len(self._text)
        return self._ends[index]


@cache
def _closer(indent: int) -> re.Pattern[bytes]:
    """Matches a line that ends a definition at this indent. Labels, opening braces and #if lines don't."""
    return re.compile(rb"\n[ \t]{0,%d}+(?:[}\]@]|/\*|#\s?define|(?!where\b)\w++(?!:))" % indent)
