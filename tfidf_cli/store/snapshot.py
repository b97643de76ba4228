"""A fixed view of the live chunks of some segments, which may belong to several indexes.

Chunks and rows are numbered through the segments in order. A document's number is that of its first row.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Ints, Mask, is_among, joined, offsets_of, ranges
from tfidf_cli.store.arena import Arena
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.home import Home
from tfidf_cli.store.posting_list import PostingList
from tfidf_cli.store.postings import BODY
from tfidf_cli.store.segment import FILE, LIBRARY, Row, Segment, decode_name, document_key

_CACHE_BYTES = 384 << 20
_CACHE_BYTES_PER_CHUNK = 400  # if that is more: the lists of the same words grow with the index
_Reader = tuple[Callable[[int], tuple[Ints, Ints] | None], int, Mask | None]  # with its first chunk, and the live ones


class Member(NamedTuple):
    segment: Segment
    deleted: Ints  # rows
    home: Home  # of its index
    directory: Directory


class Document(NamedTuple):
    id: str
    path: str | None  # absolute; of the file, or of the JSON Lines file that holds the record
    is_file: bool
    line: int  # of a record in its file


class Snapshot:
    """Never changes, and is safe to read from many threads. `home` is the place from which ids are written."""

    def __init__(self, members: list[Member], home: Home) -> None:
        self.members = members
        self.home = home
        *self.chunk_bases, self.chunk_slots = accumulate((each.segment.chunk_count for each in members), initial=0)
        *self.row_bases, self.row_slots = accumulate((each.segment.row_count for each in members), initial=0)
        self._columns: dict[str, Ints] = {}
        self._lists: dict[tuple[str, int], PostingList] = {}
        self._field_readers: dict[str, list[_Reader]] = {}
        self._arena = Arena()
        self._cache_limit = max(_CACHE_BYTES, _CACHE_BYTES_PER_CHUNK * self.chunk_slots)

    @property
    def segments(self) -> list[Segment]:
        return [member.segment for member in self.members]

    @property
    def contents(self) -> list[tuple[str, bytes]]:
        """Differs whenever the live chunks do, so it can name what is worked out from them."""
        return [(member.segment.name, member.deleted.tobytes()) for member in self.members]

    def column(self, name: str) -> Ints:
        """A column of every segment, joined: a value for each chunk or row, deleted or not."""
        if name not in self._columns:
            arrays = [member.segment.array(name) for member in self.members]
            self._columns[name] = np.concatenate(arrays) if arrays else np.zeros(0, np.uint8)
        return self._columns[name]

    @cached_property
    def chunk_sizes(self) -> Ints:
        return joined([np.diff(member.segment.texts.offsets.whole()) for member in self.members])

    @cached_property
    def live_by_member(self) -> list[Mask | None]:
        """For each segment which chunks are not deleted, or None if all are not."""
        masks: list[Mask | None] = []
        for segment, deleted, *_ in self.members:
            mask = np.ones(segment.chunk_count, bool) if len(deleted) else None
            if mask is not None:
                mask[
                    ranges(segment.array("row.chunks")[deleted].astype(np.intp), segment.chunks_per_row[deleted])[0]
                ] = False
            masks.append(mask)
        return masks

    @cached_property
    def live(self) -> Mask:
        """The chunks that count: those that are not deleted and have a term."""
        live: Mask = self.column("chunk.length") > 0
        for base, mask in zip(self.chunk_bases, self.live_by_member, strict=True):
            if mask is not None:
                live[base : base + len(mask)] &= mask
        return live

    @cached_property
    def live_rows(self) -> Mask:
        live = np.ones(self.row_slots, bool)
        for base, member in zip(self.row_bases, self.members, strict=True):
            live[base:][member.deleted] = False
        return live

    @cached_property
    def row_chunks(self) -> Ints:
        """Each row's first chunk, and last the number of chunks."""
        return offsets_of(joined([member.segment.chunks_per_row for member in self.members]))

    @cached_property
    def row_documents(self) -> Ints:
        documents = np.arange(self.row_slots, dtype=np.int32)
        parts = self.column("row.part")
        later = ((parts > 0) & self.live_rows).nonzero()[0]
        if len(later):
            keys = self.column("row.key")
            firsts = (is_among(keys, keys[later]) & (parts == 0) & self.live_rows).nonzero()[0]
            first_rows = {(self._row_member(row).home, keys[row]): row for row in firsts.tolist()}
            documents[later] = [first_rows.get((self._row_member(row).home, keys[row]), row) for row in later.tolist()]
        return documents

    @cached_property
    def chunk_documents(self) -> Ints:
        documents: Ints = self.row_documents.repeat(np.diff(self.row_chunks))
        return documents

    @cached_property
    def is_unchunked(self) -> bool:
        """Whether every document is one chunk, whose number is then the document's."""
        return self.chunk_slots == self.row_slots and not self.column("row.part").any()

    @cached_property
    def live_documents(self) -> Ints:
        return np.flatnonzero(self.live_rows & (self.column("row.part") == 0))

    def postings(self, key: int, field: str = BODY) -> PostingList:
        found = self._lists.get((field, key))
        if found is None:
            runs, doc_freq = [], 0
            for read, base, live in self._readers(field):
                if run := read(key):
                    chunks, counts = run
                    if live is not None:
                        kept = live.take(chunks)
                        chunks, counts = chunks[kept], counts[kept]
                        self._arena.size += 3 * len(chunks)
                    runs.append((base, chunks, counts))
                    doc_freq += len(chunks)
            self.charge(1000 + 400 * len(runs))
            found = self._lists[field, key] = PostingList(runs, doc_freq, self.chunk_slots, self._arena)
        return found

    def _readers(self, field: str) -> list[_Reader]:
        if field not in self._field_readers:
            readers = [member.segment.postings(field).read for member in self.members]
            self._field_readers[field] = list(zip(readers, self.chunk_bases, self.live_by_member, strict=True))
        return self._field_readers[field]

    def charge(self, size: int) -> None:
        """Count bytes kept with the posting lists. Past the limit they are all let go."""
        self._arena.size += size
        if self._arena.size > self._cache_limit:
            self.drop_caches()

    def drop_caches(self) -> None:
        """Let the posting lists go now. They refer back to the snapshot, so would wait for the garbage collector."""
        lists, self._lists, self._arena = self._lists, {}, Arena()
        for postings in list(lists.values()):
            postings.derived = {}

    def locate(self, chunk: int) -> tuple[Segment, int]:
        """A chunk's segment, and its number there."""
        position = bisect_right(self.chunk_bases, chunk) - 1
        return self.members[position].segment, chunk - self.chunk_bases[position]

    def text(self, chunk: int) -> bytes:
        segment, number = self.locate(chunk)
        return segment.texts[number]

    def heading(self, chunk: int) -> str:
        segment, number = self.locate(chunk)
        return segment.headings[number].decode()

    def value(self, column: str, chunk: int) -> int:
        segment, number = self.locate(chunk)
        return segment.column(column).item(number)

    def row_of(self, chunk: int) -> int:
        position = bisect_right(self.chunk_bases, chunk) - 1
        starts = self.members[position].segment.row_starts
        return self.row_bases[position] + bisect_right(starts, chunk - self.chunk_bases[position]) - 1

    def row(self, number: int) -> Row:
        position = bisect_right(self.row_bases, number) - 1
        return self.members[position].segment.row(number - self.row_bases[position])

    def id_of(self, row: int) -> str:
        position = bisect_right(self.row_bases, row) - 1
        member, number = self.members[position], row - self.row_bases[position]
        segment = member.segment
        name = segment.name_of(number)
        return self._file_id(member.home, name) if FILE in segment.origins and segment.is_file(number) else name

    def document(self, row: int) -> Document:
        home, stored = self._row_member(row).home, self.row(row)
        if stored.origin == FILE:
            return Document(self._file_id(home, stored.name), home.path_of(stored.name), True, 0)
        if stored.origin == LIBRARY:
            return Document(stored.name, None, False, 0)
        return Document(stored.name, home.path_of(stored.origin), False, stored.line)

    @cached_property
    def ids(self) -> list[str]:
        """The id of every row, for those who need most of them."""
        ids = []
        for segment, _, home, _ in self.members:
            names = list(map(decode_name, segment.names.all()))
            for row in segment.rows_from([FILE]).tolist():
                names[row] = self._file_id(home, names[row])
            ids += names
        return ids

    def find_file(self, path: str) -> int | None:
        """The document of the file at this path."""
        names = {home: home.name_of(path) for home in {member.home for member in self.members}}
        return next(self._first_rows({home: document_key(name, True) for home, name in names.items()}), None)

    def find_record(self, record_id: str) -> int | None:
        return next(self._first_rows({member.home: document_key(record_id, False) for member in self.members}), None)

    def find_record_at(self, path: str, line: int) -> int | None:
        """The record at this line of a JSON Lines file."""
        for base, (segment, _, home, _) in zip(self.row_bases, self.members, strict=True):
            rows = segment.rows_from([home.name_of(path)])
            for row in rows[segment.array("row.line")[rows].astype(np.int64) == line].tolist():
                if self.live_rows[base + row]:
                    return int(base + row)
        return None

    def chunks_of(self, document: int) -> Ints:
        """A document's chunks in reading order, those with no terms included."""
        rows = (self.row_documents == document).nonzero()[0]
        rows = rows[self.column("row.part")[rows].argsort()]
        return ranges(self.row_chunks[rows], self.row_chunks[rows + 1] - self.row_chunks[rows])[0]

    def _first_rows(self, keys: dict[Home, int]) -> Iterator[int]:
        for base, member in zip(self.row_bases, self.members, strict=True):
            for row in (member.segment.array("row.key") == np.uint64(keys[member.home])).nonzero()[0].tolist():
                if self.live_rows[base + row] and member.segment.row(row).part == 0:
                    yield base + row

    def _row_member(self, row: int) -> Member:
        return self.members[bisect_right(self.row_bases, row) - 1]

    def _file_id(self, home: Home, name: str) -> str:
        if home.root != self.home.root:
            name = self.home.name_of(home.path_of(name))
        return self.home.id_of(name)
