"""Writing styled lines to standard output. Nothing is remembered: a watcher runs commands for many clients."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from tfidf_cli.render.styled import Line, plain

if TYPE_CHECKING:
    from rich.text import Text

_DEFAULT_WIDTH, _NARROWEST, _WIDEST = 80, 40, 120
# The codes of ECMA-48's Select Graphic Rendition. Importing rich for these would double the time of a search.
_EMPHASES = {"bold": "1", "dim": "2", "italic": "3"}
_COLOURS = {"red": "31", "green": "32", "yellow": "33", "blue": "34", "magenta": "35", "cyan": "36"}
_SAFE_IN_URL = b"/:-._~"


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
    if os.name == "nt":
        os.system("")  # it leaves the old console host reading escape codes
    codes = _EMPHASES | ({} if os.environ.get("NO_COLOR") else _COLOURS)

    def styled(text: str, style: str, link: str | None) -> str:
        if text and (chosen := ";".join([codes[word] for word in style.split() if word in codes])):
            text = f"\x1b[{chosen}m{text}\x1b[0m"
        return f"\x1b]8;;{_url(link)}\x1b\\{text}\x1b]8;;\x1b\\" if link else text

    sys.stdout.writelines("".join([styled(*each) for each in line]) + "\n" for line in lines)


def _url(link: str) -> str:
    """`Path.as_uri` would do, but pathlib and urllib take longer to import than a search takes to run."""
    path, _, fragment = link.partition("\0")
    data = os.fsencode(path.replace(os.sep, "/").removeprefix("/"))
    quoted = "".join(
        [chr(byte) if bytes([byte]).isalnum() or byte in _SAFE_IN_URL else f"%{byte:02X}" for byte in data]
    )
    return f"file:///{quoted}" + f"#{fragment}" * bool(fragment)


def rich_text(lines: Iterable[Line]) -> "Text":
    """The lines as one rich `Text`, for anything that draws with rich."""
    from rich.style import Style
    from rich.text import Text

    text = Text()
    for position, line in enumerate(lines):
        text.append("\n" if position else "")
        for words, style, link in line:
            text.append(words, Style.parse(style) + Style(link=_url(link)) if link else style)
    return text
