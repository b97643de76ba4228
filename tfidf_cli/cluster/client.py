"""The connection to a Dask scheduler: running tasks, and turning the ways in which that fails into clear errors."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Self, TypeVar

from tfidf_cli import __version__
from tfidf_cli.cluster import tasks
from tfidf_cli.cluster.searcher import ClusterSearcher
from tfidf_cli.errors import ClusterError, InputError, TfidfError, missing_extra
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.shards.sharding import Order
from tfidf_cli.store.home import relative_path
from tfidf_cli.sync.report import Report

Answer = TypeVar("Answer")

_POLL_SECONDS = 1.0
_CONNECT_SECONDS = 4.0
_WORKERLESS_SECONDS = 15.0  # long enough for Dask to restart a worker that died
_SILENT_SECONDS = 30.0


class Cluster:
    """Workers that see the index and its sources at the same paths as we do. Dask's own settings, TLS too, apply.

    Pass it as `cluster` to `Index.open`, `Index.find` or `Index.create`, and close it when those are done with.
    """

    def __init__(
        self, address: str, *, timeout: float = _CONNECT_SECONDS, worker_timeout: float = _WORKERLESS_SECONDS
    ) -> None:
        try:
            import distributed
        except ImportError:
            raise missing_extra("cluster") from None
        # Without an address Dask would start a cluster of its own.
        if not isinstance(address, str) or not address.strip():
            raise InputError("The scheduler's address is empty.", "Give one such as tcp://10.0.0.5:8786.")
        self.address = address
        self._dask: Any = distributed
        self._worker_timeout = worker_timeout
        self._workers: list[str] = []
        self._listed_at = 0.0
        try:
            self._client = self._dask.Client(address, timeout=timeout, set_as_default=False, name="tfidf")
        except Exception as error:
            raise ClusterError(
                f"Can't reach a Dask scheduler at {address}: {_reason(error)}.",
                "Check the address and Dask's TLS settings, or leave out --scheduler to work on this machine.",
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with suppress(OSError):
            self._client.close()

    def workers(self) -> list[str]:
        """Their addresses, at most a second old. Waits a while for one if there are none."""
        if time.monotonic() - self._listed_at > _POLL_SECONDS:
            deadline = time.monotonic() + self._worker_timeout
            with self._failures_explained():
                while not (found := self._client.nthreads(callback_timeout=_SILENT_SECONDS)):
                    if time.monotonic() > deadline:
                        raise ClusterError(
                            f"The Dask scheduler at {self.address} has no workers.",
                            f"Start some with: dask worker {self.address} --nthreads 1",
                        )
                    time.sleep(0.1)
            self._workers, self._listed_at = sorted(found), time.monotonic()
        return self._workers

    def run(self, calls: Sequence[Callable[[], Answer]], sticky: bool = False) -> list[Answer]:
        """Every call's result, or an error. Dask runs a call again if its worker dies.

        With `sticky`, the nth call goes to the nth worker for as long as that lives.
        """
        workers, futures = self.workers(), []
        with self._failures_explained():
            try:
                for number, call in enumerate(calls):
                    place = {"workers": [workers[number % len(workers)]], "allow_other_workers": True} if sticky else {}
                    key = f"tfidf-{os.urandom(12).hex()}"
                    futures.append(self._client.submit(partial(_in_version, __version__, call), key=key, **place))
                # All end before an error is raised, so that no shard is still being written when the caller goes on.
                for future in futures:
                    if not future.done():
                        self._while_workers_live(partial(future.exception, _POLL_SECONDS))
                gather = partial(self._client.gather, futures, asynchronous=True)
                answers: list[Answer] = self._while_workers_live(
                    partial(self._client.sync, gather, callback_timeout=_SILENT_SECONDS)
                )
                return answers
            finally:
                for future in futures:
                    future.release()

    def update(self, orders: list[Order]) -> list[Report]:
        return [
            report._replace(
                skipped=tuple(skip._replace(path=relative_path(skip.path)) for skip in report.skipped),
                missing=tuple(map(relative_path, report.missing)),
            )
            for report in self.run([partial(tasks.update, order) for order in orders])
        ]

    def searcher(self, plain: Searcher, sizes: tuple[int, ...], is_local: bool) -> Searcher:
        return ClusterSearcher(plain, sizes, is_local, self)

    def _while_workers_live(self, wait: Callable[[], Answer]) -> Answer:
        """Dask itself would wait for ever for a worker to come."""
        while True:
            with suppress(TimeoutError):
                return wait()
            self.workers()

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            yield
        except TfidfError:
            raise
        except self._dask.KilledWorker as error:
            raise ClusterError(
                f"Several workers of {self.address} died on the same task, the last at {error.last_worker.address}.",
                "See the workers' logs. If memory is short, raise their --memory-limit or use more --shards.",
            ) from error
        except Exception as error:
            raise ClusterError(
                f"The Dask cluster at {self.address} failed: {_reason(error)}.",
                "Check that it is running, with this version of tfidf on the scheduler and on every worker.",
            ) from error


def _in_version(version: str, call: Callable[[], Answer]) -> Answer:
    if version != __version__:
        raise ClusterError(f"A worker has tfidf {__version__}, and this is {version}.", "Install the same on both.")
    return call()


def _reason(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
