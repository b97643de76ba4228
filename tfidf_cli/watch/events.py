"""Asking the system whether anything has happened in a set of folders."""

import os
import re
import sys
import tempfile
import time
from contextlib import suppress

from watchfiles._rust_notify import RustNotify, WatchfilesRustInternalError

_MARKER_SECONDS = 0.2
_NEVER_MS = 1 << 31
_SHARED_FILE_SYSTEMS = ("nfs", "cifs", "smb", "9p", "fuse.", "virtiofs", "vboxsf", "ceph", "lustre", "afs", "gpfs")


class EventsLost(Exception):
    """The system can't, or can no longer, report every change."""


class Events:
    """A subscription to `folders`, all of which lie in `roots`. Paths are real ones. Raises EventsLost."""

    def __init__(self, roots: list[str], folders: frozenset[str]) -> None:
        if any(_is_shared(root) for root in roots):
            raise EventsLost("other machines can change this file system")
        self.folders = folders
        # Linux spends a watch on every folder, so it is given just those that are indexed. Others watch whole trees.
        by_tree = sys.platform != "linux"
        paths = roots if by_tree else [folder for folder in folders if os.access(folder, os.R_OK)]
        try:
            self._markers = tempfile.TemporaryDirectory(prefix="tfidf-markers-")
            self._marker_folder = os.path.realpath(self._markers.name)
            # `watchfiles.watch` would subscribe only at its first wait, which is too late to scan after.
            self._notify = RustNotify([self._marker_folder, *paths], False, False, _NEVER_MS, by_tree, False)
        except (OSError, UnicodeError, WatchfilesRustInternalError) as error:
            raise EventsLost(str(error).partition(" about ")[0].rstrip(".")) from error
        self._markers_made = 0

    def close(self) -> None:
        self._notify.close()
        self._markers.cleanup()

    def delivered(self) -> set[str]:
        """The paths that are known to have changed since the last call. Later changes may be on their way."""
        return self._indexed(self._take())

    def until_now(self) -> set[str]:
        """Every path that has changed since the last call. Events keep their order, so a marker's comes last."""
        self._markers_made += 1
        marker = os.path.join(self._marker_folder, str(self._markers_made))
        deadline, paths = time.monotonic() + _MARKER_SECONDS, set[str]()
        try:
            open(marker, "xb").close()
            while marker not in paths and time.monotonic() < deadline:
                paths |= self._take()
            os.unlink(marker)
        except OSError as error:
            raise EventsLost(str(error)) from error
        if marker not in paths:
            raise EventsLost("events are late")
        return self._indexed(paths)

    def _take(self) -> set[str]:
        try:
            changes = self._notify.watch(debounce_ms=1, step_ms=0, timeout_ms=1, stop_event=None)
        except (OSError, WatchfilesRustInternalError) as error:  # such as for a name that is not UTF-8
            raise EventsLost(str(error)) from error
        if changes == "signal":
            raise KeyboardInterrupt
        return set() if isinstance(changes, str) else {path for _, path in changes}

    def _indexed(self, paths: set[str]) -> set[str]:
        return {path for path in paths if path in self.folders or os.path.dirname(path) in self.folders}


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
