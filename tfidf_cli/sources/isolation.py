"""Run format readers in a child process, so that a parser that crashes or hangs costs one file."""

import atexit
import faulthandler
import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, count, islice, pairwise
from typing import Any

from tfidf_cli.children import Child, ChildError, pack, serve
from tfidf_cli.document import Heading, Piece
from tfidf_cli.errors import TfidfError, UnreadableError
from tfidf_cli.sources.formats import parsed_pieces

TIMEOUT_SECONDS = 60.0  # for each piece, so that a large file that makes progress is never cut off
MAX_MEMORY_BYTES = 3 << 30

_stream_ids = count()


def isolated_pieces(path: str) -> Iterator[Piece]:
    """Any number of these may be open at once, in any threads, and may be dropped midway."""
    stream_id, path = next(_stream_ids), os.path.join(os.getcwd(), path) if not os.path.isabs(path) else path
    index, more = 0, True
    try:
        while more:
            fields, more = _parser.ask(stream_id, path, index)
            if fields:
                piece = Piece(*fields)
                yield piece._replace(headings=tuple(map(Heading._make, piece.headings)))
            index += 1
    finally:
        if more:
            _parser.abandoned.append(stream_id)  # without the lock: the garbage collector may get here at any time


class _Parser:
    """The child process, started when it is first needed and again after it has died."""

    def __init__(self) -> None:
        self.abandoned: list[int] = []
        self._lock = threading.Lock()
        self._child: Child | None = None

    def ask(self, stream_id: int, path: str, index: int) -> Any:
        with self._lock:
            try:
                child = self._running()
                abandoned = [self.abandoned.pop() for _ in range(len(self.abandoned))]
                deadline = time.monotonic() + TIMEOUT_SECONDS
                return child.ask(pack((stream_id, path, index, TIMEOUT_SECONDS, abandoned)))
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
    """In the child: each request gets one piece of one file, and whether more follow."""
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, MAX_MEMORY_BYTES)):
            with suppress(OSError, ValueError):  # a lower limit is in force already
                resource.setrlimit(kind, (most, most))
    gc.enable()
    gc.set_threshold(100_000)  # parsers build large trees with few cycles, which the collector would keep scanning
    streams: dict[int, Iterator[tuple[Piece | None, Piece | None]]] = {}  # each piece with the next

    def next_piece(stream_id: int, path: str, index: int, seconds: float, abandoned: list[int]) -> object:
        for old_id in abandoned:
            streams.pop(old_id, None)
        # An unknown stream may be one that was midway when another file brought down the previous process.
        stream = streams.pop(stream_id, None) or islice(pairwise(chain(parsed_pieces(path), [None])), index, None)
        # Its watchdog is a C thread, which ends the process even while a parser holds the interpreter lock.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            piece, following = next(stream, (None, None))
        finally:
            faulthandler.cancel_dump_traceback_later()
        if following:
            streams[stream_id] = stream
        return piece, bool(following)

    return next_piece


_parser = _Parser()
atexit.register(_parser.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_parser.disown)

if __name__ == "__main__":
    serve(_set_up)
