"""The text layer of PDF files, with bookmarks as headings."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.streams import Source

SUFFIXES = {"pdf": "page"}

_LINE_END_HYPHEN = "\x02"
_NEEDS_PASSWORD, _UNKNOWN_SECURITY = 4, 5


def read(source: Source) -> Iterator[Piece]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(source.whole())
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (_NEEDS_PASSWORD, _UNKNOWN_SECURITY)
        raise UnreadableError("encrypted" if locked else "damaged: not a whole PDF file") from error
    with document:
        yield from lay_out(_pages(document), document.get_metadata_value("Title"))


def _pages(document: Any) -> Iterator[Passage]:
    bookmarks: dict[int, list[Passage]] = {}
    for bookmark in document.get_toc():
        if target := bookmark.get_dest():
            bookmarks.setdefault(target.get_index(), []).append(Passage(bookmark.get_title(), bookmark.level + 1))
    has_text = False
    for index in range(len(document)):
        page = document[index]
        text = page.get_textpage().get_text_bounded()
        page.close()
        # Before a capital, the hyphen belongs to the word.
        text = re.sub(f"{_LINE_END_HYPHEN}(?<=[a-z].)(?=[A-Z])", "-", text).replace(_LINE_END_HYPHEN, "")
        has_text = has_text or bool(text.strip())
        yield Passage(page=index + 1)
        yield from _split_at_headings(text, bookmarks.get(index, []))
    if not has_text:
        raise UnreadableError("no text layer")


def _split_at_headings(page: str, bookmarks: list[Passage]) -> Iterator[Passage]:
    """A line is a heading if, numbering aside, it is the title of one of the page's bookmarks."""
    page = unicodedata.normalize("NFKC", page)
    levels = {_unnumbered(unicodedata.normalize("NFKC", mark.text)): mark.level for mark in bookmarks}
    levels.pop("", None)
    lines = page.split("\r\n")
    start = 0
    for at, line in enumerate(lines if levels else []):
        if level := levels.pop(_unnumbered(line), 0):
            yield Passage("\n".join(lines[start:at]))
            yield Passage(line, level)
            start = at + 1
    yield Passage("\n".join(lines[start:]))


def _unnumbered(title: str) -> str:
    return title.lstrip("0123456789. ").rstrip().lower()
