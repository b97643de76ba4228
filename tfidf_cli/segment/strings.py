"""Lists of byte strings in columns: plain, or compressed in blocks that can be read one by one."""

import threading
from array import array
from itertools import accumulate
from typing import Any

import zstandard

from tfidf_cli.buffers import zeros
from tfidf_cli.errors import damaged
from tfidf_cli.segment.columns import ColumnFile
from tfidf_cli.segment.schema import Strings

_PENDING_BYTES = 1 << 18
_KEPT_WHOLE = 12 << 20  # bytes


class _PerThread(threading.local):
    """zstd contexts are costly to make and can't be shared between threads."""

    def __init__(self) -> None:
        self.decompress = zstandard.ZstdDecompressor().decompress


_contexts = _PerThread()


class StringsWriter:
    """Takes the strings' bytes as they come, and their offsets at the end."""

    def __init__(self, kind: Strings) -> None:
        self.size = 0
        self._kind = kind
        self._compress = zstandard.ZstdCompressor(level=2).compress
        self._blocks: list[bytes] = []
        self._pending: list[bytes | memoryview] = []
        self._packed = 0  # the bytes that are in whole blocks

    def write(self, data: bytes | memoryview) -> None:
        self._pending.append(data)
        self.size += len(data)
        if self._kind.block and self.size - self._packed > _PENDING_BYTES:
            self._pack(self.size - self.size % self._kind.block)

    def columns(self, offsets: Any) -> dict[str, Any]:
        """`offsets` has each string's start, followed by the size of them all. Empty strings alone need no column."""
        name = self._kind.name
        if not self.size:
            return {}
        if not self._kind.block:
            return {name: b"".join(self._pending), f"{name}.offsets": offsets}
        self._pack(self.size)
        return {name: b"".join(self._blocks), f"{name}.blocks": offsets_of(self._blocks), f"{name}.offsets": offsets}

    def _pack(self, until: int) -> None:
        data, size, block = memoryview(b"".join(self._pending)), until - self._packed, self._kind.block
        # zstandard's result keeps the memory of the worst case, so it is copied.
        self._blocks += [bytes(memoryview(self._compress(data[at : at + block]))) for at in range(0, size, block)]
        self._pending, self._packed = [data[size:]], until


def offsets_of(strings: list[bytes]) -> "array[int]":
    return array("I", accumulate(map(len, strings), initial=0))


def string_columns(kind: Strings, strings: list[bytes]) -> dict[str, Any]:
    writer = StringsWriter(kind)
    writer.write(b"".join(strings))
    return writer.columns(offsets_of(strings)) if writer.size else {}


class StringsReader:
    """Safe to share between threads."""

    def __init__(self, file: ColumnFile, kind: Strings, count: int) -> None:
        name, is_empty = kind.name, not file.has(kind.name)
        self._file = file
        self._block_size = 0 if is_empty else kind.block
        self._unpacked: dict[int, bytes] = {}  # all the blocks read of a small column, and else the latest
        self.offsets = zeros("I", count + 1) if is_empty else file.array(f"{name}.offsets", "I")
        if self._block_size:
            self.data, self._start = file.unchecked(name, "B")
            self._blocks = file.array(f"{name}.blocks", "I")
            is_whole = len(self.offsets) and len(self._blocks) - 1 == -(-self.offsets[-1] // self._block_size)
        else:
            self.data = b"" if is_empty else file.array(name, "B")
            is_whole = len(self.offsets) and self.offsets[-1] == len(self.data)
        if len(self.offsets) != count + 1 or not is_whole:
            raise damaged(file.path, f"has {name} of the wrong length")

    def __getitem__(self, position: int) -> bytes:
        return self.between(self.offsets[position], self.offsets[position + 1])

    def between(self, start: int, stop: int) -> bytes:
        """The bytes between two offsets."""
        size = self._block_size
        if not size or start >= stop:
            return bytes(self.data[start:stop])
        first, last = start // size, (stop - 1) // size
        data = self._block(first) if first == last else b"".join(map(self._block, range(first, last + 1)))
        return data[start - first * size : stop - first * size]

    def _block(self, number: int) -> bytes:
        data = self._unpacked.get(number)
        if data is None:
            try:
                start, stop = self._blocks[number], self._blocks[number + 1]
                self._file.verify(self._start + start, self._start + stop)
                packed = self.data[start:stop]
                if not 0 < zstandard.frame_content_size(packed) <= self._block_size:
                    raise zstandard.ZstdError
                data = _contexts.decompress(packed)
            except (zstandard.ZstdError, IndexError) as error:
                raise damaged(self._file.path, "holds text that can't be unpacked") from error
            if self.offsets[-1] > _KEPT_WHOLE:
                self._unpacked = {number: data}
            else:
                self._unpacked[number] = data
        return data
