"""Mailboxes of any size, a message at a time."""

import re
from collections.abc import Iterator

from tfidf_cli.document import Piece
from tfidf_cli.sources.formats import mail
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.streams import Source, refuse_oversized
from tfidf_cli.sources.text import decode

SUFFIXES = {"mbox": "message"}

# Not every program escapes a body line that starts with "From", but a true separator has a time or no sender.
_SEPARATOR = rb"\nFrom (?=\S+ +\w{3},? [^\n]{0,40}\d:\d\d|-? ?\r?\n)"
_LONGEST_SEPARATOR = 1000


def read(source: Source) -> Iterator[Piece]:
    return lay_out(_passages(source.blocks))


def _passages(blocks: Iterator[bytes]) -> Iterator[Passage]:
    for number, message in enumerate(filter(bytes.strip, _messages(blocks)), 1):
        yield Passage(page=number)
        try:
            passages = list(mail.message_passages(mail.parse(message)))
        except Exception:  # one broken message must not cost the mailbox, so it is indexed as it is written
            passages = [Passage(decode(message))]
        yield from passages


def _messages(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The standard mailbox module would open the file for writing, and can't read a gzipped one."""
    separator = re.compile(_SEPARATOR)
    pending = bytearray()
    for block in blocks:
        searched = max(0, len(pending) - _LONGEST_SEPARATOR)
        pending += block
        start = 0
        for end in [match.start() + 1 for match in separator.finditer(pending, searched)]:
            yield bytes(pending[start:end])
            start = end
        del pending[:start]
        refuse_oversized(len(pending))
    yield bytes(pending)
