"""The index that the server answers from: opened on the first call, and built then if a repository has none."""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import Protocol

from tfidf_cli.errors import IndexExistsError, NoIndexError
from tfidf_cli.index import Index
from tfidf_cli.store.home import FOLDER
from tfidf_cli.sync.report import Observer, Report


class Refresher(Protocol):
    index: Index

    def refresh(self) -> Report: ...


class Workspace(ExitStack):
    """Any thread may call it. `paths` name indexes, and none means the nearest. `follow` keeps one fresh."""

    def __init__(self, paths: list[str], follow: Callable[[Index], AbstractContextManager[Refresher]]) -> None:
        super().__init__()
        self._paths, self._follow = paths, follow
        self._follower: Refresher | None = None
        self._lock = threading.Lock()

    def fresh(self, observer: Observer) -> tuple[Index, list[str]]:
        """Return the index with every change made so far, and what the agent should know about it."""
        with self._lock:
            notes: list[str] = []
            if self._follower and not os.path.isdir(self._follower.index.path):  # as after `git clean -x`
                self._follower = None
                self.close()
            if self._follower is None:
                index, notes = self._open(observer)
                self._follower = self.enter_context(self._follow(index))
            index = self._follower.index
            index.observer = observer
            report = self._follower.refresh()
            index.observer = Observer()
        notes += [f"The source {path} is missing, and is left out." for path in report.missing]
        return index, notes + [f"{report.not_saved} Files that have changed are left out."] * bool(report.not_saved)

    def _open(self, observer: Observer) -> tuple[Index, list[str]]:
        root = self._repository()

        def existing() -> Index:
            named = root / FOLDER if root else self._paths
            return Index.open(named, observer=observer) if self._paths else Index.find(observer=observer)

        try:
            index = existing()
        except NoIndexError as error:
            if root is None:
                advice = (
                    "One is built unasked only in a git repository other than the home folder. Ask the user to run"
                    " `tfidf index .` in the folder to search, and if it is another, to register this server as"
                    " `tfidf mcp --index FOLDER`."
                )
                raise NoIndexError(error.cause, advice) from None
            with suppress(IndexExistsError):  # another agent's server has just made it
                Index.create(root / FOLDER)
            index = existing()
        # The first build may also have been started, and stopped, by an earlier server.
        is_new = not any(shard.manifest.generation or shard.manifest.sources for shard in index.shards)
        if not (is_new and root and root.samefile(index.home.root)):
            return index, []
        index.add_paths([root])
        return index, [f"Indexed {root} into {FOLDER}, which git ignores."]

    def _repository(self) -> Path | None:
        """Return the root of the repository that was named, or that we are in. Dotfiles can make one of a home."""
        named = [Path(os.path.abspath(path)) for path in self._paths]
        places = [path.parent if path.name == FOLDER else path for path in named] or [Path.cwd(), *Path.cwd().parents]
        root = next((place for place in places if (place / ".git").exists()), None)
        is_too_wide = root is None or Path(os.path.expanduser("~")).resolve().is_relative_to(root.resolve())
        return None if is_too_wide or len(named) > 1 else root
