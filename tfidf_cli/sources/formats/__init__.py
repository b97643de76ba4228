"""Find the reader for a source, and run it. Every module in this folder is a `Reader`."""

import io
import os
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Protocol

from tfidf_cli.document import Piece
from tfidf_cli.errors import TfidfError, UnreadableError
from tfidf_cli.sources import watchdog
from tfidf_cli.sources.layout import one_line
from tfidf_cli.sources.markup import readable
from tfidf_cli.sources.plain import plain_pieces
from tfidf_cli.sources.sniff import OLE_MAGIC, ZIP_MAGIC, inner_suffix, suffix_of, true_suffix, unpacked_name
from tfidf_cli.sources.streams import Source


class Reader(Protocol):
    """A module that reads one format. All are imported to learn their suffixes, so each imports its parser late.

    It runs in a child process, unless it sets `IN_PROCESS = True` because its time and memory are linear on any input.
    The format has the module's name, unless it sets `FORMAT`. A container also has a function `members(source)`.
    """

    __name__: str
    SUFFIXES: dict[str, str]  # each suffix, in lower case, and what the pages of such a file are called

    def read(self, source: Source) -> Iterator[Piece]: ...


@cache
def readers() -> dict[str, Reader]:
    """Return the reader of each suffix. A suffix that has none is plain text."""
    # pkgutil would do, but takes longer to import than all the readers.
    names = [name[:-3] for name in sorted(os.listdir(__path__[0])) if name.endswith(".py") and name[0].isalpha()]
    modules: list[Reader] = [import_module(f"{__name__}.{name}") for name in names]
    return {suffix: reader for reader in modules for suffix in reader.SUFFIXES}


@cache
def format_name(suffix: str) -> str:
    """Name the format of a suffix that has a reader. The name also tells what its pages are called."""
    reader = readers()[suffix]
    name = getattr(reader, "FORMAT", reader.__name__.rpartition(".")[2].rstrip("0123456789"))
    noun = reader.SUFFIXES[suffix]
    return f"{name}-{noun}" if noun != "page" and "page" in reader.SUFFIXES.values() else name


def needs_child(suffix: str) -> bool:
    return suffix in readers() and not getattr(readers()[suffix], "IN_PROCESS", False)


def source_pieces(source: Source) -> Iterator[Piece]:
    """Read a member or an attachment as what it is. Any step may raise UnreadableError."""
    head, source = source.opened()
    return pieces_as(true_suffix(source.name, head), source) if head else iter(())


def pieces_as(suffix: str, source: Source, first_line: int = 1) -> Iterator[Piece]:
    """Read an opened source in the format of `suffix`, in the child process if its reader needs that."""
    if suffix not in readers():
        pieces = readable(plain_pieces(source.blocks, source.resume_at, first_line), unpacked_name(source.name))
        return (piece._replace(resume_at=0) for piece in pieces) if source.packed or not source.path else pieces
    if format_name(suffix) == "picture" and not source.options.ocr:
        raise UnreadableError("picture")
    if needs_child(suffix):
        from tfidf_cli.sources.isolation import isolated_pieces

        # A child reads nested archives itself, to keep one budget, and has a child of its own for their documents.
        if not (watchdog.is_child() and format_name(suffix) == "archive"):
            return isolated_pieces(suffix, source)
    return parsed_pieces(suffix, source)


def parsed_pieces(suffix: str, source: Source) -> Iterator[Piece]:
    """Run a reader in this process, and name the format on the first piece. Every failure is an UnreadableError."""
    try:
        if needs_child(suffix):
            found, source = looked_into(suffix, source)
            if source.options.budget and suffix == "zip" != found:  # a document, though it began like an archive
                yield from pieces_as(found, source)
                return
            suffix = found
        pieces = readers()[suffix].read(source)
        for first in pieces:
            yield first if first.member or first.format else first._replace(format=format_name(suffix))
            yield from pieces
    except Exception as error:
        raise unreadable(error) from error


def looked_into(suffix: str, source: Source) -> tuple[str, Source]:
    """Settle the format of a zip or OLE file, which its first bytes don't tell."""
    head, source = source.opened()
    if not head.startswith((ZIP_MAGIC, OLE_MAGIC)) or suffix == "tar":
        return suffix, source
    with source.seekable() as file:
        if isinstance(file, io.BytesIO):
            source = source._replace(blocks=iter([file.getvalue()]))
        return inner_suffix(file, suffix_of(source.name)), source


def unreadable(error: Exception) -> TfidfError:
    """Name a parser's failure. Parsers fail on damaged files in every way."""
    if isinstance(error, TfidfError):
        return type(error)(*error.args)
    if isinstance(error, MemoryError | RecursionError):
        return UnreadableError(
            f"too large: {'out of memory' if isinstance(error, MemoryError) else 'nested too deeply'}"
        )
    if isinstance(error, ImportError):
        return UnreadableError(f"parser not installed: {error.name}")
    return UnreadableError("damaged: " + (one_line(str(error))[:100] or type(error).__name__))
