"""Lists of byte strings in columns: plain, or compressed in blocks that can be read one by one."""

import threading

import numpy as np
import zstandard

from tfidf_cli.arrays import Ints, joined, offsets_of
from tfidf_cli.store.columns import ColumnFile, narrow
from tfidf_cli.store.directory import damaged

_BLOCK = 1 << 15
_LEVEL = 1


class _PerThread(threading.local):
    """zstd contexts are costly to make and can't be shared between threads."""

    def __init__(self) -> None:
        self.decompressor = zstandard.ZstdDecompressor()


_contexts = _PerThread()


def plain_columns(name: str, strings: list[bytes]) -> dict[str, Ints | bytes]:
    return {name: b"".join(strings), f"{name}.offsets": narrow(offsets_of(list(map(len, strings))))}


class PlainStrings:
    def __init__(self, file: ColumnFile, name: str) -> None:
        self._bytes = file.column(name)
        self._offsets = file.column(f"{name}.offsets")

    def __getitem__(self, position: int) -> bytes:
        return self._bytes.slice(*self._offsets.pair(position)).tobytes()

    def all(self) -> list[bytes]:
        data, offsets = self._bytes.whole().tobytes(), self._offsets.whole().tolist()
        return list(map(data.__getitem__, map(slice, offsets, offsets[1:])))


class CompressedWriter:
    """Compresses the strings, joined, in blocks of a fixed size."""

    def __init__(self, level: int = _LEVEL) -> None:
        self.size = 0
        self._compress = zstandard.ZstdCompressor(level=level).compress
        self._blocks: list[bytes] = []
        self._tail = b""
        self._sizes: list[Ints] = []

    def extend(self, strings: list[bytes]) -> None:
        self.extend_joined(b"".join(strings), np.fromiter(map(len, strings), np.intp, len(strings)))

    def extend_joined(self, data: bytes, sizes: Ints) -> None:
        self.size += len(data)
        self._sizes.append(sizes)
        rest = memoryview(self._tail + data)
        whole = len(rest) - len(rest) % _BLOCK
        self._blocks += [self._compress(rest[start : start + _BLOCK]) for start in range(0, whole, _BLOCK)]
        self._tail = bytes(rest[whole:])

    def columns(self, name: str) -> dict[str, Ints | bytes]:
        blocks = plain_columns(f"{name}.blocks", [*self._blocks, self._compress(self._tail)])
        return blocks | {f"{name}.offsets": narrow(offsets_of(joined(self._sizes)))}


def compressed_columns(name: str, strings: list[bytes]) -> dict[str, Ints | bytes]:
    writer = CompressedWriter()
    writer.extend(strings)
    return writer.columns(name)


class CompressedStrings:
    def __init__(self, file: ColumnFile, name: str) -> None:
        self.offsets = file.column(f"{name}.offsets")
        self._blocks = PlainStrings(file, f"{name}.blocks")
        self._name = name
        self._path = file.path
        self._latest = (-1, b"")  # strings are often read in order

    def __getitem__(self, position: int) -> bytes:
        return self.between(*self.offsets.pair(position))

    def joined(self, first: int, stop: int) -> bytes:
        """The strings from `first` up to `stop`."""
        return self.between(self.offsets.item(first), self.offsets.item(stop))

    def between(self, start: int, stop: int) -> bytes:
        """The bytes between two offsets."""
        if start == stop:
            return b""
        data = b"".join(map(self._block, range(start // _BLOCK, (stop - 1) // _BLOCK + 1)))
        return data[start % _BLOCK : start % _BLOCK + stop - start]

    def blanked(self, positions: Ints) -> dict[str, Ints | bytes]:
        """The columns of a copy in which these strings are spaces."""
        offsets = self.offsets.whole()
        edited: dict[int, bytearray] = {}
        for start, stop in zip(offsets[positions].tolist(), offsets[positions + 1].tolist(), strict=True):
            for number in range(start // _BLOCK, -(-stop // _BLOCK)):
                if number not in edited:
                    edited[number] = bytearray(self._block(number))
                first, last = max(start - number * _BLOCK, 0), min(stop - number * _BLOCK, _BLOCK)
                edited[number][first:last] = b" " * (last - first)
        blocks, compress = self._blocks.all(), zstandard.ZstdCompressor(level=_LEVEL).compress
        for number, data in edited.items():
            blocks[number] = compress(data)
        return plain_columns(f"{self._name}.blocks", blocks)

    def _block(self, number: int) -> bytes:
        latest, data = self._latest
        if latest != number:
            try:
                data = _contexts.decompressor.decompress(self._blocks[number])
            except zstandard.ZstdError as error:
                raise damaged(self._path, "holds text that can't be unpacked") from error
            self._latest = (number, data)
        return data
