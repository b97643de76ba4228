"""Lines of styled text, measured and wrapped in terminal cells. Piped output uses them too, so rich is not needed."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple
from unicodedata import category, east_asian_width

from tfidf_cli.render.text import visible

# Styles are in rich's notation, and keep to the 16 colours that follow the user's theme.
PATH, STRONG, FAINT, MATCH, GOOD, BAD = "bold blue", "bold", "dim", "bold yellow", "green", "red"
_SHORTEST_PIECE = 8  # cells of a word that has to be broken anyway
_LOOKAHEAD = 4  # characters for each cell of a line: enough for the next word too, and for combining marks


class Span(NamedTuple):
    text: str  # safe to print: make it with `span`
    style: str = ""
    link: str | None = None  # the absolute path that a click opens, perhaps with a NUL and a URL's fragment


Line = list[Span]


def span(text: str, style: str = "", link: str | None = None) -> Span:
    return Span(visible(text), style, link)


def marked(text: str, marks: Iterable[tuple[int, int]]) -> Line:
    """`text` with these ranges, which are in order and apart, shown as matches."""
    line, done = [], 0
    for start, stop in marks:
        line += [span(text[done:start]), span(text[start:stop], MATCH)]
        done = stop
    return [*line, span(text[done:])]


def plain(line: Line) -> str:
    return "".join([each.text for each in line])


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells_of, text))


@cache
def _cells_of(char: str) -> int:
    return 0 if category(char) in ("Mn", "Me", "Cf") else 2 if east_asian_width(char) in "WF" else 1


def width_of(line: Line) -> int:
    return cells(plain(line))


def shortened(text: str, width: int, keep_end: bool = False) -> str:
    """`text` in at most `width` cells, with an ellipsis where it was cut."""
    if cells(text) <= width:
        return text
    return "…" + _start_of(text[::-1], width - 1)[::-1] if keep_end else _start_of(text, width - 1) + "…"


def _start_of(text: str, width: int) -> str:
    if text[: width + 1].isascii():
        return text[:width]
    for position, char in enumerate(text):
        width -= _cells_of(char)
        if width < 0:
            return text[:position]
    return text


def indented(lines: Iterable[Line], by: int) -> list[Line]:
    return [[Span(" " * by), *line] for line in lines]


def flowed(items: Iterable[Line], width: int, gap: str = " ") -> list[Line]:
    """The items in order, as many to a line as fit. None is split."""
    lines: list[Line] = []
    used = 0
    for item in items:
        size = width_of(item)
        if lines and used + len(gap) + size <= width:
            lines[-1] += [Span(gap), *item]
            used += len(gap) + size
        else:
            lines.append(list(item))
            used = size
    return lines


def wrapped(line: Line, width: int) -> list[Line]:
    """Broken at spaces, and inside a word only if it is wider than a line, as unspaced scripts are."""
    text, width, start = plain(line), max(width, 2), 0
    lines = []
    while start < len(text):
        if text[start] == " ":
            start += 1
            continue
        stop = _line_end(text, start, width)
        lines.append(_between(line, start, stop))
        start = stop
    return lines


def clipped(line: Line, width: int) -> Line:
    """Cut at its end to fit, and at its start too if its first match would otherwise be out of sight."""
    text, start = plain(line), 0
    if len(_start_of(text, width)) == len(text):
        return line
    match = next((at for at, each in enumerate(line) if each.style == MATCH), None)
    if match is not None and width_of(line[: match + 1]) >= width:
        before = plain(line[:match])
        lead = max(width // 4, width - 1 - cells(text[len(before) :][: _LOOKAHEAD * width]))
        start = len(before) - len(_start_of(before[::-1], lead))
    stop = start + len(_start_of(text[start:], width - bool(start)))
    if stop < len(text):
        stop = start + len(_start_of(text[start:], width - bool(start) - 1))
    return [Span("…" * bool(start), FAINT), *_between(line, start, stop), Span("…" * (stop < len(text)), FAINT)]


def _line_end(text: str, start: int, width: int) -> int:
    ahead = text[start : start + _LOOKAHEAD * width]
    fitting = _start_of(ahead, width)
    kept, _, cut = fitting.rpartition(" ")
    if kept and len(fitting) < len(ahead) and ahead[len(fitting)] != " ":
        word = ahead[len(kept) + 1 :].partition(" ")[0]
        if cells(word) <= width or cells(cut) < _SHORTEST_PIECE:
            fitting = kept
    return start + len(fitting.rstrip(" "))


def _between(line: Line, start: int, stop: int) -> Line:
    found = []
    for text, style, link in line:
        if stop > 0 and (inside := text[max(start, 0) : stop]):
            found.append(Span(inside, style, link))
        start, stop = start - len(text), stop - len(text)
    return found


def paragraph(text: str, width: int, style: str = "") -> list[Line]:
    return wrapped([span(text, style)], width)


def labelled(label: str, text: str, label_width: int, width: int) -> list[Line]:
    """A faint label, and beside it text that wraps clear of it."""
    first, *others = paragraph(text, width - label_width) or [[]]
    name = span(label, FAINT)
    return [[name, Span(" " * max(label_width - cells(name.text), 1)), *first], *indented(others, label_width)]
