"""The watcher's loop: answer clients, and between them follow the disk."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack

from tfidf_cli.api.index import Index
from tfidf_cli.indexing import trust
from tfidf_cli.indexing.report import Observer, Report
from tfidf_cli.store.home import find_index
from tfidf_cli.watch.follower import Follower
from tfidf_cli.watch.impersonation import Declined
from tfidf_cli.watch.server import Server

_TICK_SECONDS = 0.1


class Watcher(Observer):
    """Takes over the process: its current folder, and while it answers, its environment and streams."""

    def __init__(self, index: Index, paths: list[str], *, use_events: bool = True) -> None:
        """`paths` are those by which the index was opened; none if it was found."""
        self.index = index
        self.follower = Follower(index, use_events=use_events)
        self._paths = _absolute(paths) or [index.path]
        self._server: Server | None = None
        index.observer = self

    def progress(self, done: int, total: int | None) -> None:
        if self._server:
            self._server.show_life()

    def prepare(self, paths: list[str], refresh: bool) -> Report:
        """Make `index` what a command would get by opening these paths, or the nearest index. Raises Declined."""
        if (_absolute(paths) or [find_index() or ""]) != self._paths:
            raise Declined
        if not refresh and not self.follower.is_as_committed:
            raise Declined
        report = self.follower.refresh() if refresh else Report()
        if self.index.home.found == bool(paths) and self._depends_on_being_named():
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
                # The system's queue of events may have overflowed while the process was stopped.
                signal.signal(signal.SIGCONT, lambda *_: self.follower.distrust())
            ticked(self.follower.refresh())
            ready()
            while True:
                tick_ends = time.monotonic() + _TICK_SECONDS
                while (remaining := tick_ends - time.monotonic()) > 0:
                    (self._server.answer_next if self._server else time.sleep)(remaining)
                ticked(self.follower.tend())

    def _depends_on_being_named(self) -> bool:
        """An index that is named may read sources that the same index, found by looking, may not."""
        return any(
            trust.is_confined(shard.home._replace(found=True), shard.generation.manifest.token, source)
            for shard in self.index.shards
            for source in shard.generation.manifest.sources
        )


def _absolute(paths: list[str]) -> list[str]:
    return list(map(os.path.abspath, paths))
