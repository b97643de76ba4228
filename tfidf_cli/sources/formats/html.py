"""The visible text of web pages, each word on the line that it has in the source."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from tfidf_cli.document import Heading, Piece
from tfidf_cli.sources.cleaning import without_base64
from tfidf_cli.sources.html_tags import KINDS, strip_tags
from tfidf_cli.sources.layout import one_line, properties
from tfidf_cli.sources.markup.rewriting import LOOSE_ENTITIES, rewrite
from tfidf_cli.sources.plain import piece_end, plain_pieces
from tfidf_cli.sources.streams import Source, refuse_oversized

SUFFIXES = dict.fromkeys(("html", "htm", "xhtml", "shtml"), "page")
IN_PROCESS = True  # it makes one pass and builds nothing

_AUTHOR = rb"""(?i)<meta\s(?=[^<>]*?name=["']?(?:author|dc\.creator)\b)[^<>]*?content=(["'])([^<>]*?)\1"""
_TITLE = KINDS[b"title"]  # and lower kinds are the levels of headings
_HEAD_BYTES = 8000
_LONGEST_HEADING = 1000  # bytes, in case the end tag is missing
_PERMALINK_SIGNS = "¶#§🔗 "


def read(source: Source, with_title: bool = True) -> Iterator[Piece]:
    """Yield the page's text, in which its title stands too unless `with_title` is false."""
    first_line, is_first, title = 1, True, ""
    authors: list[str] = []
    for head, marked in _stripped(source):
        if is_first and (b"uthor" in head or b"reator" in head):
            authors = [rewrite(name, [LOOSE_ENTITIES]).decode() for _, name in re.findall(_AUTHOR, head)]
        marked = marked if with_title else re.sub(rb"\0%c[^\0]*" % _TITLE, b"", marked)
        text, headings = _unmarked(without_base64(rewrite(marked, [LOOSE_ENTITIES])))
        title = title or next((heading.title for heading in headings if heading.level == _TITLE), "")
        start = 0
        while start < len(text):
            end = piece_end(text, start)
            if not text[start:end].isspace():
                inside = [
                    Heading(at - start, level, name)
                    for at, level, name in headings
                    if level < _TITLE and start <= at < end
                ]
                fields = properties(title, authors) if is_first else None
                yield Piece(text[start:end], title, tuple(inside), (), first_line, fields=fields)
                is_first = False
            first_line += text.count(b"\n", start, end)
            start = end


def _stripped(source: Source) -> Iterator[tuple[bytes, bytes]]:
    """Yield the first bytes and the marked text of each stretch of the page."""
    markup, retry_at = b"", 0
    for piece, following in pairwise(chain(plain_pieces(source.blocks), [None])):
        assert piece is not None
        markup += piece.text
        if following is None or len(markup) >= retry_at:
            marked, used = strip_tags(markup, following is None)
            yield markup[:_HEAD_BYTES], marked
            markup = markup[used:]
            retry_at = 2 * len(markup)  # so that a huge comment or script is scanned only a few times
            refuse_oversized(len(markup))


def _unmarked(marked: bytes) -> tuple[bytes, list[Heading]]:
    first, *others = marked.split(b"\0")
    parts, headings = [first], []
    size = len(first)
    for part in others:
        level, text = part[0], part[1:]
        if level <= _TITLE:
            words = text.lstrip()[:_LONGEST_HEADING].decode(errors="ignore").partition(" ⟨")[0]
            if words := one_line(words).rstrip(_PERMALINK_SIGNS if level < _TITLE else ""):
                headings.append(Heading(size + len(text) - len(text.lstrip()), level, words))
        parts.append(text)
        size += len(text)
    return b"".join(parts), headings
