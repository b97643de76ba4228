"""Zip and tar archives, each file in them a document. Nothing is ever written to disk."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.members import Member, member_pieces
from tfidf_cli.sources.streams import BLOCK_BYTES, BlockFile, Budget, Source, refuse_bomb
from tfidf_cli.sources.text import decode

SUFFIXES = dict.fromkeys(("zip", "tar"), "page")
MAX_DEPTH = 4  # of archives and messages, one inside the other

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_Entry = tuple[str, str, Iterator[bytes]]  # a file's path, date and content


def read(source: Source) -> Iterator[Piece]:
    return member_pieces(members(source))


def members(source: Source) -> Iterator[Member]:
    if source.options.depth >= MAX_DEPTH:
        raise UnreadableError(f"too large: nested over {MAX_DEPTH} deep")
    budget = source.options.budget or Budget(source.size)
    options = source.options._replace(depth=source.options.depth + 1, budget=budget)
    head, source = source.opened()
    names = _Names()
    for path, date, blocks in (_zip if head.startswith((b"PK\3\4", b"PK\5\6")) else _tar)(source, budget):
        parts = [part for part in re.sub(r"[\0-\x1f]", "\ufffd", path).split("/") if part not in ("", ".", "..")]
        name = names.unique("/".join(parts) or "unnamed")
        if options.hidden or not any(part.startswith((".", "__MACOSX")) for part in parts):
            yield Member(name, Source(blocks, name, options), date)


class _Names:
    """Keeps member names apart, also from those of nested members, which have a "#" after their container's."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}
        self._files: set[str] = set()

    def unique(self, path: str) -> str:
        name = path = path[-1000:]
        if not self._files.isdisjoint(self._before_signs(path)):
            name = path = path.replace("#", "%23")
        while name in self._uses:
            self._uses[path] += 1
            name = re.sub(r"(?=\.[^/]*$)|$", f" ({self._uses[path]})", path, count=1)
        for taken in (*self._before_signs(name), name):
            self._uses.setdefault(taken, 1)
        self._files.add(name)
        return name

    @staticmethod
    def _before_signs(name: str) -> Iterator[str]:
        return accumulate(name.split("#")[:-1], "{}#{}".format)


def _zip(source: Source, budget: Budget) -> Iterator[_Entry]:
    import zipfile
    from datetime import datetime

    with source.seekable() as file, zipfile.ZipFile(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
        budget.spend(sum(entry.file_size for entry in entries), len(entries))  # zipfile gives no more than is declared
        for entry in entries:
            path, date = entry.filename, ""
            with suppress(ValueError):  # macOS and older Unix tools write UTF-8 without saying so
                path = path if entry.flag_bits & _UTF8_NAME else path.encode("cp437").decode()
            with suppress(ValueError, OSError):  # 1980 is the earliest year, and stands for none
                date = datetime(*entry.date_time).astimezone().isoformat() if entry.date_time[0] > 1980 else ""
            yield path.replace("\\", "/"), date, _zip_blocks(archive, entry)


def _zip_blocks(archive: Any, entry: Any) -> Iterator[bytes]:
    if entry.flag_bits & _ENCRYPTED:
        raise UnreadableError("encrypted")
    refuse_bomb(entry.file_size, entry.compress_size)
    try:
        with archive.open(entry) as file:
            yield from iter(partial(file.read, BLOCK_BYTES), b"")
    except NotImplementedError as error:
        raise UnreadableError(f"unknown compression: method {entry.compress_type}") from error


def _tar(source: Source, budget: Budget) -> Iterator[_Entry]:
    import tarfile
    from datetime import UTC, datetime

    stream: Any = BlockFile(source.blocks)
    with tarfile.open(fileobj=stream, mode="r|", encoding="utf-8") as archive:
        for entry in archive:
            budget.spend(max(0, entry.size), 1)  # which counts the holes of a sparse file too
            if entry.isfile() and (file := archive.extractfile(entry)):
                path, date = entry.name, ""
                if not path.isascii():
                    path = decode(path.encode("utf-8", "surrogateescape"))
                with suppress(ValueError, OverflowError, OSError):
                    date = datetime.fromtimestamp(int(entry.mtime), UTC).isoformat() if entry.mtime > 1 else ""
                yield path, date, iter(partial(file.read, BLOCK_BYTES), b"")
        # tarfile takes a damaged header for the end, which is marked by zeros.
        rest: Any = archive.fileobj
        if rest.read(BLOCK_BYTES).strip(b"\0") or stream.position < archive.offset + tarfile.BLOCKSIZE:
            raise UnreadableError("damaged: not a whole tar file")
