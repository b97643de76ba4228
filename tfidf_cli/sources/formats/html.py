"""The visible text of web pages, each word on the line that it has in the source."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tfidf_cli.document import Heading, Piece
from tfidf_cli.sources.layout import one_line
from tfidf_cli.sources.plain import PIECE_BYTES, piece_end, plain_pieces
from tfidf_cli.sources.streams import Source, refuse_oversized
from tfidf_cli.sources.text import clean_text

if TYPE_CHECKING:
    from turbohtml import Token

SUFFIXES = dict.fromkeys(("html", "htm", "xhtml", "shtml"), "page")
IN_PROCESS = True  # a tokenizer makes one pass and builds nothing

_INLINE = frozenset(
    """a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr rb ruby s samp small span strike
    strong sub time tt u var wbr""".split()  # noqa: SIM905
)
_UNSEEN = frozenset(("script", "style", "template", "noscript", "iframe", "noembed", "noframes"))
_LEVELS = {"title": 0, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
_NOTED = _UNSEEN.union(_LEVELS)
_ENCODED_LINE_END = r"&(?:#0*1[03](?!\d);?|#[xX]0*[aAdD](?![\da-fA-F]);?|NewLine;)"
# XHTML closes these elements in place; to an HTML parser they would swallow the rest of the page.
_EMPTY_RAW_ELEMENT = r"<(script|style|title|textarea|iframe)\b[^<>]*/>"
_LONGEST_HEADING = 50  # tokens, in case the end tag is missing
_PERMALINK_SIGNS = "¶#§🔗 "


def read(source: Source) -> Iterator[Piece]:
    """Tokens, unlike a tree, know their lines, and cost the same however deeply they nest."""
    from turbohtml import Tokenizer

    tokenizer = Tokenizer(capture_attributes=False)
    page, unfinished = _Page(), 0
    for piece in plain_pieces(source.blocks):
        if page.size > PIECE_BYTES:
            yield from page.take_pieces()
        markup = re.sub(_ENCODED_LINE_END, " ", piece.text.decode())
        has_tokens = page.add(tokenizer.feed(re.sub(_EMPTY_RAW_ELEMENT, r"\g<0></\1>", markup)))
        unfinished = 0 if has_tokens else unfinished + len(markup)
        refuse_oversized(unfinished)  # the tokenizer holds a token until it ends
    page.add(tokenizer.close())
    yield from page.take_pieces()


class _Page:
    """The text that has been seen and not yet handed on."""

    def __init__(self) -> None:
        self.size = 0
        self._parts: list[str] = []
        self._marks: list[list[int]] = []  # the first part, end part and level of each heading; level 0 is the title
        self._line = self._first_line = 1
        self._unseen: list[str] = []
        self._title: str | None = None

    def add(self, tokens: "Iterable[Token]") -> bool:
        """Returns whether there were any."""
        from turbohtml import TokenType

        parts, unseen, line = self._parts, self._unseen, self._line
        known, text_type = len(parts), TokenType.TEXT
        spaced, token = False, None
        for token in tokens:
            tag = token.tag
            if tag in _INLINE:
                continue
            if tag:
                if not spaced:
                    parts.append(" ")
                    spaced = True
                if tag in _NOTED:
                    self._note(tag, token.type is TokenType.START_TAG)
            elif token.type is text_type and not unseen:
                if token.line > line:
                    parts.append("\n" * (token.line - line))
                    line = token.line
                text = token.data or ""
                parts.append(text)
                if "\n" in text:
                    line += text.count("\n")
                spaced = False
        self._line = line
        self.size += sum(map(len, parts[known:]))
        return token is not None

    def _note(self, tag: str, opens: bool) -> None:
        here = len(self._parts)
        if tag in _UNSEEN:
            if opens:
                self._unseen.append(tag)
            elif self._unseen and self._unseen[-1] == tag:
                self._unseen.pop()
            return
        if self._marks:
            self._marks[-1][1] = min(self._marks[-1][1], here)
        if opens:
            self._marks.append([here, here + _LONGEST_HEADING, _LEVELS[tag]])

    def take_pieces(self) -> Iterator[Piece]:
        parts, text, done = self._parts, bytearray(), 0
        headings: list[Heading] = []
        for first, end, level in self._marks:
            written = "".join(parts[first:end])
            if not level:
                self._title = one_line(written) if self._title is None else self._title
            elif words := one_line(written).rstrip(_PERMALINK_SIGNS):
                text += clean_text("".join(parts[done:first]))
                indent = written[: len(written) - len(written.lstrip())]
                headings.append(Heading(len(text) + len(indent.encode()), level, words))
                done = first
        data = bytes(text + clean_text("".join(parts[done:])))
        self._parts, self._marks, self.size = [], [], 0
        start = 0
        while start < len(data):
            end = piece_end(data, start)
            inside = tuple(mark._replace(offset=mark.offset - start) for mark in headings if start <= mark.offset < end)
            if data[start:end].strip():
                yield Piece(data[start:end], self._title or "", inside, (), self._first_line)
            self._first_line += data.count(b"\n", start, end)
            start = end
