"""Records as TREC's <DOC> elements, which are loose SGML and would stop an XML parser."""

import re

from tfidf_cli.sources.markup.rewriting import ENTITIES, rewrite
from tfidf_cli.sources.records.record import Parsed, Record, record_or_reason

_START = rb"<(?i:doc)(?:\s[^<>]*+)?>"
_TITLES = (b"title", b"headline", b"head", b"hl", b"ti")
_TEXTS = (b"text", b"lp", b"leadpara", b"abstract", b"summary")
# An element that is known by name, or any other that holds nothing but text.
_ELEMENT = (
    rb"(?is)<(?:(%b)(?:\s[^<>]*+)?>(.*?)(?:</\1\s*>|\Z)|(?!p\b)(\w++)[^<>]*+>((?:[^<]++|</?p>)*+)</\3\s*>)"
    % b"|".join([*_TITLES, *_TEXTS, b"dochdr"])
)
_MARKUP = rb"(?is)<(?:(script|style)\b.*?(?:</\1\s*>|\Z)|!--.*?(?:-->|\Z)|!\[CDATA\[|[/?!]?[a-z][^<>]*+>)|\]\]>"
_LONGEST_FIELD = 500  # bytes; a longer element is text, whatever its name


def records_end(data: bytes, header: bytes) -> int:
    return max((start.start() for start in re.finditer(_START, data)), default=0)


def parse(first_line: int, data: bytes, header: bytes) -> Parsed:
    line = first_line
    for part in re.split(rb"(?=%b)" % _START, data.replace(b"\r\n", b"\n")):
        body, rest = b"", part
        if re.match(_START, part):
            body, *others = re.split(rb"</(?i:doc)\s*>", part, maxsplit=1)
            rest = b"".join(others)
            yield line, _record(body)
        if _text(rest).strip("\ufeff`"):
            yield line + part.count(b"\n", 0, len(part) - len(rest.lstrip())), "there is text outside any <DOC>"
        line += part.count(b"\n")


def _record(body: bytes) -> Record | str:
    opening, _, body = body.partition(b">")
    has_text = re.search(rb"(?i)<text[\s>]", body)
    fields: dict[str, list[str]] = {}

    def take(element: re.Match[bytes]) -> bytes:
        """Move an element to the fields, unless it is text. Without <TEXT>, all but the id and title is."""
        name, content = (element[1] or element[3]).lower(), element[2] or element[4] or b""
        is_field = has_text and name not in _TEXTS and len(content) <= _LONGEST_FIELD
        if not (is_field or name in (*_TITLES, b"docno", b"docid", b"dochdr")):
            return element[0]
        fields.setdefault("title" if name in _TITLES else name.decode(), []).append(" ".join(_text(content).split()))
        return b" "

    text = _text(re.sub(_ELEMENT, take, body))
    named = re.search(rb"""(?i)\s(?:id|docno)=["']?([^"'\s]++)""", opening)
    keys = fields.pop("docno", None) or ([named[1].decode()] if named else fields.pop("docid", None))
    if not keys:
        return "the <DOC> has no <DOCNO>"
    return record_or_reason(
        {"id": keys[0], "title": " ".join(fields.pop("title", [])), "text": text, "metadata": fields}
    )


def _text(markup: bytes) -> str:
    return rewrite(re.sub(_MARKUP, b" ", markup), [ENTITIES]).decode().strip()
