"""Running a command as if in a client's process: in its folder and environment, with streams that act like its own."""

import io
import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import chdir, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

Writes = list[tuple[int, bytes]]  # to which descriptor, in order


class Declined(BaseException):
    """The client must run this command by itself. It is no error, so no handler of errors catches it."""


class Request(NamedTuple):
    arguments: list[str]
    folder: str
    environment: dict[str, str]
    streams: list[tuple[bool, str, str, bool, bool]]  # the arguments of `_stream`, for stdout and stderr


def run_as_client(request: Request, run: Callable[[list[str]], int]) -> tuple[int, Writes]:
    """The exit status, and what was written. It changes the whole process meanwhile, so call it from one thread."""
    writes: Writes = []
    stdout, stderr = (_stream(number, writes, *stream) for number, stream in enumerate(request.streams, 1))
    own_environment, own_stdin = dict(os.environ), sys.stdin
    try:
        _set_environment(own_environment, request.environment)
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_NoInput()))
        with stderr, stdout, chdir(request.folder), redirect_stdout(stdout), redirect_stderr(stderr):
            status = run(request.arguments)
    finally:
        sys.stdin = own_stdin
        _set_environment(dict(os.environ), own_environment)
    return status, writes


def _set_environment(old: Mapping[str, str], new: Mapping[str, str]) -> None:
    for name in old.keys() - new.keys():
        del os.environ[name]
    os.environ.update(new.items() - old.items())
    if sys.platform != "win32":
        time.tzset()


def _stream(
    descriptor: int, writes: Writes, is_terminal: bool, encoding: str, errors: str, by_line: bool, unbuffered: bool
) -> io.TextIOWrapper:
    """It buffers as the client's would, so that notes and results come in the same order on one terminal or pipe."""
    buffer = io.BufferedWriter(_Recorder(descriptor, writes, is_terminal))
    return io.TextIOWrapper(buffer, encoding, errors, line_buffering=by_line or unbuffered)


class _Recorder(io.RawIOBase):
    def __init__(self, descriptor: int, writes: Writes, is_terminal: bool) -> None:
        self._descriptor, self._writes, self._is_terminal = descriptor, writes, is_terminal

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, data: "ReadableBuffer", /) -> int:
        self._writes.append((self._descriptor, bytes(data)))
        return len(self._writes[-1][1])


class _NoInput(io.RawIOBase):
    name = "<stdin>"

    def readable(self) -> bool:
        return True

    def readinto(self, _: object, /) -> int:
        raise Declined
