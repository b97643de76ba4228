"""The catalog: what the disk looked like when each source was last read."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from tfidf_cli.arrays import Ints, joined
from tfidf_cli.store import columns
from tfidf_cli.store.directory import Directory, damaged
from tfidf_cli.store.segment import decode_name, encode_name

UNSEEN = 0  # a signature or digest that matches no file


class Tail(NamedTuple):
    """The last piece of a large file, from which it is read again when it has grown."""

    part: int = 0
    offset: int = 0
    line: int = 1


class FileState(NamedTuple):
    signature: int = UNSEEN  # of its size, times and inode
    digest: int = UNSEEN  # of its first `size` bytes
    size: int = 0


class SourceCatalog(NamedTuple):
    """Paths are relative to the source, with `/`. A source that is one file has the single path ""."""

    files: list[str]
    states: Ints  # a row for each file, laid out like `FileState`
    folders: dict[str, int]  # path -> signature
    rules: dict[str, dict[str, int]]  # folder -> its ignore files -> signature
    problems: dict[str, tuple[str, ...]]  # path -> why it, or a line of it, was skipped
    tails: dict[str, Tail]

    @classmethod
    def empty(cls) -> "SourceCatalog":
        return cls([], np.zeros((0, 3), np.int64), {}, {}, {}, {})


Catalog = dict[str, SourceCatalog]  # by the source's name


def write_catalog(directory: Directory, name: str, catalog: Catalog) -> None:
    meta: dict[str, Any] = {
        source: {"files": len(known.files), **{key: getattr(known, key) for key in SourceCatalog._fields[2:]}}
        for source, known in catalog.items()
    }
    paths = encode_name("\0".join([path for known in catalog.values() for path in known.files]))
    states = joined([known.states.ravel() for known in catalog.values()], np.int64)
    directory.write(name, columns.encode("catalog", meta, {"paths": paths, "states": states}))


def read_catalog(file: columns.ColumnFile | None) -> Catalog:
    if file is None:
        return {}
    catalog, start = {}, 0
    try:
        paths = decode_name(file.array("paths").tobytes()).split("\0")
        states = file.array("states").reshape(-1, 3)
        for source, known in file.meta.items():
            stop = start + known["files"]
            tails = {path: Tail(*tail) for path, tail in known["tails"].items()}
            catalog[source] = SourceCatalog(
                paths[start:stop], states[start:stop], known["folders"], known["rules"], known["problems"], tails
            )
            if not _is_valid(catalog[source]):
                raise ValueError
            start = stop
    except (TypeError, KeyError, ValueError, AttributeError) as error:
        raise damaged(file.path, "is not a valid catalog") from error
    return catalog


def _is_valid(known: SourceCatalog) -> bool:
    """Checksums don't vouch for a catalog that came with a repository. No path in one is ever read unlisted."""
    return (
        len(known.files) == len(known.states)
        and known.states.dtype == np.int64
        and _all_are(dict, [known.folders, known.rules, known.problems, *known.rules.values()])
        and _all_are(str, chain(known.folders, known.rules, known.problems, *known.problems.values()))
        and _all_are(tuple, known.problems.values())
        and all(known.problems.values())
        and _all_are(int, chain(*known.tails.values()))
        and all(0 <= number < 1 << 62 for number in chain(*known.tails.values()))
    )


def _all_are(kind: type, values: Iterable[object]) -> bool:
    return set(map(type, values)) <= {kind}
