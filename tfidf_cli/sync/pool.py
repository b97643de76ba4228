"""Running jobs: in this process when there is little to do, and otherwise on worker processes."""

import queue
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import chain

from tfidf_cli.errors import WriteError
from tfidf_cli.store.home import Home
from tfidf_cli.store.manifest import Settings
from tfidf_cli.sync.indexer import Indexer
from tfidf_cli.sync.jobs import BATCH_WEIGHT, FileOutcome, Finished, Job
from tfidf_cli.workers import Child, ChildError, default_count, pack

Done = tuple[int, list[Finished]]  # a job's size, and the segments that it completed

_WORTH_A_PROCESS = 12 << 20  # more text than is indexed while a process starts
_FLUSH = Job("flush", (), 0, 0)


def run(jobs: Iterable[Job], home: Home, settings: Settings, processes: int | None) -> Generator[Done, None, None]:
    """Do all the jobs. `jobs` is read in the calling thread, and no process outlives the iterator."""
    jobs, first, weight = iter(jobs), [], 0
    for job in jobs if processes != 1 else ():
        first.append(job)
        weight += job.weight
        if weight >= _WORTH_A_PROCESS and len(first) > 1:
            processes = processes or default_count()
            break
    else:
        processes = 1
    if processes == 1:
        indexer = Indexer(home, settings)
        for job in chain(first, jobs, [_FLUSH]):
            yield job.size, indexer.do(job.kind, job.arguments)
        return
    pool = _Pool(pack((home, settings)))
    try:
        yield from pool.run(chain(first, jobs), processes)
    finally:
        pool.stop()


class _Pool:
    """Each worker has a thread here that feeds it from one queue."""

    def __init__(self, greeting: bytes) -> None:
        self._greeting = greeting
        self._workers: list[tuple[Child, threading.Thread]] = []
        self._jobs: queue.SimpleQueue[tuple[int, bytes] | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[Done | Exception] = queue.SimpleQueue()

    def run(self, jobs: Iterable[Job], processes: int) -> Iterator[Done]:
        outstanding = weight = 0
        for job in jobs:
            while len(self._workers) < min(processes, 2 + weight // _WORTH_A_PROCESS):
                self._start_worker()
            self._jobs.put((job.size, pack((job.kind, job.arguments))))
            outstanding += 1
            weight += job.weight
            if outstanding > 6 * len(self._workers):
                outstanding -= 1
                yield self._next_result()
        for _ in self._workers:
            self._jobs.put(None)
        for _ in range(outstanding + len(self._workers)):
            yield self._next_result()

    def stop(self) -> None:
        for child, _ in self._workers:
            child.kill()
            self._jobs.put(None)
        for child, thread in self._workers:
            thread.join()
            child.close()

    def _next_result(self) -> Done:
        result = self._results.get()
        if isinstance(result, ChildError):
            raise WriteError(
                f"An indexing process {result.cause}.",
                "The index is as it was. Run the command again, with a lower --jobs if memory is short.",
            ) from result
        if isinstance(result, Exception):
            raise result
        return result

    def _start_worker(self) -> None:
        child = Child("tfidf_cli.sync.indexer")
        thread = threading.Thread(target=self._feed, args=(child,), daemon=True)
        thread.start()
        self._workers.append((child, thread))

    def _feed(self, child: Child) -> None:
        try:
            child.ask(self._greeting)
            sizes: deque[int] = deque()  # of the jobs that it has not answered
            for size, job in chain(iter(self._jobs.get, None), [(0, pack((_FLUSH.kind, _FLUSH.arguments)))]):
                child.send(job)
                sizes.append(size)
                # With its next job already in the pipe, a worker never waits for this thread.
                while len(sizes) > (0 < size <= 2 * BATCH_WEIGHT and not self._jobs.empty()):
                    self._take(child, sizes.popleft())
            while sizes:
                self._take(child, sizes.popleft())
        except Exception as error:
            self._results.put(error)

    def _take(self, child: Child, size: int) -> None:
        answer = child.receive()
        self._results.put(
            (size, [Finished(name, [FileOutcome(*file) for file in files], *rest) for name, files, *rest in answer])
        )
