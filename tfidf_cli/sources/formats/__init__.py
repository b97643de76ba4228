"""Find the reader for a file name. Every module in this folder is a `Reader`."""

import os
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Protocol

from tfidf_cli.document import Piece
from tfidf_cli.sources.streams import Source, is_gzipped


class Reader(Protocol):
    """A module that reads one format. All are imported to learn their suffixes, so each imports its parser late."""

    SUFFIXES: dict[str, str]  # each suffix, in lower case, and what the pages of such a file are called

    def read(self, source: Source) -> Iterator[Piece]: ...


def reader_for(name: str) -> Reader | None:
    """None stands for plain text."""
    return _readers().get(suffix_of(name))


def suffix_of(name: str) -> str:
    _, dot, suffix = (name[:-3] if is_gzipped(name) else name).rpartition(".")
    return suffix.lower() if dot else ""


@cache
def _readers() -> dict[str, Reader]:
    # pkgutil would do, but takes longer to import than all the readers.
    names = [name[:-3] for name in sorted(os.listdir(__path__[0])) if name.endswith(".py") and name[0].isalpha()]
    readers: list[Reader] = [import_module(f"{__name__}.{name}") for name in names]
    return {suffix: reader for reader in readers for suffix in reader.SUFFIXES}
