"""Verifying a segment: by its checksums, and by building it again from its stored text."""

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.errors import UNFORESEEN, damaged
from tfidf_cli.segment import schema
from tfidf_cli.segment.builder import SegmentBuilder
from tfidf_cli.segment.reader import SegmentReader


def verify_segment(segment: SegmentReader, analyzer: Analyzer | None, chunk_size: int | None) -> None:
    """Raise DamagedIndexError unless the segment is sound.

    Without the analyzer that built it, only its checksums and its stored rows are verified.
    """
    segment.file.verify_all()
    try:
        builder = analyzer and SegmentBuilder(analyzer, chunk_size)
        for row, piece in segment.pieces(range(segment.row_count)):
            piece.text.decode()
            if builder and not builder.add(row, piece):
                raise ValueError
        is_sound = not builder or _is_same(segment, SegmentReader("", b"".join(builder.finish()), ""))
    except (*UNFORESEEN, OverflowError):
        is_sound = False
    if not is_sound:
        raise damaged(segment.file.path, "does not agree with its own text")


def _is_same(ours: SegmentReader, theirs: SegmentReader) -> bool:
    """Strings are compared unpacked, since another version of zstd may pack them differently."""
    packed = {name for kind in schema.STRINGS if kind.block for name in (kind.name, f"{kind.name}.blocks")}
    if (ours.file.meta, ours.file.column_names) != (theirs.file.meta, theirs.file.column_names):
        return False
    for name in set(ours.file.column_names) - packed:
        first, second = ours.file.array(name), theirs.file.array(name)
        if (first.format, first.tobytes()) != (second.format, second.tobytes()):
            return False
    strings = [(ours.strings(kind), theirs.strings(kind)) for kind in schema.STRINGS if kind.block]
    return all(
        first.between(0, first.offsets[-1]) == second.between(0, second.offsets[-1]) for first, second in strings
    )
