"""Lay out a document's paragraphs, headings and pages as pieces."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfidf_cli.document import ASIDE_END, ASIDE_START, Fields, Heading, Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.fields import to_fields
from tfidf_cli.sources.plain import PIECE_BYTES, piece_end
from tfidf_cli.sources.text import clean_text

_LONGEST_TITLE = 300
# What office programs fill in when they are given no title or author.
_PLACEHOLDERS = {"untitled", "untitled document", "powerpoint presentation", "slide 1", "unknown", "(anonymous)"}


class Passage(NamedTuple):
    """A paragraph or a heading; if it has no text, only the start of a page."""

    text: str = ""
    level: int = 0  # from 1 for a heading
    page: int = 0  # the page, slide, sheet or message that starts here
    problem: str = ""  # why some text is missing here


def lay_out(passages: Iterable[Passage], title: str = "", fields: Fields | None = None) -> Iterator[Piece]:
    """Yield pieces in which a blank line follows each passage. A page with no text is left out of `pages`.

    The first piece has the fields, to which the title is added.
    """
    title = "" if title.strip().lower() in _PLACEHOLDERS else one_line(title)
    fields = {"title": (title,), **(fields or {})} if title else fields or None
    text = bytearray()
    headings: list[Heading] = []
    pages: list[tuple[int, int]] = []
    page, first_line, problem = 0, 1, ""
    for passage in passages:
        page, problem = passage.page or page, problem or passage.problem
        if not (words := passage.text.strip()):
            continue
        data = clean_text(words) + b"\n\n"
        start = 0
        while start < len(data):
            if len(text) > PIECE_BYTES:
                yield Piece(
                    bytes(text), title, tuple(headings), tuple(pages), first_line, fields=fields, problem=problem
                )
                first_line += text.count(b"\n")
                text, title, headings, pages, fields = bytearray(), "", [], [], None
            if page and not (pages and pages[-1][1] == page):
                pages.append((len(text), page))
            if passage.level and not start:
                headings.append(Heading(len(text), passage.level, one_line(words)))
            end = piece_end(data, start)
            text += data[start:end]
            start = end
    if text:
        yield Piece(bytes(text[:-1]), title, tuple(headings), tuple(pages), first_line, fields=fields, problem=problem)
    elif problem:
        raise UnreadableError(problem)


def properties(title: str = "", authors: Iterable[str] = ()) -> Fields | None:
    """Return the fields for what a document says of itself."""
    named = [("title", title), *(("author", author) for author in authors)]
    return to_fields((key, one_line(text)) for key, text in named if text.strip().lower() not in _PLACEHOLDERS)


def passages_in(pieces: Iterable[Piece]) -> Iterator[Passage]:
    """The bare text of a document that is part of another."""
    for piece in pieces:
        lines = (line.rstrip() for line in piece.text.decode().split("\n"))
        yield from map(Passage, "\n".join(lines).split("\n\n"))


def one_line(title: str) -> str:
    """Return a title or heading without its line ends, or an aside such as a link's target."""
    text = clean_text(title)
    text = text.rpartition(ASIDE_START)[0] or text if text.endswith(ASIDE_END) else text
    return " ".join(text.decode().split())[:_LONGEST_TITLE]
