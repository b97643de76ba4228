"""Choosing which segments to build again, so that they stay few and hold little deleted text."""

from typing import NamedTuple

from tfidf_cli.segment.schema import MAX_CHUNKS

ALWAYS_MERGED = 256 << 10  # bytes of text that take less time to merge than to look up twice for long
_MOST_DELETED = 0.2
_MOST_TOUCHED = 4096  # rows whose new times the manifest carries
_GROWTH = 2  # each segment is kept this many times larger than all smaller ones together
_LARGE_BYTES = 40 << 20


class SegmentSize(NamedTuple):
    segment: str
    live_bytes: int
    live_chunks: int
    deleted_share: float  # by bytes or by rows, whichever is more
    touched_rows: int


def merge_groups(segments: list[SegmentSize], added_bytes: int, erase: bool) -> list[list[str]]:
    """Return the groups of segments that should each become one. With `erase`, none keeps any deleted text.

    Merging is in proportion to the text that a change has added, so a small change seldom costs much.
    """
    small = [each for each in segments if each.live_bytes < _LARGE_BYTES and each.live_chunks < MAX_CHUNKS // 2]
    merged: list[str] = []
    size = chunks = 0
    for each in sorted(small, key=lambda each: each.live_bytes) if added_bytes else ():
        if each.live_bytes > max(ALWAYS_MERGED, _GROWTH * max(size, added_bytes)) or size > _LARGE_BYTES:
            break
        if chunks + each.live_chunks > MAX_CHUNKS:
            break
        merged.append(each.segment)
        size, chunks = size + each.live_bytes, chunks + each.live_chunks
    groups = [merged] if len(merged) > 1 else []
    most = 0 if erase else _MOST_DELETED
    wasteful = [each.segment for each in segments if each.deleted_share > most or each.touched_rows > _MOST_TOUCHED]
    return groups + [[segment] for segment in wasteful if not (groups and segment in merged)]
