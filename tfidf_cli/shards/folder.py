"""An index folder, and the shards that hold its documents.

An ordinary index is its own only shard. A sharded one keeps just the sources and settings in its own manifest, the
head, and has an ordinary index `shard-I-of-N` inside it for the documents whose key leaves the remainder I by N.
"""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from tfidf_cli.errors import DamagedIndexError, InputError, NoIndexError, TfidfError, WriteError, damaged
from tfidf_cli.segment.schema import ROW_KEY
from tfidf_cli.store.directory import MANIFEST, Directory
from tfidf_cli.store.home import Home, PathLike
from tfidf_cli.store.manifest import Manifest, Settings, read_manifest
from tfidf_cli.sync import local
from tfidf_cli.sync.local import LocalIndex
from tfidf_cli.sync.report import Observer, Report

if TYPE_CHECKING:
    from tfidf_cli.search.searcher import Searcher
    from tfidf_cli.shards.sharding import Order

SHARD_NAME = r"shard-(0|[1-9][0-9]*)-of-([1-9][0-9]*)"


class Workers(Protocol):
    """Other processes that see the same storage, and do the shards' work. `tfidf_cli.cluster.Cluster` is one."""

    def update(self, orders: "list[Order]") -> list[Report]: ...

    def searcher(self, plain: "Searcher", sizes: tuple[int, ...], is_local: bool) -> "Searcher": ...


def home_at(path: PathLike, found: bool = False) -> Home:
    """The home of an index, or of one shard, which then keeps to its share and names files as its head does."""
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not (isinstance(name, str) and name) or "\0" in name:
        raise InputError(f"{name!r:.80} is not the path of an index.", "Name a folder, such as .tfidf.")
    home = Home.at(path, found)
    real = os.path.realpath(home.path) if os.path.islink(home.path) else home.path
    head, name = os.path.split(real)
    match = name.startswith("shard-") and re.fullmatch(SHARD_NAME, name)
    if match and os.path.isfile(os.path.join(head, MANIFEST)):
        return Home(real, os.path.dirname(head), found, (int(match[1]), int(match[2])))
    return home


def shard_homes(head: Home, count: int) -> list[Home]:
    return [
        head._replace(path=os.path.join(head.path, f"shard-{number}-of-{count}"), shard=(number, count))
        for number in range(count)
    ]


def stray_shards(head: Directory, count: int) -> list[str]:
    """Return the paths of the shards in a folder that belong to another number of them."""
    names = [name for name in head.names() if name.startswith("shard-") and not name.endswith(f"-of-{count}")]
    return [os.path.join(head.path, name) for name in names if re.fullmatch(SHARD_NAME, name)]


def open_shard(home: Home, head: Manifest) -> LocalIndex:
    # The head may have come with a cloned repository, and we write to its shards.
    if os.path.islink(home.path):
        raise damaged(home.path, "is a symlink, which could lead anywhere")
    try:
        shard = LocalIndex(home)
    except (NoIndexError, OSError) as error:
        raise unreadable_shard(home, error) from error
    first_keys = [key for segment in shard.generation.segments for key in segment.column(ROW_KEY)[:1] if key]
    if shard.manifest.token != head.token or not all(map(home.holds, first_keys)):
        raise damaged(home.path, "holds another shard or index")
    return shard


def unreadable_shard(home: Home, error: NoIndexError | OSError) -> TfidfError:
    """Only a shard that is gone counts as damage, since a repair replaces it."""
    cause = error.__cause__ or error
    message = f"Can't read the shard {home.path}: {getattr(cause, 'strerror', None) or cause}."
    if isinstance(cause, FileNotFoundError | NotADirectoryError):
        return DamagedIndexError(message, "Bring it back, or run `tfidf check --repair` to build it again.")
    return TfidfError(message, "Check its permissions, its storage and the limit on open files.")


class IndexFolder:
    """Not for use by several threads at once."""

    def __init__(self, home: Home) -> None:
        self.head = LocalIndex(home)
        self.shards: list[LocalIndex] = []
        self.follow_head()

    @property
    def manifest(self) -> Manifest:
        return self.head.manifest

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    @property
    def is_latest(self) -> bool:
        indexes = dict.fromkeys([self.head, *self.shards])
        return all(read_manifest(each.generation.directory).commit == each.manifest.commit for each in indexes)

    @property
    def is_sharded(self) -> bool:
        return self.manifest.shards > 1

    @property
    def has_lagging_shards(self) -> bool:
        """Whether a shard has yet to adopt the head's sources and settings."""
        return any(shard.manifest.plan() != self.manifest.plan() for shard in self.shards)

    def refresh(self, observer: Observer, workers: Workers | None, jobs: int | None, wait: bool) -> Report:
        """Follow the disk. Another writer may replace the shards at any step, and the new ones are then refreshed."""
        timeout = None if wait else local.PATIENCE_SECONDS
        while True:
            if self.is_sharded or workers:
                self.reload()
            before = self.manifest
            try:
                if before.shards == 1 and workers is None:
                    report = self.head.refresh(observer, jobs, timeout)
                    self.follow_head()
                else:
                    from tfidf_cli.shards.sharding import FolderWriter

                    report = FolderWriter(self, observer, workers, jobs).refresh(timeout)
            except TfidfError:
                if before.shards == 1 or read_manifest(self.head.generation.directory).commit == before.commit:
                    raise
            else:
                if self.manifest.shards == before.shards:
                    return report

    def erase_deleted(self, observer: Observer) -> None:
        """Erase what is due, and any shards that were left by a change of their number that was stopped."""
        with suppress(OSError):  # as when the shards have just been replaced
            for each in dict.fromkeys([self.head, *self.shards]):
                each.erase_deleted(observer)
            if stray_shards(self.head.generation.directory, self.manifest.shards):
                from tfidf_cli.shards.sharding import FolderWriter

                with suppress(WriteError):
                    FolderWriter(self, observer, None, None).sweep()
        self.follow_head()

    def reload(self) -> None:
        """Move to the head's last commit, and the shards that it names."""
        self.head.reload()
        self.follow_head()

    def follow_head(self) -> None:
        while self.is_sharded:
            manifest = self.manifest
            if len(self.shards) == manifest.shards and self.shards[0].manifest.token == manifest.token:
                return
            try:
                self.shards = [open_shard(home, manifest) for home in shard_homes(self.head.home, manifest.shards)]
            except DamagedIndexError:
                # A writer deletes shards only after it has committed a head without them.
                self.head.reload()
                if self.manifest.commit == manifest.commit:
                    raise
        self.shards = [self.head]

    def reload_shards(self) -> None:
        for shard in self.shards:
            try:
                shard.reload()
            except (NoIndexError, OSError) as error:
                raise unreadable_shard(shard.home, error) from error
