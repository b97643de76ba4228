"""Apply a syntax's rules to a text, and the rules that several syntaxes share.

What interrupts a sentence but should stay searchable, such as a link's target, is an aside. A rule puts it between
OPEN and CLOSE, and it ends up at the end of its line between ⟨ and ⟩. No rule adds or removes a line end.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain

from tfidf_cli.document import ASIDE_END, ASIDE_START
from tfidf_cli.sources.text import clean_text

# UTF-8 never has these bytes.
CODE, OPEN, CLOSE = b"\xfd", b"\xfe", b"\xff"
LETTER = rb"[A-Za-z\x80-\xf4]"

Match = re.Match[bytes]
Rule = tuple[bytes, bytes, bytes | Callable[[Match], bytes]]  # what a text must hold, a pattern, its replacement


def rewrite(text: bytes, rules: Iterable[Rule], code: bytes = b"") -> bytes:
    """Apply the rules in turn, except to what the pattern `code` matches, which they see as the byte CODE."""
    parts = _splitter(code).split(text) if code else [text]
    step = _splitter(code).groups + 1 if code else 2
    text, kept = CODE.join(parts[::step]), parts[1::step]
    for needle, pattern, replacement in rules:
        if needle[:1] in text and needle in text:  # one byte is found many times faster than two
            text = re.sub(pattern, replacement, text)
    if kept:
        text = b"".join(chain.from_iterable(zip(text.split(CODE), [*kept, b""], strict=True)))
    return move_asides(text) if OPEN in text or CLOSE in text else text


@cache
def _splitter(code: bytes) -> re.Pattern[bytes]:
    """Make the whole of `code` a group, so it must refer to its own groups by name."""
    return re.compile(b"(%b)" % code)


def move_asides(text: bytes) -> bytes:
    first, *others = re.split(rb"\xfe([^\xff]*+)\xff?", text)
    parts: list[bytes] = [first]
    asides: list[bytes] = []  # of the line that is being written

    def gathered() -> bytes:
        words = b" ".join(asides).replace(OPEN, b" ").split()
        asides.clear()
        return b" %b%b%b" % (ASIDE_START, b" ".join(words), ASIDE_END) if words else b""

    for hidden, shown in zip(others[::2], others[1::2], strict=True):
        if b"\n" in hidden:
            *lines, hidden = hidden.split(b"\n")
            for line in lines:
                asides.append(line)
                parts += gathered(), b"\n"
        asides.append(hidden)
        line, end, rest = shown.partition(b"\n")
        parts += (line, gathered(), end, rest) if end else (line,)
    return b"".join([*parts, gathered()]).replace(CLOSE, b"")


def aside(text: bytes) -> bytes:
    return OPEN + text + CLOSE


def _inline(text: str) -> bytes:
    """Return decoded characters in a form that can't break a line."""
    return clean_text(re.sub(r"[\0-\x1f]", " ", text))


@lru_cache(maxsize=4096)
def _entity(written: bytes) -> bytes:
    from html import unescape

    return _inline(unescape(written.decode()))


def _percent(match: Match) -> bytes:
    try:
        return _inline(bytes.fromhex(match[0].replace(b"%", b"").decode()).decode())
    except UnicodeDecodeError:
        return match[0]


def _unicode(match: Match) -> bytes:
    units = bytes.fromhex(match[0].replace(b"\\u", b"").decode()) if match[1] else b""
    return _inline(units.decode("utf-16-be", "replace")) or (b"" if match[1] else match[0])


def _tag(match: Match) -> bytes:
    """Set a tag aside, since `<data>` may be a placeholder, or drop it if it only ends an element or sets a style."""
    tag = match[0][1:-1].removesuffix(b"/")
    space = b" " if match[1].lower() in (b"br", b"img", b"sup") else b""
    return space if re.fullmatch(rb"(?:/\w+|\w\w?|strong|su[bp]) ?", tag) else space + aside(tag)


# Browsers take some entities without their semicolon; elsewhere `&copy=1` is part of an address.
LOOSE_ENTITIES: Rule = (b"&", rb"&#?[A-Za-z0-9]{1,32};?", lambda match: _entity(match[0]))
ENTITIES: Rule = (b"&", rb"&#?[A-Za-z0-9]{1,32};", lambda match: _entity(match[0]))
# Escapes of punctuation and of whole characters. Those that open a word are likelier formats, as `%20s` is.
PERCENT_ESCAPES: Rule = (
    b"%",
    rb"%(?i:(?<![\s\"'%]%)(?:2[\da-f]|3[a-f]|40|[57][b-e]|0[9ad](?![a-z]))|[c-f][\da-f](?:%[89ab][\da-f])++)",
    _percent,
)
UNICODE_ESCAPES: Rule = (
    b"\\u",
    rb"\\(?:\\|(u(?!0022|005[cC])[\da-fA-F]{4})(?:\\u[dD][c-fC-F][\da-fA-F]{2})?)",
    _unicode,
)

INLINE_ELEMENTS = (
    b"a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr rb ruby s samp small span strike "
    b"strong sub time tt u var wbr"
).split()
INLINE_HTML: list[Rule] = [
    (b"<r", rb"<rp>[^<\n\xfd]{0,9}</rp>|<rt\b[^<>\n\xfd]*+>([^<]*+)(?:</rt>)?", aside(rb"\1")),
    (b"<", rb"</?((?i:%b|br|img|sup))(?:\s[^<>]*+)?/?>" % b"|".join(INLINE_ELEMENTS), _tag),
]
