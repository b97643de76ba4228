"""Doing jobs: adding pieces to a segment, which is written out whenever it is full. Workers run this module."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tfidf_cli.document import Heading, Piece
from tfidf_cli.errors import UNFORESEEN, damaged
from tfidf_cli.segment.builder import SegmentBuilder
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.segment.schema import FILE, LIBRARY, Row, document_key
from tfidf_cli.sources.cleaning import clean_utf8
from tfidf_cli.store.catalog import UNSEEN
from tfidf_cli.store.directory import Directory, new_name
from tfidf_cli.store.generation import open_segment
from tfidf_cli.store.home import Home, prefix_length
from tfidf_cli.store.manifest import Settings
from tfidf_cli.sync.fingerprints import stat_of
from tfidf_cli.sync.jobs import MAX_WHOLE_BYTES, FileOutcome, FileTask, Finished

_OCR_SAVED_EVERY = 20.0  # seconds


class Indexer:
    """`write` is given each segment's name and parts. By default it saves them in the index folder."""

    def __init__(self, home: Home, settings: Settings, write: Callable[[str, Any], object] | None = None) -> None:
        self._home, self._directory = home, Directory(home.path)
        self._write = write or self._directory.write
        self._chunk_size = settings.chunk
        self._analyzer = settings.analyzer()
        self.opened: dict[str, SegmentReader] = {}  # segments that need not be opened by name
        self._builder = SegmentBuilder(self._analyzer, settings.chunk)
        self._flushed_at = time.monotonic()
        self._files: list[FileOutcome] = []
        self._bad_lines: list[tuple[str, int, str]] = []
        self._finished: list[Finished] = []

    def do(self, kind: str, arguments: Sequence[Any]) -> list[Finished]:
        getattr(self, kind)(*arguments)
        finished, self._finished = self._finished, []
        return finished

    def files(self, tasks: Sequence[Sequence[Any]]) -> None:
        from tfidf_cli.sync.reading import FileReading

        for task in map(FileTask._make, tasks):
            reading = FileReading(self._home.path_of(task.name), task, is_chunked=self._chunk_size is not None)
            for count, (part, continues, piece) in enumerate(reading):
                row = Row(task.name, FILE, part, 0, continues, task.modified, task.prefix)
                if not self._builder.add(row, piece):
                    if count:  # so that a build that is resumed from here knows of the rows so far
                        self._files.append(FileOutcome(task.number, UNSEEN, 0, part - count, finished=False))
                    self._add(row, piece)
            self._files.append(reading.outcome)
            if task.ocr and time.monotonic() - self._flushed_at > _OCR_SAVED_EVERY:
                self.flush()

    def pieces(
        self, name: str, modified: float, prefix: int, pieces: Iterable[Sequence[Any]], apart: bool = False
    ) -> None:
        if apart:
            self.flush()
        for part, continues, (text, title, headings, *rest) in pieces:
            piece = Piece(text, title, tuple(map(Heading._make, headings)), *rest)
            self._add(Row(name, FILE, part, 0, continues, modified, prefix), piece)

    def record_lines(self, origin: str, modified: float, first_line: int, block: bytes) -> None:
        from tfidf_cli.sources.records import parse_block

        home = self._home
        for line, record in parse_block(first_line, block):
            if isinstance(record, str):
                self._bad_lines += [(origin, line, record)] * home.holds(0)
            elif home.shard[1] == 1 or home.holds(document_key(record.id, False)):
                if len(record.text) > MAX_WHOLE_BYTES:
                    self._bad_lines.append((origin, line, f"too large: over {MAX_WHOLE_BYTES // 10**6} MB of text"))
                else:
                    name, title, text, fields = record
                    data = clean_utf8((f"{title}\n{text}" if title else text).encode(errors="replace"))
                    self._add(Row(name, origin, 0, line, 0, modified), Piece(data, title, fields=fields))

    def records(self, first_number: int, records: Sequence[Sequence[Any]]) -> None:
        new = tuple.__new__  # which takes half the time of calling the class
        for number, (name, title, text, fields) in enumerate(records, first_number):
            piece = new(Piece, (clean_utf8(text), title, (), (), 1, 0, "", fields, "", ""))
            self._add(new(Row, (name, LIBRARY, 0, number, 0, 0.0, 0)), piece)

    def rewrite(
        self, selections: Iterable[tuple[str, Sequence[int], Sequence[tuple[int, float]]]], sources: Sequence[str]
    ) -> None:
        """Index these rows of these segments again, from their stored text and with any new times, by themselves.

        A segment of another index is given by its path. The names of the sources are needed only for format 1.
        """
        path = ""
        try:
            for given, rows, touched in selections:
                folder, name = os.path.split(path := os.path.join(self._directory.path, given))
                segment, times = self.opened.get(name) or open_segment(Directory(folder), name), dict(touched)
                for number, (row, piece) in zip(rows, segment.pieces(rows), strict=True):
                    if segment.file.version == 1 and row.origin != LIBRARY:  # it kept no times or prefixes
                        stat = stat_of(self._home.path_of(row.name if row.origin == FILE else row.origin))
                        times[number] = stat.st_mtime if stat else 0.0
                        row = row._replace(prefix=prefix_length(row.name, sources) if row.origin == FILE else 0)
                    self._add(row._replace(modified=times[number]) if number in times else row, piece)
            self.flush()
        except UNFORESEEN as error:
            if isinstance(error, MemoryError):
                raise
            raise damaged(path, "holds rows that can't be read") from error

    def flush(self) -> None:
        name = None
        if self._builder.row_count:
            self._write(name := new_name("segment"), self._builder.finish())
            self._builder = SegmentBuilder(self._analyzer, self._chunk_size)
        self._finished.append(Finished(name, self._files, self._bad_lines))
        self._files, self._bad_lines, self._flushed_at = [], [], time.monotonic()

    def _add(self, row: Row, piece: Piece) -> None:
        if not self._builder.add(row, piece):
            self.flush()
            self._builder.add(row, piece)


def _set_up(home: Sequence[Any], settings: Sequence[Any]) -> Callable[..., object]:
    return Indexer(Home(*home), Settings(*settings)).do


if __name__ == "__main__":
    from tfidf_cli.workers import serve

    serve(_set_up)
