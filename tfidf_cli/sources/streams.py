"""Read a regular file's bytes, gzipped or not, a block at a time."""

import io
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

from tfidf_cli.errors import UnreadableError

BLOCK_BYTES = 1 << 20
MAX_DOCUMENT_BYTES = 512 << 20  # for formats that are parsed in memory

# Prose packs to a third of its size and logs to a twentieth; only a bomb gets near deflate's best of 1,032 to 1.
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 64 << 20
_GZIP_READ_AHEAD = 128 << 10  # from Python 3.12 on

# Without O_NONBLOCK, opening a FIFO waits for a writer.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOCTTY", 0) | getattr(os, "O_BINARY", 0)


class Source:
    """What a format's reader reads, once: a file or a mail attachment."""

    def __init__(self, blocks: Iterator[bytes], least_size: int = 0) -> None:
        self.blocks = blocks
        self._least_size = least_size

    def whole(self) -> bytes:
        refuse_oversized(self._least_size)
        buffer = io.BytesIO()
        for block in self.blocks:
            buffer.write(block)
            refuse_oversized(buffer.tell())
        return buffer.getvalue()


def is_gzipped(name: str) -> bool:
    return name[-3:].lower() == ".gz"


def file_blocks(path: str, start: int = 0) -> Iterator[bytes]:
    """The file's content, unpacked if its name ends in .gz. No block is empty, and every failure is named."""
    try:
        descriptor = os.open(path, _OPEN_FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("not a regular file")
            if is_gzipped(path):
                with open(descriptor, "rb", closefd=False) as packed:
                    yield from unpacked_blocks(packed)
                return
            if start:
                os.lseek(descriptor, start, os.SEEK_SET)
            size = min(status.st_size + 4096, BLOCK_BYTES)  # a large buffer costs more than reading a small file
            while block := os.read(descriptor, size):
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


def unpacked_blocks(packed: BinaryIO) -> Iterator[bytes]:
    import gzip
    import zlib

    held: list[bytes] = []  # while the file may yet prove a bomb, nothing is handed on to be indexed
    try:
        with gzip.GzipFile(fileobj=packed) as unpacked:
            while block := unpacked.read(BLOCK_BYTES):
                refuse_bomb(unpacked.tell(), packed.tell())
                held.append(block)
                surely_used = packed.tell() - _GZIP_READ_AHEAD
                if unpacked.tell() <= surely_used * MAX_PACKING_RATIO / 2 or unpacked.tell() > ALWAYS_UNPACKED_BYTES:
                    yield from held
                    held.clear()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UnreadableError("damaged: not a whole gzip file") from error
    yield from held
