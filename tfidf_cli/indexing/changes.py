"""The changes that can be made to an index, each as one transaction."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from tfidf_cli.errors import InputError, TfidfError
from tfidf_cli.indexing import trust
from tfidf_cli.indexing.report import Observer, Report, count_indexed
from tfidf_cli.indexing.scan import Scan, scan
from tfidf_cli.indexing.source_options import SourceRequest, granted
from tfidf_cli.indexing.update import update
from tfidf_cli.indexing.versions import READERS_VERSION, analysis_versions
from tfidf_cli.indexing.writer import Writer, interrupted_build, locked, sweep
from tfidf_cli.store.catalog import SourceCatalog
from tfidf_cli.store.directory import MANIFEST, Directory
from tfidf_cli.store.generation import Generation, open_latest
from tfidf_cli.store.home import Home, prepare_folder, relative_path
from tfidf_cli.store.manifest import RESUME, Manifest, Settings, Source, new_token, publish
from tfidf_cli.store.segment import document_key


def create(directory: Directory, settings: Settings, observer: Observer) -> bool:
    """Commit an empty index, unless the folder holds one. Returns whether it did."""
    prepare_folder(directory)
    with locked(directory, observer):
        if MANIFEST in directory.names():
            return False
        manifest = Manifest(new_token(), new_token(), 0, settings, analysis_versions(), READERS_VERSION)
        publish(directory, manifest, set())
        return True


class Transaction:
    """Steps that become visible together, when `transaction` ends without an error."""

    def __init__(self, home: Home, committed: Generation, writer: Writer) -> None:
        self.home = home
        self.writer = writer
        self.generation = committed  # the new one, once the transaction has ended
        self.reanalyzed = False

    def configure(self, settings: Settings, rebuild: bool = False) -> None:
        """Adopt the settings and this release's analyzer and readers, redoing whatever they change."""
        writer = self.writer
        old = writer.manifest
        writer.manifest = old._replace(settings=settings, analysis=analysis_versions(), readers=READERS_VERSION)
        reanalyze = (old.settings, old.analysis) != (settings, writer.manifest.analysis)
        # Whether a large file is one row or several depends on the chunk size, so that needs the files themselves.
        reread = rebuild or old.readers != READERS_VERSION or old.settings.chunk != settings.chunk
        if reread:
            missing = {source.name for source in scan(self.home, old, writer.catalog).missing}
            for name, known in list(writer.catalog.items()):
                if name in missing:
                    writer.catalog[name] = known._replace(states=np.zeros_like(known.states), tails={})
                else:
                    writer.delete_files(name, writer.catalog.pop(name).files)
        if reanalyze or rebuild:
            writer.drop_empty_segments()
            writer.rewrite([[name] for name in writer.segments])
        self.reanalyzed |= bool(old.segments) and (reanalyze or reread)

    def add_sources(self, sources: Iterable[SourceRequest]) -> None:
        """Add them. Each keeps the options that it had, or those of the source around it, unless told otherwise."""
        writer = self.writer
        before = {source.name: source for source in writer.manifest.sources}
        after, sources = dict(before), list(sources)
        # An interrupted build is often of the wrong folder, so naming other paths abandons it.
        wanted = {source.name for source in self.generation.manifest.sources} | {source.name for source in sources}
        for name in before.keys() - wanted if sources else ():
            del after[name]
            self._forget_source(name)
        for source in sources:
            after = granted(self.home, writer.manifest.token, after, source)
            if source.name in before and before[source.name].records != after[source.name].records:
                self._forget_source(source.name)
        if after != before:
            self._set_sources(after.values())

    def adopt_sources(self, sources: Iterable[Source]) -> int:
        """Have just these sources, without vouching for them. Returns the number of files that were dropped."""
        before = {source.name: source._replace(missing=False) for source in self.writer.manifest.sources}
        after = {source.name: source._replace(missing=False) for source in sources}
        dropped = [name for name in before if name not in after or after[name].records != before[name].records]
        count = sum(map(self._forget_source, dropped))
        if after != before:
            self._set_sources(after.values())
        return count

    def remove_sources(self, names: list[str]) -> int:
        """Returns the number of files that they had."""
        writer = self.writer
        sources = {source.name: source for source in writer.manifest.sources}
        removed = 0
        for name in dict.fromkeys(names):
            if name not in sources:
                listed = ", ".join(relative_path(self.home.path_of(source)) for source in sources) or "none"
                raise InputError(
                    f"{relative_path(self.home.path_of(name))} is not a source. The sources are: {listed}.",
                    "To leave out part of a source, name it in an .ignore file and run `tfidf index`.",
                )
            trust.revoke(self.home, writer.manifest.token, sources.pop(name))
            removed += self._forget_source(name)
        self._set_sources(sources.values())
        return removed

    def delete_records(self, ids: Iterable[str]) -> int:
        keys = {document_key(str(each), False): 0 for each in ids}
        return self.writer.delete_documents(keys, self.writer.segments.values())

    def follow_disk(self, found: Scan | None = None) -> Report:
        """Index what has changed. `found` is a scan made against the very state that the writer holds."""
        writer = self.writer
        found = found or scan(self.home, writer.manifest, writer.catalog)
        missing = [source.name for source in found.missing]
        sources = [source._replace(missing=source.name in missing) for source in writer.manifest.sources]
        writer.manifest = writer.manifest._replace(sources=tuple(sources))
        removed = sum(map(self._forget_source, found.deleted))
        report = update(self.home, writer, found.changes) if found.changes else Report()
        paths = tuple(relative_path(self.home.path_of(name)) for name in missing)
        return report._replace(removed=report.removed + removed, missing=paths, reanalyzed=self.reanalyzed)

    def _forget_source(self, name: str) -> int:
        known = self.writer.catalog.pop(name, SourceCatalog.empty())
        self.writer.delete_files(name, known.files)
        are_records = any(source.records for source in self.writer.manifest.sources if source.name == name)
        # Every shard reads a records file, so only the first counts it.
        return 0 if are_records and self.home.shard[0] else count_indexed(known.files, known.problems, are_records)

    def _set_sources(self, sources: Iterable[Source]) -> None:
        """Sources can nest and have new options, so every folder is due to be listed again."""
        writer = self.writer
        writer.manifest = writer.manifest._replace(sources=tuple(sources))
        for name, known in writer.catalog.items():
            writer.catalog[name] = known._replace(folders=dict.fromkeys(known.folders, 0))


@contextmanager
def transaction(
    home: Home,
    previous: Generation,
    observer: Observer,
    *,
    processes: int | None = None,
    wait: bool = True,
    purge: bool = False,
    resume: bool = False,
) -> Iterator[Transaction]:
    """With `purge` no deleted text is left on disk. With `resume` an interrupted build is carried on."""
    directory = previous.directory
    with locked(directory, observer, wait):
        committed = open_latest(directory, previous)
        start = (interrupted_build(committed) if resume else None) or committed
        change = Transaction(home, committed, Writer(start, observer, processes))
        try:
            yield change
            change.writer.compact(purge)
            change.generation = change.writer.commit(committed)
        except BaseException:
            with suppress(OSError, TfidfError):  # which would hide the failure itself
                _tidy_after_failure(directory)
            raise


def _tidy_after_failure(directory: Directory) -> None:
    """Keep only what the manifests on disk name: the failure may have come just after the commit."""
    latest = open_latest(directory)
    unfinished = interrupted_build(latest)
    sweep(directory, latest.manifest.files() | ({RESUME, *unfinished.manifest.files()} if unfinished else set()))
