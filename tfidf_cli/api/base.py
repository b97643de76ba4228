"""Opening and creating an index, and the snapshot that its searches read."""

import os
import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.errors import IndexExistsError, InputError, NoIndexError, WriteError
from tfidf_cli.indexing.local import LocalIndex
from tfidf_cli.indexing.report import Observer, Report, Skip, combined
from tfidf_cli.indexing.versions import analysis_versions
from tfidf_cli.scoring.scheme import DEFAULT_SCHEME
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.home import FOLDER, Home, find_index, relative_path
from tfidf_cli.store.manifest import DEFAULT_CHUNK, Settings, Source
from tfidf_cli.store.snapshot import Snapshot

PathLike = str | os.PathLike[str]
StopWords = PathLike | Iterable[str] | None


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


def make_settings(chunk: int | None, language: str | None, stopwords: StopWords) -> Settings:
    """`stopwords` is "english", the path of a file of words, or the words themselves."""
    if chunk is not None and (isinstance(chunk, bool) or not isinstance(chunk, int) or not 0 < chunk < 2**31):
        raise InputError(f"{chunk!r} is not a chunk size.", "Give a number of words, or none to keep documents whole.")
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
    words = {token.word for text in stopwords for token in analyzer.tokens(text)}
    return Settings(chunk, language, tuple(sorted(words)))


class IndexBase:
    def __init__(self, shards: list[LocalIndex], home: Home, observer: Observer | None = None) -> None:
        self.observer = observer or Observer()
        self.shards = shards  # the index folders that are searched as one
        self.home = home
        self._lock = threading.RLock()  # for changes; a search only takes it to make the first snapshot
        self._current: tuple[object, Searcher] | None = None

    @classmethod
    def create(
        cls,
        path: PathLike = FOLDER,
        *,
        chunk: int | None = DEFAULT_CHUNK,
        language: str | None = "english",
        stopwords: StopWords = None,
        observer: Observer | None = None,
    ) -> Self:
        """A new, empty index. An existing one is never overwritten."""
        from tfidf_cli.indexing.changes import create

        home = Home.at(path)
        if not create(Directory(home.path), make_settings(chunk, language, stopwords), observer or Observer()):
            raise IndexExistsError(
                f"There is already an index in {home.path}.", "Use Index.open, or name another folder."
            )
        return cls([LocalIndex(home)], home, observer)

    @classmethod
    def open(cls, path: PathLike | Sequence[PathLike] = FOLDER, *, observer: Observer | None = None) -> Self:
        """The index in this folder, or several as one. It is read as last committed; `refresh` follows the disk."""
        paths = [path] if isinstance(path, str | os.PathLike) else path
        homes = list({os.path.realpath(each): Home.at(each) for each in paths}.values())
        if not homes:
            raise NoIndexError("No index was named.", "Give the path of at least one.")
        root = os.path.commonpath([home.root for home in homes])
        return cls(list(map(LocalIndex, homes)), homes[0]._replace(root=root), observer)

    @classmethod
    def find(cls, start: PathLike = ".", *, observer: Observer | None = None) -> Self:
        """The nearest index at or above a folder. Outside its parent it reads only sources that this user added."""
        path = find_index(start)
        if path is None:
            raise NoIndexError(
                f"There is no index in {os.path.abspath(start)} or above it.", "Run `tfidf index PATH` to make one."
            )
        home = Home.at(path, found=True)
        return cls([LocalIndex(home)], home, observer)

    @property
    def path(self) -> str:
        return self.home.path

    @property
    def settings(self) -> Settings:
        return self.shards[0].generation.manifest.settings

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
        with self._lock:
            report = combined([shard.refresh(self.observer, jobs, wait) for shard in self.shards])
            self._changed()
            return report

    def status(self) -> Status:
        searcher = self.searcher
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
            paths=[relative_path(shard.home.path) for shard in self.shards],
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
        )

    def _changed(self) -> None:
        """Searches in other threads carry on with the old snapshot until the new one stands."""
        if self._current is not None:
            self._publish()

    def _publish(self) -> tuple[object, Searcher]:
        state = [shard.state for shard in self.shards]
        if self._current is None or self._current[0] != state:
            _, language, stopwords = self._shared_settings()
            analyzer = self._current[1].analyzer if self._current else None
            if analyzer is None or (analyzer.language, analyzer.stopwords) != (language, frozenset(stopwords)):
                analyzer = Analyzer(language, stopwords)
            snapshot = Snapshot([member for shard in self.shards for member in shard.members()], self.home)
            scheme = self.shards[0].generation.manifest.scheme or DEFAULT_SCHEME
            self._current = (state, Searcher(snapshot, analyzer, scheme))
        return self._current

    def _shared_settings(self) -> Settings:
        first = self.settings
        for shard in self.shards[1:]:
            other = shard.generation.manifest.settings
            if differing := [
                name for name in ("language", "stopwords") if getattr(first, name) != getattr(other, name)
            ]:
                paths = " and ".join(relative_path(each.home.path) for each in (self.shards[0], shard))
                raise InputError(
                    f"{paths} have different analyzers: they differ in --{differing[0]}.",
                    f"Index one of them again with the other's --{differing[0]}.",
                )
        return first

    def _reanalyze_if_outdated(self) -> None:
        for shard in self.shards:
            if shard.generation.manifest.analysis != analysis_versions():
                try:
                    with shard.changing(self.observer):
                        pass
                except WriteError as error:
                    shard.require_current_analysis(error)
