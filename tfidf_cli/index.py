"""The class that users import, and the one door through which the front ends reach the engine."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Self, Unpack, overload

from tfidf_cli.errors import InputError, NoIndexError
from tfidf_cli.query.options import make_options
from tfidf_cli.shards.folder import IndexFolder, Workers, home_at
from tfidf_cli.shards.view import View, blame_shards, require_one_analyzer, state_of
from tfidf_cli.store.blame import blamed, blames_damage
from tfidf_cli.store.home import FOLDER, Home, PathLike, find_index, relative_path
from tfidf_cli.store.manifest import AUTO, DEFAULT_CHUNK, Settings
from tfidf_cli.sync.local import LocalIndex
from tfidf_cli.sync.report import Observer, Report, combined

if TYPE_CHECKING:
    from tfidf_cli.query.options import Filters
    from tfidf_cli.search.documents import Line, Target
    from tfidf_cli.search.explain import Explanation
    from tfidf_cli.search.hits import Hit, Results
    from tfidf_cli.search.searcher import QueryText, Searcher
    from tfidf_cli.shards.sharding import FolderWriter
    from tfidf_cli.shards.status import ShardCounts, Status
    from tfidf_cli.store.check import Checked
    from tfidf_cli.study.compare import Ranking
    from tfidf_cli.study.duplicates import Duplicates
    from tfidf_cli.study.matrix import Matrix
    from tfidf_cli.study.profile import Profile
    from tfidf_cli.study.similar import Neighbour
    from tfidf_cli.study.terms import Terms
    from tfidf_cli.sync.settings import StopWords


class Index:
    """An index on disk, or several searched as one. It never prints or exits, and raises only `TfidfError`s.

    Each search reads one snapshot, and any number of threads may search at once. Each change is one atomic commit, or
    one for each shard, and waits for any other writer.
    """

    def __init__(
        self, homes: list[Home], observer: Observer | None = None, stats: str = "global", cluster: Workers | None = None
    ) -> None:
        if stats not in ("global", "local"):
            raise InputError(f"{stats!r} is not a kind of statistics.", "Give global or local.")
        self.observer, self.stats, self.cluster = observer or Observer(), stats, cluster
        self.home = homes[0]
        with suppress(ValueError):  # on different Windows drives
            self.home = homes[0]._replace(root=os.path.commonpath([home.root for home in homes]))
        self.last_refresh = Report()
        self._folders = list(map(IndexFolder, homes))
        self._lock = threading.RLock()  # for changes; a search only takes it to make the first view
        self._view: View | None = None
        require_one_analyzer([folder.head for folder in self._folders])

    @classmethod
    def create(
        cls,
        path: PathLike = FOLDER,
        *,
        chunk: int | None = DEFAULT_CHUNK,
        language: str | None = AUTO,
        stopwords: "StopWords" = None,
        shards: int = 1,
        cluster: Workers | None = None,
        observer: Observer | None = None,
    ) -> Self:
        """Make an empty index, and never over another. By default it takes its language from its first documents."""
        from tfidf_cli.shards.sharding import create_folder
        from tfidf_cli.sync.settings import make_settings

        home = home_at(path)
        create_folder(home, make_settings(chunk, language, stopwords), shards, observer or Observer())
        return cls([home], observer, cluster=cluster)

    @classmethod
    def open(
        cls,
        path: PathLike | Iterable[PathLike] = FOLDER,
        *,
        stats: str = "global",
        cluster: Workers | None = None,
        observer: Observer | None = None,
    ) -> Self:
        """Open the index in this folder, or several as one, as last committed. `refresh` follows the disk.

        With `stats="local"` each shard or index is scored by itself. With a `cluster`, its workers update and search.
        """
        homes = list({os.path.realpath(home.path): home for home in map(home_at, _paths(path))}.values())
        if not homes:
            raise NoIndexError("No index was named.", "Give the path of at least one.")
        return cls(homes, observer, stats, cluster)

    @classmethod
    def find(
        cls,
        start: PathLike = ".",
        *,
        stats: str = "global",
        cluster: Workers | None = None,
        observer: Observer | None = None,
    ) -> Self:
        """Open the nearest index at or above a folder. Outside its parent it reads only sources this user added."""
        if (path := find_index(start)) is None:
            cause = f"There is no index in {os.path.abspath(start)} or above it."
            raise NoIndexError(cause, "Run `tfidf index PATH` to make one.")
        return cls([Home.at(path, found=True)], observer, stats, cluster)

    @classmethod
    def check(
        cls, path: PathLike = FOLDER, *, repair: bool = False, found: bool = False, observer: Observer | None = None
    ) -> "Checked":
        """Verify every file of an index, even one too damaged to open. `repair` reads damaged parts from the sources.

        `found` says that the path was not named by the user, as with `Index.find`.
        """
        from tfidf_cli.shards.checking import check_folder

        return check_folder(home_at(path, found), repair, observer or Observer())

    @property
    def path(self) -> str:
        return self.home.path

    @property
    def settings(self) -> Settings:
        return self._folders[0].settings

    @property
    def shards(self) -> list[LocalIndex]:
        """The ordinary indexes that hold the documents."""
        return [shard for folder in self._folders for shard in folder.shards]

    @property
    def view(self) -> View:
        """What searches read, until this object next changes or refreshes the index."""
        return self._view or self._publish()

    @property
    def searcher(self) -> "Searcher":
        return (self._view or self._publish()).searcher

    @property
    def is_latest(self) -> bool:
        """Whether no other writer has committed since this object last looked."""
        return all(folder.is_latest for folder in self._folders)

    @property
    def is_complete(self) -> bool:
        """Whether searches see all the text that was on disk at the last refresh."""
        return not self.last_refresh.not_saved

    @blames_damage
    def refresh(self, *, jobs: int | None = None, wait: bool = False, erase: bool = True) -> Report:
        """Follow the disk, and other writers' commits.

        If the index is read-only, or another writer stays busy for some seconds and `wait` is false, it stays as it
        is: searches then leave out changed files, and the report says why. Without `erase`, deleted text is only
        hidden until `erase_deleted` is called.
        """
        with self._changing(jobs):
            report = combined([folder.refresh(self.observer, self.cluster, jobs, wait) for folder in self._folders])
            self.last_refresh = report
            if erase:
                self.erase_deleted()
            return report

    @blames_damage
    def erase_deleted(self) -> None:
        """Erase the text of deleted and newly ignored files, and old text that was edited an hour or more ago.

        It costs nothing if there is none. If the index can't be written now, the text is left for the next call.
        """
        with self._changing():
            for folder in self._folders if self.is_complete else ():
                folder.erase_deleted(self.observer)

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
        ocr: bool | None = None,
        settings: Settings | None = None,
        shards: int | None = None,
        rebuild: bool = False,
        jobs: int | None = None,
    ) -> Report:
        """Add folders or files as sources, and bring the whole index up to date. No deleted text is left in it.

        A source that is named again, or lies inside another, keeps its options: False takes one back, `globs` are
        added to the old ones, and `clear_globs` drops those. New `settings` or `shards` index everything again.
        """
        from tfidf_cli.sync.source_options import source_requests

        flags = {"records": records, "hidden": hidden, "no_ignore": no_ignore, "follow": follow, "ocr": ocr}
        sources = source_requests(self.home, _paths(paths), _texts(globs, "glob"), clear_globs, **flags)
        with self._writer(jobs, may_be_a_shard=not (sources or settings or shards)) as writer:
            return writer.add_paths(sources, settings, shards, rebuild)

    @blames_damage
    def add_records(self, records: Iterable[Mapping[str, object]], *, jobs: int | None = None) -> Report:
        """Add records, or replace those with the same id. If one is not valid, none is added."""
        with self._writer(jobs) as writer:
            return writer.add_records(
                records if isinstance(records, Iterable) and not isinstance(records, Mapping) else [records]
            )

    @blames_damage
    def delete_records(self, ids: str | Iterable[str]) -> int:
        """Delete records and their text, and return how many there were."""
        listed = ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
        with self._writer(may_be_a_shard=True) as writer:
            return writer.delete_records(list(map(str, listed)))

    @blames_damage
    def remove(self, paths: PathLike | Iterable[PathLike]) -> Report:
        """Drop sources, and their text."""
        with self._writer() as writer:
            return writer.remove(list(map(self.home.name_of, _paths(paths))))

    def set_default_scheme(self, scheme: str | None) -> None:
        from tfidf_cli.scoring.scheme import parse_scheme

        name = scheme and parse_scheme(*_texts([scheme], "scheme")).name
        with self._writer() as writer:
            writer.set_scheme(name)

    @blames_damage
    def search(
        self, query: "QueryText" = None, scheme: str | None = None, limit: int | None = 10, **filters: "Unpack[Filters]"
    ) -> "Results":
        """Return the best documents, each at its best chunk. A `limit` of None means all of them.

        The query is text, or words with weights. With a filter it may be left out, and the order is then by date.
        """
        return self.searcher.search(query, scheme, make_options(limit, filters))

    @blames_damage
    def search_many(
        self,
        queries: "Iterable[QueryText]",
        scheme: str | None = None,
        limit: int | None = 10,
        *,
        jobs: int | None = None,
        **filters: "Unpack[Filters]",
    ) -> "list[Results]":
        """Return the results of each query in turn. One that is empty has no hits, rather than being an error."""
        if isinstance(queries, str | bytes | Mapping) or not isinstance(queries, Iterable):
            advice = "Give a list of queries, such as `queries.values()`, or call `search` for one."
            raise InputError(f"search_many takes several queries, not {queries!r:.80}.", advice)
        _require_job_count(jobs)
        texts = ["." if isinstance(query, str) and not query.strip() else query for query in queries]
        return self.searcher.search_many(texts, scheme, make_options(limit, filters), jobs)

    @blames_damage
    def every(
        self, query: str, scheme: str | None = None, limit: int | None = None, **filters: "Unpack[Filters]"
    ) -> "Results":
        """Return a hit for each line that has one of the words or phrases whole and as typed, best document first."""
        from tfidf_cli.search.every import every

        return every(self.searcher, query, scheme, make_options(limit, filters))

    @overload
    def explain(self, doc: PathLike, query: None = None, scheme: str | None = None, limit: int = 20) -> "Profile": ...
    @overload
    def explain(
        self,
        doc: PathLike,
        query: "str | Mapping[str, float]",
        scheme: str | None = None,
        limit: int = 20,
        **filters: "Unpack[Filters]",
    ) -> "Explanation": ...
    @blames_damage
    def explain(
        self,
        doc: PathLike,
        query: "QueryText" = None,
        scheme: str | None = None,
        limit: int = 20,
        **filters: "Unpack[Filters]",
    ) -> "Profile | Explanation":
        """With a query, give the document's rank and the arithmetic of its score. Without, its heaviest terms."""
        options = make_options(limit, filters)
        searcher, target = self._with_text(doc) if query is None else self.locate(doc)
        if query is None:
            from tfidf_cli.study.profile import profile

            return profile(searcher, target, scheme, options.limit)
        from tfidf_cli.search.explain import explain_query

        return explain_query(searcher.bind(query, scheme, options), target)

    @blames_damage
    def show(self, doc: PathLike, context: int = 0, *, page: int | None = None) -> "Iterator[Line]":
        """Return the indexed lines of `PATH`, `PATH:START-END`, `PATH:LINE` with `context` either side, or a page."""
        from tfidf_cli.search.documents import shown_lines

        searcher, target = self._with_text(doc)
        return blamed(shown_lines(searcher.snapshot, target, context, page), searcher.blame)

    @blames_damage
    def find_hit(self, doc: PathLike) -> "Hit":
        """Return a document as a hit with no score, at `PATH:LINE` or at its start, to read its place and fields."""
        searcher, target = self.locate(doc)
        return searcher.hit_at(target)

    @blames_damage
    def locate(self, doc: PathLike) -> "tuple[Searcher, Target]":
        """Return the current searcher, and the document in it. The error for one that is absent says why it is."""
        from tfidf_cli.search.documents import absent, find

        (name,), searcher = _paths([doc]), self.searcher
        if target := find(searcher.snapshot, os.fspath(name)):
            return searcher, target
        raise absent(os.fspath(name), self.why_absent)

    @blames_damage
    def similar(self, doc: PathLike, scheme: str | None = None, limit: int | None = 10) -> "list[Neighbour]":
        """Return the other documents with the highest cosine to this one, or to the chunk at `PATH:LINE`.

        `scheme` is a SMART triple, `ltc` by default. Of a pair such as `lnc.ltc`, `doc` takes the query's letters.
        """
        from tfidf_cli.study.similar import similar

        return similar(*self._with_text(doc), scheme, make_options(limit, {}).limit)

    @blames_damage
    def near_duplicates(
        self, threshold: float = 0.9, scheme: str | None = None, limit: int | None = None
    ) -> "Duplicates":
        """Return every pair of documents whose cosine is at least `threshold`, or the closest `limit` of them."""
        from tfidf_cli.study.duplicates import near_duplicates

        return near_duplicates(self.view.snapshot, threshold, scheme, make_options(limit, {}).limit)

    @blames_damage
    def terms(self, text: str | None = None, scheme: str | None = None, limit: int | None = 20) -> "Terms":
        """Return the terms of a text, or the corpus's top terms. idf is log10(N / df), or else that of `scheme`."""
        from tfidf_cli.study.terms import terms

        return terms(self.searcher, text and " ".join(_texts(text, "text")), scheme, make_options(limit, {}).limit)

    @blames_damage
    def compare(
        self,
        query: "QueryText",
        schemes: str | Iterable[str] = (),
        limit: int | None = 10,
        **filters: "Unpack[Filters]",
    ) -> "list[Ranking]":
        """Rank the query under each scheme. One alone is set against the default; none, against bm25 and lnc.ltc."""
        from tfidf_cli.study.compare import compare

        return compare(self.searcher, query, _texts(schemes, "scheme"), make_options(limit, filters))

    @blames_damage
    def matrix(self, scheme: str = "ltc") -> "Matrix":
        """Return the chunks' weights under a SMART triple, bm25 or ql. It needs the extra `matrix`."""
        from tfidf_cli.study.matrix import matrix

        return matrix(self.searcher, scheme)

    @blames_damage
    def status(self) -> "Status":
        from tfidf_cli.shards.status import status

        return status(self._folders, self.view, self.shard_counts())

    def shard_counts(self, terms: Iterable[str] = (), hit: "Hit | None" = None) -> "list[ShardCounts]":
        """Return each shard's N and its df for these stems. It is empty for one ordinary index with no cluster."""
        from tfidf_cli.shards.status import shard_counts

        is_plain = len(self.shards) == 1 and self.cluster is None
        return [] if is_plain else shard_counts(self.view, terms, hit.chunk if hit else None)

    @property
    def is_embedded(self) -> bool:
        """Whether `embed` was called with the model now in force, and can be again without a download."""
        names = self.shards[0].generation.directory.names()
        if not any(name.endswith(".embedded") for name in names):
            return False
        from tfidf_cli.shards.embedding import has_marker

        return has_marker(names)

    @blames_damage
    def embed(self, model: PathLike | None = None, *, jobs: int | None = None) -> None:
        """Embed every chunk that has no vector yet. If it is stopped, the next call carries on from there."""
        from tfidf_cli.shards.embedding import embed

        name = os.path.abspath(model) if isinstance(model, os.PathLike) else model
        done: Searcher | None = None
        while True:
            with self._changing(jobs):
                for shard in self.shards if done else ():
                    shard.reload()
            if (searcher := self.searcher) is done:
                return
            embed(done := searcher, self.shards, name, self.observer, jobs)

    def drop_vectors(self) -> None:
        """Delete the vectors of every model, and stop keeping them complete."""
        from tfidf_cli.shards.embedding import drop_vectors

        drop_vectors(self.shards, self.observer)

    def why_absent(self, path: str) -> str | None:
        """Return why a file in a source has no text in the index, worded to follow its name."""
        from tfidf_cli.sync.absence import why_absent

        return next(filter(None, (why_absent(shard, path) for shard in self.shards)), None)

    @property
    def leaves_out_hidden(self) -> bool:
        """Whether a source that was added without `hidden` has hidden files, or is too large to be sure it has none."""
        from tfidf_cli.sync.absence import leaves_out_hidden

        return any(leaves_out_hidden(folder.shards[0]) for folder in self._folders)

    def _with_text(self, doc: PathLike) -> "tuple[Searcher, Target]":
        """Locate a document, and say why if only its name is indexed."""
        from tfidf_cli.search.documents import absent

        searcher, target = self.locate(doc)
        snapshot = searcher.snapshot
        if (
            not any(map(snapshot.text, snapshot.chunks_of(target.document)[:1]))
            and snapshot.document(target.document).is_file
        ):
            raise absent(os.fspath(doc), lambda path: self.why_absent(path) or "has no text")
        return searcher, target

    @contextmanager
    def _changing(self, jobs: int | None = None) -> Iterator[None]:
        """Searches in other threads carry on with the old view until the new one stands."""
        _require_job_count(jobs)
        with self._lock:
            yield
            if self._view:
                self._publish()

    @contextmanager
    def _writer(self, jobs: int | None = None, may_be_a_shard: bool = False) -> "Iterator[FolderWriter]":
        from tfidf_cli.shards.sharding import FolderWriter

        if len(self._folders) > 1:
            raise InputError("Several indexes are open as one, and it isn't clear which to change.", "Name just one.")
        if self.home.shard[1] > 1 and not may_be_a_shard:
            raise InputError(
                f"{relative_path(self.path)} is one shard, whose sources and settings are those of its index.",
                f"Make the change in {relative_path(os.path.dirname(self.path))}.",
            )
        with self._changing(jobs):
            self._folders[0].reload()
            yield FolderWriter(self._folders[0], self.observer, self.cluster, jobs)

    def _publish(self) -> View:
        with self._lock:
            if self._view is None or self._view.state != state_of(self._folders):
                self._view = View(self._folders, self.home, self.observer, self._view, self.stats, self.cluster)
            return self._view

    def _blame(self) -> None:
        blame_shards([shard.generation for shard in self.shards])


def _require_job_count(jobs: int | None) -> None:
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise InputError(f"{jobs!r} is not a number of jobs.", "Give 1 or more.")


def _paths(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    listed = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    return list(_texts([os.fspath(each) if isinstance(each, os.PathLike) else each for each in listed], "path"))


def _texts(values: str | Iterable[object], noun: str) -> tuple[str, ...]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if wrong := [each for each in listed if not isinstance(each, str)]:
        raise InputError(f"{wrong[0]!r:.80} is not a {noun}.", "Give a string, or a list of them.")
    return tuple(map(str, listed))
