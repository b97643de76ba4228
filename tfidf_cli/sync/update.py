"""Bringing an index up to date with what a scan found."""

from array import array
from itertools import chain

from tfidf_cli.store.catalog import SourceCatalog
from tfidf_cli.store.home import name_within
from tfidf_cli.store.manifest import Source
from tfidf_cli.sync.document_files import DocumentFiles, DueFile
from tfidf_cli.sync.record_files import RecordFiles
from tfidf_cli.sync.report import Tally
from tfidf_cli.sync.scan import Changes, can_recognize
from tfidf_cli.sync.writer import IndexWriter

CHECKPOINT_BYTES = 32 << 20  # less work than this is quicker done again


def update(writer: IndexWriter, all_changes: list[Changes], tally: Tally) -> None:
    # A file may have passed from one source to another, so every removal comes before any reading.
    due = [file for changes in all_changes for file in _enter(writer, changes, tally)]
    _read(writer, due, tally, recognize=False)
    # Recognition is slow, so it comes last, and only for the files that proved to need it.
    scans = [file for file in due if file.source.ocr and file.catalog.scans.get(file.within) is False]
    if scans and can_recognize():
        _read(writer, [DueFile(writer.home, file.source, file.catalog, file.position) for file in scans], tally, True)


def forget_files(writer: IndexWriter, source: Source, paths: list[str], tally: Tally) -> None:
    """Delete the documents of these files of a source, and count the files."""
    known = writer.catalog.get(source.name) or SourceCatalog.empty()
    writer.delete_files([name_within(source.name, path) for path in paths])
    if source.records:
        tally.removed += len(paths) * writer.home.holds(0)  # every shard reads them, so only one counts them
    else:
        tally.removed += sum(not known.is_skipped(path) for path in paths)


def _enter(writer: IndexWriter, changes: Changes, tally: Tally) -> list[DueFile]:
    """Enter a source's changes in the catalog. New files go in as unseen, so that a resumed build still reads them."""
    source, before = changes.source, writer.catalog.get(changes.source.name) or SourceCatalog.empty()
    forget_files(writer, source, changes.removed, tally)
    known = writer.catalog[source.name] = changes.catalog.without(changes.removed)
    for path in known.problems.keys() - before.problems.keys():
        tally.skip(writer.home.path_of(name_within(source.name, path)), known.problems[path])
    wanted, count = set(changes.to_read), len(known.files)
    positions = [position for position, path in enumerate(known.files) if path in wanted]
    wanted.difference_update(known.files[position] for position in positions)
    known.files.extend(path for path in changes.to_read if path in wanted)
    known.states.extend(array("q", bytes(24 * len(wanted))))
    return [DueFile(writer.home, source, known, at) for at in chain(positions, range(count, len(known.files)))]


def _read(writer: IndexWriter, due: list[DueFile], tally: Tally, recognize: bool) -> None:
    if not due:
        return
    documents = DocumentFiles(writer, [file for file in due if not file.source.records], tally, recognize)
    records = RecordFiles(writer, [file for file in due if file.source.records], tally)
    total = sum(file.size for file in chain(documents.files, records.files))
    for finished in writer.build(chain(documents.jobs() if documents.files else (), records.jobs()), total):
        documents.take(finished.files)
        records.take(finished.bad_lines)
        if finished.segment and (recognize or total > CHECKPOINT_BYTES) and not records.survivors:
            writer.checkpoint()
    documents.take(documents.shared)
    records.finish()
