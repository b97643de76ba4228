"""Verifying every file of an index, and mending a damaged one from its sources."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfidf_cli.errors import DamagedIndexError
from tfidf_cli.indexing.report import Observer
from tfidf_cli.indexing.writer import locked
from tfidf_cli.store.catalog import Catalog, read_catalog, write_catalog
from tfidf_cli.store.columns import ColumnFile
from tfidf_cli.store.directory import MANIFEST, Directory, damaged, new_name
from tfidf_cli.store.home import name_within
from tfidf_cli.store.manifest import Manifest, SegmentEntry, new_token, publish, read_manifest
from tfidf_cli.store.postings import BODY, FIELDS
from tfidf_cli.store.segment import FILE, LIBRARY, Segment
from tfidf_cli.store.strings import CompressedStrings


class Checked(NamedTuple):
    files: int
    problems: list[str]
    lost: list[str]  # what a repair could not bring back
    repaired: bool = False


def check(directory: Directory) -> Checked:
    """Readers take no lock, so a file that a writer has just replaced is no fault."""
    while True:
        manifest = read_manifest(directory)
        problems = list(_faults(directory, manifest).values())
        if not problems or read_manifest(directory).commit == manifest.commit:
            return Checked(1 + len(manifest.files()), problems, [])


def _faults(directory: Directory, manifest: Manifest) -> dict[str, str]:
    """What is wrong with each file that is not sound."""
    faults = {}
    for name in sorted(manifest.files()):
        try:
            if name == manifest.catalog:
                _catalog(directory, name)
            else:
                _verify_segment(Segment(directory, name))
        except FileNotFoundError:
            faults[name] = damaged(directory.path_of(name), "is missing").cause
        except DamagedIndexError as error:
            faults[name] = error.cause
    return faults


def _catalog(directory: Directory, name: str) -> Catalog:
    file = ColumnFile(directory.map(name), "catalog", directory.path_of(name))
    file.verify_all()
    return read_catalog(file)


def _verify_segment(segment: Segment) -> None:
    segment.file.verify_all()
    try:
        fault = next(_inconsistencies(segment), None)
    except (IndexError, ValueError, TypeError) as error:
        fault = f"has columns that don't fit together ({error})"
    if fault:
        raise damaged(segment.file.path, fault)


def _inconsistencies(segment: Segment) -> Iterator[str]:
    count = segment.chunk_count
    for field in FIELDS:
        keys, offsets, chunks, counts = segment.postings(field).whole()
        if (keys[1:] <= keys[:-1]).any():
            yield f"has its {field} terms out of order"
        if len(offsets) != len(keys) + 1 or offsets[0] or offsets[-1] != len(chunks) or (np.diff(offsets) < 1).any():
            yield f"has a df that disagrees with the {field} postings"
        rising = chunks[1:] > chunks[:-1]
        rising[offsets[1:-1] - 1] = True
        if not rising.all() or (len(chunks) and (chunks.max() >= count or not counts.all())):
            yield f"has a df that disagrees with the {field} postings"
        if field == BODY:
            most = np.zeros(count, counts.dtype)
            np.maximum.at(most, chunks, counts)
            derived = {
                "length": np.bincount(chunks, counts, count),
                "distinct": np.bincount(chunks, None, count),
                "max_tf": most,
            }
            for name, values in derived.items():
                if not np.array_equal(segment.array(f"chunk.{name}"), values):
                    yield f"has a chunk {name} that disagrees with the postings"
    if len(segment.chunks_per_row) != segment.row_count or segment.chunks_per_row.sum() != count:
        yield "has rows that don't cover its chunks"
    for name in ("chunk.text", "chunk.sketch", "chunk.heading", "row.layout", "words.plain", "words.other"):
        strings = CompressedStrings(segment.file, name)
        size, step = strings.offsets.item(len(strings.offsets) - 1), 1 << 22
        if sum(len(strings.between(start, min(start + step, size))) for start in range(0, size, step)) != size:
            yield f"has less {name} than it lists"


def drop_damage(directory: Directory, observer: Observer) -> tuple[Checked, list[dict[str, str]]]:
    """Commit the index without its damaged files, and with whatever they held due to be read again.

    Also returns the records that had no file and could still be read, for the caller to add again.
    """
    with locked(directory, observer):
        try:
            manifest = read_manifest(directory)
        except DamagedIndexError as error:
            raise DamagedIndexError(
                f"{directory.path_of(MANIFEST)} is damaged, and it alone lists the sources and the deletions.",
                f"Delete {directory.path} and run `tfidf index PATH` again.",
            ) from error
        faults = _faults(directory, manifest)
        if not faults:
            return Checked(1 + len(manifest.files()), [], []), []
        catalog = _catalog(directory, manifest.catalog) if manifest.catalog and manifest.catalog not in faults else {}
        salvage = _Salvage(directory)
        for entry in manifest.segments:
            if entry.name in faults:
                salvage.take(entry)
        entries = [entry for entry in manifest.segments if entry.name not in faults]
        if manifest.catalog in faults or salvage.names is None:
            entries, catalog = [_only_library_records(directory, entry) for entry in entries], {}
        for source, known in catalog.items():
            states = known.states.copy()
            states[[name_within(source, path) in (salvage.names or ()) for path in known.files]] = 0
            catalog[source] = known._replace(states=states)
        name = new_name("catalog")
        write_catalog(directory, name, catalog)
        mended = manifest._replace(
            commit=new_token(), generation=manifest.generation + 1, segments=tuple(entries), catalog=name
        )
        publish(directory, mended, {name})
        return Checked(1 + len(manifest.files()), list(faults.values()), salvage.lost, True), salvage.records


class _Salvage:
    """What the sound blocks of damaged segments still tell."""

    def __init__(self, directory: Directory) -> None:
        self.names: set[str] | None = set()  # of the files that they held; None if that is not known
        self.records: list[dict[str, str]] = []
        self.lost: list[str] = []
        self._directory = directory

    def take(self, entry: SegmentEntry) -> None:
        try:
            segment = Segment(self._directory, entry.name)
            live = sorted(set(range(segment.row_count)) - set(np.frombuffer(entry.deleted, np.uint16).tolist()))
            rows = [(number, segment.row(number)) for number in live]
        except (FileNotFoundError, DamagedIndexError):
            self.names = None
            if entry.records:
                self.lost.append(f"up to {entry.records:,} records that were added through the library")
            return
        for number, row in rows:
            if row.origin != LIBRARY:
                if self.names is not None:
                    self.names.add(row.name if row.origin == FILE else row.origin)
                continue
            try:
                ((_, piece),) = segment.pieces([number])
                text = piece.text.decode().removeprefix(f"{piece.title}\n" if piece.title else "")
                self.records.append({"id": row.name, "title": piece.title, "text": text})
            except DamagedIndexError:
                self.lost.append(f"the record {row.name}")


def _only_library_records(directory: Directory, entry: SegmentEntry) -> SegmentEntry:
    segment = Segment(directory, entry.name)
    deleted = np.ones(segment.row_count, bool)
    deleted[segment.rows_from([LIBRARY])] = False
    deleted[np.frombuffer(entry.deleted, np.uint16)] = True
    return entry._replace(deleted=deleted.nonzero()[0].astype(np.uint16).tobytes())
