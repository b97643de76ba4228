"""Outlook's .msg files, as MS-OXMSG lays them out, read as the mail messages that they hold."""

import io
import struct
from collections.abc import Iterator
from typing import Any

from tfidf_cli.document import Piece
from tfidf_cli.sources.formats.mail import message_pieces
from tfidf_cli.sources.headers import decode_labelled
from tfidf_cli.sources.mime import Part, parse
from tfidf_cli.sources.streams import Source

SUFFIXES = {"msg": "message"}
FORMAT = "mail"

_SUBJECT, _BODY, _RTF_BODY, _HTML_BODY, _TRANSPORT_HEADERS = 0x0037, 0x1000, 0x1009, 0x1013, 0x007D
_SENDER_NAME, _SENDER_ADDRESSES = (0x0042, 0x0C1A), (0x5D02, 0x5D01, 0x0065, 0x0C1F)
_RECIPIENT_KIND, _DISPLAY_NAME, _RECIPIENT_ADDRESSES = 0x0C15, 0x3001, (0x39FE, 0x3003)
_ATTACHED, _FILE_NAMES, _MIME_TYPE = 0x3701, (0x3707, 0x3704, _DISPLAY_NAME), 0x370E
_TIMES, _CODE_PAGE, _INTERNET_CODE_PAGE = (0x0039, 0x0E06, 0x3007), 0x3FFD, 0x3FDE
_CHARSETS = {20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030"}
_CHARSETS |= {28590 + number: f"iso-8859-{number}" for number in range(1, 16)}


def read(source: Source) -> Iterator[Piece]:
    import olefile

    with olefile.OleFileIO(io.BytesIO(source.whole())) as container:
        return message_pieces(_message(_Storage(container, [], container.root, 32)), source.options)


class _Storage:
    """A message, a recipient or an attachment. Numbers are in one table, and each other property is a stream."""

    def __init__(self, container: Any, path: list[str], entry: Any, table_start: int, charset: str = "") -> None:
        self._container, self._path = container, path
        self._entries = {kid.name.lower(): kid for kid in entry.kids}
        table = self._stream("__properties_version1.0")[table_start:]
        self.numbers = dict(struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16]))
        self.charset = self.code_page(_CODE_PAGE) or charset

    def _stream(self, name: str) -> bytes:
        return bytes(self._container.openstream([*self._path, name]).read()) if name in self._entries else b""

    def code_page(self, key: int) -> str:
        number = self.numbers.get(key, 0) & 0xFFFF
        return _CHARSETS.get(number, f"cp{number}") if number else ""

    def binary(self, key: int) -> bytes:
        return self._stream(f"__substg1.0_{key:04x}0102")

    def text(self, *keys: int) -> str:
        """Return the first of these properties that is set."""

        for key in keys:
            wide, narrow = (self._stream(f"__substg1.0_{key:04x}{kind}") for kind in ("001f", "001e"))
            if text := (wide.decode("utf-16-le", "replace") or decode_labelled(narrow, self.charset)).rstrip("\0"):
                return text
        return ""

    def children(self, prefix: str, table_start: int = 8) -> "list[_Storage]":
        found = sorted((name, entry) for name, entry in self._entries.items() if name.startswith(prefix))
        return [_Storage(self._container, [*self._path, n], entry, table_start, self.charset) for n, entry in found]

    def mailbox(self, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
        name = self.text(*names).replace('"', "")
        address = next((text for text in map(self.text, addresses) if "@" in text), "")  # not Exchange's own kind
        return f'"{name}" <{address}>' if name and address else address or (name and f'"{name}"')


def _message(storage: _Storage) -> Part:
    from datetime import UTC, datetime, timedelta
    from email.utils import format_datetime

    headers = {b"subject": storage.text(_SUBJECT), b"from": storage.mailbox(_SENDER_NAME, _SENDER_ADDRESSES)}
    recipients = storage.children("__recip_")
    for kind, name in ((1, b"to"), (2, b"cc")):
        chosen = (one for one in recipients if one.numbers.get(_RECIPIENT_KIND, 1) & 0xF == kind)
        headers[name] = ", ".join(one.mailbox((_DISPLAY_NAME,), _RECIPIENT_ADDRESSES) for one in chosen)
    if ticks := next((time for key in _TIMES if 0 < (time := storage.numbers.get(key, 0)) < 1 << 61), 0):
        headers[b"date"] = format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10**7))
    as_sent = parse(storage.text(_TRANSPORT_HEADERS).encode()).headers
    parts = (Part("multipart/alternative", children=_bodies(storage)), *map(_attachment, storage.children("__attach_")))
    own = {name: value.encode() for name, value in headers.items() if value}
    return Part("multipart/mixed", children=parts, headers=as_sent | own)


def _bodies(storage: _Storage) -> tuple[Part, ...]:

    text = storage.text(_BODY)
    page = storage.text(_HTML_BODY) or decode_labelled(
        storage.binary(_HTML_BODY), storage.code_page(_INTERNET_CODE_PAGE)
    )
    if not (text or page) and (packed := storage.binary(_RTF_BODY)):
        from compressed_rtf import decompress

        return (Part("application/rtf", decompress(packed).rstrip(b"\0")),)
    return Part("text/plain", text), Part("text/html", page)


def _attachment(storage: _Storage) -> Part:

    if forwarded := storage.children(f"__substg1.0_{_ATTACHED:04x}000d", 24):
        return Part("message/rfc822", children=(_message(forwarded[0]),))
    return Part(storage.text(_MIME_TYPE).lower(), storage.binary(_ATTACHED), storage.text(*_FILE_NAMES))
