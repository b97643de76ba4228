"""What the searches of an `Index` read: one generation of every shard of every folder."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.errors import InputError
from tfidf_cli.shards.folder import IndexFolder, Workers
from tfidf_cli.store.blame import blame
from tfidf_cli.store.generation import Generation
from tfidf_cli.store.home import Home, relative_path
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.sync.local import LocalIndex
from tfidf_cli.sync.report import Observer

if TYPE_CHECKING:
    from tfidf_cli.search.searcher import Searcher


class View:
    """Never changes, and is safe to read from many threads."""

    def __init__(
        self,
        folders: list[IndexFolder],
        home: Home,
        observer: Observer,
        previous: "View | None",
        stats: str,
        cluster: Workers | None,
    ) -> None:
        shards = [shard for folder in folders for shard in folder.shards]
        require_one_analyzer(shards)
        self._is_local, self._cluster = stats == "local" and len(shards) > 1, cluster
        self.homes = [shard.home for shard in shards]
        self.leaves = [shard.leaves(observer) for shard in shards]  # of each shard
        if len(folders) > 1:
            from tfidf_cli.shards.overlap import without_repeats

            self.leaves = without_repeats(folders, self.leaves)
        self.snapshot = Snapshot([leaf for leaves in self.leaves for leaf in leaves], home)
        self.blame = partial(blame_shards, [shard.generation for shard in shards])
        self.saved_scheme = folders[0].manifest.scheme
        self.state = state_of(folders)
        settings, old = shards[0].manifest.settings, previous and previous.analyzer
        is_same = old and (old.language, old.stopwords) == (settings.stemmer, frozenset(settings.stopwords))
        self.analyzer: Analyzer = old if old and is_same else Analyzer(settings.stemmer, settings.stopwords)

    @property
    def default_scheme(self) -> str:
        from tfidf_cli.scoring.scheme import DEFAULT_SCHEME

        return self.saved_scheme or DEFAULT_SCHEME

    @cached_property
    def searcher(self) -> "Searcher":
        from tfidf_cli.search.searcher import Searcher

        plain = Searcher(self.snapshot, self.analyzer, self.default_scheme, blame=self.blame)
        if self._cluster:
            return self._cluster.searcher(plain, tuple(map(len, self.leaves)), self._is_local)
        if self._is_local:
            from tfidf_cli.shards.searching import ShardedSearcher

            return ShardedSearcher(plain, tuple(map(len, self.leaves)), True)
        return plain

    @cached_property
    def shard_snapshots(self) -> list[Snapshot]:
        """For each shard, a snapshot that knows of no other. Its chunks and rows are consecutive in the whole."""
        return [Snapshot(leaves, self.snapshot.home) for leaves in self.leaves]


def blame_shards(generations: list[Generation]) -> None:
    """Raise DamagedIndexError if a segment of one of them is not sound."""
    for each in generations:
        settings = each.manifest.settings
        blame(each.segments, settings.analyzer() if each.is_searchable else None, settings.chunk)


def state_of(folders: list[IndexFolder]) -> object:
    """Return something that differs whenever a view of these folders would."""
    shards = [shard for folder in folders for shard in folder.shards]
    return folders[0].manifest.scheme, [(shard.generation, shard.left_out) for shard in shards]


def require_one_analyzer(indexes: list[LocalIndex]) -> None:
    first = indexes[0].manifest.settings
    for index in indexes[1:]:
        other = index.manifest.settings
        if (first.stemmer, first.stopwords) != (other.stemmer, other.stopwords):
            option = "--language" if first.stemmer != other.stemmer else "--stopwords"
            paths = " and ".join(relative_path(each.home.path) for each in (indexes[0], index))
            raise InputError(
                f"{paths} have different analyzers: they differ in {option}.",
                "Run `tfidf index` to finish the change."
                if index.home.shard[1] > 1
                else f"Index one of them again with the other's {option}.",
            )
