"""Telling whether a file has changed: cheaply by its signature, and surely by a digest of its bytes."""

import os
import time
from operator import attrgetter
from stat import S_ISREG

from xxhash import xxh3_64

from tfidf_cli.store.catalog import UNSEEN

# On POSIX the ctime moves with every write, even one that restores the size and the mtime.
IDENTITY = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
ABSENT = 1
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_100_000_000  # file systems that keep whole seconds; FAT keeps every other one
_READ_SIZE = 1 << 20


def settled_signature(stat: os.stat_result | None, read_since: int | None = None) -> int:
    """A number that will differ after any later change.

    A change in the same clock tick would leave the times as they are, so a file that recent gets UNSEEN instead,
    and is compared by content next time. `read_since` is when its reading began, if that came before this call.
    """
    if stat is None:
        return ABSENT
    changed = stat.st_ctime_ns if os.name == "posix" else stat.st_mtime_ns
    tick = _FINE_TICK_NS if changed % 10_000_000 else _COARSE_TICK_NS
    now = time.time_ns()
    return UNSEEN if (read_since or now) - tick < changed < now + tick else hash(IDENTITY(stat))


def stat_of(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def signatures(paths: list[str]) -> list[int]:
    """The signature of each path as it is now."""
    found: list[int] = []
    remaining = map(hash, map(IDENTITY, map(os.stat, paths)))
    # The chain of maps runs with no Python code per file, and carries on after the path that raised.
    while len(found) < len(paths):
        try:
            found.extend(remaining)
        except (OSError, ValueError):
            found.append(ABSENT)
    return found


class Digest:
    """A running hash of a file's first `size` bytes."""

    def __init__(self, start: "Digest | None" = None) -> None:
        self._state: xxh3_64 = start._state.copy() if start else xxh3_64()
        self.size: int = start.size if start else 0

    @property
    def value(self) -> int:
        return self._state.intdigest() >> 1

    def update(self, data: bytes) -> None:
        self._state.update(data)
        self.size += len(data)


def digests(path: str, *sizes: int) -> list[Digest]:
    """Return the digest of the file up to each of these ascending sizes, and then whole. It is [] on a failure."""
    running, found = Digest(), []
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
        try:
            stat = os.fstat(descriptor)
            for stop in (*sizes, stat.st_size) if S_ISREG(stat.st_mode) else ():
                while running.size < stop and (data := os.read(descriptor, min(_READ_SIZE, stop - running.size))):
                    running.update(data)
                found.append(Digest(running))
        finally:
            os.close(descriptor)
    except OSError:
        return []
    return found


def content_of(path: str) -> tuple[int, int]:
    """Return the file's digest and size. The digest is UNSEEN if it can't be read."""
    return next(((whole.value, whole.size) for whole in digests(path)), (UNSEEN, 0))
