"""Doing jobs: reading, chunking and adding to a segment, which is written out whenever it is full."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.analysis.chunker import cut
from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.indexing import fingerprints
from tfidf_cli.indexing.builder import SegmentBuilder
from tfidf_cli.indexing.jobs import FileOutcome, FileTask, Finished
from tfidf_cli.sources.read import read_file
from tfidf_cli.sources.text import clean_text
from tfidf_cli.store.catalog import UNSEEN, FileState, Tail
from tfidf_cli.store.directory import Directory, new_name
from tfidf_cli.store.manifest import Settings
from tfidf_cli.store.segment import FILE, LIBRARY, MAX_CHUNKS, Row, Segment, document_key

MAX_WHOLE_BYTES = 30_000_000  # of a record, or of a document that is not chunked
_TOO_LARGE = f"too large: over {MAX_WHOLE_BYTES // 10**6} MB of text"


class Indexer:
    def __init__(self, directory: Directory, settings: Settings) -> None:
        self._directory = directory
        self._chunk_size = settings.chunk
        self._analyzer = Analyzer(settings.language, settings.stopwords)
        self._builder = SegmentBuilder(self._analyzer)
        self._files: list[FileOutcome] = []
        self._bad_lines: list[tuple[str, int, str]] = []
        self._in_progress: list[FileOutcome] = []  # the file being read, once some of it has been added
        self._finished: list[Finished] = []

    def do(self, kind: str, arguments: Sequence[Any]) -> list[Finished]:
        getattr(self, kind)(*arguments)
        finished, self._finished = self._finished, []
        return finished

    def files(self, tasks: Sequence[Sequence[Any]]) -> None:
        for number, name, path, known, tail in tasks:
            outcome = self._file(FileTask(number, name, path, FileState(*known), tail and Tail(*tail)))
            self._in_progress = []
            self._files.append(outcome)

    def record_lines(self, origin: str, first_line: int, block: bytes, shard: tuple[int, int]) -> None:
        from tfidf_cli.sources.records import parse_block

        for line, record in parse_block(first_line, block):
            if shard[1] > 1 and shard[0] != (
                0 if isinstance(record, str) else document_key(record.id, False) % shard[1]
            ):
                continue
            if isinstance(record, str):
                self._bad_lines.append((origin, line, record))
            elif len(record.text) > MAX_WHOLE_BYTES:
                self._bad_lines.append((origin, line, _TOO_LARGE))
            else:
                self._record(Row(record.id, origin, 0, line), record.title, record.text)

    def records(self, first_number: int, records: Sequence[Sequence[str]]) -> None:
        for number, (name, title, text, _) in enumerate(records, first_number):
            self._record(Row(name, LIBRARY, 0, number), title, text)

    def rewrite(self, selections: Sequence[tuple[str, list[int]]]) -> None:
        """Index these rows of these segments again, from their stored text, into a segment of their own."""
        for name, rows in selections:
            for row, piece in Segment(self._directory, name).pieces(rows):
                self._add(row, piece)
        self.flush()

    def redact(self, name: str, rows: list[int], copy_name: str) -> None:
        """Write a copy of a segment from which these rows are wiped."""
        from tfidf_cli.indexing.redaction import redacted

        self._directory.write(copy_name, redacted(Segment(self._directory, name), np.array(rows), self._analyzer))

    def flush(self) -> None:
        name = None
        if self._builder.rows:
            name = new_name("segment")
            self._directory.write(name, self._builder.finish())
            self._builder = SegmentBuilder(self._analyzer)
        self._finished.append(Finished(name, self._files + self._in_progress, self._bad_lines))
        self._files, self._bad_lines = [], []

    def _record(self, row: Row, title: str, text: str) -> None:
        self._add(row, Piece(clean_text(f"{title}\n{text}" if title else text), title))

    def _file(self, task: FileTask) -> FileOutcome:
        before = fingerprints.signatures([task.path])
        start = task.tail or Tail()
        found = fingerprints.digests(task.path, start.offset, task.known.size)
        digest, size = (found[-1].value, found[-1].size) if found else (UNSEEN, 0)
        if digest == task.known.digest != UNSEEN:
            return FileOutcome(task.number, digest, size, None)
        if found and found[1].value == task.known.digest:
            indexed = found[0]
        else:
            start, indexed = Tail(), fingerprints.Digest()
        tail = start if start.part else None
        try:
            pieces = read_file(task.path, start.offset, start.line, indexed.update)
            for part, piece in enumerate(pieces if self._chunk_size else _as_one(pieces), start.part):
                self._add(Row(task.name, FILE, part, 0), piece)
                self._in_progress = [FileOutcome(task.number, UNSEEN, 0, start.part, finished=False)]
                if 0 < piece.resume_at <= indexed.size:
                    tail = Tail(part, piece.resume_at, piece.first_line)
            if indexed.size:
                return FileOutcome(task.number, indexed.value, indexed.size, start.part, tail)
            outcome = FileOutcome(task.number, digest, size, start.part)
        except UnreadableError as error:
            outcome = FileOutcome(task.number, digest, size, 0, problem=error.cause)
        # If it was saved between the two readings, the digest may not be of the bytes that were parsed.
        return outcome if fingerprints.signatures([task.path]) == before else outcome._replace(digest=UNSEEN)

    def _add(self, row: Row, piece: Piece) -> None:
        title, chunks = cut(piece, row.name if row.origin == FILE else "", self._chunk_size)
        if len(chunks) > MAX_CHUNKS:
            chunks = chunks[:: len(chunks) // MAX_CHUNKS + 1]  # a row lies within one segment
        if not self._builder.has_room(len(chunks)):
            self.flush()
        self._builder.add(row, piece, title, chunks)


def _as_one(pieces: Iterable[Piece]) -> list[Piece]:
    """The pieces joined, with every line and heading still in its place."""
    moved: list[Piece] = []
    size, line = 0, 1
    for piece in pieces:
        gap = b"\n" * (piece.first_line - line) if moved else b""
        start = size + len(gap)
        headings = tuple(heading._replace(offset=heading.offset + start) for heading in piece.headings)
        pages = tuple((offset + start, number) for offset, number in piece.pages)
        moved.append(piece._replace(text=gap + piece.text, headings=headings, pages=pages))
        size, line = start + len(piece.text), piece.first_line + piece.text.count(b"\n")
        if size > MAX_WHOLE_BYTES:
            raise UnreadableError(f"{_TOO_LARGE}, with --chunk none")
    if len(moved) < 2:
        return moved
    texts, _, all_headings, all_pages, *_ = zip(*moved, strict=True)
    return [moved[0]._replace(text=b"".join(texts), headings=(*chain(*all_headings),), pages=(*chain(*all_pages),))]
