"""Find the reader for a file name, and run it. Every module in this folder is a `Reader`."""

import os
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import chain
from typing import Protocol

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.layout import one_line
from tfidf_cli.sources.streams import Source, file_blocks, is_gzipped


class Reader(Protocol):
    """A module that reads one format. All are imported to learn their suffixes, so each imports its parser late.

    It runs in a child process, unless it sets `IN_PROCESS = True` because its time and memory are linear on any input.
    """

    SUFFIXES: dict[str, str]  # each suffix, in lower case, and what the pages of such a file are called

    def read(self, source: Source) -> Iterator[Piece]: ...


def reader_for(name: str) -> Reader | None:
    """None stands for plain text."""
    return _readers().get(suffix_of(name))


def parsed_pieces(path: str) -> Iterator[Piece]:
    """The pieces of a file that has a reader, read in this process. Every failure is an UnreadableError."""
    reader = reader_for(path)
    assert reader is not None
    try:
        blocks = file_blocks(path)
        if first := next(blocks, b""):
            yield from reader.read(Source(chain([first], blocks), 0 if is_gzipped(path) else os.path.getsize(path)))
    except UnreadableError:
        raise
    except MemoryError as error:
        raise UnreadableError("too large: out of memory") from error
    except RecursionError as error:
        raise UnreadableError("too large: nested too deeply") from error
    except ImportError as error:
        raise UnreadableError(f"parser not installed: {error.name}") from error
    except Exception as error:  # parsers fail on damaged files in every way
        raise UnreadableError("damaged: " + (one_line(str(error))[:100] or type(error).__name__)) from error


def suffix_of(name: str) -> str:
    _, dot, suffix = (name[:-3] if is_gzipped(name) else name).rpartition(".")
    return suffix.lower() if dot else ""


@cache
def _readers() -> dict[str, Reader]:
    # pkgutil would do, but takes longer to import than all the readers.
    names = [name[:-3] for name in sorted(os.listdir(__path__[0])) if name.endswith(".py") and name[0].isalpha()]
    readers: list[Reader] = [import_module(f"{__name__}.{name}") for name in names]
    return {suffix: reader for reader in readers for suffix in reader.SUFFIXES}
