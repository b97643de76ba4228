"""The watcher's loop: answer clients, and between them follow the disk."""

import gc
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from tfidf_cli.errors import TfidfError
from tfidf_cli.index import Index
from tfidf_cli.store.home import Home, find_index
from tfidf_cli.sync import trust
from tfidf_cli.sync.report import Observer, Report
from tfidf_cli.watch.follower import Follower
from tfidf_cli.watch.impersonation import Declined, Request, run_as_client
from tfidf_cli.watch.server import Server

_TICK_SECONDS = 0.1
# These decide which files are ignored, which sources are trusted, and how files are read.
_INDEXING_VARIABLES = (
    "HOME",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "TFIDF_OCR_LANGUAGES",
)


class _GiveWay(Exception):
    """Embedding must stop for now, for a client or for another writer."""


class Watcher(Observer):
    """Takes over the process: its current folder, and while it answers, its environment and streams."""

    def __init__(self, index: Index, paths: list[str], *, use_events: bool = True) -> None:
        """`paths` are those by which the index was opened; none if it was found."""
        self.index = index
        self.follower = Follower(index, use_events=use_events)
        self._paths = _absolute(paths) or [index.path]
        self._environment = _indexing_environment()
        self._server: Server | None = None
        self._embedded: object = None  # the snapshot whose vectors were last completed
        self._is_embedding = False
        index.observer = self

    def waiting(self) -> None:
        if self._is_embedding:
            raise _GiveWay

    def progress(self, done: int, total: int | None) -> None:
        if self._server:
            self._server.show_life()
            if self._is_embedding and self._server.has_clients:
                raise _GiveWay

    def prepare(self, paths: list[str], refresh: bool) -> Report:
        """Make `index` what a command would get by opening these paths, or the nearest index. Raises Declined."""
        if (_absolute(paths) or [find_index() or ""]) != self._paths or _indexing_environment() != self._environment:
            raise Declined
        if not refresh and not self.follower.is_as_committed:
            raise Declined
        report = self.follower.refresh() if refresh else Report()
        is_found = not paths or Home.at(paths[0]).found
        if self.index.home.found != is_found and self._depends_on_being_named():
            raise Declined
        return report

    def watch(
        self, run: Callable[[list[str]], int], ready: Callable[[], None], ticked: Callable[[Report], None]
    ) -> None:
        """Until interrupted, or until the index is gone. `run` runs a client's command line."""
        os.chdir(self.index.home.root)  # the folder it was started in may be deleted
        with ExitStack() as stack:
            stack.enter_context(self.follower)
            if os.name == "posix":  # Python has no local sockets on Windows, where commands answer for themselves
                self._server = stack.enter_context(Server(self._paths[0], run))
            gc.freeze()  # so that the collection after each change need not look through every module
            ticked(self.follower.refresh())
            self._warm_up(run)
            ready()
            while True:
                tick_ends = time.monotonic() + _TICK_SECONDS
                while (remaining := tick_ends - time.monotonic()) > 0:
                    (self._server.answer_next if self._server else time.sleep)(remaining)
                ticked(self.follower.tend())
                if self._embedded is not self.index.searcher and not self.follower.is_in_demand:
                    self._embed()

    def _embed(self) -> None:
        """Keep an embedded index's vectors complete. It gives way to a client between batches, and resumes later."""
        self._is_embedding = True
        with suppress(_GiveWay):
            with suppress(TfidfError):  # a search by meaning meets the same fault, and reports it
                if self.index.is_embedded:
                    self.index.embed()
            self._embedded = self.index.searcher
        self._is_embedding = False

    def _warm_up(self, run: Callable[[list[str]], int]) -> None:
        """Spare the first client the imports and the statistics that any search needs."""
        if self._server:
            terminal = (True, "utf-8", "strict", False, False)
            arguments = ["search", *(f"--index={path}" for path in self._paths), "first file"]
            with suppress(Declined):
                run_as_client(Request(arguments, os.getcwd(), dict(os.environ), [terminal, terminal]), run)

    def _depends_on_being_named(self) -> bool:
        """An index that is named may read sources that the same index, found by looking, may not."""
        return any(
            trust.is_confined(shard.home._replace(found=True), shard.generation.manifest.token, source)
            for shard in self.index.shards
            for source in shard.generation.manifest.sources
        )


def _indexing_environment() -> list[str | None]:
    return list(map(os.environ.get, _INDEXING_VARIABLES))


def _absolute(paths: list[str]) -> list[str]:
    return [Home.at(path).path for path in paths]
