"""Sharing a long run of system calls among the cores. Threads would lose more to the interpreter lock."""

import mmap
import os
import sys
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from tfidf_cli.arrays import Ints

_WORTH_A_FORK = 4000  # items
_MOST_SHARES = 8


def in_shares(work: Callable[[list[str]], list[int]], items: list[str]) -> Ints:
    """`work(items)`, which gives a number for each item and changes nothing."""
    shares = min(_usable_cores(), len(items) // _WORTH_A_FORK, _MOST_SHARES) if len(items) > _WORTH_A_FORK else 1
    if shares < 2:
        return np.array(work(items), np.int64)
    shared = np.frombuffer(mmap.mmap(-1, 8 * (len(items) + shares)), np.int64)
    numbers, is_done = shared[shares:], shared[:shares]

    def do(share: int) -> None:
        part = slice(len(items) * share // shares, len(items) * (share + 1) // shares)
        numbers[part] = work(items[part])
        is_done[share] = 1

    children = []
    try:
        with suppress(OSError):
            for share in range(1, shares):
                children.append(_forked(do, share))
        do(0)
    finally:
        for child in children:
            with suppress(ChildProcessError):  # a program that ignores SIGCHLD has it reaped by the system
                os.waitpid(child, 0)
    for share in (is_done == 0).nonzero()[0].tolist():
        do(share)
    return numbers


def _usable_cores() -> int:
    """A fork is safe only in a process that has one thread, and only Linux tells of those that Python didn't start."""
    if sys.platform == "linux":
        with suppress(OSError):
            if len(os.listdir("/proc/self/task")) == 1:
                return len(os.sched_getaffinity(0))
    return 1


def _forked(do: Callable[[int], None], share: int) -> int:
    child = 0
    if sys.platform == "linux" and not (child := os.fork()):
        try:
            do(share)
        finally:
            os._exit(0)
    return child
