"""Cuts a piece of text into chunks that end where a reader would pause."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.outline import Outline, outline
from tfidf_cli.analysis.scopes import Scopes
from tfidf_cli.analysis.syntax import syntax_of
from tfidf_cli.document import Piece

MAX_TRAIL = 200  # characters
BYTES_PER_WORD = 12  # caps a chunk whose text has few spaces
MIN_BYTE_CAP = 640  # leaves room to step around a long word or a hash, however small the size

_WORD_BYTES = bytes(byte for byte in range(256) if byte > 127 or chr(byte).isalnum() or chr(byte) in "_.-")
_VISIBLE = re.compile(rb"\S")


class Chunk(NamedTuple):
    start: int  # byte offset in the piece's text; the chunk runs to the start of the next
    line: int  # of its first byte
    page: int  # 0 if the document has no pages
    heading: str  # the trail of headings above it, or in code the definition that it opens with or lies within
    defines: bytes  # the names that it defines, separated by spaces


def cut(piece: Piece, name: str, size: int | None) -> tuple[str, list[Chunk]]:
    """The piece's title, and chunks of about `size` words that tile its text. There is always at least one.

    `name` is the file's name, which picks the syntax, or "" for a record. A `size` of None keeps the piece whole.
    """
    text = piece.text
    if not (name or piece.headings or piece.pages) and (size is None or len(text) <= 2 * size):
        return piece.title, [Chunk(0, piece.first_line, 0, "", b"")]
    syntax = syntax_of(name)
    headings = outline(piece, syntax)
    scopes = Scopes(text, syntax)
    if size is None:
        page = piece.pages[0][1] if piece.pages else 0
        return headings.title, [Chunk(0, piece.first_line, page, "", scopes.names_between(0, len(text)))]

    words = _word_starts(text)
    chunks = []
    line = piece.first_line
    for start, section_end, page, trail in _sections(piece, headings):
        last_word = bisect_left(words, section_end)
        while True:
            end = _chunk_end(text, words, scopes, start, section_end, last_word, size)
            chunks.append(Chunk(start, line, page, trail or scopes.name_at(start), scopes.names_between(start, end)))
            line += text.count(b"\n", start, end)
            if end == section_end:
                break
            start = end
    return headings.title, chunks


def _word_starts(text: bytes) -> Sequence[int]:
    """The offset of every word but one at the very start."""
    visible = np.frombuffer(text, np.uint8) > ord(" ")
    starts = (visible[1:] > visible[:-1]).nonzero()[0]
    starts += 1
    return starts.data  # a memoryview hands out plain integers, far faster than an array does


def _sections(piece: Piece, headings: Outline) -> Iterator[tuple[int, int, int, str]]:
    """(start, end, page, trail) of each run of text between headings and page starts."""
    text = piece.text
    trails = {0: ""}
    above: dict[int, str] = {}
    start, body = 0, headings.preamble
    for section in headings.sections:
        if _VISIBLE.search(text, body, section.start):
            start = section.start
        above = {level: title for level, title in above.items() if level < section.level}
        above[section.level] = section.title
        trails[start] = _trail(list(above.values()))
        body = section.body
    pages = {offset: number for offset, number in piece.pages if offset < len(text)}
    starts = sorted(trails.keys() | pages.keys())
    page, trail = 0, ""
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        page, trail = pages.get(start, page), trails.get(start, trail)
        yield start, end, page, trail


def _trail(titles: list[str]) -> str:
    """The innermost titles that fit in MAX_TRAIL."""
    while len(trail := " > ".join(titles)) > MAX_TRAIL:
        titles = titles[1:]
    return trail


def _chunk_end(
    text: bytes, words: Sequence[int], scopes: Scopes, start: int, limit: int, last_word: int, size: int
) -> int:
    """The best place to end the chunk at `start`, in a section that ends at `limit`, before word `last_word`."""
    slack = size // 4
    cap = max(BYTES_PER_WORD * size, MIN_BYTE_CAP)
    first_word = bisect_left(words, start) - (start == 0 and text[:1] > b" ")

    # The cut falls in (low, high], near `target`, and leaves enough behind for a chunk of some worth.
    low = target = high = limit
    if last_word - first_word > size + slack:
        furthest = min(first_word + size + slack, last_word - 1 - slack)
        low, high = words[first_word + (size + 1) // 2] - 1, words[furthest]
        target = words[min(first_word + size, furthest)]
    if high - start > cap:
        high = min(start + cap, limit - cap // 4)
        low, target = min(low, start + cap // 2), min(target, high)
    elif high == limit:
        return limit

    if definition := scopes.boundary(low, high):
        return definition
    for gap in (b"\n\n", b"\n"):
        found = text.rfind(gap, max(start, low - len(gap) + 1), target)
        if found >= 0 or (found := text.find(gap, max(start, target - len(gap)), high)) >= 0:
            return found + len(gap)
    word = bisect_right(words, target) - 1
    if word >= 0 and words[word] > low:
        return words[word]
    return _unspaced_end(text, low, target)


def _unspaced_end(text: bytes, low: int, high: int) -> int:
    """The last place in (low, high] that follows punctuation, or else lies between two characters."""
    if kept := text[low:high].rstrip(_WORD_BYTES):
        return low + len(kept)
    for stop in ("。".encode(), "，".encode(), "、".encode(), b".", b"-"):
        if (found := text.rfind(stop, low, high)) >= 0:
            return found + len(stop)
    while high > low + 1 and 0x80 <= text[high] < 0xC0:
        high -= 1
    return high
