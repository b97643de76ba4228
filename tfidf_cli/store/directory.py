"""All file I/O of an index. It touches only what has a name of our own making, directly inside the folder."""

import atexit
import errno
import gc
import mmap
import os
import re
import sys
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from stat import S_ISREG
from typing import TypeVar

from tfidf_cli.errors import DamagedIndexError, damaged

MANIFEST = "manifest"
MANIFEST_COPY = "manifest.copy"  # read only by a repair
LOCK = "lock"
GITIGNORE = ".gitignore"
OPENED = "opened-"  # and a document's key: a folder with the copy that `open` gave to a viewer

_DISPOSABLE = r"[0-9a-f]{16}\.(?:segment|catalog|cache|tmp)|resume"
_VECTORS = r"[0-9a-f]{16}(?:(?:-[0-9a-f]{16}){2}\.vectors|\.embedded)"
# An index may come from a cloned repository, where any name could be a link to somewhere else.
_OPEN_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_NOT_PLAIN = "Delete it, and run `tfidf check --repair`."
_PAUSES = (0.001, 0.005, 0.02, 0.1, 0.4, 1.0)  # seconds
_FEW_DESCRIPTORS, _MANY_DESCRIPTORS = 128, 10_240  # macOS starts with a limit of 256, and may refuse one above this

_Outcome = TypeVar("_Outcome")
_undeleted: set[str] = set()


def new_name(kind: str) -> str:
    return f"{os.urandom(8).hex()}.{kind}"


def is_disposable(name: str) -> bool:
    """Whether a file is one of ours that may be deleted once no manifest needs it."""
    return re.fullmatch(_DISPOSABLE, name) is not None


def holds_vectors(name: str) -> bool:
    """Whether a file is one of those that `store.vectors` looks after. No manifest names them."""
    return name.endswith((".vectors", ".embedded")) and re.fullmatch(_VECTORS, name) is not None


def is_ours(name: str) -> bool:
    return name in (MANIFEST, MANIFEST_COPY, LOCK, GITIGNORE) or is_disposable(name) or holds_vectors(name)


def give_to_owner(descriptor: int, folder: str) -> None:
    """Give what root has just made in a folder to that folder's owner, who could not open it otherwise."""
    if sys.platform != "win32" and os.geteuid() == 0 and (owner := os.stat(folder)).st_uid:
        with suppress(PermissionError):  # some file systems have no owners
            os.fchown(descriptor, owner.st_uid, owner.st_gid)


def make_folders(path: str) -> None:
    """Make a private folder, and any that are missing above it, for the owner of the folder that holds them."""
    if not os.path.isdir(path) and (parent := os.path.dirname(path)) != path:
        make_folders(parent)
        with suppress(FileExistsError):
            os.mkdir(path, 0o700)
            if sys.platform != "win32":
                descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | _OPEN_FLAGS)
                try:
                    give_to_owner(descriptor, parent)
                finally:
                    os.close(descriptor)


class Directory:
    def __init__(self, path: str) -> None:
        self.path = path

    def path_of(self, name: str) -> str:
        if not is_ours(name):
            raise damaged(self.path, f"names {name!r}, which is no index file")
        return os.path.join(self.path, name)

    def names(self) -> list[str]:
        return os.listdir(self.path)

    def map(self, name: str) -> "mmap.mmap | bytes":
        """The file's bytes, read only when they are touched. Raises FileNotFoundError."""
        with open(self._open(name), "rb", buffering=0) as file:
            if file.fileno() > _FEW_DESCRIPTORS:  # each map keeps one
                _allow_many_descriptors()
            size = os.fstat(file.fileno()).st_size
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if size else b""

    def read(self, name: str) -> bytes:
        with open(self._open(name), "rb", buffering=0) as file:
            return file.readall()

    def write(self, name: str, blocks: "Iterable[bytes | memoryview]") -> None:
        """Create a file that only its owner can read. It must not exist."""
        with open(os.open(self.path_of(name), os.O_WRONLY | os.O_CREAT | os.O_EXCL | _OPEN_FLAGS, 0o600), "wb") as file:
            give_to_owner(file.fileno(), self.path)
            file.writelines(blocks)

    def sync_file(self, name: str) -> None:
        _sync(self.path_of(name), os.O_RDWR | _OPEN_FLAGS)

    def sync_names(self) -> None:
        # Windows can't open a folder, and journals renames by itself.
        if sys.platform != "win32":
            try:
                _sync(self.path, os.O_RDONLY, through_drive=True)
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems have no such call
                    raise

    def replace(self, source: str, target: str) -> None:
        _patiently(lambda: os.replace(self.path_of(source), self.path_of(target)))

    def delete(self, name: str) -> None:
        path = self.path_of(name)
        try:
            with suppress(FileNotFoundError, IsADirectoryError):
                os.unlink(path)
        except PermissionError:
            # Windows refuses while the file is mapped, as it still is by the writer itself. If another process has
            # it too, the next commit tries again. These random names are never used again.
            if name.endswith((".segment", ".catalog", ".cache")):
                if not _undeleted:
                    atexit.register(_delete_once_unmapped)
                _undeleted.add(path)

    def delete_copies(self, keys: Container[int] | None = None) -> None:
        """Delete the copies that `open` made of the files with these keys, or of all files. No link is followed."""
        for name in self.names():
            match = name.startswith(OPENED) and re.match(OPENED + "([0-9]+)-", name)
            if match and (keys is None or int(match[1]) in keys):
                from shutil import rmtree

                rmtree(os.path.join(self.path, name), ignore_errors=True)

    @contextmanager
    def lock_file(self) -> Iterator[Callable[[], bool]]:
        """Give a function that tries to take the lock, which lasts until the end. filelock takes 50 ms to import."""
        with suppress(FileExistsError):
            self.write(LOCK, [])
        with open(os.open(self.plain_path(LOCK), os.O_RDWR | _OPEN_FLAGS), "rb", buffering=0) as file:
            try:
                yield lambda: _set_lock(file.fileno(), True)
            finally:
                _set_lock(file.fileno(), False)  # a process that was forked meanwhile would keep it

    def plain_path(self, name: str) -> str:
        """The path of a file that, if it exists, is no link, folder or device."""
        path = self.path_of(name)
        # One look, since a writer may delete the file between two.
        with suppress(FileNotFoundError):
            if not S_ISREG(os.lstat(path).st_mode):
                raise DamagedIndexError(f"The index is damaged: {path} is not a plain file.", _NOT_PLAIN)
        return path

    def _open(self, name: str) -> int:
        return _patiently(lambda: os.open(self.plain_path(name), os.O_RDONLY | _OPEN_FLAGS))


def _set_lock(descriptor: int, is_held: bool) -> bool:
    with suppress(BlockingIOError, PermissionError):
        if os.name == "nt":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK if is_held else msvcrt.LK_UNLCK, 1)  # type: ignore[attr-defined, unused-ignore]
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if is_held else fcntl.LOCK_UN)  # type: ignore[attr-defined, unused-ignore]
        return True
    return False


def _patiently(act: Callable[[], _Outcome]) -> _Outcome:
    """Windows refuses to replace a file while a reader or a virus scanner has it open, and the other way round."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            return act()
        time.sleep(pause)
    return act()


def _sync(path: str, flags: int, through_drive: bool = False) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin" and through_drive:
            import fcntl

            # There fsync stops at the drive's cache. This empties it of everything that was synced before.
            with suppress(OSError):  # not every file system can
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


def _allow_many_descriptors() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _MANY_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _MANY_DESCRIPTORS)
        if 0 <= soft < wanted:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _delete_once_unmapped() -> None:
    gc.unfreeze()
    gc.collect()  # an old snapshot refers to itself through its caches
    for path in _undeleted:
        with suppress(OSError):
            os.unlink(path)
