"""The catalog: what the disk looked like when each source was last read."""

from array import array
from collections.abc import Collection, Iterable
from itertools import chain, compress
from typing import Any, NamedTuple

from tfidf_cli.errors import damaged
from tfidf_cli.segment import columns
from tfidf_cli.segment.schema import decode_name, encode_name
from tfidf_cli.store.directory import Directory

UNSEEN = 0  # a signature or digest that matches no file
OUTDATED = 2  # the signature of a records file that format 1 read, and that is due to be read again
# The last piece of a file, from which it is read again when it has grown: its part, offset, line and member number.
Tail = tuple[int, int, int, int]


class SourceCatalog(NamedTuple):
    """Paths are relative to the source, with `/`. A source that is one file has the single path ""."""

    files: list[str]
    states: "array[int]"  # three for each file: the signature of its times and inode, its digest, and its size
    folders: dict[str, int]  # each one's signature
    rules: dict[str, dict[str, int]]  # by folder, the signature of each of its ignore files
    # Why a path or a line of it was skipped. Where only a part of a file was, its member and a NUL come first.
    problems: dict[str, tuple[str, ...]]
    tails: dict[str, Tail]
    crashes: dict[str, int]  # how often in a row its parser has died
    scans: dict[str, bool]  # for each file that may hold pictures of text, whether it was read with OCR

    @classmethod
    def empty(cls) -> "SourceCatalog":
        return cls([], array("q"), {}, {}, {}, {}, {}, {})

    def is_skipped(self, path: str) -> bool:
        return any("\0" not in reason for reason in self.problems.get(path, ()))

    def without(self, paths: Collection[str]) -> "SourceCatalog":
        """Return a copy that can be edited in place, and that lacks these files."""
        files, states, gone = list(self.files), self.states[:], set(paths)
        if gone:
            kept = [path not in gone for path in files]
            files = list(compress(files, kept))
            states = array("q", compress(states, chain.from_iterable(zip(kept, kept, kept, strict=True))))
        copy = SourceCatalog(files, states, *(dict(table) for table in self[2:]))  # type: ignore[arg-type]
        for table in (copy.tails, copy.crashes, copy.scans):
            for path in gone.intersection(table):
                del table[path]
        return copy

    def with_unseen(self, paths: Iterable[str]) -> "SourceCatalog":
        """Return a copy in which these files are due to be read again, whole."""
        copy, wanted = self.without(()), set(paths)
        for position, path in enumerate(copy.files):
            if path in wanted:
                copy.states[3 * position] = copy.states[3 * position + 1] = UNSEEN
        return copy

    def outdated(self) -> "SourceCatalog":
        """Return a copy in which every file has the signature OUTDATED, and keeps its digest."""
        copy = self.without(())
        copy.states[::3] = array("q", [OUTDATED] * len(copy.files))
        return copy


Catalog = dict[str, SourceCatalog]  # by the source's name
_TABLES = SourceCatalog._fields[2:]


def write_catalog(directory: Directory, name: str, catalog: Catalog) -> None:
    meta: dict[str, Any] = {
        source: {"files": len(known.files), **{key: getattr(known, key) for key in _TABLES}}
        for source, known in catalog.items()
    }
    paths = encode_name("\0".join(chain.from_iterable(known.files for known in catalog.values())))
    states = array("q", b"".join(known.states for known in catalog.values()))
    directory.write(name, columns.encode("catalog", meta, {"paths": paths, "states": states}))


def read_catalog(file: columns.ColumnFile | None) -> Catalog:
    if file is None:
        return {}
    catalog, start = {}, 0
    try:
        paths = decode_name(file.array("paths").tobytes()).split("\0")
        states = array("q", file.array("states", "q").tobytes())
        for source, stored in file.meta.items():
            stop = start + stored["files"]
            known = SourceCatalog(
                paths[start:stop], states[3 * start : 3 * stop], *(stored.get(key, {}) for key in _TABLES)
            )
            if file.version == 1:  # its pieces were cut by other readers, and its folders listed by other rules
                known = known._replace(tails={}, folders=dict.fromkeys(known.folders, UNSEEN))
            if not _is_valid(known):
                raise ValueError
            catalog[source], start = known, stop
    except (TypeError, KeyError, ValueError, AttributeError) as error:
        raise damaged(file.path, "is not a valid catalog") from error
    return catalog


def _is_valid(known: SourceCatalog) -> bool:
    """Checksums don't vouch for a catalog that came with a repository. No path in one is ever read unlisted."""
    numbers = [*chain(*known.tails.values()), *known.crashes.values()]
    return (
        3 * len(known.files) == len(known.states)
        and _all_are(dict, [*known[2:], *known.rules.values()])
        and _all_are(str, chain(*known[2:], *known.problems.values(), *known.rules.values()))
        and _all_are(tuple, known.problems.values())
        and all(known.problems.values())
        and set(map(len, known.tails.values())) <= {4}
        and _all_are(int, numbers)
        and all(0 <= number < 1 << 62 for number in numbers)
    )


def _all_are(kind: type, values: Iterable[object]) -> bool:
    return set(map(type, values)) <= {kind}
