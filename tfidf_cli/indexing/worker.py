"""A child process that does indexing jobs."""

from collections.abc import Callable
from typing import Any

from tfidf_cli.children import serve
from tfidf_cli.indexing.indexer import Indexer
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.manifest import Settings


def _set_up(path: str, settings: tuple[Any, ...]) -> Callable[..., object]:
    return Indexer(Directory(path), Settings(*settings)).do


if __name__ == "__main__":
    serve(_set_up)
