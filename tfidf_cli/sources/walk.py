"""Lists the files under a folder that ripgrep would search, one folder at a time."""

import os
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from tfidf_cli.sources.globs import Globs
from tfidf_cli.sources.ignore import MARKERS, Ignores, inherited

NEVER_ENTERED = frozenset({".git", ".jj", ".tfidf"})
DANGLING = "a dangling symlink"
_WINDOWS_HIDDEN, _WINDOWS_JUNCTION = 2, 0xA0000003  # a file attribute, and a reparse tag


class WalkOptions(NamedTuple):
    globs: tuple[str, ...] = ()
    hidden: bool = False
    no_ignore: bool = False
    follow: bool = False


class Listing(NamedTuple):
    folder: str  # relative to the root and "/"-separated; "" for the root
    stat: os.stat_result | None  # taken before listing, so that a change during the listing shows later
    files: list[str]  # the names of the regular files that pass, sorted
    folders: list[str]  # the names of the subfolders that pass, sorted
    rule_files: list[str]  # absolute paths, existing or not, whose change could alter what is ignored here or below
    problems: list[tuple[str, str]]  # (path relative to the root, reason)


class _Place(NamedTuple):
    """A folder, with what it takes from those above it."""

    prefix: str  # relative to the root: "" or ending with a slash
    real: str  # its path with links resolved
    ignores: Ignores
    ancestors: tuple[str, ...]  # their real paths


def everything(folder: str) -> bool:
    return True


class Walker:
    """Walks the absolute folder `root`. Raises InputError for a bad glob.

    Nothing at or below a path in `exclude` is listed. With `confine`, no link is followed out of that folder.
    """

    def __init__(
        self, root: str, options: WalkOptions, exclude: Collection[str] = (), confine: str | None = None
    ) -> None:
        self._root = _with_slash(root)
        self._real_root = _with_slash(os.path.realpath(root))
        self._options = options
        self._globs = Globs(options.globs) if options.globs else None
        self._confine = _with_slash(os.path.realpath(confine)) if confine else None
        # A nested source may exclude the folder that holds it; that must not empty the nested source itself.
        excluded = {_with_slash(form) for path in exclude for form in (path, os.path.realpath(path))}
        self._excluded = tuple(path for path in excluded if not self._real_root.startswith(path))
        self._excluded_names = {path.split("/")[-2] for path in self._excluded}

    def walk(self, descend: Callable[[str], bool] = everything) -> Iterator[Listing]:
        """The root's listing, then depth first that of each subfolder that `descend` accepts when its turn comes."""
        top, inherited_files = self._top()
        pending = [top]
        while pending:
            place = pending.pop()
            if place.prefix and not descend(place.prefix[:-1]):
                continue
            listing, subfolders = self._list(place)
            if not place.prefix:
                listing = listing._replace(rule_files=list(dict.fromkeys(listing.rule_files + inherited_files)))
            yield listing
            pending += reversed(subfolders)

    def why_ignored(self, relative_path: str) -> str | None:
        """Why a walk leaves out this "/"-separated path, which need not exist, or None if it doesn't."""
        place, _ = self._top()
        names = [name for name in relative_path.split("/") if name not in ("", ".")]
        for depth, name in enumerate(names, 1):
            place, _ = self._with_own_rules(place, MARKERS)
            if place.ignores.problem:
                return place.ignores.problem
            path = self._root + place.prefix + name
            is_junction, is_hidden = _windows_marks(partial(os.stat, path))
            is_folder, is_link = depth < len(names) or os.path.isdir(path), is_junction or os.path.islink(path)
            reason = self._rule_against(place, name, is_folder, is_hidden)
            if is_link and not reason:
                reason = self._link_problem(place, name) if self._options.follow else "a symlink (see --follow)"
            if not reason and self._is_excluded(place, name, is_link):
                reason = "part of the index or of another source"
            if not reason and os.path.exists(path) and not (is_folder or os.path.isfile(path)):
                reason = "not a regular file"
            if reason:
                return reason if depth == len(names) else f"its folder {place.prefix}{name} is {reason}"
            place = self._below(place, name, is_link)
        return None

    def _top(self) -> tuple[_Place, list[str]]:
        ignores, files = (Ignores(), []) if self._options.no_ignore else inherited(self._real_root)
        return _Place("", self._real_root, ignores, ()), files

    def _with_own_rules(self, place: _Place, markers: Collection[str]) -> tuple[_Place, list[str]]:
        if self._options.no_ignore or not markers:
            return place, []
        ignores, files = place.ignores.entering(self._real_root + place.prefix, markers)
        return place._replace(ignores=ignores), files

    def _below(self, place: _Place, name: str, is_link: bool) -> _Place:
        return _Place(
            f"{place.prefix}{name}/", _real_path(place, name, is_link), place.ignores, (*place.ancestors, place.real)
        )

    def _list(self, place: _Place) -> tuple[Listing, list[_Place]]:
        folder, stat = place.prefix[:-1], None
        try:
            stat = os.stat(self._root + place.prefix)
            with os.scandir(self._root + place.prefix) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            return Listing(folder, stat, [], [], [], [(folder, f"unreadable folder: {error.strerror}")]), []

        place, rule_files = self._with_own_rules(place, [name for name in MARKERS if name in entries])
        if place.ignores.problem:
            return Listing(folder, stat, [], [], rule_files, [(folder, place.ignores.problem)]), []
        listing, subfolders = Listing(folder, stat, [], [], rule_files, []), []
        for name in sorted(entries):
            entry = entries[name]
            try:
                is_junction, is_hidden = _windows_marks(entry.stat)
                is_link = is_junction or entry.is_symlink()
                if is_link and not self._options.follow:
                    continue
                is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
                if self._rule_against(place, name, is_folder, is_hidden):
                    if is_folder and "cur" in entries and name[0] == "." and name not in NEVER_ENTERED:
                        rule_files.append(f"{place.real}{name}/cur")  # it may be about to become a mail folder
                    continue
                if (is_link or name in self._excluded_names) and self._is_excluded(place, name, is_link):
                    continue
                if is_link and (problem := self._link_problem(place, name)):
                    listing.problems.append((place.prefix + name, problem))
                elif is_folder:
                    listing.folders.append(name)
                    subfolders.append(self._below(place, name, is_link))
                elif entry.is_file():
                    listing.files.append(name)
            except OSError as error:
                listing.problems.append((place.prefix + name, f"unreadable: {error.strerror}"))
        return listing, subfolders

    def _rule_against(self, place: _Place, name: str, is_folder: bool, is_hidden: bool) -> str | None:
        """A glob only narrows. A negated rule in an ignore file outranks the rule for hidden names."""
        if name in NEVER_ENTERED:
            return "never indexed"
        if self._globs:
            rule = self._globs.match(place.prefix, name, is_folder)
            if rule and rule.negated:
                return f"excluded by the glob {rule.pattern}"
            if not rule and self._globs.selects and not is_folder:
                return "matched by no glob"
        if place.ignores.layers and (rule := place.ignores.match(self._real_root + place.prefix, name, is_folder)):
            return None if rule.negated else f"ignored by the rule {rule.pattern} at {rule.origin}"
        if self._options.hidden or not (is_hidden or name[0] == "."):
            return None
        # Maildir++ names its subfolders with a dot, as in .Sent.
        is_mail = is_folder and os.path.isdir(f"{place.real}cur") and os.path.isdir(f"{place.real}{name}/cur")
        return None if is_mail else "hidden (see --hidden)"

    def _is_excluded(self, place: _Place, name: str, is_link: bool) -> bool:
        paths = (f"{self._root}{place.prefix}{name}/", _real_path(place, name, is_link))
        return any(path.startswith(self._excluded) for path in paths)

    def _link_problem(self, place: _Place, name: str) -> str | None:
        target = _real_path(place, name, True)
        if self._confine and not target.startswith(self._confine):
            return "a symlink that leads outside the project"
        if target == place.real or target in place.ancestors:
            return "a symlink loop"
        if not os.path.exists(place.real + name):
            return "a symlink loop" if os.path.islink(target[:-1]) else DANGLING
        if not NEVER_ENTERED.isdisjoint(target.removeprefix(self._real_root).split("/")):
            return "a symlink into a folder that is never indexed"
        return None


def _windows_marks(stat: Callable[..., os.stat_result]) -> tuple[bool, bool]:
    """Whether it is a junction, which is a link that Python takes for a plain folder, and whether it is hidden."""
    if sys.platform == "win32":
        with suppress(OSError):
            status = stat(follow_symlinks=False)
            return status.st_reparse_tag == _WINDOWS_JUNCTION, bool(status.st_file_attributes & _WINDOWS_HIDDEN)
    return False, False


def _real_path(place: _Place, name: str, is_link: bool) -> str:
    return _with_slash(os.path.realpath(place.real + name)) if is_link else f"{place.real}{name}/"


def _with_slash(path: str) -> str:
    """The form in which paths are joined and compared here. Windows accepts forward slashes too."""
    return path.replace(os.sep, "/").rstrip("/") + "/"
