"""Verifying an index folder with all its shards, and dropping what is damaged."""

import os

from tfidf_cli.errors import DamagedIndexError, NoIndexError
from tfidf_cli.shards.folder import IndexFolder, open_shard, shard_homes
from tfidf_cli.shards.sharding import FolderWriter, new_shard
from tfidf_cli.store.check import Checked, check, manifest_or_copy
from tfidf_cli.store.commit import locked
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.home import Home, relative_path
from tfidf_cli.store.manifest import Manifest
from tfidf_cli.sync.repair import drop_damage
from tfidf_cli.sync.report import Observer


def check_folder(home: Home, repair: bool, observer: Observer) -> Checked:
    parts = [_check_files(home, repair, observer)]
    head, _ = manifest_or_copy(Directory(home.path))
    if head.shards > 1:
        parts += [_check_shard(each, head, repair, observer) for each in shard_homes(home, head.shards)]
        if manifest_or_copy(Directory(home.path))[0].shards != head.shards:  # those shards have been replaced
            return check_folder(home, repair, observer)
    lost, is_repaired = [loss for part in parts for loss in part.lost], any(part.repaired for part in parts)
    if is_repaired:
        missing = FolderWriter(IndexFolder(home), observer, None, None).add_paths([], None, None, False).missing
        lost += [f"anything damaged from {source}, until it is back" for source in missing]
    problems = [problem for part in parts for problem in part.problems]
    return Checked(sum(part.files for part in parts), problems, lost, is_repaired)


def _check_files(home: Home, repair: bool, observer: Observer) -> Checked:
    return drop_damage(home, observer) if repair else check(Directory(home.path))


def _check_shard(home: Home, head: Manifest, repair: bool, observer: Observer) -> Checked:
    try:
        open_shard(home, head)
    except DamagedIndexError as error:
        if not _can_be_mended(home, head):
            if not repair:
                return Checked(1, [error.cause], [])
            with locked(Directory(os.path.dirname(home.path)), observer.waiting):
                new_shard(home, head, observer)
            lost = f"any records that were added to {relative_path(home.path)} through the library"
            return Checked(1, [error.cause], [lost], True)
    return _check_files(home, repair, observer)


def _can_be_mended(home: Home, head: Manifest) -> bool:
    """Whether it is the right folder with some damaged files, rather than gone or another's."""
    directory = Directory(home.path)
    try:
        is_ours = not os.path.islink(home.path) and manifest_or_copy(directory)[0].token == head.token
    except (NoIndexError, DamagedIndexError):
        return False
    return is_ours and bool(check(directory).problems)
