"""One field's term dictionary and posting lists in a segment.

The dictionary is a hash table in the order of the keys. A key's top bits pick its bucket, so its entry can leave out
the top byte, and has the term's df in place of it.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Ints, offsets_of
from tfidf_cli.store.columns import ColumnFile, narrow

BODY = "body"  # the chunk's text
TITLE = "title"  # a document's path and title, posted on its first chunk
HEADING = "heading"  # the chunk's heading trail
DEFINES = "defines"  # the names that the chunk defines, by `name_key`
FIELDS = (BODY, TITLE, HEADING, DEFINES)

_BUCKET_BITS = 6  # a bucket has fewer than 2 ** this terms, on average
_LARGE = 255  # a df or count from here up is kept in a side table


class Inverted(NamedTuple):
    keys: Ints  # of the terms, ascending
    offsets: Ints  # of each term's postings; the differences are the df
    chunks: Ints  # ascending within a term
    counts: Ints


def posting_columns(field: str, inverted: Inverted) -> dict[str, Ints | bytes]:
    keys, offsets, chunks, counts = inverted
    doc_freqs = np.diff(offsets)
    (byte_doc_freqs, frequent), (byte_counts, large) = _in_bytes(doc_freqs), _in_bytes(counts)
    return {
        f"{field}.buckets": narrow(buckets_of(keys, offsets)),
        f"{field}.terms": keys << 8 | byte_doc_freqs,
        f"{field}.large_doc_freqs": narrow(doc_freqs[frequent]),
        f"{field}.chunks": chunks,
        f"{field}.counts": byte_counts,
        f"{field}.large_at": narrow(large),
        f"{field}.large_counts": narrow(counts[large]),
    }


def buckets_of(keys: Ints, offsets: Ints) -> Ints:
    """For each bucket, and last for the end, the number of postings, of large dfs and of terms before it."""
    bits = max(len(keys).bit_length() - _BUCKET_BITS, 8)
    firsts = np.append(keys.searchsorted(np.arange(1 << bits, dtype=np.uint64) << (64 - bits)), len(keys))
    frequent = (np.diff(offsets) >= _LARGE).nonzero()[0]
    return np.stack([offsets[firsts], frequent.searchsorted(firsts), firsts], 1).ravel()


def _in_bytes(values: Ints) -> tuple[Ints, Ints]:
    """The values capped to a byte, and the positions of those that reach the cap."""
    large = (values >= _LARGE).nonzero()[0]
    capped = values.astype(np.uint8)
    capped[large] = _LARGE
    return capped, large


class Postings:
    def __init__(self, file: ColumnFile, field: str) -> None:
        self.chunks = file.column(f"{field}.chunks")
        self._counts = file.column(f"{field}.counts")
        self._buckets = file.column(f"{field}.buckets")
        self._terms = file.column(f"{field}.terms")
        self._large_doc_freqs = file.array(f"{field}.large_doc_freqs").data
        self._large_at = file.array(f"{field}.large_at").data
        self._large_counts = file.array(f"{field}.large_counts")
        self._shift = 65 - (len(self._buckets) // 3).bit_length()

    def read(self, key: int) -> tuple[Ints, Ints] | None:
        """The chunks that hold a term and its count in each, or None if there are none."""
        bucket = 3 * (key >> self._shift)
        stop, first_large, first, _, _, last = self._buckets.view(bucket, bucket + 6)
        entries = self._terms.view(first, last).tobytes()
        place = entries.find(key.to_bytes(8, "little")[:7])
        if place % 8 != 1:
            return None
        doc_freqs = entries[:place:8]
        stop += sum(doc_freqs)
        doc_freq = doc_freqs[-1]
        if count := doc_freqs.count(_LARGE):
            large = self._large_doc_freqs[first_large : first_large + count]
            stop += sum(large) - count * _LARGE
            if doc_freq == _LARGE:
                doc_freq = large[-1]
        return self.chunks.slice(stop - doc_freq, stop), self.counts(stop - doc_freq, stop)

    def counts(self, start: int, stop: int) -> Ints:
        counts = self._counts.slice(start, stop)
        large_at = self._large_at
        first = bisect_left(large_at, start)
        if first < len(large_at) and large_at[first] < stop:
            last = bisect_left(large_at, stop, first)
            counts = counts.astype(self._large_counts.dtype)
            counts[np.asarray(large_at[first:last], np.intp) - start] = self._large_counts[first:last]
        return counts

    def dictionary(self) -> tuple[Ints, Ints]:
        """Every key, ascending, and the offsets of their postings."""
        terms, firsts = self._terms.whole(), self._buckets.whole()[2::3]
        by_top_byte = np.diff(firsts[:: len(firsts) >> 8]).astype(np.intp)
        keys = (np.arange(256, dtype=np.uint64) << 56).repeat(by_top_byte)
        keys |= terms >> 8
        doc_freqs = terms.view(np.uint8)[::8].astype(np.intp)
        doc_freqs[doc_freqs == _LARGE] = self._large_doc_freqs
        return keys, offsets_of(doc_freqs)

    def whole(self) -> Inverted:
        return Inverted(*self.dictionary(), self.chunks.whole(), self.counts(0, len(self.chunks)))
