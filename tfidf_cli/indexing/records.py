"""Adding records, of which there is only ever one for each id."""

from collections.abc import Iterable, Iterator

import numpy as np

from tfidf_cli.arrays import is_among, joined, offsets_of
from tfidf_cli.errors import InputError
from tfidf_cli.indexing.indexer import MAX_WHOLE_BYTES
from tfidf_cli.indexing.jobs import BATCH_WEIGHT, Job
from tfidf_cli.indexing.report import Report
from tfidf_cli.indexing.writer import Writer
from tfidf_cli.store.segment import LIBRARY, Row, Segment

_RECORD_WEIGHT = 200


def add_records(writer: Writer, values: Iterable[object]) -> Report:
    """Add or replace records that were given directly."""
    old = list(writer.segments.values())
    for _ in writer.build(_jobs(values), None):
        pass
    new = list(writer.segments.values())[len(old) :]
    replaced = len(delete_repeats(writer, old))
    size = sum(int(segment.bytes_per_row.sum()) for segment in new)
    return Report(added=sum(segment.row_count for segment in new) - replaced, changed=replaced, bytes_read=size)


def _jobs(values: Iterable[object]) -> Iterator[Job]:
    from tfidf_cli.sources.records import Record, to_record

    batch: list[Record] = []
    first = size = 0
    for number, value in enumerate(values, 1):
        try:
            record = to_record(value)
        except InputError as error:
            raise InputError(f"Record {number}: {error.cause}. No record was added.", error.advice) from None
        if len(record.text) > MAX_WHOLE_BYTES:
            raise InputError(
                f"Record {number} has over {MAX_WHOLE_BYTES:,} characters. No record was added.", "Split it."
            )
        batch.append(record)
        size += len(record.text) + _RECORD_WEIGHT
        if size >= BATCH_WEIGHT:
            yield Job("records", (first, batch), size - _RECORD_WEIGHT * len(batch), size)
            batch, first, size = [], number, 0
    yield Job("records", (first, batch), size - _RECORD_WEIGHT * len(batch), size)


def delete_repeats(writer: Writer, old: list[Segment]) -> list[tuple[Row, Row]]:
    """Keep one live record for each id, and return each (deleted row, kept row).

    A record given directly replaces what was there, and is replaced by a file that is read later. Among files the
    last line wins, in the order of their names, so that the outcome is that of a fresh build.
    """
    segments = list(writer.segments.values())
    rows = [writer.live_rows(segment) for segment in segments]
    rows = [live[segment.array("row.part")[live] == 0] for segment, live in zip(segments, rows, strict=True)]
    keys = joined([segment.array("row.key")[live] for segment, live in zip(segments, rows, strict=True)], np.uint64)
    ordered = np.sort(keys)
    repeated = is_among(keys, ordered[1:][ordered[1:] == ordered[:-1]]).nonzero()[0]
    starts = offsets_of([len(live) for live in rows])

    rivals: dict[int, list[tuple[tuple[int, str, int], Row, Segment, int]]] = {}
    for position, owner in zip(repeated.tolist(), (starts.searchsorted(repeated, "right") - 1).tolist(), strict=True):
        segment, number = segments[owner], int(rows[owner][position - starts[owner]])
        row = segment.row(number)
        standing = 1 if row.origin != LIBRARY else 0 if segment in old else 2
        rivals.setdefault(int(keys[position]), []).append(((standing, row.origin, row.line), row, segment, number))
    outcomes = []
    for group in rivals.values():
        *losers, (_, winner, _, _) = sorted(group, key=lambda rival: rival[0])
        for _, row, segment, number in losers:
            writer.deleted[segment.name][number] = True
            outcomes.append((row, winner))
    return outcomes
