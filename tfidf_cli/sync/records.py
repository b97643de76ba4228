"""Adding the records that come through the library."""

from collections.abc import Iterable, Iterator

from tfidf_cli.errors import InputError
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.sources.records.record import Record, to_record
from tfidf_cli.sources.text import clean_text
from tfidf_cli.sync.jobs import BATCH_WEIGHT, MAX_WHOLE_BYTES, Job
from tfidf_cli.sync.report import Report
from tfidf_cli.sync.writer import IndexWriter

_RECORD_WEIGHT = 500


def checked_records(values: Iterable[object]) -> Iterator[Record]:
    for number, value in enumerate(values, 1):
        try:
            record = to_record(value)
        except InputError as error:
            raise InputError(f"Record {number}: {error.cause}. No record was added.", error.advice) from None
        if len(record[2]) > MAX_WHOLE_BYTES:
            cause = f"Record {number} has over {MAX_WHOLE_BYTES:,} characters. No record was added."
            raise InputError(cause, "Split it.")
        yield record


def add_records(writer: IndexWriter, records: Iterable[Record]) -> Report:
    """Add records, or replace those with the same id."""
    names = [finished.segment for finished in writer.build(_jobs(records), None) if finished.segment]
    new, replaced = [writer.segments[name] for name in names], len(writer.delete_repeats(names))
    size = sum(segment.text_size() for segment in new)
    return Report(added=sum(segment.row_count for segment in new) - replaced, changed=replaced, bytes_read=size)


def stored_records(segment: SegmentReader, rows: Iterable[int]) -> Iterator[Record]:
    """Yield these rows as records that can be added again."""
    for row, piece in segment.pieces(rows):
        text = piece.text.removeprefix(clean_text(f"{piece.title}\n") if piece.title else b"")
        yield Record(row.name, piece.title, text.decode(), piece.fields)


def _jobs(records: Iterable[Record]) -> Iterator[Job]:
    batch: list[tuple[object, ...]] = []
    first = weight = 0
    for name, title, text, fields in records:
        data = (f"{title}\n{text}" if title else text).encode()  # here, or a worker would decode and encode it again
        batch.append((name, title, data, fields))
        weight += len(data) + _RECORD_WEIGHT
        if weight >= BATCH_WEIGHT:
            yield Job("records", (first, batch), weight - _RECORD_WEIGHT * len(batch), weight)
            batch, first, weight = [], first + len(batch), 0
    yield Job("records", (first, batch), weight - _RECORD_WEIGHT * len(batch), weight)
