"""What the writer asks of those who build segments, and what they answer. All of it can be packed with msgpack."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tfidf_cli.store.catalog import Tail

BATCH_WEIGHT = 400_000  # a job this small stays in the processor's cache on its way, and two fit in a pipe
MAX_WHOLE_BYTES = 30_000_000  # of a record, or of a document that is not chunked


class Job(NamedTuple):
    kind: str  # the method of `Indexer` that does it
    arguments: Sequence[Any]
    size: int  # bytes of input, for the progress bar
    weight: int  # the work, in bytes of plain text


class FileTask(NamedTuple):
    number: int  # by which the outcome is matched to the file
    name: str
    modified: float
    size: int
    known_digest: int  # of the `known_size` bytes that were last indexed
    known_size: int
    tail: Tail | None
    ocr: bool
    hidden: bool
    prefix: int  # as in `Row`


class FileOutcome(NamedTuple):
    number: int
    digest: int
    size: int
    replaces_from: int | None  # the first part that was indexed anew; None if the content is unchanged
    tail: Tail | None = None
    problems: Sequence[str] = ()  # as the catalog lists them
    has_scans: bool = False
    may_pass: bool = False  # whether it failed for a reason that can end with no change to the file
    finished: bool = True  # otherwise the rest of it is in a later segment


class Finished(NamedTuple):
    """A segment that has been written, if there was any text, and what became of the inputs since the last one."""

    segment: str | None
    files: Sequence[FileOutcome]
    bad_lines: Sequence[tuple[str, int, str]]  # records file, line, reason
