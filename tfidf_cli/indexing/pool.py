"""Running jobs: in this process when there is little to do, and otherwise on worker processes."""

import queue
import threading
from collections.abc import Generator, Iterable, Iterator
from itertools import chain

from tfidf_cli.children import Child, ChildError, default_count, pack
from tfidf_cli.errors import WriteError
from tfidf_cli.indexing.indexer import Indexer
from tfidf_cli.indexing.jobs import FileOutcome, Finished, Job
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.manifest import Settings

Done = tuple[int, list[Finished]]  # a job's size, and the segments that it completed

_WORTH_A_PROCESS = 4 << 20  # about as much text as is indexed while a process starts
_FLUSH = Job("flush", (), 0, 0)


def run(
    jobs: Iterable[Job], directory: Directory, settings: Settings, processes: int | None
) -> Generator[Done, None, None]:
    """Do all the jobs. `jobs` is read in the calling thread, and no process outlives the iterator."""
    processes = processes or default_count()
    jobs, first, weight = iter(jobs), [], 0
    for job in jobs:
        first.append(job)
        weight += job.weight
        if weight >= 2 * _WORTH_A_PROCESS and len(first) > 1:
            break
    else:
        indexer = Indexer(directory, settings)
        for job in [*first, _FLUSH]:
            yield job.size, indexer.do(job.kind, job.arguments)
        return
    # Even a single worker pays: its allocator and garbage collector are set up for this work, and ours may not be.
    pool = _Pool(pack((directory.path, settings)))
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
        child = Child("tfidf_cli.indexing.worker")
        thread = threading.Thread(target=self._feed, args=(child,), daemon=True)
        thread.start()
        self._workers.append((child, thread))

    def _feed(self, child: Child) -> None:
        try:
            child.ask(self._greeting)
            for size, job in chain(iter(self._jobs.get, None), [(0, pack((_FLUSH.kind, _FLUSH.arguments)))]):
                finished = [
                    Finished(name, [FileOutcome(*file) for file in files], *rest)
                    for name, files, *rest in child.ask(job)
                ]
                self._results.put((size, finished))
        except Exception as error:
            self._results.put(error)
