"""A fixed view of the live chunks of some segments, which may belong to several indexes."""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from tfidf_cli.buffers import Ints, zeros
from tfidf_cli.segment import schema
from tfidf_cli.segment.postings import FieldReader
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.segment.schema import BODY, FILE, LIBRARY, Row, document_key
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.home import Home
from tfidf_cli.store.numbering import Ids, Numbering, joined
from tfidf_cli.store.postings import Postings

if TYPE_CHECKING:
    from tfidf_cli.store.vocabulary import Vocabulary

_REMEMBERED_RUNS = 2_000_000  # of the terms that were looked up; each takes 16 bytes, and a term counts for 25
_FEW_IDS = 100
_LAST_TIME = 2.5e11  # seconds, near the year 9999; a file system or a forged index may give more
_TIES_PER_TABLE = 8  # for each chunk; only some of those that `tie_key` is told of do tie


class Leaf(NamedTuple):
    """A segment as one snapshot sees it."""

    segment: SegmentReader
    deleted: Sequence[int]  # rows
    home: Home  # of its index
    directory: Directory
    touched: Mapping[int, float] | None = None  # by row, modification times that changed while the content did not


class Document(NamedTuple):
    id: str
    path: str | None  # absolute; of the file, or of the file that holds the member or record
    is_file: bool  # also for a member of one
    line: int  # of a record in its file
    member: str


class Snapshot:
    """Never changes, and is safe to read from many threads. `home` is the place from which ids are written."""

    def __init__(self, leaves: list[Leaf], home: Home) -> None:
        self.leaves = leaves
        self.home = home
        self.segments = [leaf.segment for leaf in leaves]
        self.numbering = Numbering(self.segments, [leaf.deleted for leaf in leaves], [leaf.home for leaf in leaves])
        self._columns: dict[schema.Column, Any] = {}
        self._readers: dict[str, list[FieldReader]] = {}
        self._postings: dict[tuple[str, int], Postings] = {}
        self._remembered_runs = self._tied = 0

    @property
    def contents(self) -> list[tuple[str, list[int]]]:
        """Differs whenever the live chunks do, so it can name what is worked out from them."""
        return [(leaf.segment.name, list(leaf.deleted)) for leaf in self.leaves]

    def column(self, column: schema.Column) -> Any:
        """A column of every segment, joined: an item for each chunk or row, deleted or not."""
        if column not in self._columns:
            self._columns[column] = joined(self.segments, column)
        return self._columns[column]

    def readers(self, field: str) -> list[FieldReader]:
        if field not in self._readers:
            self._readers[field] = [segment.field(field) for segment in self.segments]
        return self._readers[field]

    def postings(self, key: int, field: str = BODY) -> Postings:
        found = self._postings.get((field, key))
        if found is None:
            if self._remembered_runs > _REMEMBERED_RUNS:
                self._postings, self._remembered_runs = {}, 0
            found = self._postings[field, key] = Postings(self.numbering, self.readers(field), key)
            self._remembered_runs += found.run_count + 25
        return found

    def doc_freq(self, key: int) -> int:
        return self.postings(key).doc_freq

    @cached_property
    def vocabulary(self) -> "Vocabulary":
        from tfidf_cli.store.vocabulary import Vocabulary

        return Vocabulary(self.numbering, self.readers(BODY))

    @cached_property
    def spelling_filter(self) -> Ints:
        """A Bloom filter of the keys in the field `spelling`."""
        readers = self.readers(schema.SPELLING)
        bits: Ints = zeros("B", 1 << sum(reader.term_count for reader in readers).bit_length())
        for reader in readers:
            reader.mark_keys(bits)
        return bits

    def locate(self, chunk: int) -> tuple[SegmentReader, int]:
        """A chunk's segment, and its number there."""
        bases = self.numbering.chunk_bases
        position = bisect_right(bases, chunk) - 1
        return self.segments[position], chunk - bases[position]

    def locate_row(self, row: int) -> tuple[Leaf, int]:
        bases = self.numbering.row_bases
        position = bisect_right(bases, row) - 1
        return self.leaves[position], row - bases[position]

    def string(self, kind: schema.Strings, chunk: int) -> bytes:
        segment, number = self.locate(chunk)
        return segment.strings(kind)[number]

    def text(self, chunk: int) -> bytes:
        return self.string(schema.CHUNK_TEXT, chunk)

    def ends_line(self, chunk: int) -> bool:
        segment, number = self.locate(chunk)
        texts = segment.strings(schema.CHUNK_TEXT)
        return texts.between(max(texts.offsets[number + 1] - 1, 0), texts.offsets[number + 1]) == b"\n"

    def outline(self, chunk: int) -> tuple[str, bytes]:
        """A chunk's heading, and its `Chunk.scopes`."""
        heading, _, scopes = self.string(schema.CHUNK_OUTLINE, chunk).partition(b"\0")
        return heading.decode(), scopes

    def value(self, column: schema.Column, chunk: int) -> int:
        segment, number = self.locate(chunk)
        return segment.column(column)[number]  # type: ignore[no-any-return]

    def first_line(self, chunk: int) -> int:
        return self.value(schema.CHUNK_LINES_BEFORE, chunk) + 1

    def rows_of(self, document: int) -> list[int]:
        return self.numbering.split_documents.get(document) or [document]

    def chunks_of(self, document: int) -> Sequence[int]:
        """A document's chunks in reading order, those with no terms included."""
        firsts = self.numbering.first_chunks
        spans = [range(firsts[row], firsts[row + 1]) for row in self.rows_of(document)]
        return spans[0] if len(spans) == 1 else [chunk for span in spans for chunk in span]

    def row(self, number: int) -> Row:
        leaf, local = self.locate_row(number)
        return leaf.segment.row(local)

    def id_of(self, row: int) -> str:
        return self.id_at(self.numbering.first_chunks[row])

    @cached_property
    def id_at(self) -> Callable[[int], str]:
        """Gives the id of a chunk's document."""
        # Copying all the ids pays only for a process that reads many, so the first few are read one by one.
        uses, are_final = count(), all(map(self.has_final_ids, self.leaves))

        def id_at(chunk: int) -> str:
            if are_final and next(uses) == _FEW_IDS:
                self.id_at = Ids(self.numbering, self.segments).at
            return self.document(self.numbering.document_of(chunk)).id

        return id_at

    def place_of(self, chunk: int) -> tuple[str, int, int]:
        """What orders chunks whose scores tie: the id, the piece, and last the chunk itself."""
        piece = self.column(schema.ROW_CONTINUES)[self.numbering.rows[chunk]] if self.numbering.split_documents else 0
        return self.id_at(chunk), piece, chunk

    def tie_key(self, count: int) -> Callable[[int], Any]:
        """A sort key like `place_of` for `count` chunks. It is read from a table once that would have paid."""
        self._tied += count
        return self._tie_places.__getitem__ if self._tied > self.numbering.chunk_slots else self.place_of

    @cached_property
    def _tie_places(self) -> list[int]:
        chunks = range(self.numbering.chunk_slots)
        return sorted(chunks, key=sorted(chunks, key=self.place_of).__getitem__)

    def has_final_ids(self, leaf: Leaf) -> bool:
        """Whether a segment's stored ids are those that users see."""
        return FILE not in leaf.segment.origins or (
            leaf.home.root == self.home.root and not leaf.segment.has_absolute_names()
        )

    @cached_property
    def has_roles(self) -> bool:
        return any(segment.file.has(schema.ROW_ROLE.name) for segment in self.segments)

    def fields_of(self, document: int) -> dict[str, list[str]]:
        """A document's fields. Its date is that of its file unless it has its own."""
        leaf, row = self.locate_row(document)
        piece = leaf.segment.stored(row)
        fields = ({"title": [piece.title]} if piece.title else {}) | {
            name: list(each) for name, each in (piece.fields or {}).items()
        }
        if "date" not in fields and 0 < abs(modified := self.modified(document)) < _LAST_TIME:
            moment = time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(modified))
            fields["date"] = [f"{moment[:-2]}:{moment[-2:]}"]
        return fields

    def document(self, row: int) -> Document:
        (segment, _, home, *_), local = self.locate_row(row)
        name, member = segment.name_and_member(local)
        origin = segment.origins[segment.column(schema.ROW_ORIGIN)[local]]
        if origin == LIBRARY:
            return Document(name, None, False, 0, "")
        if origin != FILE:
            return Document(name, home.path_of(origin), False, segment.column(schema.ROW_LINE)[local], "")
        own = self.home.id_of(name if home.root == self.home.root else self.home.name_of(home.path_of(name)))
        return Document(f"{own}#{member}" if member else own, home.path_of(name), True, 0, member)

    def label(self, row: int) -> bytes:
        """The path and title whose words a document's first row has in the field `title`."""
        leaf, local = self.locate_row(row)
        segment = leaf.segment
        path = schema.decode_name(segment.strings(schema.ROW_ID)[local]) if segment.is_file(local) else ""
        own_path = path[segment.column(schema.ROW_PREFIX)[local] :]
        return (own_path + segment.stored(local).title).encode("utf-8", "replace")

    def fields(self) -> list[str]:
        """The names of the fields that live documents have."""
        names = {"date"}
        for base, segment in zip(self.numbering.row_bases, self.segments, strict=False):
            rows, live = segment.column(schema.VALUE_ROW), memoryview(self.numbering.live)[base:]
            names.update(
                name for name, span in segment.fields.items() if any(map(live.__getitem__, rows[slice(*span)]))
            )
        return sorted(names)

    def modified(self, row: int) -> float:
        leaf, local = self.locate_row(row)
        return (leaf.touched or {}).get(local) or leaf.segment.column(schema.ROW_MODIFIED)[local]

    def find_file(self, path: str) -> Iterator[int]:
        """The document of the file at this path, or those of its members."""
        return self._first_rows({leaf.home: document_key(leaf.home.name_of(path), True) for leaf in self.leaves})

    def find_record(self, record_id: str) -> int | None:
        return next(self._first_rows({leaf.home: document_key(record_id, False) for leaf in self.leaves}), None)

    def find_record_at(self, path: str, line: int) -> int | None:
        """The record at this line of a records file."""
        for base, (segment, _, home, *_) in zip(self.numbering.row_bases, self.leaves, strict=False):
            lines = segment.column(schema.ROW_LINE)
            for row in segment.rows_from([home.name_of(path)]):
                if lines[row] == line and self.numbering.live[base + row]:
                    return base + row
        return None

    def _first_rows(self, keys: dict[Home, int]) -> Iterator[int]:
        numbering = self.numbering
        for base, leaf in zip(numbering.row_bases, self.leaves, strict=False):
            for row in leaf.segment.rows_with({keys[leaf.home]}):
                if numbering.live[base + row] and numbering.documents[base + row] == base + row:
                    yield base + row
