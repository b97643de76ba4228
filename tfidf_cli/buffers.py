"""Flat arrays of numbers, in the form that the inner loops read: typed memoryviews."""

import mmap
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    Ints: TypeAlias = memoryview[int]
    Floats: TypeAlias = memoryview[float]
else:
    Ints = Floats = memoryview

WIDTHS = {"B": 1, "H": 2, "I": 4, "Q": 8, "q": 8, "d": 8}  # by `struct` code
_WORTH_MAPPING = 1 << 18  # bytes
_PRIVATE: Any = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}


def zeros(code: str, count: int) -> Any:
    """A writable array of zeros. A large one takes memory only as it is used."""
    size = count * WIDTHS[code]
    data: Any = bytearray(size) if size < _WORTH_MAPPING else mmap.mmap(-1, size, **_PRIVATE)
    if size >= 1 << 21 and hasattr(mmap, "MADV_HUGEPAGE"):
        try:  # noqa: SIM105 - faults on small pages would cost more than the work done in them
            data.madvise(mmap.MADV_HUGEPAGE)
        except OSError:
            pass
    return memoryview(data).cast(code)  # type: ignore[call-overload]


def grown(array: Any, count: int) -> Any:
    """A copy of an array with zeros added, up to `count` items."""
    old = memoryview(array)
    new = zeros(old.format, count)
    new[: len(old)] = old
    return new
