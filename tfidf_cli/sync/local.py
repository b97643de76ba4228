"""One index folder: its latest generation, kept in step with the disk."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from tfidf_cli.errors import IndexBusyError, NoIndexError, WriteError
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.generation import Generation, open_latest
from tfidf_cli.store.home import Home, relative_path
from tfidf_cli.store.manifest import READERS_VERSION, Manifest
from tfidf_cli.store.snapshot import Leaf
from tfidf_cli.sync.report import Observer, Report
from tfidf_cli.sync.scan import scan

if TYPE_CHECKING:
    from tfidf_cli.sync.transaction import Transaction

PATIENCE_SECONDS = 5.0  # how long a reader waits for another process's write


class LocalIndex:
    """Not for use by several threads at once."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.generation = open_latest(Directory(home.path))
        self.left_out: list[str] = []  # the names of files whose changes could not be saved
        self._unchanged: dict[str, int] = {}  # meanwhile, the signatures of files whose content proved to be the same
        self._in_memory: tuple[Generation, list[Leaf]] | None = None

    @property
    def manifest(self) -> Manifest:
        return self.generation.manifest

    def leaves(self, observer: Observer) -> list[Leaf]:
        """Return what a search sees. An outdated index is migrated first, in memory if it can't be written."""
        if not self.generation.is_searchable and not (self._in_memory and self._in_memory[0] is self.generation):
            try:
                with self.changing(observer, timeout=PATIENCE_SECONDS):
                    pass
            except WriteError:
                from tfidf_cli.sync.unsaved import migrated_in_memory

                self._in_memory = (self.generation, migrated_in_memory(self.home, self.generation))
        generation, manifest = self.generation, self.manifest
        leaves = [
            Leaf(segment, entry.deleted_rows(), self.home, generation.directory, entry.touched_rows())
            for segment, entry in zip(generation.segments, manifest.segments, strict=True)
        ]
        if self._in_memory and self._in_memory[0] is generation:
            leaves = self._in_memory[1]
        if self.left_out or manifest.has_repeats or any(source.missing for source in manifest.sources):
            from tfidf_cli.sync.unsaved import without_hidden

            leaves = without_hidden(leaves, generation, self.left_out)
        return leaves

    def reload(self) -> None:
        """Move to the last commit, without looking at the sources."""
        latest = open_latest(self.generation.directory, self.generation)
        if latest is not self.generation:
            self.generation, self.left_out = latest, []

    def refresh(self, observer: Observer, jobs: int | None, timeout: float | None) -> Report:
        """Index what has changed on disk. If that can't be saved, hide it instead, and say why if text is missing."""
        self.reload()
        scanned, manifest = self.generation, self.manifest
        found = scan(self.home, manifest, scanned.catalog)
        missing = tuple(relative_path(self.home.path_of(source.name)) for source in found.missing)
        is_new = not (manifest.generation or manifest.sources)  # so its first build may be under way
        is_settled = found.missing == [source for source in manifest.sources if source.missing]
        is_current = manifest.readers == READERS_VERSION and scanned.is_searchable
        if is_settled and is_current and not (found.changes or found.deleted or is_new):
            self.left_out = []
            return Report(missing=missing)
        from tfidf_cli.store.commit import interrupted_build

        # A search carries on an interrupted build only if that did no more than follow the disk.
        unfinished = interrupted_build(scanned)
        resume = unfinished is not None and unfinished.manifest.plan() == manifest.plan()
        try:
            with self.changing(observer, jobs=jobs, timeout=timeout, resume=resume) as change:
                # Another writer may have committed since the scan.
                return change.follow_disk(found if change.generation is scanned and not resume else None)
        except WriteError as error:
            from tfidf_cli.sync.unsaved import stale_files

            self.left_out, lacks_text = stale_files(self.home, scanned, found, self._unchanged)
            lacks_text |= is_new and isinstance(error, IndexBusyError)
            return Report(missing=missing, not_saved=error.cause if lacks_text else None)

    def erase_deleted(self, observer: Observer) -> None:
        is_due = self.generation.is_due_for_erasing
        if (is_due or self.generation.has_leftovers) and not self.left_out:
            timeout = PATIENCE_SECONDS * is_due  # what seems left over may be the work of a writer that is busy
            with suppress(WriteError, NoIndexError), self.changing(observer, timeout=timeout, erase=is_due):
                pass

    @contextmanager
    def changing(self, observer: Observer, **how: Any) -> "Iterator[Transaction]":
        """Run a `transaction`, with its options, and move to its commit."""
        from tfidf_cli.sync.transaction import transaction

        with transaction(self.home, self.generation, observer, **how) as change:
            yield change
        self.generation, self.left_out, self._in_memory = change.generation, [], None
