"""Turn a file of any format into pieces of text."""

import os
import re
from collections import deque
from collections.abc import Iterator
from typing import Protocol

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.formats import format_name, looked_into, needs_child, pieces_as, readers, unreadable
from tfidf_cli.sources.sniff import suffix_of, true_suffix
from tfidf_cli.sources.streams import Options, Source, file_source, refuse_bomb


class Digest(Protocol):
    def update(self, data: bytes, /) -> object: ...


def read_file(
    path: str,
    resume_at: int = 0,
    first_line: int = 1,
    *,
    first_member: int = 1,
    ocr: bool = False,
    hidden: bool = False,
    digest: Digest | None = None,
) -> Iterator[Piece]:
    """Yield the pieces of the file and its members; none if it is empty. Any step may raise UnreadableError.

    After a file has grown, a piece's `resume_at` gives the pieces that a fresh read gives from that one on. Pass its
    `first_line` too or, for a mailbox, the number in its `member`.

    After the last piece, `digest` has been given the file's bytes from `resume_at` on, as they were indexed. A child
    process reads the file by itself, so if the file changed meanwhile, the digest is spoiled and matches nothing.
    """
    options, seen = Options(ocr, hidden), digest.update if digest else None
    stored = file_source(path, options, 0, None if resume_at else seen)
    head, source = stored.opened()
    suffix = true_suffix(path, head) if head else ""
    if resume_at:
        source = file_source(path, options, resume_at, seen)._replace(resume_at=resume_at, first_member=first_member)
    if suffix not in readers():
        yield from pieces_as(suffix, source, first_line)
        return
    size = 0
    for piece in pieces_as(suffix, source):
        size += len(piece.text)
        refuse_bomb(size, stored.size)  # it may hold many bombs, each within the limit
        yield piece
    if seen and not resume_at:
        deque(stored.blocks, maxlen=0)  # what the reader left, or read in the child
        if needs_child(suffix) and not _is_unchanged(path, stored.times):
            seen(b"changed while it was read")


def _is_unchanged(path: str, times: tuple[int, ...]) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return False
    return (status.st_mtime_ns, status.st_ctime_ns) == times


def member_bytes(path: str, member: str) -> tuple[str, bytes]:
    """Return a file name that is safe to create, and the member's content. Raises UnreadableError if it is gone."""
    try:
        source = _member(file_source(path, Options(hidden=True)), member)
    except Exception as error:
        raise unreadable(error) from error
    name = re.sub(r'[\0-\x1f<>:"|?*\\]', "_", source.name.rpartition("/")[2])[-60:].strip(". ")
    return name or "member", source.whole()


def _member(source: Source, wanted: str) -> Source:
    head, source = source.opened()
    suffix, source = looked_into(true_suffix(source.name, head), source)
    for member in getattr(readers().get(suffix), "members", lambda _: ())(source):
        if member.name == wanted:
            return Source(iter([member.source.whole()]), member.source.name)
        if wanted.startswith(f"{member.name}#"):
            return _member(member.source, wanted[len(member.name) + 1 :])
    raise UnreadableError("no such member")


def is_isolated(path: str) -> bool:
    """Estimate from its name whether a file is read in a child process."""
    return needs_child(suffix_of(path))


def page_noun(format_or_name: str) -> str:
    """Return what `Piece.pages` counts in a format, or in a file of this name: "page", "slide" or "sheet"."""
    named = (suffix for suffix in readers() if format_name(suffix) == format_or_name)
    suffix = next(named, suffix_of(format_or_name))
    return readers()[suffix].SUFFIXES[suffix] if suffix in readers() else "page"
