"""Arrays that are costly to derive from a snapshot, kept in the index folder until the next commit."""

from collections.abc import Callable
from contextlib import suppress

from xxhash import xxh3_64_hexdigest

from tfidf_cli.buffers import Floats
from tfidf_cli.errors import TfidfError
from tfidf_cli.segment import columns
from tfidf_cli.store.directory import Directory, new_name

_MOST_FILES = 256


def cached(directory: Directory, identity: object, size: int, compute: Callable[[], Floats]) -> Floats:
    """`compute()`, which has `size` items, or its saved result. The repr of `identity` must settle that result.

    A cache that is damaged or can't be written costs only time.
    """
    name = f"{xxh3_64_hexdigest(repr(identity).encode())}.cache"
    with suppress(OSError, TfidfError):
        values: Floats = columns.ColumnFile(directory.map(name), "cache", name).array("values", "d")
        if len(values) == size:
            return values
    values = compute()
    with suppress(OSError):
        if sum(other.endswith(".cache") for other in directory.names()) < _MOST_FILES:
            pending = new_name("tmp")
            directory.write(pending, columns.encode("cache", {}, {"values": values}))
            directory.replace(pending, name)
    return values
