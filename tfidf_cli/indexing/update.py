"""Bringing an index up to date with what a scan found."""

from itertools import chain

from tfidf_cli.indexing.document_files import DocumentFiles
from tfidf_cli.indexing.due import DueFile, enter
from tfidf_cli.indexing.record_files import RecordFiles
from tfidf_cli.indexing.report import Report, Tally, count_indexed
from tfidf_cli.indexing.scan import Changes
from tfidf_cli.indexing.writer import Writer
from tfidf_cli.store.catalog import SourceCatalog
from tfidf_cli.store.home import Home, name_within

_CHECKPOINT_BYTES = 32 << 20  # less work than this is quicker done again


def update(home: Home, writer: Writer, all_changes: list[Changes]) -> Report:
    tally = Tally()
    # A file may have passed from one source to another, so every removal comes before any reading.
    due = [(changes.source.records, _begin(home, writer, changes, tally)) for changes in all_changes]
    documents = DocumentFiles(writer, [file for is_records, files in due if not is_records for file in files], tally)
    records = RecordFiles(
        writer, [file for is_records, files in due if is_records for file in files], tally, home.shard
    )

    total = sum(file.size for file in chain(documents.files, records.files))
    for finished in writer.build(chain(documents.jobs(), records.jobs()), total):
        documents.take(finished.files)
        records.take(finished.bad_lines)
        if finished.segment and total > _CHECKPOINT_BYTES:
            writer.checkpoint()
    if records.files:
        records.finish()
        for origin, reason in writer.repeats_across_origins().reasons():
            tally.skip(home.path_of(origin), reason)
    return tally.report()


def _begin(home: Home, writer: Writer, changes: Changes, tally: Tally) -> list[DueFile]:
    """Drop a source's removed files, note what the walk had to skip, and return the files to read."""
    source, problems = changes.source, changes.catalog.problems
    old_problems = writer.catalog.get(source.name, SourceCatalog.empty()).problems
    writer.delete_files(source.name, changes.removed)
    if not (source.records and home.shard[0]):
        tally.removed += count_indexed(changes.removed, old_problems, source.records)
    for within in problems.keys() - old_problems.keys():
        tally.skip(home.path_of(name_within(source.name, within)), problems[within][0])
    writer.catalog[source.name], files = enter(home, changes)
    return files
