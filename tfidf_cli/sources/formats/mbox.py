"""Mailboxes of any size, each message a document."""

import re
from collections.abc import Iterator
from itertools import chain

from tfidf_cli.document import Piece
from tfidf_cli.sources.formats import mail
from tfidf_cli.sources.members import Member, member_pieces
from tfidf_cli.sources.sniff import MBOX_SEPARATOR
from tfidf_cli.sources.streams import Source, refuse_oversized

SUFFIXES = {"mbox": "message"}
FORMAT = "mail"
IN_PROCESS = True

_LONGEST_SEPARATOR = 1000
# Thunderbird only marks a message as deleted, until the folder is compacted.
_DELETED = rb"(?:.+\n){0,5}?X-Mozilla-Status: [0-9a-f]{3}[89a-f]\s"


def read(source: Source) -> Iterator[Piece]:
    return member_pieces(members(source), mail.read)


def members(source: Source) -> Iterator[Member]:
    offset, number = source.resume_at, source.first_member
    is_resumable, deleted = bool(source.path) and not source.packed, re.compile(_DELETED)
    for message in _messages(source.blocks):
        if not message.isspace():
            if not deleted.match(message):
                content = Source(iter([message.replace(b"\n>From ", b"\nFrom ")]), f"{number}.eml", source.options)
                yield Member(str(number), content, resume_at=offset if is_resumable else 0)
            number += 1
        offset += len(message)


def _messages(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The standard mailbox module would open the file for writing, and can't read a stream."""
    separator = re.compile(b"\n" + MBOX_SEPARATOR)
    pending = bytearray()
    first = next(blocks, b"")
    line_end = b"\n" if b"\n" in first else b"\r"
    for block in chain([first], blocks):
        searched = max(0, len(pending) - _LONGEST_SEPARATOR)
        pending += block if line_end == b"\n" else block.replace(line_end, b"\n")
        start = 0
        for end in [match.start() + 1 for match in separator.finditer(pending, searched)]:
            yield bytes(pending[start:end])
            start = end
        del pending[:start]
        refuse_oversized(len(pending))
    if pending:
        yield bytes(pending)
