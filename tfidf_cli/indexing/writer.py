"""One change to an index: the lock, the segments and deletions as they will be, and the commit."""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from operator import is_not

import numpy as np

from tfidf_cli.arrays import Ints, Mask, is_among
from tfidf_cli.errors import IndexBusyError, TfidfError, WriteError
from tfidf_cli.indexing import pool
from tfidf_cli.indexing.jobs import Finished, Job
from tfidf_cli.indexing.merging import Occupancy, merge_groups
from tfidf_cli.indexing.repeats import Repeats, has_several_origins
from tfidf_cli.indexing.report import Observer
from tfidf_cli.store.catalog import Catalog, write_catalog
from tfidf_cli.store.directory import LOCK, MANIFEST, Directory, holds_vectors, is_disposable, new_name
from tfidf_cli.store.generation import Generation
from tfidf_cli.store.manifest import (
    ERASE_WITHIN_SECONDS,
    RESUME,
    Manifest,
    SegmentEntry,
    new_token,
    publish,
    read_manifest,
)
from tfidf_cli.store.segment import LIBRARY, Segment, rows_of_files

_REDACTING_SPEEDUP = 8  # over indexing the same text
_SHORT_WRITE_SECONDS = 5.0


@contextmanager
def locked(directory: Directory, observer: Observer, wait: bool = True) -> Iterator[None]:
    """Hold the writer lock, which the system releases if the process dies. Failures to write become WriteErrors.

    Without `wait`, another writer is given only a few seconds.
    """
    from filelock import FileLock, Timeout

    try:
        with suppress(FileExistsError):
            directory.write(LOCK, [])  # so that it belongs to the index's owner
        lock = FileLock(directory.plain_path(LOCK), mode=0o600)
        try:
            lock.acquire(0 if wait else _SHORT_WRITE_SECONDS, poll_interval=0.01)
        except Timeout:
            if not wait:
                raise IndexBusyError("Another tfidf is writing to the index.", "Try again when it is done.") from None
            observer.waiting()
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        raise WriteError(
            f"Can't write to {directory.path}: {error.strerror or error}.",
            "The index is as it was. Mend that and try again.",
        ) from error


def interrupted_build(committed: Generation) -> Generation | None:
    """What a writer that started from this commit had finished when it was stopped."""
    with suppress(TfidfError, FileNotFoundError):
        manifest = read_manifest(committed.directory, RESUME)
        if manifest.commit == committed.manifest.commit:
            return Generation(committed.directory, manifest, committed.segments)
    return None


def sweep(directory: Directory, keep: Collection[str]) -> None:
    """Delete those of our files that nothing needs any more. The caller holds the lock."""
    if unneeded := [name for name in directory.names() if is_disposable(name) and name not in keep]:
        # A writer that was stopped may have left a manifest that a power cut could still take back.
        directory.sync_names()
        for name in unneeded:
            directory.delete(name)


class Writer:
    """Changes stay invisible until `commit`. The caller holds the lock."""

    def __init__(self, start: Generation, observer: Observer, processes: int | None) -> None:
        self.directory = start.directory
        self.manifest = start.manifest
        self.catalog = dict(start.catalog)
        self.observer = observer
        self.segments = {segment.name: segment for segment in start.segments}
        self.deleted: dict[str, Mask] = {}  # by segment, for each row
        for segment, rows in zip(start.segments, start.deleted, strict=True):
            self.deleted[segment.name] = np.zeros(segment.row_count, bool)
            self.deleted[segment.name][rows] = True
        self.erase_at = start.manifest.erase_at if start.holds_deleted_text else int(time.time()) + ERASE_WITHIN_SECONDS
        self._processes = processes
        self._saved_catalog: Catalog | None = start.catalog
        self._synced = start.manifest.files()
        self._just_built: set[str] = set()
        self._inherited = set(self.segments)

    def live_rows(self, segment: Segment) -> Ints:
        return (~self.deleted[segment.name]).nonzero()[0]

    def delete_documents(self, first_parts: dict[int, int], among: Iterable[Segment]) -> int:
        """Delete the rows of the documents with these keys, each from the given part on. Returns how many had any."""
        keys, found = np.fromiter(first_parts, np.uint64), set()
        for segment in among if first_parts else ():
            row_keys, deleted = segment.array("row.key"), self.deleted[segment.name]
            rows = (is_among(row_keys, keys) & ~deleted).nonzero()[0]
            rows = rows[segment.array("row.part")[rows] >= [first_parts[key] for key in row_keys[rows].tolist()]]
            deleted[rows] = True
            found.update(row_keys[rows].tolist())
        return len(found)

    def delete_origins(self, origins: list[str]) -> None:
        for segment in self.segments.values() if origins else ():
            self.deleted[segment.name][segment.rows_from(origins)] = True

    def delete_files(self, source: str, paths: list[str]) -> None:
        """Delete the documents that came from these files of a source. Their text is due to be erased at once."""
        if paths:
            self.erase_at = 0
        for name, rows in zip(self.segments, rows_of_files(self.segments.values(), source, paths), strict=True):
            self.deleted[name][rows] = True

    def delete_repeats(self, newer: Collection[str] = ()) -> Repeats:
        """Keep only the latest record of each id and origin."""
        repeats = Repeats(list(self.segments.values()), map(self.deleted.__getitem__, self.segments), False, newer)
        for name, rows in zip(self.segments, repeats.by_segment(), strict=True):
            self.deleted[name][rows] = True
        return repeats

    def repeats_across_origins(self) -> Repeats:
        segments = list(self.segments.values()) if has_several_origins(self.segments.values()) else []
        return Repeats(segments, [self.deleted[segment.name] for segment in segments], True)

    def build(self, jobs: Iterable[Job], total_size: int | None) -> Iterator[Finished]:
        """Do the jobs, and take in each segment as it is finished."""
        done, built = 0, set()
        self.observer.progress(0, total_size)
        with closing(pool.run(jobs, self.directory, self.manifest.settings, self._processes)) as results:
            for size, finished in results:
                done += size
                self.observer.progress(done, total_size)
                for each in finished:
                    if each.segment:
                        self._take_in(each.segment)
                        built.add(each.segment)
                    yield each
        # Workers split a large job on purpose. Merging their shares at once would do it all again.
        self._just_built |= built if len(built) > 1 else set()

    def rewrite(self, groups: list[list[str]]) -> None:
        """Replace each group of segments by its live rows, analyzed again."""
        jobs = []
        for group in groups:
            size = sum(self._occupancy(self.segments[name]).live_bytes for name in group)
            jobs.append(
                Job("rewrite", ([(name, self.live_rows(self.segments[name]).tolist()) for name in group],), size, size)
            )
        self._do(jobs)
        for name in (name for group in groups for name in group):
            del self.segments[name]

    def drop_empty_segments(self) -> None:
        self.segments = {name: segment for name, segment in self.segments.items() if not self.deleted[name].all()}

    def compact(self, purge: bool) -> None:
        self.drop_empty_segments()
        candidates = [self._occupancy(segment) for segment in self.segments.values()]
        added = sum(each.live_bytes + 1 for each in candidates if each.segment not in self._inherited)
        candidates = [each for each in candidates if each.segment not in self._just_built or each.deleted_share]
        self.rewrite(merge_groups(candidates, added, purge))
        if purge:
            self._redact(
                [each for each in candidates if each.unwiped_bytes is not None and each.segment in self.segments]
            )

    def checkpoint(self) -> None:
        """Save the work so far for the next writer, in case this one is stopped. Readers don't see it."""
        self._publish(self._saved(), RESUME)
        self._saved_catalog = None  # the update goes on editing it in place

    def commit(self, committed: Generation, force: bool = False) -> Generation:
        """Publish the changes, if there are any, and delete the files that they made unneeded."""
        manifest = self._saved()._replace(has_repeats=bool(self.repeats_across_origins()))
        if manifest == committed.manifest and not force:
            latest, caches = committed, [name for name in self.directory.names() if name.endswith(".cache")]
        else:
            manifest = manifest._replace(commit=new_token(), generation=manifest.generation + 1)
            self._publish(manifest, MANIFEST)
            latest, caches = Generation(self.directory, manifest, self.segments.values()), []
        sweep(self.directory, {*manifest.files(), *caches})
        if any(map(holds_vectors, self.directory.names())):
            from tfidf_cli.store.vectors import follow_commit

            follow_commit(self.directory, list(self.segments.values()), committed.manifest.files())
        return latest

    def _redact(self, segments: list[Occupancy]) -> None:
        """Replace each segment by a copy from which its deleted rows are wiped."""
        copies, jobs = {each.segment: new_name("segment") for each in segments}, []
        for each in segments:
            arguments = (each.segment, self.deleted[each.segment].nonzero()[0].tolist(), copies[each.segment])
            jobs.append(Job("redact", arguments, each.live_bytes, each.live_bytes // _REDACTING_SPEEDUP))
        self._do(jobs)
        for name, copy in copies.items():
            self._take_in(copy)
            self.deleted[copy] = self.deleted[name]
            del self.segments[name]

    def _do(self, jobs: list[Job]) -> None:
        for _ in self.build(jobs, sum(job.size for job in jobs)) if jobs else ():
            pass

    def _take_in(self, name: str) -> None:
        # Syncing now overlaps with the workers' next segments.
        self.directory.sync_file(name)
        self._synced.add(name)
        self.segments[name] = segment = Segment(self.directory, name)
        self.deleted[name] = np.zeros(segment.row_count, bool)

    def _occupancy(self, segment: Segment) -> Occupancy:
        deleted, sizes = self.deleted[segment.name], segment.bytes_per_row
        live_bytes, all_bytes = int(sizes[~deleted].sum()), int(sizes.sum())
        share = max(float(deleted.mean()), (all_bytes - live_bytes) / max(all_bytes, 1))
        is_wiped = deleted.sum() == segment.redacted_rows
        unwiped = None if is_wiped else int(sizes[deleted & (segment.array("row.key") != 0)].sum())
        return Occupancy(segment.name, live_bytes, int(segment.chunks_per_row[~deleted].sum()), share, unwiped)

    def _saved(self) -> Manifest:
        """The manifest as it now stands, with the catalog written if it has changed."""
        saved = self._saved_catalog
        if (
            saved is None
            or list(saved) != list(self.catalog)
            or any(map(is_not, saved.values(), self.catalog.values()))
        ):
            name = new_name("catalog")
            write_catalog(self.directory, name, self.catalog)
            self.manifest, self._saved_catalog = self.manifest._replace(catalog=name), dict(self.catalog)
        is_wiped = all(self.deleted[name].sum() == segment.redacted_rows for name, segment in self.segments.items())
        entries = tuple(map(self._entry, self.segments.values()))
        return self.manifest._replace(segments=entries, erase_at=0 if is_wiped else self.erase_at)

    def _entry(self, segment: Segment) -> SegmentEntry:
        deleted = self.deleted[segment.name].nonzero()[0].astype(np.uint16).tobytes()
        records = segment.rows_from([LIBRARY]) if LIBRARY in segment.origins else np.zeros(0, np.intp)
        return SegmentEntry(segment.name, deleted, int((~self.deleted[segment.name][records]).sum()))

    def _publish(self, manifest: Manifest, name: str) -> None:
        publish(self.directory, manifest, manifest.files() - self._synced, name)
        self._synced |= manifest.files()
