"""One field's term dictionary and posting lists in a segment."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Ints
from tfidf_cli.store.columns import ColumnFile, narrow

BODY = "body"  # the chunk's text
TITLE = "title"  # a document's path and title, posted on its first chunk
HEADING = "heading"  # the chunk's heading trail
DEFINES = "defines"  # the names that the chunk defines, by `name_key`
FIELDS = (BODY, TITLE, HEADING, DEFINES)

_GROUP_BITS = 11  # the dictionary is verified in groups of entries
_LARGE = 255  # a count from here up is kept in a side table


class Inverted(NamedTuple):
    keys: Ints  # of the terms, ascending
    offsets: Ints  # of each term's postings; the differences are the df
    chunks: Ints  # ascending within a term
    counts: Ints


def posting_columns(field: str, inverted: Inverted) -> dict[str, Ints | bytes]:
    large = (inverted.counts >= _LARGE).nonzero()[0]
    counts = inverted.counts.astype(np.uint8)
    counts[large] = _LARGE
    return {
        f"{field}.keys": inverted.keys,
        f"{field}.offsets": narrow(inverted.offsets),
        f"{field}.chunks": inverted.chunks,
        f"{field}.counts": counts,
        f"{field}.large_at": narrow(large),
        f"{field}.large_counts": narrow(inverted.counts[large]),
    }


class Postings:
    def __init__(self, file: ColumnFile, field: str) -> None:
        self.keys = file.column(f"{field}.keys")
        self.offsets = file.column(f"{field}.offsets")
        self.chunks = file.column(f"{field}.chunks")
        self._counts = file.column(f"{field}.counts")
        self._large_at = file.array(f"{field}.large_at").data
        self._large_counts = file.array(f"{field}.large_counts")
        self._keys, self._offsets = self.keys.unverified, self.offsets.unverified
        self._last = max(len(self.keys) - 1, 0)
        self._is_unsure = [True] * ((self._last >> _GROUP_BITS) + 1)

    def read(self, key: int) -> tuple[Ints, Ints] | None:
        """The chunks that hold a term and its count in each, or None if there are none."""
        keys = self._keys
        position = bisect_left(keys, key, 0, self._last)
        # The search ended between these two keys. If they are sound, so is its outcome.
        if self._is_unsure[position >> _GROUP_BITS]:
            self._verify_group(position >> _GROUP_BITS)
        if not keys or keys[position] != key:
            return None
        start, stop = self._offsets[position], self._offsets[position + 1]
        return self.chunks.slice(start, stop), self.counts(start, stop)

    def _verify_group(self, group: int) -> None:
        first, stop = group << _GROUP_BITS, (group + 1) << _GROUP_BITS
        self.keys.slice(max(first - 1, 0), min(stop, len(self.keys)))
        self.offsets.slice(first, min(stop + 1, len(self.offsets)))
        self._is_unsure[group] = False

    def counts(self, start: int, stop: int) -> Ints:
        counts = self._counts.slice(start, stop)
        if self._large_at:
            first, last = bisect_left(self._large_at, start), bisect_left(self._large_at, stop)
            if first < last:
                counts = counts.astype(self._large_counts.dtype)
                counts[np.asarray(self._large_at[first:last], np.intp) - start] = self._large_counts[first:last]
        return counts

    def whole(self) -> Inverted:
        offsets = self.offsets.whole().astype(np.intp)
        return Inverted(self.keys.whole(), offsets, self.chunks.whole(), self.counts(0, len(self.chunks)))
