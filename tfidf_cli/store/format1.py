"""Reading the stored rows of a segment of format 1, so that they can be indexed again."""

import json
import mmap
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgpack
import zstandard

from tfidf_cli.buffers import zeros
from tfidf_cli.document import Heading, Piece
from tfidf_cli.errors import damaged
from tfidf_cli.segment import schema
from tfidf_cli.segment.columns import ColumnFile
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.segment.schema import MAX_CHUNKS, Row, decode_name

_BLOCK = 1 << 15


def is_record(line: bytes) -> bool:
    """Return whether format 1 took this line of a file for a record. It knew only JSON Lines, and fewer keys."""
    try:
        given = json.loads(line.decode(errors="replace").lstrip("\ufeff"), strict=False)
        value = {key: each for key, each in given.items() if each is not None}
    except (ValueError, RecursionError, AttributeError):
        return False
    texts = (value.get("text", value.get("contents")), value.get("title", ""))
    return type(value.get("_id", value.get("id"))) in (str, int) and set(map(type, texts)) == {str}


class Format1Reader(SegmentReader):
    """It has no postings. Its keys, origins, parts and lines are columns of today's names, but of any width."""

    def __init__(self, name: str, data: "mmap.mmap | bytes", path: str) -> None:
        self.name, self.file = name, ColumnFile(data, "segment", path)
        self.row_count, self.chunk_count = (self.file.meta.get(count, -1) for count in ("rows", "chunks"))
        self.origins = self.file.meta.get("origins", ())
        self._block = lru_cache(4)(self._unpacked)
        counts_fit = all(type(count) is int and 0 < count <= MAX_CHUNKS for count in (self.row_count, self.chunk_count))
        has_origins = type(self.origins) is tuple and set(map(type, self.origins)) == {str}
        if not (self.file.version == 1 and counts_fit and has_origins):
            raise damaged(path, "is not a valid segment")

    def column(self, column: schema.Column) -> Any:
        name = "row.part" if column is schema.ROW_CONTINUES else column.name  # a file was one document
        array = self.file.array(name) if self.file.has(name) else zeros(column.code, self.row_count)
        if len(array) != self.row_count or (array.format == "d") != (column.code == "d"):
            raise damaged(self.file.path, f"has no valid column {name}")
        return array

    def chunks_of(self, row: int) -> range:
        return range(*self.file.array("row.chunks")[row : row + 2])

    def text_size(self, rows: Iterable[int] | None = None) -> int:
        offsets, firsts = self.file.array("chunk.text.offsets"), self.file.array("row.chunks")
        sizes_fit = (len(offsets), len(firsts)) == (self.chunk_count + 1, self.row_count + 1)
        if not (sizes_fit and {offsets.format, firsts.format} <= set("BHIQ") and max(firsts) <= self.chunk_count):
            raise damaged(self.file.path, "has no valid offsets")
        spans = [range(self.chunk_count)] if rows is None else map(self.chunks_of, rows)
        return sum(offsets[chunks.stop] - offsets[chunks.start] for chunks in spans)

    def name_and_member(self, row: int) -> tuple[str, str]:
        return decode_name(self._item("row.name", row)), ""

    def row(self, number: int) -> Row:
        origin, part, line = (self.file.array(f"row.{name}")[number] for name in ("origin", "part", "line"))
        return Row(self.name_and_member(number)[0], self.origins[origin], part, line, part)

    def pieces(self, rows: Iterable[int]) -> Iterator[tuple[Row, Piece]]:
        for number in rows:
            chunks, layout = self.chunks_of(number), self._strings("row.layout", number, number + 1)
            title, headings, pages = msgpack.unpackb(layout, use_list=False) if layout else ("", (), ())
            text, line = self._strings("chunk.text", chunks.start, chunks.stop), self.file.array("chunk.line")
            yield self.row(number), Piece(text, title, tuple(map(Heading._make, headings)), pages, line[chunks.start])

    def _item(self, column: str, number: int) -> bytes:
        start, stop = self.file.array(f"{column}.offsets")[number : number + 2]
        data, at = self.file.unchecked(column)
        self.file.verify(at + start, at + stop)
        return bytes(data[start:stop])

    def _strings(self, column: str, first: int, stop: int) -> bytes:
        """Return these strings joined. They are stored joined too, and compressed in blocks."""
        offsets = self.file.array(f"{column}.offsets")
        start, size = offsets[first], offsets[stop] - offsets[first]
        blocks = range(start // _BLOCK, (start + size - 1) // _BLOCK + 1) if size else ()
        return b"".join(self._block(column, number) for number in blocks)[start % _BLOCK :][:size]

    def _unpacked(self, column: str, number: int) -> bytes:
        try:
            return zstandard.ZstdDecompressor().stream_reader(self._item(f"{column}.blocks", number)).read(_BLOCK)
        except zstandard.ZstdError as error:
            raise damaged(self.file.path, "holds text that can't be unpacked") from error
