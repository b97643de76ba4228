"""Markdown's links, emphasis, inline HTML and #tags. Its code stays as it is written."""

import re

from tfidf_cli.sources.markup.rewriting import (
    ENTITIES,
    INLINE_HTML,
    LETTER,
    PERCENT_ESCAPES,
    Match,
    Rule,
    aside,
    rewrite,
)

_CODE = (
    rb"`(?<![\\`]`)(?:[^`\n]++|\n(?![ \t]*[\n`])){1,9}+`(?!`)"
    rb"|`(?<!``)`(?!`)[^\n]{1,1000}?``"
    rb"|`(?<!``)(?P<ticks>``++)(?:[^`\n]++`(?P=ticks)|.*+(?:\n(?![ \t>]*+`(?P=ticks)).*+)*+(?:\n[ \t>]*+`++)?)"
    rb"|\n(?=[\s>~])(?:[ \t>]*+(?P<tildes>~{3,}+)(?s:.*?)(?:\n[ \t>]*+(?P=tildes)|\Z)"
    # What is indented is code, unless it belongs to a list; there a paragraph starts with a capital or a mark.
    rb"|(?:\n(?: {4}|\t)(?![ \t]*+(?:[-*+>\[!`~]|\d+[.)] |[A-Z][a-z]* ))[^\n]*+(?:\n(?: {4}|\t)[^\n]*+)*+))"
)
_LETTERS = bytes([*range(65, 91), *range(97, 123), *range(0x80, 0xF5)])
_LABEL = rb"([^\[\]]{0,1000}+(?:\[[^\[\]]{0,200}+\][^\[\]]{0,1000}+){0,9}+)"
_TARGET = rb"\(([^()\n]{0,4000}+(?:\([^()\n]{0,200}+\)[^()\n]{0,4000}+){0,9}+)\)"
_TAG = (
    r"#(?<!\S#)(?![\da-fA-F]{6}\b(?<![a-zA-Z]{6}))"
    r"([\d/-]*+[^\W\d](?:[\w/-]|[\u0300-\u1fff])*+)"  # the range has the vowel signs and accents that \w lacks
)


def _link(match: Match) -> bytes:
    """Set the target aside. Before Python 3.12, a function is several times faster than a template."""
    return match[1] + aside(match[2])


def _reference(match: Match) -> bytes:
    return b"[%b]%b" % (match[1], aside(match[2]))


def _emphasis(match: Match) -> bytes:
    """Drop the marks where they split a word."""
    before = match.string[max(0, match.start() - 40) : match.start()]
    head, tail = before[len(before.rstrip(_LETTERS)) :], match[3]
    if not (head or tail):
        return match[0]
    # With one star on each side, this may as well be a product, so its factors stay searchable.
    return match[2] + (aside(b" ".join([head, match[2], tail])) if head and tail and not match[1] else b"")


_RULES: list[Rule] = [
    (b"[[", rb"\[\[(?=\S)([^\[\]|\n]++)\|([^\[\]\n]++)\]\]", aside(rb"\1") + rb"\2"),
    (b"![", rb"!\[%b\]%b" % (_LABEL, _TARGET), _link),
    (b"](", rb"\[(?<![\])\\]\[)(?<!\w\[)%b\]%b" % (_LABEL, _TARGET), _link),
    (b"][", rb"\[(?<![\])\\\w]\[)([^\[\]]{1,1000}+)\]\[([^\[\]\n]{0,200}+)\]", _reference),
    (b"[^", rb"\[(\^[\w-]++)\](?!:)", aside(rb"\1")),
    (b"<!--", rb"<!--(?<=[^\s>] <!--)([^\n<>]*?)-->", aside(rb"\1")),
    *INLINE_HTML,
    (b"*", rb"\*(\*{0,2}+)(?=\S)([^*\n\xfd-\xff]{1,200}+)(?<=\S)\*\1(?=(%b{0,40}))" % LETTER, _emphasis),
    (b"~~", rb"~(~)(?=\S)([^~\n\xfd-\xff]{1,200}+)(?<=\S)~~(?=(%b{0,40}))" % LETTER, _emphasis),
    (b"\\_", rb"\\_", b"_"),
    ENTITIES,
    PERCENT_ESCAPES,
]


def seen(text: bytes) -> bytes:
    return rewrite(b"\n" + text, _RULES, _CODE)[1:]


def tags(text: bytes) -> list[str]:
    """Return the #tags outside code. A number or a colour is none."""
    if not re.search(rb"#(?<!\S#)[^\s#]", text):
        return []
    prose = re.sub(
        rb"<(style|script|pre)\b(?s:.*?)(?:</\1|\Z)|<[a-z][^<>]*+>", b"<>", re.sub(_CODE, b"`", b"\n" + text)
    )
    return [tag.rstrip("/-") for tag in re.findall(_TAG, prose.decode())]
