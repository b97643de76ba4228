"""Counting a document once when several indexes hold it. The index that was named last keeps it."""

import os
from collections.abc import Hashable
from itertools import combinations

from tfidf_cli.segment.schema import FILE, ROW_KEY
from tfidf_cli.shards.folder import IndexFolder
from tfidf_cli.store.snapshot import Leaf


def without_repeats(folders: list[IndexFolder], shards: list[list[Leaf]]) -> list[list[Leaf]]:
    """`shards` has the leaves of each shard of each folder in turn, and so has the result."""
    by_path = any(_sources_overlap(*pair) for pair in combinations(folders, 2))
    remaining, result, taken = list(shards), list[list[Leaf]](), set[Hashable]()
    for folder in reversed(folders):
        held = set[Hashable]()
        for _ in folder.shards:
            result.append([])
            for leaf in remaining.pop():
                deleted, identities = set(leaf.deleted), _identities(leaf, by_path)
                held.update(identity for row, identity in identities.items() if row not in deleted)
                deleted.update(row for row, identity in identities.items() if identity in taken)
                result[-1].append(leaf._replace(deleted=sorted(deleted)))
        taken |= held
    return result[::-1]


def _sources_overlap(*pair: IndexFolder) -> bool:
    first, second = (
        [os.path.join(os.path.realpath(each.head.home.path_of(source.name)), "") for source in each.manifest.sources]
        for each in pair
    )
    return any(one.startswith(other) or other.startswith(one) for one in first for other in second)


def _identities(leaf: Leaf, by_path: bool) -> dict[int, Hashable]:
    """Return, by row, a record's key and, with `by_path`, a file's absolute path."""
    segment, root = leaf.segment, os.path.realpath(leaf.home.root)
    keys = segment.column(ROW_KEY)
    found: dict[int, Hashable] = {row: keys[row] for row in segment.rows_from(set(segment.origins) - {FILE})}
    for row in segment.rows_from([FILE]) if by_path else ():
        found[row] = os.path.join(root, segment.name_and_member(row)[0])
    return found
