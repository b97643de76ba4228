"""Choosing which segments to write again, so that they stay few and hold little deleted text."""

from typing import NamedTuple

from tfidf_cli.store.segment import MAX_CHUNKS

_MOST_DELETED = 0.2
_ALWAYS_MERGED = 256 << 10  # bytes of text that take less time to merge than to look up twice for long
_GROWTH = 2  # each segment is kept this many times larger than all smaller ones together
_LARGE_BYTES = 40 << 20
# Wiping deleted text out of a segment beats building it again when the segment is large and that text is little.
_WORTH_REDACTING = 2 << 20
_MOST_REDACTED = 0.03


class Occupancy(NamedTuple):
    segment: str
    live_bytes: int
    live_chunks: int
    deleted_share: float  # by bytes or by rows, whichever is more
    unwiped_bytes: int | None  # of deleted text; None if every deleted row has been wiped


def merge_groups(segments: list[Occupancy], added_bytes: int, purge: bool) -> list[list[str]]:
    """The groups of segments that should each become one. With `purge`, also those that are not worth redacting.

    Merging is in proportion to the text that a change has added, so a small change seldom costs much.
    """
    small = [each for each in segments if each.live_bytes < _LARGE_BYTES and each.live_chunks < MAX_CHUNKS // 2]
    merged: list[str] = []
    size = chunks = 0
    for each in sorted(small, key=lambda each: each.live_bytes) if added_bytes else ():
        if each.live_bytes > max(_ALWAYS_MERGED, _GROWTH * max(size, added_bytes)) or size > _LARGE_BYTES:
            break
        if chunks + each.live_chunks > MAX_CHUNKS:
            break
        merged.append(each.segment)
        size, chunks = size + each.live_bytes, chunks + each.live_chunks
    groups = [merged] if len(merged) > 1 else []
    wasteful = [
        each.segment
        for each in segments
        if each.deleted_share > _MOST_DELETED or (purge and _is_rebuilt_to_purge(each))
    ]
    return groups + [[segment] for segment in wasteful if not (groups and segment in merged)]


def _is_rebuilt_to_purge(segment: Occupancy) -> bool:
    return segment.unwiped_bytes is not None and (
        segment.live_bytes < _WORTH_REDACTING or segment.unwiped_bytes > _MOST_REDACTED * segment.live_bytes
    )
