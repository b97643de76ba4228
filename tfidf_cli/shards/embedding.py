"""Giving every chunk of an index a vector, and taking them all away."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from tfidf_cli.store import vectors
from tfidf_cli.store.commit import locked
from tfidf_cli.store.directory import holds_vectors
from tfidf_cli.store.snapshot import Leaf
from tfidf_cli.sync.local import LocalIndex
from tfidf_cli.sync.report import Observer

if TYPE_CHECKING:
    from tfidf_cli.search.searcher import Searcher


def has_marker(names: list[str]) -> bool:
    """Return whether these files of a folder ask for vectors from the model now in force, and that is at hand."""
    from tfidf_cli.semantic.locating import at_hand
    from tfidf_cli.semantic.model import fingerprint

    folder = at_hand(None)
    return folder is not None and vectors.marker_of(fingerprint(folder)) in names


def embed(
    searcher: "Searcher", shards: list[LocalIndex], model: str | None, observer: Observer, jobs: int | None
) -> None:
    """It can take hours, so it holds the writer lock only to save, and others may commit meanwhile."""
    embeddings = searcher.embeddings(model)
    fingerprint = embeddings.model.fingerprint
    for shard in shards:
        with locked(shard.generation.directory, observer.waiting), suppress(FileExistsError):
            shard.generation.directory.write(vectors.marker_of(fingerprint), [])
    embeddings.fill(partial(_save, fingerprint, observer), observer.progress, jobs)


def _save(model: str, observer: Observer, leaf: Leaf, made: vectors.Vectors) -> None:
    with locked(leaf.directory, observer.waiting):
        vectors.save(leaf.directory, leaf.segment, model, made)


def drop_vectors(shards: list[LocalIndex], observer: Observer) -> None:
    for directory in (shard.generation.directory for shard in shards):
        with locked(directory, observer.waiting):
            for name in filter(holds_vectors, directory.names()):
                directory.delete(name)
