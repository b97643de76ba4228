"""Take the tags out of HTML in one pass, by the rules of the standard's tokenizer, and keep every line end."""

import re

from tfidf_cli.sources.markup.rewriting import INLINE_ELEMENTS

# What a tag does to the text. Kinds 1 to 6 are the levels of headings.
TITLE, BLOCK, INLINE, UNSEEN, LITERAL, RUBY_TEXT, RUBY_BASE, IMAGE = range(7, 15)
KINDS = {
    **dict.fromkeys(INLINE_ELEMENTS, INLINE),
    **dict.fromkeys([b"script", b"style", b"template", b"noscript", b"iframe", b"noembed", b"noframes"], UNSEEN),
    **{b"h%d" % level: level for level in range(1, 7)},
    **{b"title": TITLE, b"textarea": LITERAL, b"xmp": LITERAL, b"img": IMAGE},
    **{b"rt": RUBY_TEXT, b"rp": RUBY_TEXT, b"rb": RUBY_BASE, b"ruby": RUBY_BASE},
}
LESS, GREATER, SLASH, EQUALS, BANG, QUESTION, QUOTE, APOSTROPHE, SPACE, NEWLINE, OPEN, CLOSE = b"<>/=!?\"' \n\xfe\xff"
ROOT = 1
_VALUE = rb"""\s*+(?>"([^"]*+)"|'([^']*+)'|([^\s>]*+))"""
_ALT = rb"(?i)(?:[^=]*+=%b)*?[^=]*?(?<![\w:-])alt\s*=%b" % (_VALUE, _VALUE)


def _trie() -> bytes:
    """Return a row for each prefix of a name in KINDS: its kind, and then the row that each byte leads to, or 0."""
    rows = {b"": ROOT}
    table = bytearray(256 * 256)
    for name, kind in KINDS.items():
        for length, letter in enumerate(name):
            parent, row = rows[name[:length]], rows.setdefault(name[: length + 1], len(rows) + ROOT)
            table[parent << 8 | letter] = table[parent << 8 | name.upper()[length]] = row
        table[rows[name] << 8] = kind
    return bytes(table)


TRIE = _trie()


def strip_tags(markup: bytes, is_last: bool) -> tuple[bytes, int]:
    """Return the text, and how much of the markup it covers: a tag or comment that has not ended waits for more.

    A title or heading opens with a NUL and its kind, and closes with a NUL and BLOCK. Ruby text and the alt text
    of a picture are marked as asides.
    """
    buffer = bytearray(len(markup) + 1)
    text, source, size, trie = buffer, markup, len(markup), TRIE
    at = length = 0
    in_ruby_text = False
    while at < size:
        if source[at] != LESS:
            text[length] = source[at]
            length += 1
            at += 1
            continue
        closes = at + 1 < size and source[at + 1] == SLASH
        start = name_end = at + 1 + closes
        kind, end, shown_from, shown_to = INLINE, -1, 0, 0
        if start < size and 97 <= source[start] | 32 <= 122:
            row = ROOT
            while name_end < size and SPACE < source[name_end] != GREATER and source[name_end] != SLASH:
                row = trie[row << 8 | source[name_end]]
                name_end += 1
            kind, end = trie[row << 8] or BLOCK, _tag_end(markup, name_end)
            # XHTML closes these elements in place; to an HTML parser they would swallow the rest of the page.
            if end > 0 and not closes and kind in (TITLE, UNSEEN, LITERAL) and source[end - 2] != SLASH:
                found = re.compile(rb"(?i)</%b[\s/>]" % markup[start:name_end]).search(markup, end)
                shown_from, end = end, found.start() if found else size if is_last else -1
                shown_to = shown_from if kind == UNSEEN else end
            elif end > 0 and kind == IMAGE and (found := re.compile(_ALT).match(markup, name_end, end)):
                shown_from, shown_to = found.span(found.lastindex or 0)
        elif markup.startswith(b"<!--", at):
            found = re.compile(rb"--!?>").search(markup, at + 2)
            end = found.end() if found else -1
        elif markup.startswith(b"<![CDATA[", at):
            found = re.compile(rb"\]\]>|\Z" if is_last else rb"\]\]>").search(markup, at)
            shown_from, shown_to, end = (at + 9, found.start(), found.end()) if found else (0, 0, -1)
        elif closes or start == size or source[start] in (BANG, QUESTION):
            end = markup.find(b">", at) + 1 or -1
        else:
            shown_from, shown_to, end = at, start, start
        if end < 0:
            break
        if in_ruby_text and kind != INLINE:
            text[length] = CLOSE
            length += 1
            in_ruby_text = False
        if kind == RUBY_TEXT and not closes:
            text[length] = OPEN
            length += 1
            in_ruby_text = True
        elif kind not in (INLINE, RUBY_TEXT, RUBY_BASE) and length and text[length - 1] != SPACE:
            text[length] = SPACE
            length += 1
        if kind <= TITLE:
            text[length], text[length + 1] = 0, BLOCK if closes or (not shown_to and source[end - 2] == SLASH) else kind
            length += 2
        if kind == IMAGE and shown_to:
            text[length] = OPEN
            length += 1
        while at < end:
            if source[at] == NEWLINE or shown_from <= at < shown_to:
                text[length] = source[at]
                length += 1
            at += 1
        if kind == IMAGE and shown_to:
            text[length] = CLOSE
            length += 1
    return bytes(memoryview(buffer)[:length]), at


def _tag_end(markup: bytes, at: int) -> int:
    """Return the offset after a tag's `>`, or -1. A quote counts only where a value starts."""
    source, size = markup, len(markup)
    while at < size and source[at] != GREATER:
        at += 1
        if source[at - 1] == EQUALS:
            while at < size and source[at] <= SPACE:
                at += 1
            if at < size and source[at] in (QUOTE, APOSTROPHE):
                quote = source[at]
                at += 1
                while at < size and source[at] != quote:
                    at += 1
            else:
                while at < size and SPACE < source[at] != GREATER:
                    at += 1
    return at + 1 if at < size else -1
