"""Read bytes a block at a time, from a file or through a decompressor, within the limits on size."""

import io
import os
import stat
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

from tfidf_cli.errors import UnreadableError

BLOCK_BYTES = 1 << 20
MAX_DOCUMENT_BYTES = 512 << 20  # for formats that are parsed in memory
MAX_MEMBERS = 100_000  # of an archive, with those of the archives in it

# Prose packs to a third of its size and logs to a twentieth; only a bomb gets near deflate's best of 1,032 to 1.
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 64 << 20
_READ_AHEAD = 128 << 10  # of gzip, from Python 3.12 on
_DECOMPRESSORS = {b"\x1f\x8b\x08": "gzip", b"BZh": "bz2", b"\xfd7z": "lzma"}
_BZIP2_STARTS = (b"1AY&SY", b"\x17rE8P\x90")  # a block, or the end; "BZh" alone could be text

# Without O_NONBLOCK, opening a FIFO waits for a writer.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOCTTY", 0) | getattr(os, "O_BINARY", 0)


class Budget:
    """What an archive and those in it have unpacked so far. Once it is overdrawn, every call to `spend` raises."""

    def __init__(self, packed: int) -> None:
        self._packed, self._unpacked, self._members = packed, 0, 0

    def spend(self, size: int = 0, members: int = 0) -> None:
        self._unpacked += size
        self._members += members
        refuse_bomb(self._unpacked, self._packed)
        if self._members > MAX_MEMBERS:
            raise UnreadableError(f"too large: over {MAX_MEMBERS:,} members")


class Options(NamedTuple):
    """How to read a file and everything in it."""

    ocr: bool = False
    hidden: bool = False
    depth: int = 0  # how many archives and messages enclose the source
    budget: Budget | None = None


class Source(NamedTuple):
    """What a format's reader reads, once: a file, a member of an archive or a mail attachment."""

    blocks: Iterator[bytes]
    name: str = ""
    options: Options = Options()
    size: int = 0  # as stored, if that is known
    path: str = ""  # of the file, if it is one
    times: tuple[int, ...] = ()  # the file's mtime and ctime when it was opened
    packed: bool = False  # whether `blocks` come out of a decompressor
    resume_at: int = 0  # the byte of the file at which `blocks` start
    first_member: int = 1

    def whole(self) -> bytes:
        refuse_oversized(self.size)
        buffer = io.BytesIO()
        for block in self.blocks:
            buffer.write(block)
            refuse_oversized(buffer.tell())
        return buffer.getvalue()

    def seekable(self) -> BinaryIO:
        """Open the file itself if it holds these very bytes, so that its size is no limit."""
        return open(self.path, "rb") if self.path and not self.packed else io.BytesIO(self.whole())

    def opened(self) -> tuple[bytes, "Source"]:
        """Return the content's first block, and a source of the whole content, decompressed if need be."""
        head = next(self.blocks, b"")
        blocks = chain((head,) if head else (), self.blocks)
        module = _DECOMPRESSORS.get(head[:3])
        if module and not self.packed and (module != "bz2" or head.startswith(_BZIP2_STARTS, 4)):
            return self._replace(blocks=_unpacked_blocks(BlockFile(blocks), module), packed=True).opened()
        return head, Source(blocks, *self[1:])


class BlockFile:
    """Blocks as a file that can only be read forwards."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block = blocks, io.BytesIO()
        self.position = 0

    def read(self, size: int) -> bytes:
        data = self._block.read(size)
        while len(data) < size and (block := next(self._blocks, b"")):
            self._block = io.BytesIO(block)
            data += self._block.read(size - len(data))
        self.position += len(data)
        return data


def file_source(path: str, options: Options, start: int = 0, seen: Callable[[bytes], object] | None = None) -> Source:
    """Open a regular file at byte `start`. Each block is passed to `seen` as it is read, and every failure is named."""
    blocks = _status_and_blocks(path, start, seen)
    status = next(blocks)
    return Source(blocks, path, options, status.st_size, path, (status.st_mtime_ns, status.st_ctime_ns))


def file_blocks(path: str) -> Iterator[bytes]:
    """Yield the file's content, decompressed if need be. No block is empty."""
    yield from file_source(path, Options()).opened()[1].blocks


def _status_and_blocks(path: str, start: int, seen: Callable[[bytes], object] | None) -> Iterator[Any]:
    try:
        descriptor = os.open(path, _OPEN_FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("not a regular file")
            yield status
            if start:
                os.lseek(descriptor, start, os.SEEK_SET)
            size = min(status.st_size + 4096, BLOCK_BYTES)  # a large buffer costs more than reading a small file
            while block := os.read(descriptor, size):
                if seen:
                    seen(block)
                yield block
        finally:
            os.close(descriptor)
    except OSError as error:
        raise UnreadableError((error.strerror or str(error)).lower()) from error


def refuse_oversized(size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise UnreadableError(f"too large: over {MAX_DOCUMENT_BYTES >> 20} MB")


def refuse_bomb(unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED_BYTES, packed * MAX_PACKING_RATIO):
        raise UnreadableError(f"too large: unpacks to over {MAX_PACKING_RATIO} times its size")


def _unpacked_blocks(packed: BlockFile, module: str) -> Iterator[bytes]:
    held: list[bytes] = []  # while the file may yet prove a bomb, nothing is handed on to be indexed
    size = 0
    try:
        with import_module(module).open(packed) as unpacked:
            while block := unpacked.read(BLOCK_BYTES):
                size += len(block)
                refuse_bomb(size, packed.position)
                held.append(block)
                if size <= (packed.position - _READ_AHEAD) * MAX_PACKING_RATIO / 2 or size > ALWAYS_UNPACKED_BYTES:
                    yield from held
                    held.clear()
    except UnreadableError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        yield from held
        raise UnreadableError("damaged: not a whole compressed file") from error
    yield from held
