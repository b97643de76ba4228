"""Child processes that answer requests on their standard streams, and never outlive their parent.

They are not those of `multiprocessing`, which would import the caller's main script again, and can't be started from
a daemon such as a Dask worker.
"""

import gc
import os
import queue
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

import msgpack

from tfidf_cli import errors

WORKER_BYTES = 250 << 20  # about the most memory that a worker takes
_MOST_BY_DEFAULT = 16
_PIPE_BYTES = 1 << 20
_SIZE = struct.Struct("<Q")
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # Nobody reads a living child's standard error, so these would fill the pipe and stop it.
    "PYTHONVERBOSE": "",
    "PYTHONPROFILEIMPORTTIME": "",
}


class ChildError(errors.TfidfError):
    """A child process ended early, or failed in a way that has no error of its own."""


def default_count(system: str = "/") -> int:
    """How many workers fit the cores, and the CPU and memory limits of a container. `system` holds proc and sys."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    counts = [cores, _MOST_BY_DEFAULT]
    for group in _control_groups(system):
        # The files of cgroup v2 come first, then those of v1. With no limit they hold "max" or -1.
        match _words(group, "cpu.max") or _words(group, "cpu.cfs_quota_us") + _words(group, "cpu.cfs_period_us"):
            case [quota, period] if quota.isdigit():
                counts.append(-(-int(quota) // int(period)))
        match _words(group, "memory.max") or _words(group, "memory.limit_in_bytes"):
            case [limit] if limit.isdigit():
                counts.append(int(limit) // WORKER_BYTES - 1)  # the parent needs its share too
    return max(1, min(counts))


def _control_groups(system: str) -> Iterator[str]:
    """The folders of this process's cgroups and of all above them. A container may see its own as the topmost."""
    for line in _words(system, "proc/self/cgroup", "\n"):
        controllers, _, path = line.partition(":")[2].partition(":")
        for controller in {"", "cpu", "memory"}.intersection(controllers.split(",")):
            names = path.rstrip("/").split("/")
            for depth in range(len(names)):
                yield os.path.join(system, "sys/fs/cgroup", controller, *names[: depth + 1])


def _words(folder: str, name: str, separator: str | None = None) -> list[str]:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return os.fsdecode(file.read()).strip().split(separator)
    except OSError:
        return []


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
            stderr=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": _import_path()},
            process_group=0,  # out of reach of the terminal's Ctrl-C, which is the parent's to act on
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._pipes = self._process.stdin, self._process.stdout, self._process.stderr
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # Popen's own `pipesize` raises once the user's quota of pipe memory is used up
                for pipe in self._pipes:
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def ask(self, packed: bytes) -> Any:
        """Its answer. What it raised is raised here."""
        self.send(packed)
        return self.receive()

    def send(self, packed: bytes) -> None:
        """Requests are answered in order. If the child has ended, `receive` says so."""
        with suppress(OSError):
            _send(self._pipes[0], packed)

    def receive(self) -> Any:
        _, answers, complaints = self._pipes
        try:
            failure, answer = _receive(answers)
        except (EOFError, OSError) as error:
            self.kill()
            last_words = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
            ending = f"ended early, with status {self._process.wait()}"
            raise ChildError(f"{ending} ({last_words})" if last_words else ending) from error
        if failure:
            raise (OSError if failure == "OSError" else getattr(errors, failure, ChildError))(*answer)
        return answer

    def kill(self) -> None:
        """A thread that is waiting in `ask` then gets a ChildError."""
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:  # closes the pipes and reaps it
            self.kill()

    def disown(self) -> None:
        """After a fork, let go of the pipes, or they would keep the child alive after its true parent."""
        self._process.returncode = 0
        _to_nowhere([pipe.fileno() for pipe in self._pipes])  # closing could flush half a request


def _import_path() -> str:
    """The child runs this copy of the package, even if it is not installed."""
    root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    return os.pathsep.join(filter(os.path.isabs, sys.path if root in sys.path else [root, *sys.path]))


def serve(set_up: Callable[..., Callable[..., object]]) -> None:
    """In the child: pass the first request to `set_up`, and each later one to the function that it returns."""
    # The work makes millions of objects and hardly a cycle, so collecting would only cost time.
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows sends Ctrl-C to every process of the console
    # Libraries print, and on Windows loading one hangs while a thread is reading standard input.
    incoming, answers, lifeline = open(os.dup(0), "rb"), open(os.dup(1), "wb"), os.dup(2)  # noqa: SIM115
    _to_nowhere([0, 1, 2])
    _die_with(lifeline)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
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
        _send(answers, pack(answer))


def _to_nowhere(descriptors: list[int]) -> None:
    with open(os.devnull, "r+b", buffering=0) as nowhere:
        for descriptor in descriptors:
            os.dup2(nowhere.fileno(), descriptor, inheritable=descriptor <= 2)


def _die_with(lifeline: int) -> None:
    """Have Linux end this process when that idle pipe's other end closes, even if C code holds the interpreter lock."""
    if sys.platform == "linux":
        import fcntl

        signal.signal(signal.SIGIO, signal.SIG_DFL)
        with suppress(OSError):
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _listen(incoming: IO[bytes], requests: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes when the parent ends, however it ends. Then so does this process, even in mid-request."""
    try:
        while True:
            requests.put(_receive(incoming))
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
