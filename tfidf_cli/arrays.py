"""Array types, and the array tricks that several layers share."""

from typing import Any, TypeAlias

import numpy as np

Ints: TypeAlias = np.ndarray[Any, np.dtype[Any]]  # of whichever integer width the data needs
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Mask: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]


def offsets_of(sizes: Ints | list[int]) -> Ints:
    """Where each of several consecutive runs starts, and last where the final one ends."""
    offsets = np.zeros(len(sizes) + 1, np.intp)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: Ints, sizes: Ints, step: int = 1) -> tuple[Ints, Ints]:
    """`size` numbers from `start` on for each pair, joined, and the offsets of those runs in the result."""
    offsets = offsets_of(sizes)
    # Each position is the one before it plus `step`, except where a run starts. Summing beats `repeat` on short runs.
    jumps = starts.astype(np.intp)
    jumps[1:] -= starts[:-1]
    jumps[1:] -= sizes[:-1] if step == 1 else sizes[:-1] * step
    jumps[:1] -= step
    steps = np.full(offsets[-1] + 1, step, np.intp)
    np.add.at(steps, offsets[:-1], jumps)
    return steps.cumsum(out=steps)[:-1], offsets


def run_offsets(values: Ints) -> Ints:
    """Where each run of equal values starts, and last the length of `values`."""
    edges = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=edges[1:-1])
    return edges.nonzero()[0]


def distinct(values: Ints) -> Ints:
    """The distinct values in order. Sorting beats `np.unique`, which hashes and imports `numpy.ma`."""
    ordered = np.sort(values)
    return ordered[run_offsets(ordered)[:-1]]


def joined(arrays: list[Ints], dtype: type = np.intp) -> Ints:
    """`np.concatenate` that also takes no arrays at all."""
    return np.concatenate(arrays, dtype=dtype, casting="unsafe") if arrays else np.zeros(0, dtype)


def is_among(values: Ints, others: Ints) -> Mask:
    """`np.isin`, without its import of `numpy.ma`."""
    if not len(others):
        return np.zeros(len(values), bool)
    ordered = np.sort(others)
    found: Mask = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found
