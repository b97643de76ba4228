"""Tables that fit a width without cutting a number: columns that don't fit continue in a table below."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from tfidf_cli.render.styled import FAINT, Line, Span, cells
from tfidf_cli.render.text import visible


class Column(NamedTuple):
    title: str
    cells: Sequence[str]
    left: bool = False  # rather than aligned right
    style: str = ""
    group: str = ""  # neighbours of one group share a heading, and stay in one table


def table_lines(columns: Sequence[Column], width: int, totals: bool = False) -> list[Line]:
    """The first column names the rows. With `totals`, the last row is set apart by a rule."""
    first, *others = columns
    if _table_width(columns, 1) <= width < _table_width(columns, 2):
        return _table(columns, 1, totals)
    tables = [[first]]
    for group, members in groupby(others, lambda column: column.group):
        for block in [list(members)] if group else [[member] for member in members]:
            if len(tables[-1]) > 1 and _table_width(tables[-1] + block, 2) > width:
                tables.append([first])
            tables[-1] += block
    return [line for table in tables for line in [[], *_table(table, 2, totals)]][1:]


def _widths(columns: Sequence[Column], gap: int) -> list[int]:
    widths: list[int] = []
    for group, members in groupby(columns, lambda column: column.group):
        own = [max(cells(visible(text)) for text in [each.title, *each.cells]) for each in members]
        own[0] += max(cells(visible(group)) - sum(own) - gap * (len(own) - 1), 0)
        widths += own
    return widths


def _table_width(columns: Sequence[Column], gap: int) -> int:
    return sum(_widths(columns, gap)) + gap * (len(columns) - 1)


def _table(columns: Sequence[Column], gap: int, totals: bool) -> list[Line]:
    """Rich lays out the cells. It has no heading that spans columns, so those of the groups are added here."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    widths, width = _widths(columns, gap), _table_width(columns, gap)
    table = Table(box=None, padding=(0, gap, 0, 0), pad_edge=False, header_style=FAINT)
    for column, own in zip(columns, widths, strict=True):
        table.add_column(
            Text(visible(column.title)), style=column.style, width=own, justify="left" if column.left else "right"
        )
    for texts in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*(Text(visible(text)) for text in texts))
    rendered = Console(width=width + gap, legacy_windows=False).render_lines(table, pad=False)
    lines = [_trimmed([Span(text, str(style or "")) for text, style, _ in line]) for line in rendered]
    if totals:
        lines[-1:] = [[Span("─" * width, FAINT)], lines[-1]] if any(each.cells[-1] for each in columns[1:]) else []
    return _group_headings(columns, widths, gap) + lines


def _group_headings(columns: Sequence[Column], widths: list[int], gap: int) -> list[Line]:
    line = []
    for group, members in groupby(zip(columns, widths, strict=True), lambda pair: pair[0].group):
        width = sum(own + gap for _, own in members) - gap
        name = visible(group)
        spare = width - cells(name)
        ruled = f"{'─' * (spare // 2 - 1)} {name} {'─' * (spare - spare // 2 - 1)}"
        line += [Span(" " * gap), Span(ruled if group and spare >= 4 else " " * spare + name, FAINT)]
    return [_trimmed(line[1:])] if any(column.group for column in columns) else []


def _trimmed(line: Line) -> Line:
    while line and not line[-1].text.strip():
        line.pop()
    return [*line[:-1], line[-1]._replace(text=line[-1].text.rstrip())] if line else line
