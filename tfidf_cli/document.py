"""The text of a document, in the form that readers hand to the indexer."""

from typing import NamedTuple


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
