"""Child processes that answer requests on their standard streams, and never outlive their parent.

They are not those of `multiprocessing`, which would import the caller's main script again, and can't be started from
a daemon such as a Dask worker.
"""

import gc
import os
import queue
import struct
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import msgpack

from tfidf_cli import errors

_MOST_BY_DEFAULT = 16
_SIZE = struct.Struct("<Q")
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would hand each batch's arrays back to the system, and fresh pages cost more than the work done on them.
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


class ChildError(errors.TfidfError):
    """A child process ended early, or failed in a way that has no error of its own."""


def default_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_BY_DEFAULT)


def pack(message: object) -> bytes:
    packed: bytes = msgpack.packb(message, unicode_errors="surrogatepass")
    return packed


class Child:
    """Runs a module that calls `serve`. Its first request sets it up."""

    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            pipesize=1 << 20,
        )

    def ask(self, packed: bytes) -> Any:
        """Its answer. What it raised is raised here."""
        assert self._process.stdin and self._process.stdout
        try:
            _send(self._process.stdin, packed)
            failure, answer = _receive(self._process.stdout)
        except (EOFError, OSError) as error:
            raise ChildError(f"ended early, with status {self._process.wait()}") from error
        if failure:
            raise (OSError if failure == "OSError" else getattr(errors, failure, ChildError))(*answer)
        return answer

    def kill(self) -> None:
        """A thread that is waiting in `ask` then gets a ChildError."""
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:  # closes the pipes and reaps it
            self.kill()


def serve(set_up: Callable[..., Callable[..., object]]) -> None:
    """In the child: pass the first request to `set_up`, and each later one to the function that it returns."""
    # The work makes millions of objects and hardly a cycle, so collecting would only cost time.
    gc.disable()
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    handle = None
    while True:
        try:
            if handle is None:
                handle = set_up(*requests.get())
                answer: tuple[object, ...] = (None, None)
            else:
                answer = (None, handle(*requests.get()))
        except errors.TfidfError as error:
            answer = (type(error).__name__, error.args)
        except OSError as error:
            answer = ("OSError", (error.errno, error.strerror))
        except Exception as error:
            answer = ("ChildError", (f"failed with {error!r}",))
        _send(sys.stdout.buffer, pack(answer))


def _listen(requests: "queue.SimpleQueue[Any]") -> None:
    """Standard input closes when the parent ends, however it ends. Then so does this process, even in mid-request."""
    try:
        while True:
            requests.put(_receive(sys.stdin.buffer))
    finally:
        os._exit(0)


def _send(stream: IO[bytes], packed: bytes) -> None:
    stream.write(_SIZE.pack(len(packed)))
    stream.write(packed)
    stream.flush()


def _receive(stream: IO[bytes]) -> Any:
    try:
        (size,) = _SIZE.unpack(stream.read(_SIZE.size))
        return msgpack.unpackb(stream.read(size), use_list=False, unicode_errors="surrogatepass")
    except (struct.error, ValueError) as error:
        raise EOFError from error
