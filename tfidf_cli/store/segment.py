"""Reading a segment: an immutable file of at most 65,536 chunks, their postings, and the rows that they belong to.

A row is one piece of a document. Most documents are one row; a large one has several, maybe in several segments.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import msgpack
import numpy as np
from xxhash import xxh3_64_intdigest

from tfidf_cli.arrays import Ints, is_among
from tfidf_cli.document import Heading, Piece
from tfidf_cli.store.columns import Column, ColumnFile
from tfidf_cli.store.directory import Directory, damaged
from tfidf_cli.store.home import name_within
from tfidf_cli.store.postings import Postings
from tfidf_cli.store.strings import CompressedStrings, PlainStrings
from tfidf_cli.store.words import Words

MAX_CHUNKS = 1 << 16
# A row's origin is one of these, or the name of the JSON Lines file that holds the record.
FILE = "\0file"
LIBRARY = "\0library"


class Row(NamedTuple):
    name: str  # a record's id, or a file's path: from the index's parent folder if it is inside it, else absolute
    origin: str
    part: int  # of the piece within its document, from 0
    line: int  # of a record in its JSON Lines file, else 0


def encode_name(name: str) -> bytes:
    return name.encode("utf-8", "surrogatepass")


def decode_name(name: bytes) -> str:
    return name.decode("utf-8", "surrogatepass")


def document_key(name: str, is_file: bool) -> int:
    """The number by which a document's rows are found. A record never replaces a file of the same name."""
    return xxh3_64_intdigest(encode_name(name), is_file)


def encode_layout(piece: Piece) -> bytes:
    """What must be kept beside a piece's text so that it can be chunked again."""
    if not (piece.title or piece.headings or piece.pages):
        return b""
    packed: bytes = msgpack.packb((piece.title, piece.headings, piece.pages), unicode_errors="replace")
    return packed


def decode_layout(layout: bytes) -> Piece:
    """A piece with no text. Raises ValueError or TypeError if it is not a layout."""
    title, headings, pages = msgpack.unpackb(layout, use_list=False) if layout else ("", (), ())
    outline = tuple(Heading(int(offset), int(level), str(text)) for offset, level, text in headings)
    return Piece(b"", str(title), outline, tuple((int(offset), int(number)) for offset, number in pages))


class Segment:
    def __init__(self, directory: Directory, name: str) -> None:
        self.name = name
        self.file = ColumnFile(directory.map(name), "segment", directory.path_of(name))
        self.chunk_count: int = self.file.meta.get("chunks", -1)
        self.row_count: int = self.file.meta.get("rows", -1)
        self.origins: tuple[str, ...] = self.file.meta.get("origins", ())
        self.redacted_rows: int = self.file.meta.get("redacted", 0)  # deleted rows whose text has been wiped out
        self._columns: dict[str, Column] = {}
        self._postings: dict[str, Postings] = {}
        if not (
            all(
                type(count) is int and 0 <= count <= MAX_CHUNKS
                for count in (self.chunk_count, self.row_count, self.redacted_rows)
            )
            and type(self.origins) is tuple
            and set(map(type, self.origins)) == {str}
        ):
            raise damaged(self.file.path, "is not a valid segment")

    def column(self, name: str) -> Column:
        if name not in self._columns:
            column = self.file.column(name)
            if name.startswith("chunk.") and name.count(".") == 1 and len(column) != self.chunk_count:
                raise damaged(self.file.path, f"has {name} of the wrong length")
            self._columns[name] = column
        return self._columns[name]

    def array(self, name: str) -> Ints:
        return self.column(name).whole()

    def postings(self, field: str) -> Postings:
        if field not in self._postings:
            self._postings[field] = Postings(self.file, field)
        return self._postings[field]

    @cached_property
    def names(self) -> PlainStrings:
        return PlainStrings(self.file, "row.name")

    @cached_property
    def texts(self) -> CompressedStrings:
        return CompressedStrings(self.file, "chunk.text")

    @cached_property
    def sketches(self) -> CompressedStrings:
        return CompressedStrings(self.file, "chunk.sketch")

    @cached_property
    def headings(self) -> CompressedStrings:
        return CompressedStrings(self.file, "chunk.heading")

    @cached_property
    def words(self) -> Words:
        return Words(self.file)

    @cached_property
    def chunks_per_row(self) -> Ints:
        return np.diff(self.array("row.chunks")).astype(np.intp)

    @cached_property
    def bytes_per_row(self) -> Ints:
        return np.diff(self.texts.offsets.whole()[self.array("row.chunks")]).astype(np.intp)

    @cached_property
    def row_starts(self) -> memoryview:
        """Each row's first chunk, for bisection."""
        return self.array("row.chunks").data

    @cached_property
    def _name_bytes(self) -> tuple[memoryview, memoryview]:
        """Verified once as a whole, since every hit reads one."""
        return self.array("row.name").data, self.array("row.name.offsets").data

    def name_of(self, row: int) -> str:
        names, offsets = self._name_bytes
        return str(names[offsets[row] : offsets[row + 1]], "utf-8", "surrogatepass")

    def is_file(self, row: int) -> bool:
        return self.origins[self.column("row.origin").item(row) if len(self.origins) > 1 else 0] == FILE

    def row(self, number: int) -> Row:
        origin, part, line = (self.column(f"row.{name}").item(number) for name in ("origin", "part", "line"))
        return Row(self.name_of(number), self.origins[origin], part, line)

    def rows_from(self, origins: list[str]) -> Ints:
        wanted = set(origins)
        numbers = [number for number, origin in enumerate(self.origins) if origin in wanted]
        return is_among(self.array("row.origin"), np.array(numbers, np.intp)).nonzero()[0]

    def pieces(self, rows: list[int]) -> Iterator[tuple[Row, Piece]]:
        """The rows as they were given to the indexer."""
        layouts = CompressedStrings(self.file, "row.layout")
        for number in rows:
            first, stop = self.column("row.chunks").pair(number)
            piece = decode_layout(layouts[number])
            first_line = self.column("chunk.line").item(first)
            yield self.row(number), piece._replace(text=self.texts.joined(first, stop), first_line=first_line)


def rows_of_files(segments: Iterable[Segment], source: str, paths: list[str]) -> Iterator[Ints]:
    """For each segment, the rows that came from these files of a source, as documents or as records."""
    names = [name_within(source, path) for path in paths]
    keys = np.fromiter((document_key(name, True) for name in names), np.uint64)
    for segment in segments:
        found = is_among(segment.array("row.key"), keys).nonzero()[0] if names else np.zeros(0, np.intp)
        yield np.append(found, segment.rows_from(names)) if names else found
