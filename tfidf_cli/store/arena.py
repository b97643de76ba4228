"""Memory for the arrays that a snapshot keeps between queries."""

import threading
from typing import Any

import numpy as np

from tfidf_cli.arrays import Ints

_FEW = 256  # items
_HUGE_PAGE = 1 << 21
_BEFORE_BLOCKS = 1 << 21  # a process that runs one query never fills a huge page
_BLOCK = 1 << 25

# Once it has freed a block this large, glibc keeps smaller ones instead of returning them after every query.
np.empty(24 << 20, np.uint8)


class Arena:
    """Hands out slices of large blocks, for which the system can use huge pages.

    Touching fresh small pages costs more than filling them with postings.
    """

    def __init__(self) -> None:
        self.size = 0  # of all that was handed out, or charged to it
        self._block, self._used = np.zeros(0, np.uint8), 0
        self._lock = threading.Lock()

    def zeros(self, count: int, dtype: np.dtype[Any]) -> Ints:
        size = count * dtype.itemsize
        self.size += size
        if self.size < _BEFORE_BLOCKS:
            return np.zeros(count, dtype)
        with self._lock:
            if self._used + size > len(self._block):
                self._block = np.zeros(max(size, _BLOCK) + _HUGE_PAGE, np.uint8)
                self._used = -self._block.ctypes.data % _HUGE_PAGE
            block, start = self._block, self._used
            self._used += (size + 15) & -16
        return np.ndarray(count, dtype, block, start)

    def keep(self, array: Ints, dtype: np.dtype[Any] | None = None) -> Ints:
        """The array, or a copy of it in a block."""
        if len(array) < _FEW:
            self.size += array.nbytes
            return array if dtype is None else array.astype(dtype)
        copy = self.zeros(len(array), array.dtype if dtype is None else dtype)
        copy[:] = array
        return copy
