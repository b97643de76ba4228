"""Cut a stream of plain text into pieces, in bounded memory."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.cleaning import clean_utf8
from tfidf_cli.sources.text import HEAD_BYTES, as_utf8, wide_codec

PIECE_BYTES = 2_000_000

# A piece ends at the first blank line past PIECE_BYTES. Each worse kind of cut is accepted from further on, so a
# cut never depends on what follows it.
_LINE_END_FROM = PIECE_BYTES + 50_000
_SPACE_FROM = PIECE_BYTES + 1_000_000
_ANYWHERE_FROM = _SPACE_FROM + 50_000
_LONGEST_PIECE = _ANYWHERE_FROM + 3


def plain_pieces(blocks: Iterator[bytes], resume_at: int = 0, first_line: int = 1) -> Iterator[Piece]:
    """The pieces of a text whose bytes from `resume_at` on are `blocks`. Each piece is decoded by itself."""
    resumable = True
    if not resume_at:
        blocks, resumable = line_fed(blocks)
    pending = _topped_up(b"", blocks)
    while pending:
        cut = piece_end(pending)
        data = as_utf8(pending[:cut])
        text = clean_utf8(data if b"\n" in data else data.replace(b"\r", b" "))
        if text:
            yield Piece(text, "", (), (), first_line, resume_at if resumable else 0)
        if cut == len(pending) < _LONGEST_PIECE:
            return
        line_ends = text.count(b"\n")
        # Until a line feed has been seen, what is appended could still decide how lines end.
        resumable = resumable and bool(resume_at or line_ends)
        first_line += line_ends
        resume_at += cut
        pending = _topped_up(pending[cut:], blocks)


def line_fed(blocks: Iterator[bytes]) -> tuple[Iterator[bytes], bool]:
    """A whole text in a form in which the byte \\n ends each line, and whether that is its own. Refuses a binary."""
    start = next(blocks, b"")
    is_own = True
    if codec := wide_codec(start):
        blocks = codecs.iterencode(codecs.iterdecode(chain([start], blocks), codec, "replace"), "utf-8")
        start, is_own = next(blocks, b""), False
    elif start.startswith(bytes(8)):  # a log that was emptied while its writer kept its place
        start, is_own = next(filter(None, (block.lstrip(b"\0") for block in chain([start], blocks))), b"\0"), False
        start += next(blocks, b"")
    if start.find(b"\0", 0, HEAD_BYTES) >= 0 and _is_binary(start[: 8 * HEAD_BYTES]):
        raise UnreadableError("binary")
    start = _topped_up(start, blocks)
    if b"\n" not in start and b"\r" in start:
        return (block.replace(b"\r", b"\n") for block in chain([start], blocks)), False
    return chain([start], blocks), is_own


def _is_binary(head: bytes) -> bool:
    """Tell a binary from a text with stray NULs or a hole, which has words or lines and no other control codes."""
    if re.search(rb"[\1-\6\x0e-\x19]", head) or not re.search(rb"\s", head):
        return True
    return len(re.findall(rb"\0++", head)) > 4 + (len(head) - head.count(0)) // 50


def _topped_up(pending: bytes, blocks: Iterator[bytes]) -> bytes:
    """`pending`, extended until it holds a piece of any length or the rest of the text."""
    parts, size = [pending] if pending else [], len(pending)  # a single part is joined without a copy
    while size < _LONGEST_PIECE and (block := next(blocks, b"")):
        parts.append(block)
        size += len(block)
    return b"".join(parts)


def piece_end(data: bytes, start: int = 0) -> int:
    """Where the piece that begins at `start` ends."""
    if len(data) - start <= PIECE_BYTES:
        return len(data)
    for marks, low, high in (
        ((b"\n\n", b"\n\r\n"), PIECE_BYTES, _LINE_END_FROM),
        ((b"\n",), _LINE_END_FROM, _SPACE_FROM),
        ((b"\n", b" "), _SPACE_FROM, _ANYWHERE_FROM),
    ):
        if cuts := [at + len(mark) for mark in marks if (at := data.find(mark, start + low, start + high)) >= 0]:
            return min(cuts)
    cut = min(len(data), start + _ANYWHERE_FROM)
    while cut < min(len(data), start + _LONGEST_PIECE) and data[cut] & 0xC0 == 0x80:  # inside a UTF-8 character
        cut += 1
    return cut
