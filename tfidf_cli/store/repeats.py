"""Records that share an id, and which of them counts.

Within one origin the latest counts, and the others are deleted. Between origins the others are only hidden, since the
winner may go: a record added through the library, which has no other copy, wins, and then the file whose name is last.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tfidf_cli.segment import schema
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.segment.schema import FILE, LIBRARY

_LISTED_LINES = 100  # of one records file; the rest are counted


class Place(NamedTuple):
    """A record's row. Of two places, the later in order wins."""

    is_library: bool
    origin: str
    is_newer: bool
    line: int
    segment: str
    row: int


Repeat = tuple[Place, Place]  # a loser, and its winner


def repeats(
    segments: Sequence[tuple[SegmentReader, Collection[int]]], across: bool, newer: Collection[str] | None = None
) -> list[Repeat]:
    """Return the live rows that lose to another with their id: to one of their origin, or with `across` to any.

    Each segment comes with its deleted rows. With `newer`, only the ids in the segments of those names are looked at.
    """
    segments = [pair for pair in segments if pair[0].origins != (FILE,)]
    if across and len({origin for segment, _ in segments for origin in segment.origins} - {FILE}) < 2:
        return []
    keys: list[int] = []
    for segment, _ in segments:
        keys += segment.column(schema.ROW_KEY).tolist() if newer is None or segment.name in newer else ()
    distinct = set(keys)
    doubtful = {key for key, count in Counter(keys).items() if count > 1} if len(distinct) < len(keys) else set()
    for segment, _ in segments if newer else ():
        if segment.name not in (newer or ()):
            doubtful.update(map(segment.column(schema.ROW_KEY).__getitem__, segment.rows_with(distinct)))

    groups: dict[object, list[Place]] = {}
    for segment, deleted in segments if doubtful else ():
        row_keys, origins, lines = map(segment.column, (schema.ROW_KEY, schema.ROW_ORIGIN, schema.ROW_LINE))
        for row in segment.rows_with(doubtful):
            if (origin := segment.origins[origins[row]]) != FILE and row not in deleted:
                place = Place(origin == LIBRARY, origin, segment.name in (newer or ()), lines[row], segment.name, row)
                groups.setdefault(row_keys[row] if across else (row_keys[row], origin), []).append(place)
    return [(loser, group[-1]) for group in map(sorted, groups.values()) for loser in group[:-1]]


def reasons(
    found: list[Repeat], segments: dict[str, SegmentReader], bad_lines: dict[str, list[tuple[int, str]]] | None = None
) -> Iterator[tuple[str, str]]:
    """Yield records files, each with a line that doesn't count and why. A bad line 0 stands for the whole file."""
    lines: dict[str, list[tuple[int, str | Repeat]]] = {name: [*bad] for name, bad in (bad_lines or {}).items()}
    for repeat in found:
        lines.setdefault(repeat[0].origin, []).append((repeat[0].line, repeat))
    for origin, listed in sorted(lines.items()):
        for line, why in sorted(listed, key=lambda pair: pair[0])[:_LISTED_LINES]:
            reason = why if isinstance(why, str) else _repeat_reason(segments[why[0].segment], *why)
            yield origin, f"line {line}: {reason}" if line else reason
        if len(listed) > _LISTED_LINES:
            yield origin, f"and {len(listed) - _LISTED_LINES:,} more lines"


def _repeat_reason(segment: SegmentReader, lost: Place, kept: Place) -> str:
    place = f"at line {kept.line}" if kept.origin == lost.origin else f"in {kept.origin}, line {kept.line}"
    place = "by a record added through the library" if kept.is_library else place
    return f"the id {segment.row(lost.row).name!r} is repeated {place}, which replaces it"
