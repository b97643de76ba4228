"""Opening and creating an index, and the snapshot that its searches read."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Self, cast

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.api.arguments import PathLike, StopWords, make_settings, require_job_count, require_shard_count
from tfidf_cli.api.folder import IndexFolder, Workers, home_at
from tfidf_cli.errors import IndexExistsError, InputError, NoIndexError, TfidfError, WriteError
from tfidf_cli.indexing.local import LocalIndex
from tfidf_cli.indexing.report import Observer, Report, combined
from tfidf_cli.indexing.versions import analysis_versions
from tfidf_cli.scoring.scheme import DEFAULT_SCHEME
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.blame import blames_damage
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.home import FOLDER, Home, find_index, relative_path
from tfidf_cli.store.manifest import DEFAULT_CHUNK, Settings, read_manifest
from tfidf_cli.store.segment import Segment
from tfidf_cli.store.snapshot import Snapshot

if TYPE_CHECKING:
    from tfidf_cli.api.shares import SharedSearcher


class IndexBase:
    def __init__(
        self,
        heads: list[LocalIndex],
        home: Home,
        observer: Observer | None = None,
        stats: str = "global",
        cluster: Workers | None = None,
    ) -> None:
        if stats not in ("global", "local"):
            raise InputError(f"{stats!r} is not a kind of statistics.", "Give global or local.")
        self.observer = observer or Observer()
        self.home = home
        self.stats = stats
        self.cluster = cluster
        self._folders = list(map(IndexFolder, heads))
        self._lock = threading.RLock()  # for changes; a search only takes it to make the first snapshot
        self._current: tuple[object, Searcher] | None = None
        self.last_refresh = Report()
        _shared_settings(heads)

    @classmethod
    def create(
        cls,
        path: PathLike = FOLDER,
        *,
        chunk: int | None = DEFAULT_CHUNK,
        language: str | None = "english",
        stopwords: StopWords = None,
        shards: int = 1,
        cluster: Workers | None = None,
        observer: Observer | None = None,
    ) -> Self:
        """A new, empty index, in that many `shards`. An existing one is never overwritten."""
        from tfidf_cli.indexing.changes import create

        home, settings = home_at(path), make_settings(chunk, language, stopwords)
        require_shard_count(shards)
        directory = Directory(home.path)
        if home.shard[1] > 1:
            raise InputError(f"{home.path} is the place of a shard.", "Name another folder, or run `tfidf check`.")
        if _holds_index(directory) or not create(directory, settings, observer or Observer()):
            raise IndexExistsError(
                f"There is already an index in {home.path}.", "Use Index.open, or name another folder."
            )
        index = cls([LocalIndex(home)], home, observer, cluster=cluster)
        if shards > 1:
            from tfidf_cli.api.sharding import Sharding

            Sharding(index._folders[0], index.observer, None, None).reshard(shards, [], None)
        return index

    @classmethod
    def open(
        cls,
        path: PathLike | Iterable[PathLike] = FOLDER,
        *,
        stats: str = "global",
        cluster: Workers | None = None,
        observer: Observer | None = None,
    ) -> Self:
        """The index in this folder, or several as one. It is read as last committed; `refresh` follows the disk.

        With `stats="local"` each shard or index is scored by itself. With a `cluster`, its workers update and search.
        """
        paths = [path] if isinstance(path, str | os.PathLike) else path
        homes = list({os.path.realpath(home.path): home for home in map(home_at, paths)}.values())
        if not homes:
            raise NoIndexError("No index was named.", "Give the path of at least one.")
        root = homes[0].root
        with suppress(ValueError):  # on different Windows drives
            root = os.path.commonpath([home.root for home in homes])
        return cls(list(map(LocalIndex, homes)), homes[0]._replace(root=root), observer, stats, cluster)

    @classmethod
    def find(
        cls,
        start: PathLike = ".",
        *,
        stats: str = "global",
        cluster: Workers | None = None,
        observer: Observer | None = None,
    ) -> Self:
        """The nearest index at or above a folder. Outside its parent it reads only sources that this user added."""
        path = find_index(start)
        if path is None:
            raise NoIndexError(
                f"There is no index in {os.path.abspath(start)} or above it.", "Run `tfidf index PATH` to make one."
            )
        home = Home.at(path, found=True)
        return cls([LocalIndex(home)], home, observer, stats, cluster)

    @property
    def path(self) -> str:
        return self.home.path

    @property
    def shards(self) -> list[LocalIndex]:
        """The ordinary indexes that hold the documents."""
        return (
            self._folders[0].shards
            if len(self._folders) == 1
            else [shard for folder in self._folders for shard in folder.shards]
        )

    @property
    def is_latest(self) -> bool:
        """Whether no other writer has committed since this object last looked."""
        heads = [folder.head for folder in self._folders if folder.is_sharded]
        generations = [each.generation for each in heads + self.shards]
        return all(read_manifest(each.directory).commit == each.manifest.commit for each in generations)

    @property
    def settings(self) -> Settings:
        return self._folders[0].manifest.settings

    @property
    def searcher(self) -> Searcher:
        """The snapshot that searches read, until this object next changes or refreshes the index."""
        current = self._current
        if current is None:
            with self._lock:
                self._reanalyze_if_outdated()
                current = self._publish()
        return current[1]

    @blames_damage
    def refresh(self, *, jobs: int | None = None, wait: bool = False, erase: bool = True) -> Report:
        """Follow the disk, and other writers' commits.

        If the index is read-only, or another writer stays busy for some seconds and `wait` is false, it stays as it
        is: searches then leave out changed files, and the report says why. Without `erase`, deleted text is only
        hidden until `erase_deleted` is called.
        """
        require_job_count(jobs)
        with self._lock:
            self.last_refresh = report = combined([self._refresh(folder, jobs, wait) for folder in self._folders])
            self._changed()
            if erase:
                self.erase_deleted()
            return report

    @blames_damage
    def erase_deleted(self) -> None:
        """Erase the text of deleted and newly ignored files, and old text that was edited an hour or more ago.

        It costs nothing if there is none. If the index can't be written now, the text is left for the next call.
        """
        with self._lock:
            for shard in [] if self.last_refresh.not_saved else self.shards:
                if shard.generation.is_due_for_erasing:
                    with suppress(WriteError, NoIndexError), shard.changing(self.observer, wait=False, purge=True):
                        pass
                    self._changed()

    @property
    def is_complete(self) -> bool:
        """Whether searches see all the text that was on disk at the last refresh."""
        with self._lock:
            return not self.last_refresh.not_saved or (
                not any(folder.has_lagging_shards for folder in self._folders)
                and all(shard.is_complete for shard in self.shards)
            )

    def _segments(self) -> list[Segment]:
        return [segment for shard in self.shards for segment in shard.generation.segments]

    def _shared(self) -> "SharedSearcher":
        """The searcher, where there are several shards or a cluster."""
        return cast("SharedSearcher", self.searcher)

    def _refresh(self, folder: IndexFolder, jobs: int | None, wait: bool) -> Report:
        """Another writer may replace the shards at any step, and the new ones are then refreshed instead."""
        while True:
            folder.reload()
            before = folder.manifest
            try:
                if before.shards == 1 and self.cluster is None:
                    report = folder.head.refresh(self.observer, jobs, wait)
                else:
                    from tfidf_cli.api.sharding import Sharding

                    report = Sharding(folder, self.observer, self.cluster, jobs).refresh(wait)
            except TfidfError:
                if before.shards == 1 or read_manifest(folder.head.generation.directory).commit == before.commit:
                    raise
            else:
                if folder.manifest.shards == before.shards:
                    return report

    def _changed(self) -> None:
        """Searches in other threads carry on with the old snapshot until the new one stands."""
        if self._current is not None:
            self._publish()

    def _publish(self) -> tuple[object, Searcher]:
        shards, scheme = self.shards, self._folders[0].manifest.scheme or DEFAULT_SCHEME
        state = (scheme, [shard.state for shard in shards])
        if self._current is None or self._current[0] != state:
            _, language, stopwords = _shared_settings(shards)
            analyzer = self._current[1].analyzer if self._current else None
            if analyzer is None or (analyzer.language, analyzer.stopwords) != (language, frozenset(stopwords)):
                analyzer = Analyzer(language, stopwords)
            if len(shards) == 1 and self.cluster is None:
                searcher = Searcher(Snapshot(shards[0].members(), self.home), analyzer, scheme)
            else:
                searcher = self._shared_searcher(analyzer, scheme)
            previous, self._current = self._current, (state, searcher)
            if previous:
                previous[1].snapshot.drop_caches()
        return self._current

    def _shared_searcher(self, analyzer: Analyzer, scheme: str) -> Searcher:
        from tfidf_cli.api.overlap import without_repeats
        from tfidf_cli.api.shares import SharedSearcher, Shares

        members = [shard.members() for shard in self.shards]
        if len(self._folders) > 1:
            members = without_repeats(self._folders, members)
        homes = [shard.home for shard in self.shards]
        shares = Shares(homes, members, self.home, analyzer, scheme, self.stats == "local")
        return self.cluster.searcher(shares) if self.cluster else SharedSearcher(shares)

    def _reanalyze_if_outdated(self) -> None:
        for shard in self.shards:
            if shard.generation.manifest.analysis != analysis_versions():
                try:
                    with shard.changing(self.observer):
                        pass
                except WriteError as error:
                    shard.require_current_analysis(error)


def _holds_index(directory: Directory) -> bool:
    try:
        read_manifest(directory)
    except TfidfError:
        return False
    return True


def _shared_settings(indexes: list[LocalIndex]) -> Settings:
    first = indexes[0].generation.manifest.settings
    for index in indexes[1:]:
        other = index.generation.manifest.settings
        if differing := [name for name in ("language", "stopwords") if getattr(first, name) != getattr(other, name)]:
            paths = " and ".join(relative_path(each.home.path) for each in (indexes[0], index))
            raise InputError(
                f"{paths} have different analyzers: they differ in --{differing[0]}.",
                "Run `tfidf index` to finish the change."
                if index.home.shard[1] > 1
                else f"Index one of them again with the other's --{differing[0]}.",
            )
    return first
