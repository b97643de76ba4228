"""The lines in each pane of the screen."""

from typing import NamedTuple

from tfidf_cli.render.hits import name_of, page_label
from tfidf_cli.render.numbers import score_text
from tfidf_cli.render.styled import (
    BAD,
    FAINT,
    GOOD,
    PATH,
    STRONG,
    Line,
    Span,
    cells,
    clipped,
    marked,
    shortened,
    span,
    wrapped,
)
from tfidf_cli.render.text import visible
from tfidf_cli.search.hits import Hit
from tfidf_cli.study.compare import Placed

_LINES_BEFORE, _LINES_AFTER = 40, 80
_LONGEST_LINE = 1000  # characters
_SHORTEST_HEADING = 8


class Preview(NamedTuple):
    lines: list[Line]
    row: int  # of the hit's line


def result_lines(placed: Placed, show_move: bool, width: int) -> list[Line]:
    """Rank, move, name, heading and score in one row, and the line that matches in another."""
    hit = placed.hit
    start = [Span(f"{hit.rank:>2} ", FAINT), *([_move(placed)] if show_move else [])]
    score = Span(f" {score_text(hit.score)}" if hit.score else "", STRONG)
    room = max(width - sum(len(each.text) for each in (*start, score)), 2)
    name = shortened(visible(name_of(hit)), room, keep_end=True)
    room -= cells(name)
    heading = " ".join(hit.fields.get("title", ())) if hit.format == "mail" else hit.heading.rpartition(" > ")[2]
    heading = f"  {shortened(visible(heading), room - 2)}" if room >= _SHORTEST_HEADING else ""
    title = [*start, Span(name, PATH), Span(heading, FAINT), Span(" " * (room - cells(heading))), score]
    text = " ".join(hit.lines[0].text.split()) if hit.lines else ""
    return [title, [Span("   "), *clipped(marked(text, hit.marks(text)), max(width - 3, 2))]]


def _move(placed: Placed) -> Span:
    move = placed.move
    if move is None:
        return Span("new  ", GOOD)
    if move == 0:
        return Span("=    ", FAINT)
    return Span(f"{'↑' if move > 0 else '↓'}{abs(move):<4}", GOOD if move > 0 else BAD)


def place(hit: Hit) -> str:
    line = f":{hit.line}" if hit.document.is_file else ""
    return visible(name_of(hit)) + line + (f"  {page_label(hit.format, hit.page)}" if hit.page else "")


def preview(hit: Hit, width: int) -> Preview:
    """The numbered lines around a hit, as indexed, with the matches marked. Those of its chunk have bright numbers."""
    if not hit.lines:
        return Preview([], 0)
    centre = hit.lines[0].number
    offset = centre - hit.line  # a record's own lines are numbered from 1, wherever it lies in its file
    digits = len(str(centre + _LINES_AFTER))
    shown: list[Line] = []
    row = 0
    for number, text, _ in hit.around(_LINES_BEFORE, _LINES_AFTER):
        if number == centre:
            row = len(shown)
        if len(text) > _LONGEST_LINE:
            text = hit.lines[0].text if number == centre else text[:_LONGEST_LINE] + "…"
        text = text.rstrip().expandtabs(4)
        rows = _folded(text, hit.marks(text), width - digits - 1)
        style = (
            "bold cyan" if number == centre else "cyan" if hit.start_line <= number - offset <= hit.end_line else FAINT
        )
        shown.append([Span(f"{number:>{digits}} ", style), *rows[0]])
        shown += [[Span(" " * (digits + 1)), *each] for each in rows[1:]]
    return Preview(shown, row)


def _folded(text: str, marks: list[tuple[int, int]], width: int) -> list[Line]:
    """A line that fits keeps its spacing. One that does not is wrapped, and keeps its indent."""
    line = marked(text, marks)
    if cells(visible(text)) <= width:
        return [line]
    indent = min(len(text) - len(text.lstrip()), width // 2)
    return [[span(" " * indent), *each] for each in wrapped(line, width - indent)] or [[]]
