"""Reading one inverted field of a segment: its term dictionary and postings.

The dictionary is sorted by key. An entry is the key's low 48 bits above 16 bits of df - 1, and the key's top bits pick
its bucket. For each bucket there is the number of entries and of postings before it. A posting is a chunk and a byte
of tf; where that byte is 255, the tf is in `large_tfs`, below the posting's place.
"""

from bisect import bisect_left
from typing import Any

from tfidf_cli.buffers import Ints, zeros
from tfidf_cli.errors import DamagedIndexError, damaged
from tfidf_cli.segment.columns import BLOCK_BITS, ColumnFile

_COLUMNS = {"terms": "Q", "buckets": "I", "chunks": "H", "tfs": "B"}
_KEY_BITS = (1 << 56) - 1
_ENTRY_BITS = (1 << 48) - 1


def bloom_bits(key: int) -> int:
    """Up to three bits of a byte, picked by a part of the key that is too high to pick the byte."""
    return 1 << (key >> 32 & 7) | 1 << (key >> 35 & 7) | 1 << (key >> 38 & 7)


class FieldReader:
    """Whatever a method reads from the file has passed its checksum, and is checked before it is used as an index."""

    def __init__(self, file: ColumnFile, field: str, chunk_count: int) -> None:
        self._file = file
        self._field = field
        self._unverified = file.unverified
        self.chunk_count = chunk_count
        is_empty = not file.has(f"{field}.terms")
        columns: list[Any] = [
            (zeros(code, 0), 0) if is_empty else file.unchecked(f"{field}.{name}", code)
            for name, code in _COLUMNS.items()
        ]
        self._entries: Ints = columns[0][0]
        self._buckets: Ints = columns[1][0]
        self.chunks: Ints = columns[2][0]
        self.tfs: Ints = columns[3][0]
        self._entries_at, self._buckets_at, self._chunks_at, self._tfs_at = [column[1] for column in columns]
        self._large_tfs = [] if is_empty else file.array(f"{field}.large_tfs", "Q")
        self.term_count = len(self._entries)
        bits = int(len(self._buckets) // 2).bit_length() - 1
        self._shift = 56 - bits
        if not is_empty and not (8 <= bits < 28 and len(self._buckets) == (2 << bits) + 2):
            raise self._damaged()
        if len(self.chunks) != len(self.tfs):
            raise self._damaged()

    def find(self, key: int) -> int:
        """The place of a term's first posting above 32 bits of their number, or 0 if the field lacks the term."""
        if not self.term_count:
            return 0
        bucket = 2 * ((key & _KEY_BITS) >> self._shift)
        self._verify(self._buckets_at + 4 * bucket, 16)
        first, place, stop = self._buckets[bucket], self._buckets[bucket + 1], self._buckets[bucket + 2]
        if not first <= stop <= self.term_count:
            raise self._damaged()
        self._verify(self._entries_at + 8 * first, 8 * (stop - first))
        for i in range(first, stop):
            count = (self._entries[i] & 0xFFFF) + 1
            if self._entries[i] >> 16 == key & _ENTRY_BITS:
                if place + count > len(self.chunks):
                    raise self._damaged()
                return place << 32 | count
            place += count
        return 0

    def validate(self, start: int, stop: int) -> None:
        """Check one term's postings before a loop trusts them: their chunks ascend and exist, and no tf is 0."""
        self._verify(self._chunks_at + 2 * start, 2 * (stop - start))
        self._verify(self._tfs_at + start, stop - start)
        chunks, tfs = self.chunks, self.tfs
        faults = (chunks[stop - 1] >= self.chunk_count) | (tfs[start] == 0)
        for i in range(start + 1, stop):
            faults |= (chunks[i] <= chunks[i - 1]) | (tfs[i] == 0)
        if faults:
            raise self._damaged()

    def tf(self, place: int) -> int:
        return self.tfs[place] if self.tfs[place] < 255 else self._large_tf(place)

    def dictionary(self) -> tuple[Ints, Ints]:
        """Every term's key, ascending, and where its postings start, followed by their end. All are validated."""
        keys, starts = zeros("Q", self.term_count), zeros("I", self.term_count + 1)
        self._verify(self._entries_at, 8 * self.term_count)
        self._verify(self._buckets_at, 4 * len(self._buckets))
        bucket = 0
        for i in range(self.term_count):
            while 2 * bucket + 4 < len(self._buckets) and self._buckets[2 * bucket + 2] <= i:
                bucket += 1
            keys[i] = bucket << self._shift | self._entries[i] >> 16
            stop = starts[i] + (self._entries[i] & 0xFFFF) + 1
            if stop > len(self.chunks) or (i and keys[i] <= keys[i - 1]):
                raise self._damaged()
            starts[i + 1] = stop
        if self.term_count:
            self._validate_all(starts)
        return memoryview(keys), memoryview(starts)

    def mark_keys(self, bits: Ints) -> None:
        """For each term, set its `bloom_bits` in the byte that its key's low bits pick, of a power of 2."""
        self._verify(self._entries_at, 8 * self.term_count)
        for i in range(self.term_count if len(bits) else 0):
            key = self._entries[i] >> 16
            bits[key & (len(bits) - 1)] |= bloom_bits(key)

    def _validate_all(self, starts: Ints) -> None:
        """`validate` for every term in one flat loop: the chunks may fail to ascend only where a term starts."""
        chunks, tfs, stop = self.chunks, self.tfs, starts[self.term_count]
        self._verify(self._chunks_at, 2 * stop)
        self._verify(self._tfs_at, stop)
        last, faults, descents = chunks[0], tfs[0] == 0, 0
        for i in range(1, stop):
            last = max(last, chunks[i])
            faults |= tfs[i] == 0
            descents += chunks[i] <= chunks[i - 1]
        for i in range(1, self.term_count):
            descents -= chunks[starts[i]] <= chunks[starts[i] - 1]
        if faults or descents or last >= self.chunk_count:
            raise self._damaged()

    def _large_tf(self, place: int) -> int:
        at = bisect_left(self._large_tfs, place << 32)
        if at == len(self._large_tfs) or self._large_tfs[at] >> 32 != place or self._large_tfs[at] & 0xFFFFFFFF < 255:
            raise self._damaged()
        return self._large_tfs[at] & 0xFFFFFFFF  # type: ignore[no-any-return]

    def _verify(self, offset: int, size: int) -> None:
        for block in range(offset >> BLOCK_BITS, ((offset + size - 1) >> BLOCK_BITS) + 1):
            if self._unverified[block]:
                self._file.verify(offset, offset + size)

    def _damaged(self) -> DamagedIndexError:
        return damaged(self._file.path, f"has no valid postings for the field {self._field}")
