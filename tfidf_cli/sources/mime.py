"""Split a mail message into its parts, keeping the text of one that breaks the rules.

The standard parser works a line at a time, which alone would take longer than indexing the message.
"""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from tfidf_cli.sources.headers import decode_header, decode_labelled, parameter

_MAX_DEPTH = 30
_UUENCODED = (b"uuencode", b"x-uuencode", b"uue", b"x-uue")


class Part(NamedTuple):
    """A message or one of its parts. A forwarded message is the one child of a part of kind message/rfc822."""

    kind: str
    content: str | bytes = ""  # text if the message says how it is encoded
    name: str = ""
    children: "tuple[Part, ...]" = ()
    headers: dict[bytes, bytes] = {}  # noqa: RUF012 - by lower-case name, not yet decoded


class _Patterns:
    def __init__(self) -> None:
        self.start = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*+>?From [^:].*\n)?")
        self.blank_line = re.compile(rb"\n\r?\n")
        self.stray_line = re.compile(rb"\n(?![!-9;-~]++ ?:|[ \t]|\r?\Z)")
        names = rb"subject|from|to|b?cc|date|content-(?:type|transfer-encoding|disposition)"
        self.header = re.compile(rb"\n(?=[sftbcdSFTBCD])(?i:(%b)) ?:(.*+(?:\n[ \t].*+)*+)" % names)
        self.delimiter_end = re.compile(rb"(--)?[ \t\r]*+(?:\n|\Z)")
        self.padded_break = re.compile(rb"=[ \t]++(?=\r?\n)")
        self.base64_lines = re.compile(rb"(?:[ \t]*+[A-Za-z0-9+/=]*+[ \t\r]*+(?:\n|\Z))*+")


_patterns = cache(_Patterns)


def parse(data: bytes, depth: int = 0, default_kind: str = "text/plain") -> Part:
    headers, stray, body = _split(data)
    content_type = headers.get(b"content-type", b"")
    kind = content_type.partition(b";")[0].strip().lower().decode("latin-1")
    kind = kind.split()[0] if "/" in kind else default_kind
    written = parameter(headers.get(b"content-disposition", b""), "filename") or parameter(content_type, "name")
    name = decode_header(written) if written else ""
    encoding = headers.get(b"content-transfer-encoding", b"").partition(b";")[0].strip(b'" \t\r\n').lower()
    body = _transfer_decoded(body, encoding, kind)
    children: list[Part] = []
    if depth < _MAX_DEPTH and kind in ("message/rfc822", "message/global", "message/news", "text/rfc822-headers"):
        kind, children = "message/rfc822", [parse(body.lstrip(), depth + 1)]
    elif depth < _MAX_DEPTH and kind.startswith("multipart/"):
        inner_kind = "message/rfc822" if kind == "multipart/digest" else "text/plain"
        children = list(_parts(body, parameter(content_type, "boundary"), depth + 1, inner_kind))
    if children:
        part = Part(kind, "", name, tuple(children), headers)
    elif not kind.startswith(("text/", "multipart/", "message/")):
        part = Part(kind, body, name, (), headers)
    else:
        charset = parameter(content_type, "charset").decode("latin-1")
        # An attachment that is labelled as text may be anything, so its bytes are left to tell.
        is_file = name and (not charset or (b"\0" in body and not charset.lower().startswith("utf-")))
        content = body if is_file else decode_labelled(body, charset)
        if isinstance(content, str) and parameter(content_type, "delsp").lower() == b"yes":
            content = content.replace(" \r\n", "").replace(" \n", "")  # format=flowed may break a line inside a word
        part = Part(kind, content, name, (), headers)
    if stray:
        return Part("multipart/mixed", "", "", (Part("text/plain", decode_labelled(stray)), part), headers)
    return part


def _split(data: bytes) -> tuple[dict[bytes, bytes], bytes, bytes]:
    """Return the headers that we use, whatever stands among the headers and is none, and the body."""
    patterns = _patterns()
    start = match.end() if (match := patterns.start.match(data)) else 0
    if data.startswith((b"\n", b"\r\n"), start):
        return {}, b"", data[start:]
    blank = patterns.blank_line.search(data, start)
    head = b"\n" + data[start : blank.start() if blank else None]
    stray = patterns.stray_line.search(head)
    headers: dict[bytes, bytes] = {}
    for name, value in patterns.header.findall(head):
        if (name := name.lower()) not in headers:
            headers[name] = value
        elif name in (b"to", b"cc") and len(headers[name]) < 1 << 16:
            headers[name] += b"," + value
    if not headers and (stray or data.startswith((b" ", b"\t"), start) or not blank):
        return {}, b"", data[start:]
    return headers, head[stray.start() :] if stray else b"", data[blank.end() :] if blank else b""


def _parts(body: bytes, boundary: bytes, depth: int, default_kind: str) -> Iterator[Part]:
    """Yield the parts, and any text before and after them; nothing if no line separates parts."""
    body = b"\n" + body
    delimiters = list(_delimiters(body, boundary)) if boundary else []
    if not delimiters and (guess := re.search(rb"\n--(\S.{0,200}?)[ \t\r]*\n(?i:content-)", body)):
        delimiters = list(_delimiters(body, guess[1]))
    if not delimiters:
        return
    preamble = body[: delimiters[0][0]].strip()
    if preamble and not (len(preamble) < 400 and (b"MIME" in preamble or b"multi-part" in preamble)):
        yield Part("text/plain", decode_labelled(preamble))
    for (_, start, is_last), (end, _, _) in zip(delimiters, [*delimiters[1:], (len(body), 0, True)], strict=True):
        content = body[start : end - (body[end - 1] == 13)]
        if content and not content.isspace():
            yield Part("text/plain", decode_labelled(content)) if is_last else parse(content, depth, default_kind)


def _delimiters(body: bytes, boundary: bytes) -> Iterator[tuple[int, int, bool]]:
    """Yield where each delimiter line starts and ends, and whether it is the closing one."""
    mark, at = b"\n--" + boundary, -1
    while (at := body.find(mark, at + 1)) >= 0:
        if end := _patterns().delimiter_end.match(body, at + len(mark)):
            yield at, end.end(), bool(end[1])


def _transfer_decoded(body: bytes, encoding: bytes, kind: str) -> bytes:
    if encoding == b"quoted-printable":
        # Spaces that were added on the way would hide a soft line break.
        return body if kind.startswith("multipart/") else binascii.a2b_qp(_patterns().padded_break.sub(b"=", body))
    if encoding in _UUENCODED:
        from email.message import Message

        message = Message()
        message["Content-Transfer-Encoding"] = "uuencode"
        message.set_payload(body.decode("ascii", "surrogateescape"))
        return decoded if isinstance(decoded := message.get_payload(decode=True), bytes) else body
    if encoding != b"base64":
        return body
    if not kind.startswith(("text/", "multipart/", "message/")):
        return _base64(body)
    # A mailing list may have appended a plain footer, and some programs pad every line.
    end = match.end() if (match := _patterns().base64_lines.match(body)) else 0
    footer = b"\n" + body[end:] if end < len(body) else b""
    return b"".join(map(_base64, filter(None, body[:end].split(b"=")))) + footer


def _base64(data: bytes) -> bytes:
    with suppress(binascii.Error):
        return binascii.a2b_base64(data + b"==")
    digits = re.sub(rb"[^A-Za-z0-9+/]+", b"", data)  # it was cut one character into a group
    return binascii.a2b_base64(digits[: len(digits) // 4 * 4])
