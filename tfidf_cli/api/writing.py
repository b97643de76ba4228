"""Changing an index. Each call is one atomic commit, or one for each shard, and waits for any other writer."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tfidf_cli.api.arguments import PathLike, require_job_count, require_shard_count
from tfidf_cli.api.base import IndexBase
from tfidf_cli.api.folder import IndexFolder
from tfidf_cli.errors import InputError, WriteError
from tfidf_cli.indexing.report import Report
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.store.blame import blames_damage
from tfidf_cli.store.home import Home, relative_path
from tfidf_cli.store.manifest import Settings

if TYPE_CHECKING:
    from tfidf_cli.api.sharding import Sharding
    from tfidf_cli.indexing.changes import Transaction
    from tfidf_cli.indexing.source_options import SourceRequest


def describe_sources(
    home: Home, paths: PathLike | Iterable[PathLike], *, globs: Iterable[str] = (), **flags: Any
) -> "list[SourceRequest]":
    """Raises InputError for a path or glob that is not usable. It changes nothing, and needs no index."""
    from tfidf_cli.indexing.source_options import SourceRequest, request_for

    options = SourceRequest(globs=_listed(globs), **flags)
    if options.globs:
        from tfidf_cli.sources.globs import glob_filter

        glob_filter(options.globs)
    return [request_for(home, path, options) for path in _listed_paths(paths)]


class Writing(IndexBase):
    @blames_damage
    def add_paths(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        records: bool | None = None,
        globs: Iterable[str] = (),
        clear_globs: bool = False,
        hidden: bool | None = None,
        no_ignore: bool | None = None,
        follow: bool | None = None,
        settings: Settings | None = None,
        shards: int | None = None,
        rebuild: bool = False,
        jobs: int | None = None,
    ) -> Report:
        """Add folders or files as sources, and bring the whole index up to date. No deleted text is left in it.

        With `records`, each line of the files is a document. New `settings` or `shards` index everything again.
        A source that is named again, or lies inside another, keeps its options: False takes one back, `globs` are
        added to the old ones, and `clear_globs` drops those.
        """
        require_shard_count(shards)
        flags = {"records": records, "hidden": hidden, "no_ignore": no_ignore, "follow": follow}
        sources = describe_sources(self.home, paths, globs=globs, clear_globs=clear_globs, **flags)
        with self._writing(jobs, may_be_a_shard=not (sources or settings or shards)) as folder:
            if shards not in (None, folder.manifest.shards):
                return self._sharding(folder, jobs).reshard(shards or 1, sources, settings)
            if not folder.is_sharded and self.cluster is None:
                with self._head(folder, jobs, purge=True, resume=not rebuild) as change:
                    change.add_sources(sources)
                    change.configure(settings or change.writer.manifest.settings, rebuild)
                    return change.follow_disk()
            with self._head(folder, jobs) as change:
                change.add_sources(sources)
                if folder.is_sharded and settings:
                    change.writer.manifest = change.writer.manifest._replace(settings=settings)
            return self._sharding(folder, jobs).update(settings, rebuild)

    @blames_damage
    def add_records(self, records: Iterable[Mapping[str, object]], *, jobs: int | None = None) -> Report:
        """Add records, or replace those with the same id. If one is not valid, none is added."""
        from tfidf_cli.indexing.records import add_records

        listed = [records] if isinstance(records, Mapping) else records
        with self._writing(jobs) as folder:
            if folder.is_sharded:
                return self._sharding(folder, jobs).add_records(listed)
            with self._head(folder, jobs) as change:
                return add_records(change.writer, listed)

    @blames_damage
    def delete_records(self, ids: str | Iterable[str]) -> int:
        """Delete records and their text. Returns how many there were."""
        with self._writing(may_be_a_shard=True) as folder:
            if folder.is_sharded:
                return self._sharding(folder).delete_records(_listed(ids))
            with self._head(folder, purge=True) as change:
                return change.delete_records(_listed(ids))

    @blames_damage
    def remove(self, paths: PathLike | Iterable[PathLike]) -> Report:
        """Drop sources, and their text."""
        with self._writing() as folder:
            with self._head(folder, purge=True, resume=True) as change:
                removed = change.remove_sources([self.home.name_of(path) for path in _listed_paths(paths)])
                if not folder.is_sharded:
                    report = change.follow_disk()
                    return report._replace(removed=report.removed + removed)
            return self._sharding(folder).update()

    def set_default_scheme(self, scheme: str | None) -> None:
        name = scheme and parse_scheme(scheme).name
        with self._writing() as folder, self._head(folder) as change:
            change.writer.manifest = change.writer.manifest._replace(scheme=name)

    @contextmanager
    def _writing(self, jobs: int | None = None, may_be_a_shard: bool = False) -> Iterator[IndexFolder]:
        if len(self._folders) > 1:
            raise InputError("Several indexes are open as one, and it isn't clear which to change.", "Name just one.")
        if self.home.shard[1] > 1 and not may_be_a_shard:
            raise InputError(
                f"{relative_path(self.path)} is one shard, whose sources and settings are those of its index.",
                f"Make the change in {relative_path(os.path.dirname(self.path))}.",
            )
        require_job_count(jobs)
        with self._lock:
            self._folders[0].reload()
            yield self._folders[0]
            self._changed()

    @contextmanager
    def _head(
        self, folder: IndexFolder, jobs: int | None = None, purge: bool = False, resume: bool = False
    ) -> "Iterator[Transaction]":
        from tfidf_cli.api.sharding import sweep_shards

        with folder.head.changing(self.observer, processes=jobs, purge=purge, resume=resume) as change:
            if change.writer.manifest.shards != folder.manifest.shards:
                raise WriteError("Another tfidf has just changed the number of shards.", "Try again.")
            sweep_shards(change)
            yield change

    def _sharding(self, folder: IndexFolder, jobs: int | None = None) -> "Sharding":
        from tfidf_cli.api.sharding import Sharding

        return Sharding(folder, self.observer, self.cluster, jobs)


def _listed(values: str | Iterable[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


def _listed_paths(paths: PathLike | Iterable[PathLike]) -> Iterable[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths
