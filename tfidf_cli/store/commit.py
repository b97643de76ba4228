"""The writer lock, and the next generation as it takes shape until it is committed."""

import time
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from operator import is_not

from tfidf_cli.errors import IndexBusyError, TfidfError, WriteError
from tfidf_cli.segment import schema
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.segment.schema import LIBRARY, document_key
from tfidf_cli.store.catalog import Catalog, write_catalog
from tfidf_cli.store.directory import MANIFEST, Directory, holds_vectors, is_disposable, new_name
from tfidf_cli.store.generation import Generation, open_latest, open_segment
from tfidf_cli.store.manifest import (
    ERASE_WITHIN_SECONDS,
    RESUME,
    Manifest,
    SegmentEntry,
    new_token,
    publish,
    read_manifest,
)
from tfidf_cli.store.repeats import Repeat, repeats

_POLL_SECONDS = 0.01


@contextmanager
def locked(directory: Directory, on_wait: Callable[[], object] = str, timeout: float | None = None) -> Iterator[None]:
    """Hold the writer lock, which the system releases if the process dies. Failures to write become WriteErrors."""
    try:
        deadline = time.monotonic() + (timeout or 0)
        with directory.lock_file() as try_lock:
            while not try_lock():
                if timeout is None:
                    on_wait()
                    on_wait = str
                elif time.monotonic() >= deadline:
                    raise IndexBusyError("Another tfidf is writing to the index.", "Try again when it is done.")
                time.sleep(_POLL_SECONDS)
            yield
    except OSError as error:
        raise WriteError(
            f"Can't write to {directory.path}: {error.strerror or error}.",
            "The index is as it was. Mend that and try again.",
        ) from error


def interrupted_build(committed: Generation) -> Generation | None:
    """Return what a writer that started from this commit had finished when it was stopped."""
    with suppress(TfidfError, FileNotFoundError):
        manifest = read_manifest(committed.directory, RESUME)
        if manifest.commit == committed.manifest.commit:
            return Generation(committed.directory, manifest, committed.segments)
    return None


def tidy_after_failure(directory: Directory) -> None:
    """Keep only what the manifests on disk name: the failure may have come just after the commit."""
    with suppress(OSError, TfidfError):  # which would hide the failure itself
        latest = open_latest(directory)
        unfinished = interrupted_build(latest)
        _sweep(directory, latest.manifest.files() | ({RESUME, *unfinished.manifest.files()} if unfinished else set()))


def _sweep(directory: Directory, keep: Collection[str]) -> None:
    if unneeded := [name for name in directory.names() if is_disposable(name) and name not in keep]:
        # A writer that was stopped may have left a manifest that a power cut could still take back.
        directory.sync_names()
        for name in unneeded:
            directory.delete(name)


class PendingCommit:
    """Changes stay invisible until `commit`. The caller holds the lock."""

    def __init__(self, start: Generation) -> None:
        self.directory = start.directory
        self.manifest = start.manifest
        self.catalog = dict(start.catalog)
        self.segments = {segment.name: segment for segment in start.segments}
        self.deleted = {entry.name: set(entry.deleted_rows()) for entry in start.manifest.segments}
        self.touched = {entry.name: entry.touched_rows() for entry in start.manifest.segments}
        self.erase_at = start.manifest.erase_at if start.holds_deleted_text else int(time.time()) + ERASE_WITHIN_SECONDS
        self._saved_catalog: Catalog | None = start.catalog
        self._synced = start.manifest.files()

    def add_segment(self, name: str) -> None:
        self.directory.sync_file(name)  # now, since it overlaps with the building of the next
        self._synced.add(name)
        self.segments[name] = open_segment(self.directory, name)
        self.deleted[name], self.touched[name] = set(), {}

    def live_rows(self, name: str) -> list[int]:
        deleted = self.deleted[name]
        return [row for row in range(self.segments[name].row_count) if row not in deleted]

    def delete_documents(self, first_parts: dict[int, int], among: Iterable[SegmentReader]) -> int:
        """Delete the rows with these keys, each from the given part on. Return how many keys had any."""
        found = set()
        for segment in among if first_parts else ():
            keys, parts, deleted = (*map(segment.column, (schema.ROW_KEY, schema.ROW_PART)), self.deleted[segment.name])
            for row in segment.rows_with(first_parts):
                if row not in deleted and parts[row] >= first_parts[keys[row]]:
                    deleted.add(row)
                    found.add(keys[row])
                    # A container that is read again whole may have lost a member, which is a deleted document.
                    if self.erase_at and not first_parts[keys[row]] and segment.name_and_member(row)[1]:
                        self.erase_at = 0
        if found:
            self.directory.delete_copies(found)
        return len(found)

    def delete_files(self, names: list[str], erase: bool = True) -> None:
        """Delete the documents and records of these files. With `erase`, their text is due to be erased at once."""
        if names:
            self.erase_at *= not erase
            self.directory.delete_copies({document_key(name, True) for name in names})
            for name, rows in zip(self.segments, rows_of_files(self.segments.values(), names), strict=True):
                self.deleted[name].update(rows)

    def touch(self, modified: dict[str, float], among: Iterable[SegmentReader]) -> None:
        """Note new modification times for those documents of these files that have no date of their own."""
        segments = list(among) if modified else []
        for segment, rows in zip(segments, rows_of_files(segments, list(modified)), strict=True):
            dates, touched = segment.column(schema.ROW_DATE), self.touched[segment.name]
            for number in (number for number in rows if not dates[number]):
                row = segment.row(number)
                now = modified.get(row.name if row.origin == schema.FILE else row.origin, row.modified)
                if now != touched.get(number, row.modified) and not row.continues:
                    touched[number] = now

    def repeats(self, across: bool, newer: Collection[str] | None = None) -> list[Repeat]:
        return repeats([(segment, self.deleted[name]) for name, segment in self.segments.items()], across, newer)

    def checkpoint(self) -> None:
        """Save the work so far for the next writer, in case this one is stopped. Readers don't see it."""
        self._publish(self._saved(), RESUME)
        self._saved_catalog = None  # the update goes on editing it in place

    def commit(self, committed: Generation, force: bool = False) -> Generation:
        """Publish the changes, if there are any, and delete the files that they made unneeded."""
        earlier = committed.manifest.files()
        newer = None if committed.manifest.has_repeats else self.segments.keys() - earlier
        manifest = self._saved()._replace(has_repeats=bool(self.repeats(True, newer)))
        if manifest == committed.manifest and not force:
            latest, caches = committed, [name for name in self.directory.names() if name.endswith(".cache")]
        else:
            manifest = manifest._replace(commit=new_token(), generation=manifest.generation + 1)
            self._publish(manifest, MANIFEST)
            latest, caches = Generation(self.directory, manifest, self.segments.values()), []
        _sweep(self.directory, {*manifest.files(), *caches})
        if any(map(holds_vectors, self.directory.names())):
            from tfidf_cli.store.vectors import follow_commit

            follow_commit(self.directory, latest.segments, earlier)
        return latest

    def _saved(self) -> Manifest:
        """Return the manifest as it now stands, with the catalog written if it has changed."""
        saved, catalog = self._saved_catalog, self.catalog
        if saved is None or list(saved) != list(catalog) or any(map(is_not, saved.values(), catalog.values())):
            write_catalog(self.directory, name := new_name("catalog"), catalog)
            self.manifest, self._saved_catalog = self.manifest._replace(catalog=name), dict(catalog)
        entries = tuple(map(self._entry, self.segments.values()))
        return self.manifest._replace(segments=entries, erase_at=self.erase_at * any(each.deleted for each in entries))

    def _entry(self, segment: SegmentReader) -> SegmentEntry:
        deleted, touched = self.deleted[segment.name], self.touched[segment.name]
        records = segment.rows_from([LIBRARY])
        return SegmentEntry(
            segment.name,
            array("H", sorted(deleted)).tobytes(),
            len(records) - (len(deleted.intersection(records)) if deleted else 0),
            array("d", touched.values()).tobytes() + array("H", touched).tobytes(),
        )

    def _publish(self, manifest: Manifest, name: str) -> None:
        publish(self.directory, manifest, manifest.files() - self._synced, name)
        self._synced |= manifest.files()


def rows_of_files(segments: Iterable[SegmentReader], names: list[str]) -> Iterator[list[int]]:
    """Yield each segment's rows that came from these files, as documents or as records."""
    keys, origins = {document_key(name, True) for name in names}, set(names)
    for segment in segments:
        yield segment.rows_with(keys) + segment.rows_from(origins)
