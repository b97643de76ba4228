"""Run format readers in a child process, so that a parser that crashes or hangs costs one file."""

import atexit
import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice
from typing import Any

from tfidf_cli.document import Heading, Piece
from tfidf_cli.errors import TfidfError, UnreadableError
from tfidf_cli.sources import watchdog
from tfidf_cli.sources.formats import parsed_pieces
from tfidf_cli.sources.streams import Options, Source, file_source
from tfidf_cli.workers import Child, ChildError, pack, serve

TIMEOUT_SECONDS = 60.0  # for each piece, so that a large file that makes progress is never cut off
MAX_MEMORY_BYTES = 3 << 30
_BATCH_BYTES, _BATCH_SECONDS = 1 << 20, 0.25

_stream_ids = count()


def isolated_pieces(suffix: str, source: Source) -> Iterator[Piece]:
    """Any number of these may be open at once, in any threads, and may be dropped midway."""
    path = source.path if not source.path or os.path.isabs(source.path) else os.path.join(os.getcwd(), source.path)
    job = (suffix, source.name, source.options[:3], path, b"" if path else source.whole())
    stream_id, index, more, child = next(_stream_ids), 0, True, None
    try:
        while more:
            with watchdog.paused():
                child, (batch, more) = _parser.ask(stream_id, job, index, child)
            index += len(batch)
            for text, title, headings, *rest in batch:
                yield Piece(text, title, tuple(map(Heading._make, headings)), *rest)
    finally:
        if more:
            _parser.abandoned.append(stream_id)  # without the lock: the garbage collector may get here at any time


class _Parser:
    """The child process, started when it is first needed and again after it has died."""

    def __init__(self) -> None:
        self.abandoned: list[int] = []
        self._lock = threading.Lock()
        self._child: Child | None = None

    def ask(self, stream_id: int, job: object, index: int, last_asked: Child | None) -> tuple[Child, Any]:
        with self._lock:
            try:
                child = self._running()
                abandoned = [self.abandoned.pop() for _ in range(len(self.abandoned))]
                deadline = time.monotonic() + TIMEOUT_SECONDS
                job = None if child is last_asked else job
                return child, child.ask(pack((stream_id, job, index, TIMEOUT_SECONDS, abandoned)))
            except UnreadableError:
                raise
            except ChildError as error:
                self.stop()
                raise UnreadableError(
                    "parser timed out" if time.monotonic() >= deadline else "parser crashed"
                ) from error
            except BaseException:  # Ctrl-C too, or the next file would get this one's answer
                self.stop()
                raise

    def _running(self) -> Child:
        if not (self._child and self._child.is_running):
            self.stop()
            try:
                self._child = Child(__name__)
                self._child.ask(pack(()))
            except (OSError, ChildError) as error:
                raise TfidfError(
                    f"The process that reads documents did not start: {error}.", "Check tfidf's installation."
                ) from error
        return self._child

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child.close()

    def disown(self) -> None:
        if self._child:
            self._child.disown()
        self._child, self._lock = None, threading.Lock()


def _set_up() -> Callable[..., object]:
    """In the child: each request gets the next pieces of one source, and whether more may follow."""
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, MAX_MEMORY_BYTES)):
            with suppress(OSError, ValueError):  # a lower limit is in force already
                resource.setrlimit(kind, (most, most))
    gc.enable()
    gc.set_threshold(100_000)  # parsers build large trees with few cycles, which the collector would keep scanning
    streams: dict[int, Iterator[Piece]] = {}

    def next_batch(stream_id: int, job: Any, index: int, seconds: float, abandoned: list[int]) -> object:
        for old_id in abandoned:
            streams.pop(old_id, None)
        # A job with an index was midway when another file brought down the previous process.
        stream = islice(_job_pieces(*job), index, None) if job else streams.pop(stream_id)
        batch, size, due = [], 0, time.monotonic() + _BATCH_SECONDS
        watchdog.start(seconds)
        try:
            for piece in stream:
                batch.append(piece)
                size += len(piece.text)
                if size > _BATCH_BYTES or time.monotonic() > due:
                    streams[stream_id] = stream
                    return batch, True
        finally:
            watchdog.stop()
        return batch, False

    return next_batch


def _job_pieces(suffix: str, name: str, options: Any, path: str, data: bytes) -> Iterator[Piece]:
    if path:
        return parsed_pieces(suffix, file_source(path, Options(*options)).opened()[1])
    return parsed_pieces(suffix, Source(iter([data]), name, Options(*options), len(data)))


_parser = _Parser()
atexit.register(_parser.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_parser.disown)

if __name__ == "__main__":
    serve(_set_up)
