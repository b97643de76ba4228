"""Counting a document once when several indexes hold it. The index that was named last keeps it."""

import os
from itertools import combinations

import numpy as np
from xxhash import xxh3_64_intdigest

from tfidf_cli.api.folder import IndexFolder
from tfidf_cli.arrays import Ints, distinct, is_among, joined
from tfidf_cli.store.segment import FILE, decode_name, document_key, encode_name
from tfidf_cli.store.snapshot import Member


def without_repeats(folders: list[IndexFolder], shards: list[list[Member]]) -> list[list[Member]]:
    """`shards` has the members of each shard of each folder in turn, and so has the result."""
    by_path = any(_sources_overlap(*pair) for pair in combinations(folders, 2))
    remaining = list(shards)
    result: list[list[Member]] = []
    taken = np.zeros(0, np.uint64)
    for folder in reversed(folders):
        held = [taken]
        for _ in folder.shards:
            members = remaining.pop()
            keys = [_keys(member, by_path) for member in members]
            is_repeat = is_among(joined(keys, np.uint64), taken)
            result.append([])
            for member, own in zip(members, keys, strict=True):
                repeats, is_repeat = is_repeat[: len(own)].nonzero()[0], is_repeat[len(own) :]
                result[-1].append(member._replace(deleted=distinct(np.append(member.deleted, repeats))))
                held.append(np.delete(own, member.deleted))
        taken = joined(held, np.uint64)
    return result[::-1]


def _sources_overlap(*pair: IndexFolder) -> bool:
    first, second = (
        [os.path.join(os.path.realpath(each.head.home.path_of(source.name)), "") for source in each.manifest.sources]
        for each in pair
    )
    return any(one.startswith(other) or other.startswith(one) for one in first for other in second)


def _keys(member: Member, by_path: bool) -> Ints:
    """A number for each row, equal in any index for the same record or file.

    A file's own key is of its name in its index, which in another may be another file's.
    """
    segment, root = member.segment, os.path.realpath(member.home.root)
    keys, files = segment.array("row.key").copy(), segment.rows_from([FILE])
    if by_path:
        names = segment.names.all()
        keys[files] = [document_key(os.path.join(root, decode_name(names[row])), True) for row in files.tolist()]
    else:
        keys[files] ^= np.uint64(xxh3_64_intdigest(encode_name(root)))
    return keys
