"""Opening and creating an index, and the snapshot that its searches read."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Self, cast

from tfidf_cli.analysis.analyzer import Analyzer, keys_of
from tfidf_cli.api.folder import IndexFolder, Workers, home_at
from tfidf_cli.errors import IndexExistsError, InputError, NoIndexError, TfidfError, WriteError
from tfidf_cli.indexing.local import LocalIndex
from tfidf_cli.indexing.report import Observer, Report, Skip, combined
from tfidf_cli.indexing.versions import analysis_versions
from tfidf_cli.scoring.scheme import DEFAULT_SCHEME
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.home import FOLDER, Home, find_index, relative_path
from tfidf_cli.store.manifest import DEFAULT_CHUNK, MAX_SHARDS, Settings, Source, read_manifest
from tfidf_cli.store.snapshot import Snapshot

if TYPE_CHECKING:
    from tfidf_cli.api.shares import SharedSearcher
    from tfidf_cli.search.hits import Hit

PathLike = str | os.PathLike[str]
StopWords = PathLike | Iterable[str] | None


class ShardCounts(NamedTuple):
    path: str  # from the current folder
    documents: int
    chunks: int  # its N
    doc_freqs: dict[str, int]  # by stem
    holds_hit: bool


class Status(NamedTuple):
    paths: list[str]  # of the index folders
    documents: int
    chunks: int
    terms: int
    bytes: int  # on disk
    text_bytes: int
    segments: int
    settings: Settings
    scheme: str
    sources: list[Source]  # named by their paths from the current folder
    skipped: list[Skip]
    shards: list[ShardCounts]


def require_shard_count(shards: int | None) -> None:
    if shards is not None and (type(shards) is not int or not 0 < shards <= MAX_SHARDS):
        raise InputError(f"{shards!r} is not a number of shards.", f"Give a number from 1 to {MAX_SHARDS:,}.")


def require_job_count(jobs: int | None) -> None:
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise InputError(f"{jobs!r} is not a number of jobs.", "Give 1 or more.")


def make_settings(chunk: int | None, language: str | None, stopwords: StopWords) -> Settings:
    """`stopwords` is "english", the path of a file of words, or the words themselves."""
    if chunk is not None and (isinstance(chunk, bool) or not isinstance(chunk, int) or not 0 < chunk < 2**31):
        raise InputError(f"{chunk!r} is not a chunk size.", "Give a number of words, or none to keep documents whole.")
    if not isinstance(language, str | None):
        raise InputError(f"{language!r} is not a language.", "Give a name such as english, or none.")
    language = None if language is None or language.lower() == "none" else language.lower()
    analyzer = Analyzer(language)
    if stopwords is None or stopwords == "none":
        stopwords = ()
    elif stopwords == "english":
        from tfidf_cli.analysis.stopwords import ENGLISH

        stopwords = ENGLISH
    elif isinstance(stopwords, str | os.PathLike):
        from tfidf_cli.sources.text import read_text

        stopwords = [line for line in read_text(os.fspath(stopwords)).split("\n") if not line.lstrip().startswith("#")]
    texts = list(stopwords) if isinstance(stopwords, Iterable) else [stopwords]
    if not all(isinstance(text, str) for text in texts):
        raise InputError("The stop words are not text.", 'Give "english", the path of a file, or a list of words.')
    words = {token.word for text in texts for token in analyzer.tokens(text)}
    return Settings(chunk, language, tuple(sorted(words)))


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

    def refresh(self, *, jobs: int | None = None, wait: bool = False) -> Report:
        """Follow the disk, and other writers' commits.

        If the index is read-only, or another writer is busy and `wait` is false, it stays as it is: searches then
        leave out changed files, and the report says why.
        """
        require_job_count(jobs)
        with self._lock:
            report = combined([self._refresh(folder, jobs, wait) for folder in self._folders])
            self._changed()
            return report

    def status(self) -> Status:
        searcher = self.searcher
        shards = self.shard_counts()
        snapshot, statistics = searcher.snapshot, searcher.statistics
        generations = [shard.generation for shard in self.shards]
        files = [segment.file for generation in generations for segment in generation.segments]
        files += [generation.catalog_file for generation in generations if generation.catalog_file]
        sources = [
            source._replace(name=relative_path(shard.home.path_of(source.name)))
            for shard in self.shards
            for source in shard.generation.manifest.sources
        ]
        return Status(
            paths=[relative_path(folder.head.home.path) for folder in self._folders],
            documents=statistics.document_count,
            chunks=statistics.chunk_count,
            terms=len(statistics.vocabulary[0]),
            bytes=sum(file.size for file in files),
            text_bytes=int(snapshot.chunk_sizes[snapshot.live].sum()),
            segments=len(snapshot.members),
            settings=self.settings,
            scheme=searcher.default_scheme,
            sources=list(dict.fromkeys(sources)),
            skipped=list(dict.fromkeys(skip for shard in self.shards for skip in shard.skipped())),
            shards=shards,
        )

    def shard_counts(self, terms: Iterable[str] = (), hit: "Hit | None" = None) -> list[ShardCounts]:
        """Each shard's N and its df for these stems. Empty for one ordinary index that is searched here."""
        if len(self.shards) == 1 and self.cluster is None:
            return []
        searcher, stems = self._shared(), list(terms)
        keys, holder = list(keys_of(stems)), hit and searcher.shares.shard_of(hit.chunk)
        return [
            ShardCounts(
                relative_path(home.path),
                counts.documents,
                counts.chunks,
                {stem: counts.terms[key][0] for stem, key in zip(stems, keys, strict=True)},
                number == holder,
            )
            for number, (home, counts) in enumerate(zip(searcher.shares.homes, searcher.counts(keys), strict=True))
        ]

    def _shared(self) -> "SharedSearcher":
        """The searcher, where there are several shards or a cluster."""
        return cast("SharedSearcher", self.searcher)

    def _refresh(self, folder: IndexFolder, jobs: int | None, wait: bool) -> Report:
        folder.reload()
        if not folder.is_sharded and self.cluster is None:
            return folder.head.refresh(self.observer, jobs, wait)
        from tfidf_cli.api.sharding import Sharding

        return Sharding(folder, self.observer, self.cluster, jobs).refresh(wait)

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
            self._current = (state, searcher)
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
