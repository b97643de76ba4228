"""The changes that can be made to an index, each as one transaction."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tfidf_cli.errors import InputError
from tfidf_cli.segment import schema
from tfidf_cli.store.commit import interrupted_build, locked, tidy_after_failure
from tfidf_cli.store.directory import MANIFEST, Directory
from tfidf_cli.store.generation import Generation, open_latest
from tfidf_cli.store.home import Home, name_within, prepare_folder, relative_path
from tfidf_cli.store.manifest import (
    AUTO,
    READERS_VERSION,
    Manifest,
    Settings,
    Source,
    analysis_versions,
    new_token,
    publish,
)
from tfidf_cli.sync import trust
from tfidf_cli.sync.report import Observer, Report, Tally
from tfidf_cli.sync.scan import Scan, scan
from tfidf_cli.sync.source_options import SourceRequest, granted
from tfidf_cli.sync.update import forget_files, update
from tfidf_cli.sync.writer import IndexWriter


def create(directory: Directory, settings: Settings, observer: Observer, token: str = "") -> bool:
    """Commit an empty index, unless the folder holds one. Return whether it did."""
    prepare_folder(directory)
    with locked(directory, observer.waiting):
        if MANIFEST in directory.names():
            return False
        manifest = Manifest(token or new_token(), new_token(), 0, settings, analysis_versions(), READERS_VERSION)
        publish(directory, manifest, set())
        return True


@contextmanager
def transaction(
    home: Home,
    previous: Generation,
    observer: Observer,
    *,
    jobs: int | None = None,
    timeout: float | None = None,
    erase: bool = False,
    resume: bool = False,
) -> Iterator["Transaction"]:
    """With `erase` no deleted text is left on disk. With `resume` an interrupted build is carried on."""
    directory = previous.directory
    with locked(directory, observer.waiting, timeout):
        committed = open_latest(directory, previous)
        start = (interrupted_build(committed) if resume else None) or committed
        change = Transaction(committed, IndexWriter(home, start, observer, jobs), start.is_searchable)
        try:
            yield change
            change.reanalyze()
            change.writer.compact(erase)
            change.generation = change.writer.commit(committed)
        except BaseException:
            tidy_after_failure(directory)
            raise


class Transaction:
    """Steps that become visible together, when `transaction` ends without an error."""

    def __init__(self, committed: Generation, writer: IndexWriter, is_analyzed: bool) -> None:
        self.generation = committed  # the new one, once the transaction has ended
        self.writer, self.home = writer, writer.home
        self._tally = Tally()
        self._is_analyzed = is_analyzed  # whether the segments were built with the settings and analyzer now in force

    @property
    def manifest(self) -> Manifest:
        return self.writer.manifest

    def set(self, **fields: object) -> None:
        """Change these fields of the manifest."""
        self.writer.manifest = self.manifest._replace(**fields)  # type: ignore[arg-type]

    def report(self) -> Report:
        missing = (self.home.path_of(source.name) for source in self.manifest.sources if source.missing)
        return self._tally.report()._replace(missing=tuple(map(relative_path, missing)))

    def configure(self, settings: Settings, rebuild: bool = False) -> None:
        old = self.manifest.settings
        # A long document is one row if it is not chunked and otherwise several, so that change needs the files.
        is_recut = (old.chunk is None) != (settings.chunk is None)
        if rebuild or is_recut:
            self._read_again(keep_recognized=not is_recut, keep_records=not rebuild)
        self._is_analyzed &= not rebuild and old._replace(language=old.stemmer) == settings._replace(
            language=settings.stemmer
        )
        self.set(settings=settings)

    def reanalyze(self) -> None:
        """Build every segment again from its stored text, if the settings or the analyzer have changed."""
        if not self._is_analyzed:
            self._tally.reanalyzed |= bool(self.writer.segments)
            self.writer.rewrite([[name] for name in self.writer.segments])
            self.set(analysis=analysis_versions())
            self._is_analyzed = True

    def choose_language(self, texts: Iterable[str] | None = None) -> None:
        """If the language is still open, take it from these texts, or else from the sources."""
        if self.manifest.settings.language == AUTO:
            from tfidf_cli.sync.sampling import language_of, source_texts

            if language := language_of(source_texts(self.home, self.manifest) if texts is None else texts):
                self.configure(self.manifest.settings._replace(language=language))
                self._tally.language = language

    def add_sources(self, requests: list[SourceRequest]) -> None:
        """Add sources. Each keeps the options that it had, or those of the source around it, unless told otherwise."""
        # An interrupted build is often of the wrong folder, so naming other paths abandons it.
        wanted = {source.name for source in self.generation.manifest.sources} | {each.name for each in requests}
        sources = {source.name: source for source in self.manifest.sources if source.name in wanted or not requests}
        for request in requests:
            sources = granted(self.home, self.manifest.token, sources, request)
        self.set_sources(sources.values())
        for source in (sources[request.name] for request in requests):
            if source.records:
                from tfidf_cli.sync.sampling import require_records

                require_records(self.home, self.manifest, source)

    def remove_sources(self, names: list[str]) -> None:
        sources = {source.name: source for source in self.manifest.sources}
        for name in dict.fromkeys(names):
            if name not in sources:
                listed = ", ".join(relative_path(self.home.path_of(source)) for source in sources) or "none"
                raise InputError(
                    f"{relative_path(self.home.path_of(name))} is not a source. The sources are: {listed}.",
                    "To leave out part of a source, name it in an .ignore file and run `tfidf index`.",
                )
            trust.revoke(self.home, self.manifest.token, sources.pop(name))
        self.set_sources(sources.values())

    def set_sources(self, sources: Iterable[Source]) -> None:
        """Have just these sources, without vouching for them."""
        before, catalog = self.manifest, self.writer.catalog
        after = {source.name: source for source in sources}
        if before._replace(sources=tuple(after.values())).plan() == before.plan():
            return
        self.set(sources=tuple(after.values()))
        for old in (source for source in before.sources if source.name in catalog):
            new, known = after.get(old.name), catalog[old.name]
            if new is None or new.records != old.records:
                self._forget(old)
                continue
            stale = [path for path, is_recognized in known.scans.items() if is_recognized and not new.ocr]
            if new.hidden != old.hidden:
                from tfidf_cli.sources.read import is_isolated

                stale += filter(lambda path: is_isolated(path or old.name), known.files)  # archives have hidden members
            # Sources can nest and have new options, so every folder is due to be listed again.
            catalog[old.name] = known.with_unseen(stale)._replace(folders=dict.fromkeys(known.folders, 0))

    def delete_records(self, ids: Iterable[str]) -> int:
        keys = {schema.document_key(each, False): 0 for each in ids}
        return self.writer.delete_documents(keys, self.writer.segments.values())

    def follow_disk(self, found: Scan | None = None) -> Report:
        """Index what has changed. `found` is a scan made against the very state that the writer holds."""
        if self.home.shard[1] == 1:  # shards must agree, so they follow their head
            self.choose_language()
        if self.manifest.readers != READERS_VERSION:
            self._read_again(keep_recognized=True, keep_records=True)
            found = None
        found = found or scan(self.home, self.manifest, self.writer.catalog)
        self.set(sources=tuple(source._replace(missing=source in found.missing) for source in self.manifest.sources))
        for source in found.deleted:
            self._forget(source)
        self.reanalyze()
        update(self.writer, found.changes, self._tally)
        return self.report()

    def _forget(self, source: Source) -> None:
        forget_files(self.writer, source, self.writer.catalog[source.name].files, self._tally)
        del self.writer.catalog[source.name]

    def _read_again(self, keep_recognized: bool, keep_records: bool) -> None:
        """Drop what can be read again now. A missing source keeps its text, and is read when it is back."""
        writer, is_old = self.writer, self.manifest.readers != READERS_VERSION
        missing = {source.name for source in scan(self.home, self.manifest, writer.catalog).missing}
        self._tally.reanalyzed |= bool(writer.segments)
        self.set(readers=READERS_VERSION)
        of_records = {source.name for source in self.manifest.sources if source.records and keep_records}
        for name, known in writer.catalog.items():
            paths = [path for path in known.files if not (keep_recognized and known.scans.get(path))]
            if is_old:
                self._tally.migrated.update(name_within(name, path) for path in paths if not known.is_skipped(path))
            if name in of_records:
                writer.catalog[name] = known.outdated() if is_old else known
            elif name in missing:
                writer.catalog[name] = known.with_unseen(paths)
            else:
                writer.delete_files([name_within(name, path) for path in paths])
                problems = {path: known.problems[path] for path in known.problems.keys() - set(paths)}
                writer.catalog[name] = known.without(paths)._replace(
                    folders=dict.fromkeys(known.folders, 0), problems=problems
                )
