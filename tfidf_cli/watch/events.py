"""Asking the system whether anything has happened in a set of folders.

Only an exact answer will do, since a search trusts a "no". inotify gives one: it queues an event before the call that
caused it returns, and says when its queue has overflowed. Portable wrappers relay events through a thread, which can
be late or drop some, so where there is no inotify the caller scans.
"""

import errno
import os
import re
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress

HAS_EVENTS = sys.platform == "linux"
_SHARED_FILE_SYSTEMS = ("nfs", "cifs", "smb", "9p", "fuse.", "virtiofs", "vboxsf", "ceph", "lustre", "afs", "gpfs")
_LIMITS = {errno.ENOSPC: "fs.inotify.max_user_watches", errno.EMFILE: "fs.inotify.max_user_instances"}


class EventsLost(Exception):
    """The system can't, or can no longer, report every change."""


class Events:
    """A subscription to `folders`, all of which lie in `roots`. Paths are real ones. Raises EventsLost."""

    def __init__(self, roots: Iterable[str], folders: Iterable[str]) -> None:
        from inotify_simple import INotify, flags, masks

        if any(map(_is_shared, roots)):
            raise EventsLost("other machines can change this file system")
        # After any of these, some folder may be without its watch.
        self._unsettling = flags.ISDIR | flags.MOVE_SELF | flags.IGNORED | flags.Q_OVERFLOW
        changes = masks.MOVE | flags.MOVE_SELF | flags.CREATE | flags.DELETE | flags.MODIFY | flags.ATTRIB
        self._folders: dict[int, str] = {}
        try:
            with ExitStack() as cleanup:
                self._queue = cleanup.enter_context(INotify())
                # Parents come first, so that one reports it if a folder that can't be watched now becomes watchable.
                for folder in sorted(folders):
                    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                        self._folders[self._queue.add_watch(folder, changes | flags.CLOSE_WRITE)] = folder
                cleanup.pop_all()
        except OSError as error:
            limit = _LIMITS.get(error.errno or 0)
            raise EventsLost(f"the limit {limit} is reached" if limit else str(error)) from error

    def close(self) -> None:
        self._queue.close()

    def happened(self) -> list[str]:
        """The paths that have changed since the last call. After EventsLost, subscribe again."""
        events = self._queue.read(timeout=0)
        if any(event.mask & self._unsettling for event in events):
            raise EventsLost("folders have changed")
        return [os.path.join(self._folders[event.wd], event.name) for event in events]


def _is_shared(root: str) -> bool:
    """Whether the folder is on, or holds, a network file system, as far as the system lists its mounts."""
    kinds: dict[str, str] = {}
    with suppress(OSError), open("/proc/self/mounts", errors="surrogateescape") as mounts:
        for _, point, kind, *_ in map(str.split, mounts):
            kinds[os.path.join(re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), point), "")] = kind
    root = os.path.join(root, "")
    holder = max(filter(root.startswith, kinds), key=len, default=None)
    reached = (kind for point, kind in kinds.items() if point == holder or point.startswith(root))
    return any(kind.startswith(_SHARED_FILE_SYSTEMS) for kind in reached)
