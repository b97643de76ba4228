"""Giving every chunk of an index a vector, and taking them all away."""

from contextlib import suppress
from functools import partial

from tfidf_cli.api.base import IndexBase
from tfidf_cli.errors import InputError
from tfidf_cli.indexing.report import Observer
from tfidf_cli.indexing.writer import locked
from tfidf_cli.store import vectors
from tfidf_cli.store.directory import holds_vectors
from tfidf_cli.store.snapshot import Member


def embed(index: IndexBase, model: str | None, jobs: int | None) -> None:
    """It can take hours, so it holds the writer lock only to save, and others may commit meanwhile."""
    if jobs is not None and jobs < 1:
        raise InputError(f"{jobs} is not a number of jobs.", "Give 1 or more.")
    fingerprint = index.searcher.embeddings(model).model.fingerprint
    for shard in index.shards:
        with locked(shard.generation.directory, index.observer), suppress(FileExistsError):
            shard.generation.directory.write(vectors.marker_of(fingerprint), [])
    done = None
    while (searcher := index.searcher) is not done:
        searcher.embeddings(model).fill(partial(_save, fingerprint, index.observer), index.observer.progress, jobs)
        done = searcher
        with index._lock:
            for shard in index.shards:
                shard.reload()
            index._changed()


def _save(model: str, observer: Observer, member: Member, made: vectors.Vectors) -> None:
    with locked(member.directory, observer):
        vectors.save(member.directory, member.segment, model, made)


def drop_vectors(index: IndexBase) -> None:
    for shard in index.shards:
        directory = shard.generation.directory
        with locked(directory, index.observer):
            for name in filter(holds_vectors, directory.names()):
                directory.delete(name)
