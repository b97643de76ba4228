"""The container of every index file: one msgpack map of aligned `bin` columns, checksummed in blocks.

The map's last entries are the checksums, a table of contents, and a trailer of fixed size that locates the table.
So opening a file reads only its end, and a block is verified when it is first read.
"""

import mmap
import struct
from collections.abc import Iterator, Mapping
from typing import Any

import msgpack
import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from tfidf_cli.arrays import Ints
from tfidf_cli.errors import IndexVersionError
from tfidf_cli.store.directory import damaged

FORMAT_VERSION = 1
_BLOCK_BITS = 14
_BLOCK = 1 << _BLOCK_BITS
_TRAILER = struct.Struct("<QQQ")  # the table's offset, size and checksum
_BIN_HEADER = struct.Struct(">BI")
_TYPES = {"u1": np.uint8, "u2": np.uint16, "u4": np.uint32, "u8": np.uint64, "i8": np.int64, "f8": np.float64}


def narrow(values: Ints | list[int]) -> Ints:
    """Non-negative integers in the smallest type that holds them."""
    array = np.asarray(values)
    return array.astype(np.min_scalar_type(int(array.max(initial=0))), copy=False)


def _header(kind: str, entries: int) -> bytes:
    fixed: bytes = b"".join(map(msgpack.packb, ("magic", f"tfidf-{kind}", "version")))
    return struct.pack(">BI", 0xDF, entries) + fixed


def encode(kind: str, meta: Mapping[str, Any], columns: Mapping[str, Ints | bytes]) -> list[bytes | memoryview]:
    """The parts of a file that holds `meta` and the columns."""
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
        array = np.frombuffer(column, np.uint8) if isinstance(column, bytes) else np.ascontiguousarray(column)
        places[name] = (append(name, array.view(np.uint8).data), array.dtype.str[1:], len(array))
    checked = size
    checksums_at = append("checksums", np.fromiter(_block_checksums(parts), np.uint64).tobytes())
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
    """A file written by `encode`. Whatever it hands out has passed its checksum."""

    def __init__(self, data: mmap.mmap | bytes, kind: str, path: str) -> None:
        self.path = path
        self.size = len(data)
        self._data = memoryview(data)
        magic = _header(kind, 0)[5:]
        if self.size < 5 + len(magic) + _TRAILER.size or data[5 : 5 + len(magic)] != magic:
            raise damaged(path, f"is not a tfidf {kind}")
        if (version := data[5 + len(magic)]) != FORMAT_VERSION:
            raise IndexVersionError(
                f"{path} has format version {version}, and this tfidf reads version {FORMAT_VERSION}.",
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
        if len(self._checksums) != blocks:
            raise damaged(path, "is cut short or overwritten")

    @property
    def column_names(self) -> list[str]:
        return list(self._places)

    def column(self, name: str) -> "Column":
        try:
            offset, dtype, count = self._places[name]
            return Column(self, np.frombuffer(self._data[: self._checked], _TYPES[dtype], count, offset), offset)
        except (ValueError, TypeError, KeyError) as error:
            raise damaged(self.path, f"has no valid column {name}") from error

    def array(self, name: str) -> Ints:
        return self.column(name).whole()

    def verify(self, start: int, stop: int) -> None:
        """Check the blocks that these bytes lie in, unless that was done."""
        last = (stop + _BLOCK - 1) >> _BLOCK_BITS
        block = self.unverified.find(1, start >> _BLOCK_BITS, last)
        while block >= 0:
            offset = block << _BLOCK_BITS
            if xxh3_64_intdigest(self._data[offset : min(offset + _BLOCK, self._checked)]) != self._checksums[block]:
                raise damaged(self.path, f"fails its checksum at byte {offset}")
            self.unverified[block] = 0
            block = self.unverified.find(1, block, last)

    def verify_all(self) -> None:
        self.unverified[:] = b"\1" * len(self.unverified)
        self.verify(0, self._checked)


class Column:
    """An array in a file."""

    __slots__ = ("_array", "_find_unverified", "_offset", "_verify", "_view", "_width")

    def __init__(self, file: ColumnFile, array: Ints, offset: int) -> None:
        self._verify = file.verify
        self._find_unverified = file.unverified.find
        self._array = array
        self._offset = offset
        self._width = array.itemsize
        self._view = array.data

    def __len__(self) -> int:
        return len(self._array)

    def whole(self) -> Ints:
        return self.slice(0, len(self._array))

    def slice(self, start: int, stop: int) -> Ints:
        first, last = self._offset + start * self._width, self._offset + stop * self._width
        if self._find_unverified(1, first >> _BLOCK_BITS, (last + _BLOCK - 1) >> _BLOCK_BITS) >= 0:
            self._verify(first, last)
        return self._array[start:stop]

    def view(self, start: int, stop: int) -> memoryview:
        """Like `slice`, for a few items that are wanted as plain integers or bytes."""
        first, last = self._offset + start * self._width, self._offset + stop * self._width
        if self._find_unverified(1, first >> _BLOCK_BITS, (last + _BLOCK - 1) >> _BLOCK_BITS) >= 0:
            self._verify(first, last)
        return self._view[start:stop]

    def item(self, position: int) -> int:
        return self.view(position, position + 1)[0]

    def pair(self, position: int) -> memoryview:
        """This item and the next: in a column of offsets, where a run starts and stops."""
        return self.view(position, position + 2)
