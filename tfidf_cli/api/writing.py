"""Changing an index. Each call is one atomic commit, and waits for any other writer."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tfidf_cli.api.base import IndexBase, PathLike
from tfidf_cli.errors import InputError
from tfidf_cli.indexing.report import Report
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.store.manifest import Settings, Source

if TYPE_CHECKING:
    from tfidf_cli.indexing.changes import Transaction


class Writing(IndexBase):
    def add_paths(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        records: bool = False,
        globs: Iterable[str] = (),
        hidden: bool = False,
        no_ignore: bool = False,
        follow: bool = False,
        settings: Settings | None = None,
        rebuild: bool = False,
        jobs: int | None = None,
    ) -> Report:
        """Add folders or files as sources, and bring the whole index up to date. No deleted text is left in it.

        With `records`, each line of the files is a document. New `settings` index everything again.
        """
        from tfidf_cli.indexing.changes import describe_source

        options = Source("", records, _listed(globs), hidden, no_ignore, follow)
        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        sources = [describe_source(self.home, path, options) for path in listed]
        with self._changing(jobs, purge=True, resume=not rebuild) as change:
            change.add_sources(sources)
            change.configure(settings or change.writer.manifest.settings, rebuild)
            return change.follow_disk()

    def add_records(self, records: Iterable[Mapping[str, object]], *, jobs: int | None = None) -> Report:
        """Add records, or replace those with the same id. If one is not valid, none is added."""
        from tfidf_cli.indexing.records import add_records

        with self._changing(jobs) as change:
            return add_records(change.writer, [records] if isinstance(records, Mapping) else records)

    def delete_records(self, ids: str | Iterable[str]) -> int:
        """Delete records and their text. Returns how many there were."""
        with self._changing(purge=True) as change:
            return change.delete_records(_listed(ids))

    def remove(self, paths: PathLike | Iterable[PathLike]) -> Report:
        """Drop sources, and their text."""
        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        with self._changing(purge=True, resume=True) as change:
            removed = change.remove_sources([self.home.name_of(path) for path in listed])
            report = change.follow_disk()
            return report._replace(removed=report.removed + removed)

    def set_default_scheme(self, scheme: str | None) -> None:
        name = scheme and parse_scheme(scheme).name
        with self._changing() as change:
            change.writer.manifest = change.writer.manifest._replace(scheme=name)

    @contextmanager
    def _changing(self, jobs: int | None = None, purge: bool = False, resume: bool = False) -> "Iterator[Transaction]":
        if len(self.shards) > 1:
            raise InputError("Several indexes are open as one, and it isn't clear which to change.", "Name just one.")
        if jobs is not None and jobs < 1:
            raise InputError(f"{jobs} is not a number of jobs.", "Give 1 or more.")
        with self._lock:
            with self.shards[0].changing(self.observer, processes=jobs, purge=purge, resume=resume) as change:
                yield change
            self._changed()


def _listed(values: str | Iterable[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)
