"""Mending a damaged index: dropping the damaged files, and keeping what no source could give back."""

from contextlib import suppress

from tfidf_cli.errors import UNFORESEEN, DamagedIndexError, IndexVersionError
from tfidf_cli.segment.schema import FILE, LIBRARY
from tfidf_cli.sources.records.record import Record
from tfidf_cli.store.check import Checked, faults_in, file_count, manifest_or_copy
from tfidf_cli.store.commit import locked
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.generation import Generation, open_segment
from tfidf_cli.store.home import Home, name_within
from tfidf_cli.store.manifest import SegmentEntry
from tfidf_cli.sync.records import add_records, stored_records
from tfidf_cli.sync.report import Observer
from tfidf_cli.sync.writer import IndexWriter


def drop_damage(home: Home, observer: Observer) -> Checked:
    """Commit the index without its damaged files, and with the files that they held due to be read again."""
    directory = Directory(home.path)
    manifest_or_copy(directory)  # so that no lock is made in a folder that is no index
    with locked(directory, observer.waiting):
        manifest, faults = manifest_or_copy(directory)
        faults |= faults_in(directory, manifest)
        if not faults:
            return Checked(file_count(manifest), [], [])
        salvage = _Salvage(directory)
        for entry in manifest.segments:
            if entry.name in faults:
                salvage.take(entry)
        names = None if manifest.catalog in faults else salvage.names
        segments = tuple(entry for entry in manifest.segments if entry.name not in faults)
        sound = manifest._replace(segments=segments, catalog=None if names is None else manifest.catalog)
        start = Generation(directory, sound)
        writer = IndexWriter(home, start, observer, None)
        if names is None:
            for segment in start.segments:
                writer.deleted[segment.name].update(segment.rows_from(set(segment.origins) - {LIBRARY}))
        else:
            for source, known in start.catalog.items():
                writer.catalog[source] = known.with_unseen(
                    path for path in known.files if name_within(source, path) in names
                )
        add_records(writer, salvage.records)
        writer.commit(start, force=True)
        return Checked(file_count(manifest), list(faults.values()), salvage.lost, True)


class _Salvage:
    """What the sound blocks of damaged segments still tell."""

    def __init__(self, directory: Directory) -> None:
        self.names: set[str] | None = set()  # of the files that they held; None if that is not known
        self.records: list[Record] = []
        self.lost: list[str] = []
        self._directory = directory

    def take(self, entry: SegmentEntry) -> None:
        try:
            segment = open_segment(self._directory, entry.name)
            live = sorted(set(range(segment.row_count)) - set(entry.deleted_rows()))
            rows = [(number, segment.row(number)) for number in live]
        except (FileNotFoundError, DamagedIndexError, IndexVersionError, *UNFORESEEN):
            self.names = None
            if entry.records:
                self.lost.append(f"the records in {entry.name} that were added through the library: {entry.records:,}")
            return
        with suppress(DamagedIndexError):
            segment.file.verify_all()
            self.names = None  # it is wrong in spite of its checksums, so they don't vouch for its names either
        for number, row in rows:
            if row.origin != LIBRARY:
                if self.names is not None:
                    self.names.add(row.name if row.origin == FILE else row.origin)
                continue
            try:
                self.records += stored_records(segment, [number])
            except (DamagedIndexError, *UNFORESEEN):
                self.lost.append(f"the record {row.name}")
