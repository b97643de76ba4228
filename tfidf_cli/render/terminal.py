"""Writing styled lines to standard output. Nothing is remembered: a watcher runs commands for many clients."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from tfidf_cli.render.styled import Line, plain

if TYPE_CHECKING:
    from rich.text import Text

_DEFAULT_WIDTH, _NARROWEST, _WIDEST = 80, 40, 120
_LINES_AT_ONCE = 500


def output_width() -> int:
    """The width to lay out for: COLUMNS, or the terminal's, or 80."""
    named = os.environ.get("COLUMNS", "")
    width = int(named) if named.isdecimal() else 0
    if not width and sys.stdout.isatty():
        with suppress(OSError, ValueError):
            width = os.get_terminal_size(sys.stdout.fileno()).columns
    return min(max(width or _DEFAULT_WIDTH, _NARROWEST), _WIDEST)


def print_lines(lines: Iterable[Line]) -> None:
    """With styles and links on a terminal, and as the same text anywhere else."""
    if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        sys.stdout.writelines(plain(line) + "\n" for line in lines)
        return
    from rich.console import Console
    from rich.segment import Segments

    console = Console(force_terminal=True, color_system="standard", no_color=bool(os.environ.get("NO_COLOR")))
    remaining = iter(lines)
    while batch := list(islice(remaining, _LINES_AT_ONCE)):
        console.print(Segments(rich_text(batch).render(console, end="\n")), crop=False)


def rich_text(lines: Iterable[Line]) -> "Text":
    """The lines as one rich `Text`, for anything that draws with rich."""
    from pathlib import Path

    from rich.style import Style
    from rich.text import Text

    text = Text()
    for position, line in enumerate(lines):
        text.append("\n" if position else "")
        for words, style, link in line:
            text.append(words, Style.parse(style) + Style(link=Path(link).as_uri()) if link else style)
    return text
