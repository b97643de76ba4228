"""Running jobs: in this process when there is little to do, and otherwise on worker processes."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from tfidf_cli import errors
from tfidf_cli.indexing.indexer import Indexer
from tfidf_cli.indexing.jobs import FileOutcome, Finished, Job
from tfidf_cli.indexing.worker import pack, receive, send
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.manifest import Settings

Done = tuple[int, list[Finished]]  # a job's size, and the segments that it completed

_WORTH_A_PROCESS = 4 << 20  # about as much text as is indexed while a process starts
_MAX_DEFAULT_WORKERS = 16
_FLUSH = Job("flush", (), 0, 0)
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would hand each batch's arrays back to the system, and fresh pages cost more than the work done on them.
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(
    jobs: Iterable[Job], directory: Directory, settings: Settings, processes: int | None
) -> Generator[Done, None, None]:
    """Do all the jobs. `jobs` is read in the calling thread, and no process outlives the iterator."""
    processes = processes or min(core_count(), _MAX_DEFAULT_WORKERS)
    jobs, first, weight = iter(jobs), [], 0
    for job in jobs:
        first.append(job)
        weight += job.weight
        if weight >= 2 * _WORTH_A_PROCESS and len(first) > 1:
            break
    else:
        processes = 1
    if processes == 1:
        indexer = Indexer(directory, settings)
        for job in chain(first, jobs, [_FLUSH]):
            yield job.size, indexer.do(job.kind, job.arguments)
        return
    pool = _Pool(pack((directory.path, settings)))
    try:
        yield from pool.run(chain(first, jobs), processes)
    finally:
        pool.stop()


class _Pool:
    """Each worker has a thread here that feeds it from one queue."""

    def __init__(self, greeting: bytes) -> None:
        self._greeting = greeting
        self._workers: list[tuple[subprocess.Popen[bytes], threading.Thread]] = []
        self._jobs: queue.SimpleQueue[tuple[int, bytes] | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[Done | Exception] = queue.SimpleQueue()

    def run(self, jobs: Iterable[Job], processes: int) -> Iterator[Done]:
        outstanding = weight = 0
        for job in jobs:
            while len(self._workers) < min(processes, 2 + weight // (2 * _WORTH_A_PROCESS)):
                self._start_worker()
            self._jobs.put((job.size, pack((job.kind, job.arguments))))
            outstanding += 1
            weight += job.weight
            if outstanding > 4 * len(self._workers):
                outstanding -= 1
                yield self._next_result()
        for _ in self._workers:
            self._jobs.put(None)
        for _ in range(outstanding + len(self._workers)):
            yield self._next_result()

    def stop(self) -> None:
        for process, _ in self._workers:
            process.kill()
            self._jobs.put(None)
        for process, thread in self._workers:
            thread.join()
            with suppress(OSError), process:  # closes the pipes and reaps it
                pass

    def _next_result(self) -> Done:
        result = self._results.get()
        if isinstance(result, Exception):
            raise result
        return result

    def _start_worker(self) -> None:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tfidf_cli.indexing.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            pipesize=1 << 20,
        )
        thread = threading.Thread(target=self._feed, args=(process,), daemon=True)
        thread.start()
        self._workers.append((process, thread))

    def _feed(self, process: "subprocess.Popen[bytes]") -> None:
        try:
            _exchange(process, self._greeting, answered=False)
            while job := self._jobs.get():
                self._results.put((job[0], _exchange(process, job[1])))
            self._results.put((0, _exchange(process, pack((_FLUSH.kind, _FLUSH.arguments)))))
        except Exception as error:
            self._results.put(error)


def _exchange(process: "subprocess.Popen[bytes]", message: bytes, answered: bool = True) -> list[Finished]:
    assert process.stdin and process.stdout
    try:
        send(process.stdin, message)
        failure, answer = receive(process.stdout) if answered else (None, ())
    except (EOFError, OSError) as error:
        raise errors.WriteError(
            f"An indexing process ended early, with status {process.wait()}.",
            "The index is as it was. Run the command again, with a lower --jobs if memory is short.",
        ) from error
    if failure:
        raise getattr(errors, failure, OSError)(*answer)
    return [Finished(name, [FileOutcome(*file) for file in files], bad_lines) for name, files, bad_lines in answer]
