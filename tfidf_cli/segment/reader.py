"""Reading a segment. Opening one reads only the end of its file, and each column is checked when it is first read."""

import mmap
from collections.abc import Container, Iterable, Iterator
from typing import Any

import msgpack

from tfidf_cli.buffers import zeros
from tfidf_cli.document import Heading, Piece
from tfidf_cli.errors import damaged
from tfidf_cli.segment import schema
from tfidf_cli.segment.columns import FORMAT_VERSION, ColumnFile
from tfidf_cli.segment.postings import FieldReader
from tfidf_cli.segment.schema import FILE, MAX_CHUNKS, Column, Row, Strings, decode_name
from tfidf_cli.segment.strings import StringsReader

_ROW_COLUMNS = (
    schema.ROW_ORIGIN,
    schema.ROW_PART,
    schema.ROW_LINE,
    schema.ROW_CONTINUES,
    schema.ROW_MODIFIED,
    schema.ROW_PREFIX,
)


class SegmentReader:
    """Safe to share between threads. `name` is its file's name, and `path` is for messages."""

    def __init__(self, name: str, data: "mmap.mmap | bytes", path: str) -> None:
        self.name = name
        self.file = ColumnFile(data, "segment", path)
        meta = self.file.meta
        self.row_count: int = meta.get("rows", -1)
        self.chunk_count: int = meta.get("chunks", -1)
        self.origins: tuple[str, ...] = meta.get("origins", ())
        self.types: tuple[str, ...] = meta.get("types", ())
        self.fields: dict[str, tuple[int, int]] = meta.get("fields", {})  # where each one's values start and stop
        values = meta.get("values", -1)
        self._counts = {"rows": self.row_count, "chunks": self.chunk_count, "values": values, "word_lists": 512}
        self._opened: dict[object, Any] = {}
        if not (
            self.file.version == FORMAT_VERSION
            and all(type(count) is int for count in self._counts.values())
            and 0 < self.row_count <= self.chunk_count <= MAX_CHUNKS
            and 0 <= values <= self.file.size
            and all(type(names) is tuple and set(map(type, names)) == {str} for names in (self.origins, self.types))
            and type(self.fields) is dict
        ):
            raise damaged(path, "is not a valid segment")

    def column(self, column: Column) -> Any:
        """A memoryview with one item for each row, chunk or value."""
        if column not in self._opened:
            count, is_written = self._counts[column.per], self.file.has(column.name)
            array = self.file.array(column.name, column.code) if is_written else zeros(column.code, count)
            if len(array) != count:
                raise damaged(self.file.path, f"has {column.name} of the wrong length")
            self._opened[column] = array
        return self._opened[column]

    def strings(self, kind: Strings) -> StringsReader:
        if kind not in self._opened:
            self._opened[kind] = StringsReader(self.file, kind, self._counts[kind.per])
        return self._opened[kind]  # type: ignore[no-any-return]

    def field(self, field: str) -> FieldReader:
        if field not in self._opened:
            self._opened[field] = FieldReader(self.file, field, self.chunk_count)
        return self._opened[field]  # type: ignore[no-any-return]

    def has_field(self, field: str) -> bool:
        return self.file.has(f"{field}.terms")

    def chunks_of(self, row: int) -> range:
        firsts = self.column(schema.ROW_FIRST_CHUNK)
        return range(firsts[row], firsts[row + 1] if row + 1 < self.row_count else self.chunk_count)

    def text_size(self, rows: Iterable[int] | None = None) -> int:
        """The bytes of text in these rows, or in all."""
        offsets = self.strings(schema.CHUNK_TEXT).offsets
        spans = [range(self.chunk_count)] if rows is None else map(self.chunks_of, rows)
        return sum(offsets[chunks.stop] - offsets[chunks.start] for chunks in spans)

    def is_file(self, row: int) -> bool:
        return bool(self.origins[self.column(schema.ROW_ORIGIN)[row]] == FILE)

    def has_absolute_names(self) -> bool:
        """Whether some file lies outside the index's parent folder, and so is named by its absolute path."""
        return bool(self.file.meta.get("absolute"))

    def name_and_member(self, row: int) -> tuple[str, str]:
        whole = self.strings(schema.ROW_ID)[row][:-1]
        cut = len(whole) - self.column(schema.ROW_MEMBER_SIZE)[row]
        return decode_name(whole[:cut]), decode_name(whole[cut + 1 :])

    def row(self, number: int) -> Row:
        origin, *others = (self.column(column)[number] for column in _ROW_COLUMNS)
        return Row(self.name_and_member(number)[0], self.origins[origin], *others)

    def rows_from(self, origins: Container[str]) -> list[int]:
        """The rows that have one of these origins."""
        numbers = {number for number, origin in enumerate(self.origins) if origin in origins}
        if len(numbers) in (0, len(self.origins)):
            return list(range(self.row_count if numbers else 0))
        return [row for row, number in enumerate(self.column(schema.ROW_ORIGIN)) if number in numbers]

    def rows_with(self, keys: "set[int] | dict[int, Any]") -> list[int]:
        """The rows whose `document_key` is one of these."""
        column = self.column(schema.ROW_KEY)
        if len(keys) > 16:
            return [row for row, key in enumerate(column) if key in keys]
        data, rows = column.tobytes(), []
        for key in keys:
            at = -1
            while (at := data.find(key.to_bytes(8, "little"), at + 1)) >= 0:
                rows += [at // 8] * (at % 8 == 0)
        return sorted(rows)

    def stored(self, row: int) -> Piece:
        """A row's piece without its text."""
        packed = self.strings(schema.ROW_STORED)[row]
        title, headings, pages, fields = msgpack.unpackb(packed, use_list=False) if packed else ("", (), (), None)
        return Piece(
            b"",
            str(title),
            tuple(Heading(int(offset), int(level), str(text)) for offset, level, text in headings),
            tuple((int(offset), int(number)) for offset, number in pages),
            first_line=self.column(schema.CHUNK_LINES_BEFORE)[self.chunks_of(row).start] + 1,
            member=self.name_and_member(row)[1],
            fields=fields and {str(name): tuple(map(str, values)) for name, values in fields.items()},
            format=self.types[self.column(schema.ROW_FORMAT)[row]],
        )

    def pieces(self, rows: Iterable[int]) -> Iterator[tuple[Row, Piece]]:
        """These rows as they were given to the builder."""
        texts = self.strings(schema.CHUNK_TEXT)
        for number in rows:
            chunks = self.chunks_of(number)
            text = texts.between(texts.offsets[chunks.start], texts.offsets[chunks.stop])
            yield self.row(number), self.stored(number)._replace(text=text)
