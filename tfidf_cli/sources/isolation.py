"""Run format readers in a child process, so that a parser that crashes or hangs costs one file."""

import atexit
import os
import site
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

import tfidf_cli
from tfidf_cli.document import Heading, Piece
from tfidf_cli.errors import TfidfError, UnreadableError
from tfidf_cli.sources.messages import Reply, receive, send

TIMEOUT_SECONDS = 60.0  # for each piece, so that a large file that makes progress is never cut off

_stream_ids = count()


def extracted_pieces(path: str) -> Iterator[Piece]:
    """Any number of these may be open at once, in any threads, and may be dropped midway."""
    stream_id, path = next(_stream_ids), os.path.join(os.getcwd(), path) if not os.path.isabs(path) else path
    index, more = 0, True
    try:
        while more:
            fields, more, failure = _parser.ask(stream_id, path, index)
            if failure:
                raise UnreadableError(failure)
            if fields:
                text, title, headings, pages, first_line = fields
                yield Piece(text, title, tuple(map(Heading._make, headings)), pages, first_line)
            index += 1
    finally:
        if more:
            _parser.abandoned.append(stream_id)  # without the lock: the garbage collector may get here at any time


class _Parser:
    """The child process, started when it is first needed and again after it has died."""

    def __init__(self) -> None:
        self.abandoned: list[int] = []
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, stream_id: int, path: str, index: int) -> Reply:
        with self._lock:
            reply: Reply | None = None
            try:
                process = self._running()
                assert process.stdin and process.stdout
                abandoned = [self.abandoned.pop() for _ in range(len(self.abandoned))]
                deadline = time.monotonic() + TIMEOUT_SECONDS
                with suppress(OSError):
                    send(process.stdin, (stream_id, path, index, TIMEOUT_SECONDS, abandoned))
                    reply = receive(process.stdout)
            finally:
                if reply is None:  # after Ctrl-C too, or the next file would get this one's reply
                    self.stop()
        return reply or (None, False, "parser timed out" if time.monotonic() >= deadline else "parser crashed")

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process and self._process.poll() is None:
            return self._process
        self.stop()
        try:
            process = self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tfidf_cli.sources.parser_process"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=os.sep,
                env=_environment(),
                start_new_session=True,  # out of reach of the terminal's Ctrl-C and Ctrl-Z
            )
        except OSError as error:
            raise _no_start(str(error)) from error
        assert process.stdout and process.stderr
        if receive(process.stdout) is None:
            raise _no_start(process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2])
        return process

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def disown(self) -> None:
        """Let go of the pipes after a fork, or they would keep the process alive after its parent."""
        if process := self._process:
            self._process, process.returncode = None, 0
            nowhere = os.open(os.devnull, os.O_RDWR)
            for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
                os.dup2(nowhere, pipe.fileno(), inheritable=False)  # closing could flush half a request
            os.close(nowhere)
        self._lock = threading.Lock()


def _environment() -> dict[str, str]:
    """The child runs this copy of the package, even if it is not installed."""
    root = os.path.dirname(os.path.dirname(os.path.abspath(tfidf_cli.__file__)))
    folders = [] if root in site.getsitepackages() else [root]
    folders += filter(os.path.isabs, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return {**os.environ, "PYTHONPATH": os.pathsep.join(folders)}


def _no_start(cause: str) -> TfidfError:
    return TfidfError(f"The process that reads documents did not start: {cause}", "Check tfidf's installation.")


_parser = _Parser()
atexit.register(_parser.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_parser.disown)
