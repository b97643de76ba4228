"""Numbering the chunks and rows of several segments as one, and counting the live ones."""

from array import array
from collections.abc import Sequence
from typing import Any

from tfidf_cli.buffers import Ints, zeros
from tfidf_cli.errors import damaged
from tfidf_cli.segment import schema
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.segment.schema import WINDOW_BITS

_LONGEST = 0xFFFFFFFF  # terms of a document that count in its length


def joined(segments: Sequence[SegmentReader], column: schema.Column) -> Any:
    """A column of every segment, one after another."""
    arrays = [segment.column(column) for segment in segments]
    if len(arrays) == 1:
        return arrays[0]
    whole, start = zeros(column.code, sum(map(len, arrays))), 0
    for segment, part in zip(segments, arrays, strict=True):
        if segment.file.has(column.name):
            whole[start : start + len(part)] = part
        start += len(part)
    return whole


class Numbering:
    """Chunks, rows and windows are numbered through the segments in order. A document's number is its first row's.

    The loops index these arrays with one another's values, so those that come from a file are checked here.
    """

    def __init__(self, segments: Sequence[SegmentReader], deleted: Sequence[Sequence[int]], owners: list[Any]) -> None:
        """`deleted` has each segment's deleted rows, and `owners` something that is equal for those of one index."""
        self.chunk_bases, self.row_bases, self.window_bases = [0], [0], [0]
        for segment in segments:
            self.chunk_bases.append(self.chunk_bases[len(self.chunk_bases) - 1] + segment.chunk_count)
            self.row_bases.append(self.row_bases[len(self.row_bases) - 1] + segment.row_count)
            windows = ((segment.chunk_count - 1) >> WINDOW_BITS) + 1
            self.window_bases.append(self.window_bases[len(self.window_bases) - 1] + windows)
        self.chunk_slots, self.row_slots = self.chunk_bases[len(segments)], self.row_bases[len(segments)]
        self.window_count = self.window_bases[len(segments)]

        self.lengths: Ints = joined(segments, schema.CHUNK_LENGTH)
        self.title_lengths: Ints = joined(segments, schema.ROW_TITLE_LENGTH)
        self.roles: Ints = joined(segments, schema.ROW_ROLE)
        self.rows: Ints = zeros("I", self.chunk_slots)  # of each chunk
        self.first_chunks: Ints = zeros("I", self.row_slots + 1)  # of each row, followed by the number of chunks
        self.documents: Ints = zeros("I", self.row_slots)  # of each row
        self.document_lengths: Ints = zeros("I", self.row_slots)
        self.live: Ints = memoryview(bytearray(b"\1") * self.row_slots)  # for each row
        self.window_starts: Ints = zeros("I", self.window_count + 1)  # each one's first chunk, and their number
        self.has_deletions = [bool(len(rows)) for rows in deleted]
        self.split_documents: dict[int, list[int]] = {}  # the rows of each document that has several, in order

        self.first_chunks[self.row_slots] = self.window_starts[self.window_count] = self.chunk_slots
        for position, segment in enumerate(segments):
            self._number(segment, self.chunk_bases[position], self.row_bases[position], self.window_bases[position])
            self._delete(segment, self.row_bases[position], deleted[position])
        if any([segment.file.has(schema.ROW_CONTINUES.name) for segment in segments]):  # noqa: C419
            self._join_pieces(segments, owners)
        self.is_unchunked = self.chunk_slots == self.row_slots and not self.split_documents

        # Only the live chunks that have a term count, and only the documents that have such a chunk.
        self.chunk_count = self.document_count = self.total_length = self.total_title_length = 0
        self._count()

    def document_of(self, chunk: int) -> int:
        if not 0 <= chunk < self.chunk_slots:
            raise IndexError(chunk)
        return self.documents[self.rows[chunk]]

    def window_of(self, chunk: int, near: int) -> int:
        """The window of a chunk, found by walking from a window that is near it."""
        while self.window_starts[near] > chunk:
            near -= 1
        while self.window_starts[near + 1] <= chunk:
            near += 1
        return near

    def live_documents(self) -> bytearray:
        """A byte for each row, which is 1 if the row is the first of a live document."""
        mask = bytearray(self.live)
        for rows in self.split_documents.values():
            for row in rows[1:]:
                mask[row] = 0
        return mask

    def _number(self, segment: SegmentReader, chunk_base: int, row_base: int, window_base: int) -> None:
        firsts, row_count, chunk_count = segment.column(schema.ROW_FIRST_CHUNK), segment.row_count, segment.chunk_count
        for row in range(row_count):
            start, stop = firsts[row], firsts[row + 1] if row + 1 < row_count else chunk_count
            if not start < stop <= chunk_count or firsts[0]:
                raise damaged(segment.file.path, "has rows that are out of order")
            self.first_chunks[row_base + row], self.documents[row_base + row] = chunk_base + start, row_base + row
            for chunk in range(chunk_base + start, chunk_base + stop):
                self.rows[chunk] = row_base + row
        for window in range(((chunk_count - 1) >> WINDOW_BITS) + 1):
            self.window_starts[window_base + window] = chunk_base + (window << WINDOW_BITS)

    def _delete(self, segment: SegmentReader, base: int, deleted: Sequence[int]) -> None:
        for row in deleted:
            if not 0 <= row < segment.row_count:
                raise damaged(segment.file.path, "lacks a row that the manifest deletes")
            self.live[base + row] = 0

    def _join_pieces(self, segments: Sequence[SegmentReader], owners: list[Any]) -> None:
        later: dict[tuple[Any, int, int], list[tuple[int, int]]] = {}  # by the index, key and part of the first piece
        for segment, owner, base in zip(segments, owners, self.row_bases, strict=False):
            keys, parts = segment.column(schema.ROW_KEY), segment.column(schema.ROW_PART)
            continues = segment.column(schema.ROW_CONTINUES)
            for row in range(len(continues)):
                if continues[row] and self.live[base + row]:
                    first = (owner, keys[row], int(parts[row]) - int(continues[row]))
                    later.setdefault(first, []).append((continues[row], base + row))
        wanted = {key for _, key, _ in later}
        for segment, owner, base in zip(segments, owners, self.row_bases, strict=False):
            keys, parts = segment.column(schema.ROW_KEY), segment.column(schema.ROW_PART)
            continues = segment.column(schema.ROW_CONTINUES)
            for row in segment.rows_with(wanted):
                if self.live[base + row] and not continues[row] and (owner, keys[row], parts[row]) in later:
                    rows = [base + row] + [each for _, each in sorted(later.pop((owner, keys[row], parts[row])))]
                    self.split_documents[base + row] = rows
                    for later_row in rows:
                        self.documents[later_row] = base + row

    def _count(self) -> None:
        for row in range(self.row_slots):
            if self.live[row]:
                length = 0
                for chunk in range(self.first_chunks[row], self.first_chunks[row + 1]):
                    length += self.lengths[chunk]
                    self.chunk_count += self.lengths[chunk] > 0
                document = self.documents[row]
                if length and not self.document_lengths[document]:
                    self.document_count += 1
                    self.total_title_length += self.title_lengths[document]
                self.document_lengths[document] = min(self.document_lengths[document] + length, _LONGEST)
                self.total_length += length


class Ids:
    """The ids as they are stored."""

    def __init__(self, numbering: Numbering, segments: Sequence[SegmentReader]) -> None:
        self._numbering = numbering
        readers = [segment.strings(schema.ROW_ID) for segment in segments]
        self._segments = [_SegmentIds(each.data, each.offsets) for each in readers]
        self._bases: Ints = memoryview(array("I", numbering.row_bases))

    def at(self, chunk: int) -> str:
        """That of a chunk's document."""
        row, position = self._numbering.document_of(chunk), 0
        while self._bases[position + 1] <= row:
            position += 1
        segment = self._segments[position]
        start, stop = segment.offsets[row - self._bases[position]], segment.offsets[row - self._bases[position] + 1]
        return segment.text[start : stop - 1].decode("utf-8", "surrogatepass")


class _SegmentIds:
    def __init__(self, data: Ints, offsets: Ints) -> None:
        self.text, self.offsets = bytes(data), offsets
