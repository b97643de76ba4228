"""Building one segment in memory from pieces of text."""

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, name_key
from tfidf_cli.analysis.chunker import Chunk
from tfidf_cli.arrays import Ints, joined, offsets_of
from tfidf_cli.document import Piece
from tfidf_cli.indexing.interning import KeyTable
from tfidf_cli.indexing.inverter import Inverter, Shapes
from tfidf_cli.indexing.lexicon import CODE_BITS, Lexicon
from tfidf_cli.store import columns
from tfidf_cli.store.postings import BODY, DEFINES, FIELDS, HEADING, TITLE, posting_columns
from tfidf_cli.store.segment import FILE, MAX_CHUNKS, Row, document_key, encode_layout, encode_name
from tfidf_cli.store.strings import CompressedWriter, compressed_columns, plain_columns

# A batch's arrays stay in the processor's cache, and its chunk and term numbers usually pack into 32 bits.
_BATCH_BYTES = 2 << 20
_BATCH_CHUNKS = 2000
_SKETCH_LEVEL = -1  # zstd's levels below 0 unpack twice as fast, and a rare phrase unpacks nearly every sketch
# These bound a worker's memory.
MAX_TEXT_BYTES = 96 << 20
_MAX_POSTINGS = 10_000_000
_MAX_TERMS = 1_200_000


class SegmentBuilder:
    def __init__(self, analyzer: Analyzer) -> None:
        self.rows: list[Row] = []
        self._body_lexicon = Lexicon(analyzer)
        self._label_lexicon = Lexicon(analyzer)  # apart, so that the segment lists only words of the text
        self._defined_names = KeyTable()
        self._inverters = {field: Inverter() for field in FIELDS}
        self._chunks: list[Chunk] = []
        self._row_starts: list[int] = []
        self._layouts: list[bytes] = []
        self._titles: dict[int, bytes] = {}  # by the document's first chunk
        self._shapes: list[Shapes] = []
        self._texts = CompressedWriter()
        self._sketches = CompressedWriter(_SKETCH_LEVEL)
        self._batch: list[bytes] = []
        self._batch_bytes = 0

    def has_room(self, chunk_count: int) -> bool:
        return (
            len(self._chunks) + chunk_count <= MAX_CHUNKS
            and self._texts.size < MAX_TEXT_BYTES
            and self._inverters[BODY].posting_count < _MAX_POSTINGS
            and self._body_lexicon.terms.size < _MAX_TERMS
        )

    def add(self, row: Row, piece: Piece, title: str, chunks: list[Chunk]) -> None:
        if row.origin == FILE:
            title = f"{row.name} {title}"
        if title and row.part == 0:
            self._titles[len(self._chunks)] = title.encode(errors="replace")
        self.rows.append(row)
        self._row_starts.append(len(self._chunks))
        self._layouts.append(encode_layout(piece))
        self._chunks += chunks
        text = piece.text
        if len(chunks) == 1:
            self._batch.append(text)
        else:
            starts = [chunk.start for chunk in chunks]
            self._batch += map(text.__getitem__, map(slice, starts, [*starts[1:], None]))
        self._batch_bytes += len(text)
        if self._batch_bytes >= _BATCH_BYTES or len(self._batch) >= _BATCH_CHUNKS:
            self._invert_batch()

    def finish(self) -> list[bytes | memoryview]:
        """The parts of the segment's file."""
        self._invert_batch()
        _, lines, pages, headings, defines, _ = zip(*self._chunks, strict=True)
        encoded_headings = [heading.encode(errors="replace") for heading in headings]
        numbers: dict[str, Ints | list[int]] = {
            "chunk.line": list(lines),
            "chunk.page": list(pages),
            "chunk.title_length": self._invert_labels(TITLE, self._titles),
            "chunk.heading_length": self._invert_labels(HEADING, _present(encoded_headings)),
        }
        for name, values in zip(Shapes._fields, zip(*self._shapes, strict=True), strict=True):
            numbers[f"chunk.{name}"] = joined(list(values))
        self._invert_names(_present(list(defines)))

        names, origins, parts, record_lines = zip(*self.rows, strict=True)
        origin_numbers = {origin: number for number, origin in enumerate(dict.fromkeys(origins))}
        numbers["row.origin"] = list(map(origin_numbers.__getitem__, origins))
        numbers["row.part"], numbers["row.line"] = list(parts), list(record_lines)
        numbers["row.chunks"] = [*self._row_starts, len(self._chunks)]

        content: dict[str, Ints | bytes] = {name: columns.narrow(values) for name, values in numbers.items()}
        content["row.key"] = np.fromiter(map(document_key, names, map(FILE.__eq__, origins)), np.uint64)
        content |= plain_columns("row.name", list(map(encode_name, names)))
        content |= compressed_columns("row.layout", self._layouts)
        content |= compressed_columns("chunk.heading", encoded_headings)
        content |= self._body_lexicon.words.columns()
        tables = {BODY: self._body_lexicon.terms, DEFINES: self._defined_names}
        for field, inverter in self._inverters.items():
            table = tables.get(field, self._label_lexicon.terms)
            content |= posting_columns(field, inverter.finish(table.keys[: table.size]))
        content |= self._sketches.columns("chunk.sketch") | self._texts.columns("chunk.text")
        meta = {"chunks": len(self._chunks), "rows": len(self.rows), "origins": list(origin_numbers)}
        return columns.encode("segment", meta, content)

    def _invert_batch(self) -> None:
        texts, self._batch, self._batch_bytes = self._batch, [], 0
        if not texts:
            return
        tokens, offsets = self._body_lexicon.tokenize(texts)
        chunks = np.arange(len(self._chunks) - len(texts), len(self._chunks))
        self._shapes.append(self._inverters[BODY].add(tokens >> CODE_BITS, offsets, chunks))
        self._texts.extend(texts)
        codes = tokens.astype(np.uint8)
        coded = (codes != 0).nonzero()[0]
        self._sketches.extend_joined(codes.take(coded).tobytes(), np.diff(coded.searchsorted(offsets)))

    def _invert_labels(self, field: str, labels: dict[int, bytes]) -> Ints:
        """Post the terms of each chunk's label, and return their number for every chunk."""
        lengths = np.zeros(len(self._chunks), np.intp)
        chunks, texts = np.fromiter(labels, np.intp), list(labels.values())
        step = 4 * _BATCH_CHUNKS
        for start in range(0, len(texts), step):
            tokens, offsets = self._label_lexicon.tokenize(texts[start : start + step])
            batch = chunks[start : start + step]
            lengths[batch] = self._inverters[field].add(tokens >> CODE_BITS, offsets, batch).length
        return lengths

    def _invert_names(self, defines: dict[int, bytes]) -> None:
        chunks, texts = np.fromiter(defines, np.intp), list(defines.values())
        for start in range(0, len(texts), _BATCH_CHUNKS):
            batch = texts[start : start + _BATCH_CHUNKS]
            keys = np.fromiter(map(name_key, b" ".join(batch).split(b" ")), np.uint64)
            offsets = offsets_of([names.count(b" ") + 1 for names in batch])
            terms, _ = self._defined_names.number(keys)
            self._inverters[DEFINES].add(terms, offsets, chunks[start : start + _BATCH_CHUNKS])


def _present(labels: list[bytes]) -> dict[int, bytes]:
    return {chunk: label for chunk, label in enumerate(labels) if label}
