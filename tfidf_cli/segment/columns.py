"""The container of every index file: one msgpack map of aligned `bin` columns, checksummed in blocks.

The map's last entries are the checksums, a table of contents, and a trailer of fixed size that locates the table.
So opening a file reads only its end, and a block is verified when it is first read.
"""

import mmap
import struct
from array import array
from collections.abc import Iterator, Mapping
from typing import Any

import msgpack
from xxhash import xxh3_64, xxh3_64_intdigest

from tfidf_cli.buffers import WIDTHS
from tfidf_cli.errors import IndexVersionError, damaged

FORMAT_VERSION = 2
BLOCK_BITS = 14
_BLOCK = 1 << BLOCK_BITS
_TRAILER = struct.Struct("<QQQ")  # the table's offset, size and checksum
_BIN_HEADER = struct.Struct(">BI")
_CODES = {"u1": "B", "u2": "H", "u4": "I", "u8": "Q", "i8": "q", "f8": "d"}
_TYPES = {code: name for name, code in _CODES.items()}


def _header(kind: str, entries: int) -> bytes:
    fixed: bytes = b"".join(map(msgpack.packb, ("magic", f"tfidf-{kind}", "version")))
    return struct.pack(">BI", 0xDF, entries) + fixed


def encode(kind: str, meta: Mapping[str, Any], columns: Mapping[str, Any]) -> list[bytes | memoryview]:
    """The parts of a file that holds `meta` and the columns, each of which is bytes or a flat array."""
    parts: list[bytes | memoryview] = [_header(kind, 2 * len(columns) + 6), msgpack.packb(FORMAT_VERSION)]
    size = sum(map(len, parts))
    places = {}

    def append(name: str, data: bytes | memoryview, aligned: bool = True) -> int:
        nonlocal size
        head = msgpack.packb(name) + _BIN_HEADER.pack(0xC6, len(data))
        if aligned:
            pad_key = msgpack.packb(f"{name}:pad")
            head = pad_key + msgpack.packb(bytes(-(size + len(pad_key) + 2 + len(head)) % 8)) + head
        parts.extend((head, data))
        size += len(head) + len(data)
        return size - len(data)

    for name, column in columns.items():
        view = memoryview(column)
        places[name] = (append(name, view.cast("B") if len(view) else b""), _TYPES[view.format], len(view))
    checked = size
    checksums_at = append("checksums", array("Q", _block_checksums(parts)).tobytes())
    contents = {"meta": meta, "columns": places, "checked": checked, "checksums": checksums_at}
    table = msgpack.packb(contents, unicode_errors="surrogatepass")
    append("trailer", _TRAILER.pack(append("contents", table, False), len(table), xxh3_64_intdigest(table)), False)
    return parts


def _block_checksums(parts: list[bytes | memoryview]) -> Iterator[int]:
    running, room = xxh3_64(), _BLOCK
    for part in parts:
        rest = memoryview(part)
        while len(rest) >= room:
            running.update(rest[:room])
            yield running.intdigest()
            running.reset()
            rest, room = rest[room:], _BLOCK
        running.update(rest)
        room -= len(rest)
    if room < _BLOCK:
        yield running.intdigest()


class ColumnFile:
    """A file written by `encode`. Every format version has this container."""

    def __init__(self, data: mmap.mmap | bytes, kind: str, path: str) -> None:
        self.path = path
        self.size = len(data)
        self._data = memoryview(data)
        magic = _header(kind, 0)[5:]
        if self.size < 5 + len(magic) + _TRAILER.size or data[5 : 5 + len(magic)] != magic:
            raise damaged(path, f"is not a tfidf {kind}")
        self.version: int = data[5 + len(magic)]
        if not 0 < self.version <= FORMAT_VERSION:
            raise IndexVersionError(
                f"{path} has format version {self.version}, and this tfidf reads up to version {FORMAT_VERSION}.",
                "Upgrade tfidf, or delete the index folder and index again.",
            )
        offset, size, checksum = _TRAILER.unpack(data[-_TRAILER.size :])
        table = data[offset : offset + size]
        if xxh3_64_intdigest(table) != checksum:
            raise damaged(path, "is cut short or overwritten")
        try:
            contents = msgpack.unpackb(table, use_list=False, unicode_errors="surrogatepass")
            self.meta: dict[str, Any] = dict(contents["meta"])
            self._places: dict[str, tuple[int, str, int]] = dict(contents["columns"])
            self._checked: int = contents["checked"]
            blocks = -(-self._checked // _BLOCK)
            self._checksums = self._data[contents["checksums"] :][: 8 * blocks].cast("Q")
            self.unverified = bytearray(b"\1" * len(self._checksums))
        except (ValueError, TypeError, KeyError) as error:
            raise damaged(path, "has no valid table of contents") from error
        if len(self._checksums) != blocks or not 0 <= self._checked <= self.size:
            raise damaged(path, "is cut short or overwritten")

    @property
    def column_names(self) -> list[str]:
        return list(self._places)

    def has(self, name: str) -> bool:
        return name in self._places

    def unchecked(self, name: str, code: str | None = None) -> tuple[Any, int]:
        """A column and its offset in the file. The caller must `verify` the bytes that it reads."""
        try:
            offset, stored_type, count = self._places[name]
            stop = offset + count * WIDTHS[_CODES[stored_type]]
            if code not in (None, _CODES[stored_type]) or offset % 8 or not 0 <= offset <= stop <= self._checked:
                raise ValueError
            return self._data[offset:stop].cast(_CODES[stored_type]), offset  # type: ignore[call-overload]
        except (ValueError, TypeError, KeyError) as error:
            raise damaged(self.path, f"has no valid column {name}") from error

    def array(self, name: str, code: str | None = None) -> Any:
        """A whole column as a memoryview, of the `struct` type `code` if one is given."""
        view, offset = self.unchecked(name, code)
        self.verify(offset, offset + view.nbytes)
        return view

    def verify(self, start: int, stop: int) -> None:
        """Check the blocks that these bytes lie in, unless that was done."""
        last = (stop + _BLOCK - 1) >> BLOCK_BITS
        block = self.unverified.find(1, start >> BLOCK_BITS, last)
        while block >= 0:
            offset = block << BLOCK_BITS
            if xxh3_64_intdigest(self._data[offset : min(offset + _BLOCK, self._checked)]) != self._checksums[block]:
                raise damaged(self.path, f"fails its checksum at byte {offset}")
            self.unverified[block] = 0
            block = self.unverified.find(1, block, last)

    def verify_all(self) -> None:
        self.unverified[:] = b"\1" * len(self.unverified)
        self.verify(0, self._checked)
