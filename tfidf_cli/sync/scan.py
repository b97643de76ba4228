"""Finding what has changed on disk since the catalog was written, listing only the folders that need it."""

import os
import time
from collections.abc import Iterator
from itertools import compress
from operator import ne
from typing import TYPE_CHECKING, NamedTuple

from tfidf_cli.segment.schema import document_key
from tfidf_cli.store.catalog import Catalog, SourceCatalog
from tfidf_cli.store.home import Home, name_within
from tfidf_cli.store.manifest import Manifest, Source
from tfidf_cli.sync.fingerprints import settled_signature, signatures, stat_of
from tfidf_cli.sync.forking import in_shares

if TYPE_CHECKING:
    from tfidf_cli.sources.walk import Listing, Walker


class Changes(NamedTuple):
    """How one source differs from its catalog."""

    source: Source
    catalog: SourceCatalog  # with the folders, rules and walking problems as they are now, and the files as they were
    to_read: list[str]  # new files, and those whose signature has changed
    removed: list[str]


class Scan(NamedTuple):
    changes: list[Changes]
    missing: list[Source]  # vanished, or confined and outside
    deleted: list[Source]  # those missing sources that were deleted, and whose text is still held


def scan(home: Home, manifest: Manifest, catalog: Catalog) -> Scan:
    """Every path in `to_read` has just been listed by the walker: a path in the catalog alone is never read."""
    found = Scan([], [], [])
    for source in manifest.sources if manifest.shards == 1 else ():  # the head of several holds no documents
        root = home.path_of(source.name)
        known = catalog.get(source.name) or SourceCatalog.empty()
        if not is_readable(home, manifest, source):
            found.missing.append(source)
            if source.name in catalog and _was_deleted(root, source):
                found.deleted.append(source)
        elif changes := (
            _scan_folder(home, manifest, source, known)
            if os.path.isdir(root)
            else _scan_file(root, source, known, home)
        ):
            found.changes.append(changes)
    return found


def is_readable(home: Home, manifest: Manifest, source: Source) -> bool:
    root = home.path_of(source.name)
    return not (_has_vanished(root, source) or (not home.contains(root) and _is_confined(home, manifest, source)))


def _is_confined(home: Home, manifest: Manifest, source: Source) -> bool:
    from tfidf_cli.sync import trust

    return trust.is_confined(home, manifest.token, source)


def can_recognize() -> bool:
    from shutil import which

    return which("tesseract") is not None


def walker_for(home: Home, manifest: Manifest, source: Source) -> "Walker":
    from tfidf_cli.sources.walk import Walker, WalkOptions

    options = WalkOptions(source.globs, source.hidden, source.no_ignore, source.follow)
    # A file belongs to the innermost source that holds it.
    others = [home.path_of(other.name) for other in manifest.sources if other.name != source.name]
    index = os.path.join(home.root, os.path.relpath(home.path, home.root).split(os.sep)[0])
    confine = home.root if _is_confined(home, manifest, source) else None
    return Walker(home.path_of(source.name), options, [index, *others], confine)


def _has_vanished(root: str, source: Source) -> bool:
    stat = stat_of(root)
    if stat is None:
        return True
    try:
        return stat.st_dev != source.device and os.path.isdir(root) and not os.listdir(root)
    except OSError:
        return True


def _was_deleted(path: str, source: Source) -> bool:
    """Whether it is gone from a folder on its own device. What is left above an unplugged drive is on another."""
    from pathlib import PurePath

    for ancestor in PurePath(path), *PurePath(path).parents:
        try:
            os.lstat(ancestor)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return False
        stat = stat_of(str(ancestor))
        return str(ancestor) != path and stat is not None and stat.st_dev == source.device
    return False


def belongs(home: Home, source: Source, path: str) -> bool:
    """Every shard reads every records file, and keeps its own share of the records."""
    return source.records or home.holds(document_key(name_within(source.name, path), True))


def _unrecognized(source: Source, known: SourceCatalog) -> list[str]:
    paths = [path for path, is_recognized in known.scans.items() if not is_recognized] if source.ocr else []
    return paths if paths and can_recognize() else []


def _scan_file(root: str, source: Source, known: SourceCatalog, home: Home) -> Changes | None:
    is_as_read = known.files == [""] and signatures([root]) == [known.states[0]] and not _unrecognized(source, known)
    if is_as_read or not belongs(home, source, ""):
        return None
    problems = known.problems if known.files == [""] else {}
    return Changes(
        source, known._replace(folders={}, rules={}, problems=problems), [""], [path for path in known.files if path]
    )


def _scan_folder(home: Home, manifest: Manifest, source: Source, known: SourceCatalog) -> Changes | None:
    prefix = _shortest(home.path_of(source.name))
    paths = known.files + [folder or "." for folder in known.folders]
    now = in_shares(lambda some: signatures([prefix + path for path in some] if prefix else some), paths)
    of_files, of_folders = now[: len(known.files)], now[len(known.files) :]
    as_read = known.states[::3].tolist()
    edited = set() if of_files == as_read else set(compress(known.files, map(ne, of_files, as_read)))
    edited.update(_unrecognized(source, known))
    stale = {folder for (folder, old), new in zip(known.folders.items(), of_folders, strict=True) if old != new}
    stale |= {folder for folder, rules in known.rules.items() if signatures(list(rules)) != list(rules.values())}
    stale |= {_parent(path) for path in edited}
    # The rules from above are known by their absolute paths, which mean nothing once the project has moved.
    above = os.path.dirname(os.path.realpath(home.path_of(source.name)))
    if known.rules.get("") and os.path.join(above, ".ignore") not in known.rules[""]:
        stale.add("")
    if source.follow:
        # A link's target can come into being with no change to the link's folder.
        from tfidf_cli.sources.walk import DANGLING

        dangling = [path for path, reasons in known.problems.items() if DANGLING in reasons]
        stale |= {_parent(path) for path in dangling if os.path.exists(prefix + path)}
    if not stale and known.folders:
        return None

    updated = known._replace(folders=dict(known.folders), rules=dict(known.rules), problems=dict(known.problems))
    listings = list(_relist(walker_for(home, manifest, source), stale, updated))
    listed = {listing.folder for listing in listings}
    present = {_child(listing.folder, name) for listing in listings for name in listing.files}
    present = {path for path in present if belongs(home, source, path)} if home.shard[1] > 1 else present

    subfolders = {_child(listing.folder, name) for listing in listings for name in listing.folders}
    gone: set[str] = set()
    for folder in sorted(filter(None, known.folders)):
        if _parent(folder) in gone or (_parent(folder) in listed and folder not in subfolders):
            gone.add(folder)
            del updated.folders[folder]
            updated.rules.pop(folder, None)
    affected = listed | gone
    before = {path for path in known.files if path.rpartition("/")[0] in affected}
    for path in known.problems:
        if _parent(path) in affected and path not in present and (path in listed or path not in subfolders):
            del updated.problems[path]
    updated.problems.update({path: (reason,) for listing in listings for path, reason in listing.problems})
    return Changes(source, updated, sorted((present - before) | (present & edited)), sorted(before - present))


def _relist(walker: "Walker", stale: set[str], catalog: SourceCatalog) -> "Iterator[Listing]":
    """List the stale folders, those above them, new ones, and all below a changed rule. Updates `catalog`."""
    wanted = set(stale)
    for folder in stale:
        while folder and (folder := _parent(folder)) not in wanted:
            wanted.add(folder)
    under_new_rules: set[str] = set()

    def descend(folder: str) -> bool:
        if _parent(folder) in under_new_rules:
            under_new_rules.add(folder)
        return folder in wanted or folder in under_new_rules or folder not in catalog.folders

    started = time.time_ns()
    for listing in walker.walk(descend):
        rules = {path: settled_signature(stat_of(path), started) for path in listing.rule_files}
        if rules != catalog.rules.pop(listing.folder, {}) or not all(rules.values()):
            under_new_rules.add(listing.folder)
        if rules:
            catalog.rules[listing.folder] = rules
        catalog.folders[listing.folder] = settled_signature(listing.stat, started)
        yield listing


def _shortest(folder: str) -> str:
    """A prefix for the paths in a folder. The system looks up each of its parts again for every file."""
    here = os.path.join(os.getcwd(), "")
    return os.path.join(folder, "").removeprefix(here)


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _child(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name
