"""Where an index lives: finding and creating its folder, and naming files from its parent folder."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from tfidf_cli.errors import DamagedIndexError, InputError, NoIndexError, WriteError
from tfidf_cli.store.directory import GITIGNORE, LOCK, MANIFEST, MANIFEST_COPY, OPENED, Directory, is_ours
from tfidf_cli.store.manifest import RESUME

PathLike = str | os.PathLike[str]
FOLDER = ".tfidf"
_IGNORES_CASE = sys.platform in ("darwin", "win32")  # as their file systems do by default
_SYSTEM_LITTER = (".DS_Store", "._", "Thumbs.db", "desktop.ini", ".nfs", ".fuse_hidden")  # how the names start


class Home(NamedTuple):
    path: str  # of the index's folder; absolute
    root: str  # the folder from which files are named
    found: bool = False  # by looking, rather than named by the user, so it may have come with a cloned repository
    shard: tuple[int, int] = (0, 1)  # it holds the documents whose key leaves this remainder by this divisor

    @classmethod
    def at(cls, path: PathLike, found: bool = False) -> "Home":
        """`path` is an index's folder, or the folder that holds a `.tfidf`, which then counts as found by looking."""
        absolute = _as_on_disk(os.path.abspath(path))
        if not os.path.lexists(os.path.join(absolute, MANIFEST_COPY)) and (inner := _index_in(absolute)):
            absolute, found = inner, True
        return cls(absolute, os.path.dirname(absolute), found)

    def holds(self, key: int) -> bool:
        """Return whether the document with this key belongs here."""
        return key % self.shard[1] == self.shard[0]

    def name_of(self, path: PathLike) -> str:
        """A path inside the root is named from it, so that the two can move together. Any other stays absolute."""
        absolute = _as_on_disk(os.path.abspath(path))
        inside = _inside(absolute, self.root) or _inside(os.path.realpath(absolute), os.path.realpath(self.root))
        return (inside or absolute).replace(os.sep, "/")

    def path_of(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.root, name))

    def id_of(self, name: str) -> str:
        folder, slash, base = name.rpartition("/")
        return _id_prefix(folder + slash, self.root) + base

    def ids_of(self, names: str) -> str:
        """`id_of` for many names at once, each of which follows a NUL."""
        folder, below, steps = self.root, "", ""
        while folder != below:
            names = names.replace("\0" + os.path.join(folder, "").replace(os.sep, "/"), "\0" + steps)
            folder, below, steps = os.path.dirname(folder), folder, steps + "../"
        return names

    def contains(self, path: str) -> bool:
        return _inside(os.path.realpath(path), os.path.realpath(self.root)) is not None


def _as_on_disk(path: str) -> str:
    """Return the path as the folders spell it: with their accents, composed or not, and their case if it is ignored."""
    if os.path.dirname(path) == path or (not _IGNORES_CASE and (path.isascii() or os.path.lexists(path))):
        return path
    from unicodedata import normalize

    def plain(name: str) -> str:
        return normalize("NFD", name).casefold() if ignores_case else normalize("NFD", name)

    folder, name = os.path.split(path)
    folder = _as_on_disk(folder)
    ignores_case = os.path.lexists(os.path.join(folder, name))
    with suppress(OSError, ValueError):
        if name not in (names := _names_in(folder, os.stat(folder).st_mtime_ns)):
            name = next((each for each in names if plain(each) == plain(name)), name)
    return os.path.join(folder, name)


@lru_cache(maxsize=64)
def _names_in(folder: str, _as_of: int) -> frozenset[str]:
    return frozenset(os.listdir(folder))


@lru_cache(maxsize=1024)
def _id_prefix(folder: str, root: str) -> str:
    """Working out a relative path is slow, and neighbours share their folder's."""
    return relative_path(folder, root).replace(os.sep, "/") + "/" if os.path.isabs(folder) else folder


def _inside(path: str, folder: str) -> str | None:
    prefix = folder.rstrip(os.sep) + os.sep
    return "." if path == folder else path[len(prefix) :] if path.startswith(prefix) else None


def relative_path(path: str, start: str = ".") -> str:
    try:
        return os.path.relpath(path, start)
    except ValueError:  # on another Windows drive
        return path


def name_within(source: str, path: str) -> str:
    """The name of a file, given its source's name and its path in that source."""
    return path if source == "." else f"{source.rstrip('/')}/{path}" if path else source


def prefix_length(name: str, sources: Iterable[str]) -> int:
    """How much of an absolute name leads to the innermost source that holds it. A file keeps its last step."""
    if not os.path.isabs(name):
        return 0
    folders = [source.rstrip("/") + "/" for source in sources]
    return min(max((len(each) for each in folders if f"{name}/".startswith(each)), default=0), name.rfind("/") + 1)


def find_index(start: PathLike = ".") -> str | None:
    """The nearest index folder at or above `start`, no higher than the root of a git repository."""
    folder = os.path.abspath(start)
    while not (found := _index_in(folder)):
        parent = os.path.dirname(folder)
        if parent == folder or os.path.exists(os.path.join(folder, ".git")):
            break
        folder = parent
    return found


def _index_in(folder: str) -> str | None:
    path = os.path.join(folder, FOLDER)
    if os.path.islink(path):
        raise NoIndexError(f"{path} is a symlink, which could lead anywhere.", "To use it, name it with --index.")
    return path if os.path.isdir(path) else None


def prepare_folder(directory: Directory) -> None:
    """Make the folder if need be, readable only by its owner and ignored by git. One with other things is refused."""
    try:
        os.makedirs(directory.path, 0o700, exist_ok=True)
        if others := [name for name in directory.names() if not _is_index_file(directory, name)]:
            raise InputError(
                f"{directory.path} holds other things, such as {min(others)}.",
                "Name an empty or new folder for the index.",
            )
        with suppress(FileNotFoundError):
            if not directory.read(GITIGNORE):  # an earlier attempt was stopped midway
                directory.delete(GITIGNORE)
        with suppress(FileExistsError):
            directory.write(GITIGNORE, [b"*\n"])
            directory.sync_file(GITIGNORE)
        os.chmod(directory.path, 0o700)
    except OSError as error:
        raise WriteError(
            f"Can't make an index in {directory.path}: {error.strerror}.", "Name another folder."
        ) from error


def _is_index_file(directory: Directory, name: str) -> bool:
    """Fixed names such as `manifest` could be the user's own files, so those are judged by their content."""
    if name not in (MANIFEST, RESUME, LOCK, GITIGNORE):
        return is_ours(name) or name.startswith((OPENED, *_SYSTEM_LITTER))
    try:
        start = directory.map(name)[:32]
    except DamagedIndexError:
        return False
    except FileNotFoundError:  # another writer has just finished with it
        return True
    return start in (b"", b"*\n") or b"tfidf-manifest" in start
