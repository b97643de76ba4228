"""Adding the records that come through the library."""

from collections.abc import Iterable, Iterator

from tfidf_cli.errors import InputError
from tfidf_cli.indexing.indexer import MAX_WHOLE_BYTES
from tfidf_cli.indexing.jobs import BATCH_WEIGHT, Job
from tfidf_cli.indexing.report import Report
from tfidf_cli.indexing.writer import Writer
from tfidf_cli.sources.records import Record, to_record
from tfidf_cli.sources.text import clean_text
from tfidf_cli.store.segment import Segment

_RECORD_WEIGHT = 200


def add_records(writer: Writer, values: Iterable[object]) -> Report:
    """Add or replace records that were given directly."""
    old = list(writer.segments.values())
    for _ in writer.build(_jobs(values), None):
        pass
    new = list(writer.segments.values())[len(old) :]
    replaced = len(writer.delete_repeats({segment.name for segment in new}))
    size = sum(int(segment.bytes_per_row.sum()) for segment in new)
    return Report(added=sum(segment.row_count for segment in new) - replaced, changed=replaced, bytes_read=size)


def stored_records(segment: Segment, rows: list[int]) -> Iterator[dict[str, str]]:
    """These rows as records that can be added again."""
    for row, piece in segment.pieces(rows):
        text = piece.text.removeprefix(clean_text(f"{piece.title}\n") if piece.title else b"")
        yield {"id": row.name, "title": piece.title, "text": text.decode()}


def checked_record(number: int, value: object) -> Record:
    """The record that the `number`th value describes."""
    try:
        record = to_record(value)
    except InputError as error:
        raise InputError(f"Record {number}: {error.cause}. No record was added.", error.advice) from None
    if len(record.text) > MAX_WHOLE_BYTES:
        raise InputError(f"Record {number} has over {MAX_WHOLE_BYTES:,} characters. No record was added.", "Split it.")
    return record


def _jobs(values: Iterable[object]) -> Iterator[Job]:
    batch: list[Record] = []
    first = size = 0
    for number, value in enumerate(values, 1):
        record = checked_record(number, value)
        batch.append(record)
        size += len(record.text) + _RECORD_WEIGHT
        if size >= BATCH_WEIGHT:
            yield Job("records", (first, batch), size - _RECORD_WEIGHT * len(batch), size)
            batch, first, size = [], number, 0
    yield Job("records", (first, batch), size - _RECORD_WEIGHT * len(batch), size)
