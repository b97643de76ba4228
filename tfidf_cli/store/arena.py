"""Memory for the arrays that a snapshot keeps between queries."""

import threading

import numpy as np

from tfidf_cli.arrays import Ints

_PAGE = 1 << 12
_BEFORE_BLOCKS = 1 << 21  # a process that runs one query never fills a huge page
_BLOCK = 1 << 25


class Arena:
    """Hands out slices of large blocks, for which the system can use huge pages.

    Touching fresh small pages costs more than filling them with postings.
    """

    def __init__(self) -> None:
        self.size = 0  # of all that was handed out, or charged to it
        self._free = np.zeros(0, np.uint8)
        self._lock = threading.Lock()

    def keep(self, array: Ints) -> Ints:
        """The array, or a copy of it in a block."""
        size = array.nbytes
        if size < _PAGE or self.size < _BEFORE_BLOCKS:
            self.size += size
            return array
        aligned = (size + 15) & -16
        with self._lock:
            if aligned > len(self._free):
                self._free = np.empty(max(aligned, _BLOCK), np.uint8)
            copy, self._free = self._free[:size].view(array.dtype), self._free[aligned:]
            self.size += aligned
        copy[:] = array
        return copy
