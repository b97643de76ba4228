"""Building one segment in memory from pieces of text."""

import math
import os
from array import array
from itertools import accumulate
from typing import Any

import msgpack

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.analysis.chunker import cut
from tfidf_cli.analysis.names import defined_name, file_names
from tfidf_cli.analysis.roles import role_of, type_of
from tfidf_cli.document import ASIDE_END, Fields, Piece
from tfidf_cli.segment import columns, schema
from tfidf_cli.segment.inverter import Inverter, word_lists
from tfidf_cli.segment.schema import FILE, MAX_CHUNKS, ROLES, Row, document_key, encode_name
from tfidf_cli.segment.strings import StringsWriter, string_columns
from tfidf_cli.segment.values import as_number, as_time, folded

# These bound a builder's memory, and the time that it takes to erase a document.
MAX_TEXT_BYTES = 96 << 20
_MAX_POSTINGS = 10_000_000
_MAX_ENTRIES = 1_000_000
_MAX_FIELDS = 10_000

# The columns in the order of the numbers that are gathered for each row and each chunk.
_ROW_COLUMNS = (
    schema.ROW_KEY,
    schema.ROW_FIRST_CHUNK,
    schema.ROW_ORIGIN,
    schema.ROW_PART,
    schema.ROW_LINE,
    schema.ROW_CONTINUES,
    schema.ROW_MODIFIED,
    schema.ROW_DATE,
    schema.ROW_ROLE,
    schema.ROW_TYPE,
    schema.ROW_FORMAT,
    schema.ROW_MEMBER_SIZE,
    schema.ROW_PREFIX,
    schema.ROW_TITLE_LENGTH,
)
_CHUNK_COLUMNS = (
    schema.CHUNK_LINES_BEFORE,
    schema.CHUNK_PAGE,
    schema.CHUNK_LENGTH,
    schema.CHUNK_DISTINCT,
    schema.CHUNK_MAX_TF,
    schema.CHUNK_HAS_ASIDE,
)


class SegmentBuilder:
    def __init__(self, analyzer: Analyzer, chunk_size: int | None) -> None:
        self.row_count = self.chunk_count = self._text_size = 0
        self._chunk_size = chunk_size
        self._tokenizer = analyzer.new_tokenizer()
        self._inverters = {field: Inverter(self._tokenizer) for field in schema.INVERTED}
        self._body = self._inverters[schema.BODY]
        self._rows: list[float] = []
        self._chunks: list[int] = []
        self._ids: list[bytes] = []
        self._stored: list[bytes] = []
        self._outlines: list[bytes] = []
        self._values: dict[str, list[tuple[int, str]]] = {}  # by field: a row and one of its values
        self._origins: dict[str, int] = {}
        self._types = {"": 0}
        self._has_absolute_names = False
        self._texts = StringsWriter(schema.CHUNK_TEXT)
        self._text_offsets: list[int] = []
        self._sketch_offsets: list[int] = []

    def add(self, row: Row, piece: Piece) -> bool:
        """Add a piece as a row, or return False if the segment is full. An empty builder takes any piece."""
        name, origin, part, line, continues, modified, prefix = row
        text, given_title, headings, pages, _, _, member, fields, read_format, _ = piece
        is_file = origin == FILE
        path = f"{name}#{member}" if member else name
        own_path = path[prefix:] if is_file else ""
        title, chunks = cut(piece, own_path, self._chunk_size)
        if len(chunks) > MAX_CHUNKS:
            chunks = chunks[:: len(chunks) // MAX_CHUNKS + 1]  # a row lies within one segment
        if self.row_count and self._is_full(len(chunks)):
            return False

        first_chunk, title_length, date = self.chunk_count, 0, 0.0
        if not continues and (is_file or title or fields):
            title_length = self._add_title(own_path, title)
            date = self._add_fields(({"title": (title,)} if title else {}) | dict(fields or {}))
        self._add_chunks(text, chunks)
        self._texts.write(text)
        self._text_size += len(text)

        role = kind = read_as = 0
        if is_file:
            self._has_absolute_names |= os.path.isabs(name)
            role = ROLES.index(role_of(own_path, text))
            kind = self._types.setdefault(type_of(own_path), len(self._types))
        if read_format:
            read_as = self._types.setdefault(read_format, len(self._types))
        key, origin_number = document_key(name, is_file), self._origins.setdefault(origin, len(self._origins))
        member_size = len(encode_name(member)) + 1 if member else 0
        self._rows += [key, first_chunk, origin_number, part, line, continues]
        self._rows += [modified, date, role, kind, read_as, member_size, prefix, title_length]
        self._ids.append((path + "\n").encode("utf-8", "surrogatepass"))
        stored = (given_title if continues else title, headings, pages, fields)
        self._stored.append(
            msgpack.packb(stored, unicode_errors="replace") if stored[0] or headings or pages or fields else b""
        )
        self.row_count += 1
        return True

    def finish(self) -> list[bytes | memoryview]:
        """The parts of the segment's file. The builder can't be used after this."""
        values = [value for listed in self._values.values() for value in listed]
        numbers: dict[schema.Column, Any] = {
            **{column: self._rows[at :: len(_ROW_COLUMNS)] for at, column in enumerate(_ROW_COLUMNS)},
            **{column: self._chunks[at :: len(_CHUNK_COLUMNS)] for at, column in enumerate(_CHUNK_COLUMNS)},
            schema.VALUE_ROW: [row for row, _ in values],
            schema.VALUE_NUMBER: [as_number(text) for _, text in values],
        }
        content: dict[str, Any] = {
            column.name: array(column.code, numbers[column]) for column in schema.COLUMNS if any(numbers[column])
        }
        content |= string_columns(schema.ROW_ID, self._ids)
        content |= string_columns(schema.ROW_STORED, self._stored)
        content |= string_columns(schema.VALUE_TEXT, [folded(text) for _, text in values])
        content |= string_columns(schema.CHUNK_OUTLINE, self._outlines)
        content |= _columns_of(schema.WORD_LISTS, *word_lists(self._tokenizer))
        self._sketch_offsets.append(self._body.sketch_size)
        content |= _columns_of(schema.CHUNK_SKETCH, self._body.sketch(), array("I", self._sketch_offsets))

        self._add_spellings(self._inverters[schema.SPELLING])
        for field, inverter in self._inverters.items():
            content |= inverter.columns(field)
        self._text_offsets.append(self._text_size)
        content |= self._texts.columns(array("I", self._text_offsets))

        stops = list(accumulate(map(len, self._values.values()), initial=0))
        meta = {
            "rows": self.row_count,
            "chunks": self.chunk_count,
            "values": len(values),
            "absolute": self._has_absolute_names,
            "origins": list(self._origins),
            "types": list(self._types),
            "fields": {field: stops[position : position + 2] for position, field in enumerate(self._values)},
        }
        return columns.encode("segment", meta, content)

    def _is_full(self, more_chunks: int) -> bool:
        return (
            self.chunk_count + more_chunks > MAX_CHUNKS
            or self._text_size >= MAX_TEXT_BYTES
            or self._body.posting_count >= _MAX_POSTINGS
            or self._tokenizer.entry_count >= _MAX_ENTRIES
            or len(self._values) >= _MAX_FIELDS
        )

    def _add_chunks(self, text: bytes, chunks: list[Any]) -> None:
        body, has_asides = self._body, ASIDE_END[0] in text and ASIDE_END in text  # one byte is found far faster
        for position in range(len(chunks)):
            start, line, page, heading, defines, scopes = chunks[position]
            self._text_offsets.append(self._text_size + start)
            self._sketch_offsets.append(body.sketch_size)
            stop = chunks[position + 1][0] if position + 1 < len(chunks) else len(text)
            body.add_text(text, start, stop)
            body.end_chunk(self.chunk_count)
            has_aside = has_asides and text.find(ASIDE_END, start, stop) >= 0
            self._chunks += [line - 1, page, body.length, body.distinct, body.max_tf, has_aside]
            if heading:
                self._add_label(schema.HEADING, heading)
            if defines:
                self._add_names(schema.DEFINES, [defined_name(name) for name in defines.split(b" ")])
            self._outlines.append(heading.encode("utf-8", "replace") + b"\0" + scopes if heading or scopes else b"")
            self.chunk_count += 1

    def _add_title(self, path: str, title: str) -> int:
        """Post the words of a document's path and title on its first chunk, and return their number."""
        if path:
            # Sorted, since `check` builds the segment again in a process whose sets have another order.
            self._add_names(schema.NAME, sorted(file_names(path.replace("#", "/"))))
        return self._add_label(schema.TITLE, f"{path} {title}")

    def _add_fields(self, fields: Fields) -> float:
        """Keep a document's fields for filters, and return its date, or 0."""
        for field, values in fields.items():
            self._values.setdefault(field, []).extend([(self.row_count, value) for value in values])
        date = as_time(fields["date"][0]) if fields.get("date") else 0.0
        return 0.0 if math.isnan(date) else date

    def _add_spellings(self, inverter: Inverter) -> None:
        for form in self._tokenizer.analyzed_forms:
            inverter.add_term(form)
        inverter.end_chunk(0)

    def _add_label(self, field: str, label: str) -> int:
        inverter, text = self._inverters[field], label.encode("utf-8", "replace")
        inverter.add_text(text, 0, len(text))
        inverter.end_chunk(self.chunk_count)
        return inverter.length

    def _add_names(self, field: str, names: list[bytes]) -> None:
        inverter = self._inverters[field]
        for name in names:
            inverter.add_term(self._tokenizer.entry_of(name))
        inverter.end_chunk(self.chunk_count)


def _columns_of(kind: schema.Strings, data: memoryview, offsets: Any) -> dict[str, Any]:
    writer = StringsWriter(kind)
    writer.write(data)
    return writer.columns(offsets)
