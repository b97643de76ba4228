"""Keeping a long-lived index fresh, without scanning when the system says that nothing has changed."""

import gc
import os
import threading
import time
from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple, Self

from tfidf_cli.index import Index
from tfidf_cli.store.catalog import SourceCatalog
from tfidf_cli.store.generation import Generation
from tfidf_cli.store.manifest import Source
from tfidf_cli.sync.fingerprints import IDENTITY, stat_of
from tfidf_cli.sync.report import Report
from tfidf_cli.watch.events import HAS_EVENTS, Events, EventsLost

# A write raises no event if it goes through an open memory map, or through a hard link elsewhere. So a small index is
# scanned for every search. In a large one, each search looks at the files that have such links or have changed lately,
# and a scan now and then finds the rest.
_ALWAYS_SCANNED_FILES = 2_000
_RECENT_FILES = 200
_RESCAN_SECONDS = 30.0
_TRUST_SECONDS = 120.0  # while searches keep coming, that scan is put off for up to this long
_LULL_SECONDS = 3.0
_RETRY_SECONDS = 30.0
_SETTLE_SECONDS = 2.0  # the longest wait for a burst of changes to end
_POLL_SECONDS = 2.0  # between scans when there are no events to go by, unless scans are slow
_REST_PER_POLL = 20
_REST_PER_SCAN = 4  # a file that never stops changing takes at most a fifth of a core


class _Coverage(NamedTuple):
    """What has to be watched for a scan's result to stand."""

    roots: list[str]
    folders: frozenset[str]
    files: list[str]  # whose events the folders may not bring: single sources, and ignore rules from elsewhere


class Follower:
    """Any thread may call it. Whenever events are in doubt, it scans."""

    def __init__(self, index: Index, *, use_events: bool = True) -> None:
        self.index = index
        self.obstacle: str | None = None  # why every call has to scan, if it does
        self._use_events = use_events and HAS_EVENTS
        self._lock = threading.Lock()
        self._events: Events | None = None
        self._coverage = _coverage(index)
        self._states: list[object] = []  # of the coverage's roots and files, before the last scan
        self._generations: list[Generation] = []  # that the last scan left
        self._linked: list[str] | None = None
        self._recent: list[str] = []
        self._restless: dict[str, object] = {}  # the state of each of those two kinds of file, before the last scan
        self._is_dirty, self._is_unsaved = True, False
        self._scanned_at = self._scan_seconds = self._quiet_at = self._retry_at = self._asked_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._unsubscribe()

    def refresh(self) -> Report:
        """As `Index.refresh`: on return, the index has every change that was made before the call."""
        with self._lock:
            self._asked_at = time.monotonic()
            self._take_events()
            if self._trusts_events() and not self._is_behind(_TRUST_SECONDS):
                return Report()
            return self._scan()

    def tend(self) -> Report:
        """Call this now and then, so that `refresh` seldom has anything left to do."""
        with self._lock:
            is_busy = self._take_events()
            rested = time.monotonic() - self._scanned_at - min(_REST_PER_SCAN * self._scan_seconds, _RESCAN_SECONDS)
            if self.is_in_demand:
                trust = _TRUST_SECONDS
            elif self._events and not self.obstacle:
                trust = _RESCAN_SECONDS
            else:
                trust = max(_POLL_SECONDS, _REST_PER_POLL * self._scan_seconds)
            if not is_busy:
                self._quiet_at = time.monotonic()
            is_settling = is_busy and time.monotonic() - self._quiet_at < _SETTLE_SECONDS
            if is_settling or rested < 0 or not self._is_behind(trust):
                return Report()
            return self._scan()

    @property
    def is_in_demand(self) -> bool:
        """Whether a search came so lately that the next may be near."""
        return time.monotonic() - self._asked_at < _LULL_SECONDS

    @property
    def is_as_committed(self) -> bool:
        """Whether the index in memory is just what opening it again would give."""
        return not self._is_unsaved and self.index.is_latest

    def _trusts_events(self) -> bool:
        return (
            bool(self._events and not self.obstacle)
            and sum(len(known.files) for _, _, known in _sources(self.index)) > _ALWAYS_SCANNED_FILES
            and list(map(_state, self._restless)) == list(self._restless.values())
        )

    def _is_behind(self, trust_seconds: float) -> bool:
        return (
            self._is_dirty
            or time.monotonic() - self._scanned_at > trust_seconds
            or not self.is_as_committed
            or self._generations != [shard.generation for shard in self.index.shards]
            or self._states != _states(self._coverage)
        )

    def _take_events(self) -> bool:
        try:
            paths = self._events.happened() if self._events else []
        except EventsLost:
            self._unsubscribe()
            return True
        if paths:
            self._is_dirty, self._recent = True, [*dict.fromkeys(paths[::-1] + self._recent)][:_RECENT_FILES]
        return bool(paths)

    def _scan(self) -> Report:
        """The subscription comes first, so that any change is either seen by the scan or reported after it."""
        started = time.monotonic()
        states, roots = _states(self._coverage), len(self._coverage.roots)
        if states[:roots] != self._states[:roots]:
            self._unsubscribe()
        if self._events is None and self._use_events and started >= self._retry_at:
            self._subscribe()
        self._is_dirty, self._states = False, []  # the states stay unknown if the scan fails
        if self._events and self._linked is None:
            self._linked, self._recent = _linked_and_newest(self.index)
        self._restless = {path: _state(path) for path in (*(self._linked or ()), *self._recent)}
        report = self.index.refresh()
        self._states, self._scanned_at, self._is_unsaved = states, time.monotonic(), bool(report.not_saved)
        generations = [shard.generation for shard in self.index.shards]
        if generations != self._generations:
            self._generations = generations
            gc.collect()  # an old snapshot refers to itself through its caches, and holds deleted files open
        self._scan_seconds = self._scanned_at - started
        if (coverage := _coverage(self.index)) != self._coverage:
            if coverage.folders != self._coverage.folders:
                self._unsubscribe()
            self._coverage, self._is_dirty = coverage, True
        if self._events:
            self.obstacle = _unwatchable(self.index)
        return report

    def _subscribe(self) -> None:
        try:
            self._events = Events(map(os.path.realpath, self._coverage.roots), self._coverage.folders)
        except EventsLost as lost:
            self.obstacle, self._retry_at = str(lost), time.monotonic() + _RETRY_SECONDS

    def _unsubscribe(self) -> None:
        if self._events:
            self._events.close()
        self._events, self._is_dirty = None, True


def _sources(index: Index) -> Iterator[tuple[Source, str, SourceCatalog]]:
    """Each with its path and its catalog."""
    for shard in index.shards:
        for source in shard.generation.manifest.sources:
            known = shard.generation.catalog.get(source.name) or SourceCatalog.empty()
            yield source, shard.home.path_of(source.name), known


def _coverage(index: Index) -> _Coverage:
    roots, folders, files = set[str](), set[str](), set[str]()
    for source, path, known in _sources(index):
        if source.missing or not known.folders:
            files.add(path)
            continue
        roots.add(path)
        real = os.path.realpath(path)
        folders.update(f"{real}/{folder}" if folder else real for folder in known.folders)
        files.update(file for rules in known.rules.values() for file in rules)
    unwatched = [file for file in files if os.path.dirname(file) not in folders or os.path.islink(file)]
    return _Coverage(sorted(roots), frozenset(folders), sorted(unwatched))


def _linked_and_newest(index: Index) -> tuple[list[str], list[str]]:
    paths = [f"{path}/{file}" for _, path, known in _sources(index) for file in known.files]
    found = [(stat.st_mtime_ns, stat.st_nlink, path) for path in paths if (stat := stat_of(path))]
    return [path for _, links, path in found if links > 1], [path for *_, path in nlargest(_RECENT_FILES, found)]


def _unwatchable(index: Index) -> str | None:
    for source, _, _ in _sources(index):
        if source.missing or source.follow:
            return f"the source {source.name} {'is missing' if source.missing else 'follows symlinks'}"
    return None


def _state(path: str) -> object:
    stat = stat_of(path)
    return stat and IDENTITY(stat)


def _states(coverage: _Coverage) -> list[object]:
    roots = [stat and (stat.st_dev, stat.st_ino) for stat in map(stat_of, coverage.roots)]
    return [*roots, *map(_state, coverage.files)]
