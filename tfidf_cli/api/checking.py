"""Verifying an index folder with all its shards, and dropping what is damaged."""

import os

from tfidf_cli.api.folder import open_shard, shard_homes
from tfidf_cli.api.sharding import new_shard
from tfidf_cli.errors import DamagedIndexError, NoIndexError
from tfidf_cli.indexing.check import Checked, check, drop_damage
from tfidf_cli.indexing.report import Observer
from tfidf_cli.indexing.writer import locked
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.home import Home, relative_path
from tfidf_cli.store.manifest import Manifest, read_manifest

Outcome = tuple[Checked, list[dict[str, str]]]  # and the salvaged records, which are to be added again


def check_folder(home: Home, repair: bool, observer: Observer) -> Outcome:
    outcomes = [_check_files(home, repair, observer)]
    head = read_manifest(Directory(home.path))
    if head.shards > 1:
        outcomes += [_check_shard(home, each, head, repair, observer) for each in shard_homes(home, head.shards)]
    parts = [checked for checked, _ in outcomes]
    whole = Checked(
        sum(part.files for part in parts),
        [problem for part in parts for problem in part.problems],
        [loss for part in parts for loss in part.lost],
        any(part.repaired for part in parts),
    )
    return whole, [record for _, records in outcomes for record in records]


def _check_files(home: Home, repair: bool, observer: Observer) -> Outcome:
    directory = Directory(home.path)
    return drop_damage(directory, observer) if repair else (check(directory), [])


def _check_shard(head_home: Home, home: Home, head: Manifest, repair: bool, observer: Observer) -> Outcome:
    try:
        open_shard(home, head)
    except DamagedIndexError as error:
        if not _has_damaged_files(home, head):
            if not repair:
                return Checked(1, [error.cause], []), []
            with locked(Directory(head_home.path), observer):
                new_shard(home, head, observer)
            lost = f"any records that were added to {relative_path(home.path)} through the library"
            return Checked(1, [error.cause], [lost], True), []
    return _check_files(home, repair, observer)


def _has_damaged_files(home: Home, head: Manifest) -> bool:
    """Whether it is the right folder with a sound manifest, so that the rest can be mended file by file."""
    directory = Directory(home.path)
    try:
        is_ours = not os.path.islink(home.path) and read_manifest(directory).token == head.token
    except (NoIndexError, DamagedIndexError):
        return False
    return is_ours and bool(check(directory).problems)
