"""The text of a document, in the form that readers hand to the indexer."""

from collections.abc import Mapping
from typing import NamedTuple

# Lower-case names, each with one or more values. A date is written in ISO 8601, and a number in decimal.
Fields = Mapping[str, tuple[str, ...]]

# A reader puts what markup hides, such as a link's target, between these at the end of its line.
ASIDE_START, ASIDE_END = "⟨".encode(), "⟩".encode()


class Heading(NamedTuple):
    offset: int  # of the heading's first byte in the piece's text
    level: int  # 1 is the outermost
    title: str


class Piece(NamedTuple):
    """A run of a document's text. Most documents are one piece; a large one is several, so memory stays bounded."""

    text: bytes  # valid UTF-8 with \n line ends
    title: str = ""
    headings: tuple[Heading, ...] = ()  # those that the text itself doesn't mark up
    pages: tuple[tuple[int, int], ...] = ()  # (offset, number) where each page, slide or sheet starts
    first_line: int = 1
    resume_at: int = 0  # the byte of the source file from which this piece can be read again; 0 if it can't
    member: str = ""  # its document's name or number in a container; the pieces of one member are consecutive
    fields: Fields | None = None  # on a document's first piece
    format: str = ""  # what it was read as, such as "pdf" or "mail"; "" for plain text
    problem: str = ""  # why some or all of its document's text is missing
