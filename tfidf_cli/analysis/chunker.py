"""Cuts a piece of text into chunks that end where a reader would pause."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tfidf_cli.analysis.definitions import grammar_of
from tfidf_cli.analysis.outline import Outline, outline
from tfidf_cli.analysis.scopes import record_headings
from tfidf_cli.analysis.structure import Counts, Structure
from tfidf_cli.analysis.syntax import PROSE, syntax_of
from tfidf_cli.document import Piece

MAX_TRAIL = 200  # characters

_VISIBLE = re.compile(rb"\S")


class Chunk(NamedTuple):
    start: int  # byte offset in the piece's text; the chunk runs to the start of the next
    line: int  # of its first byte
    page: int  # 0 if the document has no pages
    heading: str  # the trail of headings above it, or in code the definition that it opens with or lies within
    defines: bytes  # the names that it defines, plain and as Owner.name, separated by spaces
    scopes: bytes = b""  # where its heading changes and which lines define what; the `scopes` module reads it


def cut(piece: Piece, name: str, size: int | None) -> tuple[str, list[Chunk]]:
    """The piece's title, and chunks of about `size` words that tile its text. There is always at least one.

    `name` is the file's name, which picks the syntax, or "" for a record. A `size` of None keeps the piece whole.
    """
    text = piece.text
    if not (name or piece.headings or piece.pages) and (size is None or len(text) <= 2 * size):
        return piece.title, [Chunk(0, piece.first_line, 0, "", b"")]
    syntax = syntax_of(name)
    grammar = grammar_of(syntax)
    counts = Structure(text, grammar) if grammar else Counts(text)
    title, sections = piece.title, [(0, len(text), 0, [(0, "")])]
    if piece.headings or piece.pages or syntax in PROSE:
        headings = outline(piece, syntax)
        title, sections = headings.title, list(_sections(piece, headings))
    if size is None:
        trails = sorted({(0, ""), *(trail for section in sections for trail in section[3])})
        sections = [(0, len(text), piece.pages[0][1] if piece.pages else 0, trails)]

    chunks = []
    for start, section_end, page, trails in sections:
        while True:
            end = counts.chunk_end(start, section_end, size) if size else section_end
            line = counts.lines_before(start)
            heading, defines, scopes = counts.describe(start, end)
            if len(trails) > 1 and start <= trails[-1][0]:
                before = max(bisect_left(trails, (start + 1,)) - 1, 0)
                within = trails[before : max(bisect_left(trails, (end,)), before + 1)]
                scopes += record_headings([(max(counts.lines_before(at) - line, 0), trail) for at, trail in within])
            if size:
                heading = trails[-1][1] or heading
            elif heading:  # a whole file is not named after its first definition
                heading, scopes = "", record_headings([(0, heading)]) + record_headings([]) + scopes
            chunks.append(Chunk(start, piece.first_line + line, page, heading, defines, scopes))
            if end == section_end:
                break
            start = end
    return title, chunks


def _sections(piece: Piece, headings: Outline) -> Iterator[tuple[int, int, int, list[tuple[int, str]]]]:
    """Yield the start, end and page of each run of text between headings and page starts, and its (offset, trail)s.

    It has several trails if it opens with headings that have no text of their own.
    """
    text = piece.text
    trails: dict[int, list[tuple[int, str]]] = {}
    above: dict[int, str] = {}
    start, body = 0, headings.preamble
    for section in headings.sections:
        if _VISIBLE.search(text, body, section.start):
            start = section.start
        above = {level: title for level, title in above.items() if level < section.level}
        above[section.level] = section.title
        trails.setdefault(start, []).append((section.start, _trail(list(above.values()))))
        body = section.body
    pages = {offset: number for offset, number in piece.pages if 0 <= offset < len(text)}
    starts = sorted({0, *trails, *pages})
    page, current = 0, [(0, "")]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        page, current = pages.get(start, page), trails.get(start, current[-1:])
        yield start, end, page, current


def _trail(titles: list[str]) -> str:
    """The innermost titles that fit in MAX_TRAIL."""
    while len(trail := " > ".join(titles)) > MAX_TRAIL:
        titles = titles[1:]
    return trail
