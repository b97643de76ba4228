"""Records that share an id, and which of them counts.

Within one origin the latest counts, and the others are deleted. Between origins the others are only hidden, since the
winner may go: a record added through the library, which has no other copy, wins, and then the file whose name is last.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from tfidf_cli.arrays import Ints, is_among, joined, offsets_of, run_offsets
from tfidf_cli.store.segment import FILE, LIBRARY, Row, Segment

LISTED_LINES = 100  # of one records file; the rest are counted


class Repeats:
    """The rows that lose to another with their id: to one of the same origin, or with `across` to any.

    `deleted` picks the rows of each segment that take no part. Those of the `newer` segments are the latest.
    """

    def __init__(
        self, segments: Sequence[Segment], deleted: Iterable[Ints], across: bool, newer: Collection[str] = ()
    ) -> None:
        self._segments = segments
        self._bases = offsets_of([segment.row_count for segment in segments])
        names = sorted({name for each in segments for name in each.origins}, key=lambda name: (name == LIBRARY, name))
        self._standing = {name: standing for standing, name in enumerate(names)}

        def column(name: str, dtype: type = np.intp) -> Ints:
            return joined([segment.array(name) for segment in segments], dtype)

        origins = joined(
            [np.array([self._standing[name] for name in each.origins])[each.array("row.origin")] for each in segments]
        )
        is_rival = origins != self._standing.get(FILE, -1)
        for (start, stop), rows in zip(pairwise(self._bases), deleted, strict=True):
            is_rival[start:stop][rows] = False
        keys = column("row.key", np.uint64)
        ordered = np.sort(keys[is_rival])
        rivals = (is_rival & is_among(keys, ordered[1:][ordered[1:] == ordered[:-1]])).nonzero()[0]

        lines = column("row.line")
        is_newer = np.array([segment.name in newer for segment in segments], bool).repeat(np.diff(self._bases))
        rivals = rivals[np.lexsort((lines[rivals], is_newer[rivals], origins[rivals], keys[rivals]))]
        groups = keys[rivals] if across else keys[rivals] ^ origins[rivals].astype(np.uint64)
        starts = run_offsets(groups)
        winners = rivals[starts[1:] - 1].repeat(np.diff(starts))
        lost = (rivals != winners).nonzero()[0]
        lost = lost[np.lexsort((lines[rivals[lost]], origins[rivals[lost]]))]
        self._losers, self._winners, self._origins = rivals[lost], winners[lost], origins[rivals[lost]]

    def __len__(self) -> int:
        return len(self._losers)

    def by_segment(self) -> list[Ints]:
        """The rows of each segment that lose."""
        losers = np.sort(self._losers)
        runs = np.split(losers, losers.searchsorted(self._bases[1:]))
        return [rows - base for rows, base in zip(runs[:-1], self._bases[:-1], strict=True)]

    def of(self, origin: str, most: int) -> tuple[int, list[tuple[Row, Row]]]:
        """How many rows of this origin lose, and the first of them, each with its winner."""
        standing = self._standing.get(origin, -1)
        start, stop = self._origins.searchsorted([standing, standing + 1]).tolist()
        first = slice(start, min(stop, start + most))
        pairs = zip(self._losers[first].tolist(), self._winners[first].tolist(), strict=True)
        return stop - start, [(self._row(lost), self._row(kept)) for lost, kept in pairs]

    def reasons(self) -> Iterator[tuple[str, str]]:
        """Each records file that has losers, with a line of it and why that doesn't count."""
        for origin in self._standing:
            count, first = self.of(origin, LISTED_LINES)
            for reason in line_reasons([(lost.line, repeat_reason(lost, kept)) for lost, kept in first], count):
                yield origin, reason

    def _row(self, number: int) -> Row:
        position = int(self._bases.searchsorted(number, "right")) - 1
        return self._segments[position].row(number - int(self._bases[position]))


def has_several_origins(segments: Iterable[Segment]) -> bool:
    return len({origin for segment in segments for origin in segment.origins} - {FILE}) > 1


def repeat_reason(lost: Row, kept: Row) -> str:
    place = f"at line {kept.line}" if kept.origin == lost.origin else f"in {kept.origin}, line {kept.line}"
    if kept.origin == LIBRARY:
        place = "by a record added through the library"
    return f"the id {lost.name!r} is repeated {place}, which replaces it"


def line_reasons(lines: list[tuple[int, str]], count: int) -> tuple[str, ...]:
    """The first of a file's `count` bad lines. Line 0 stands for the file as a whole."""
    reasons = [f"line {line}: {reason}" if line else reason for line, reason in sorted(lines)[:LISTED_LINES]]
    if count > LISTED_LINES:
        reasons.append(f"and {count - LISTED_LINES:,} more lines")
    return tuple(reasons)
