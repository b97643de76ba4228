"""Sharing a long run of work among the cores. Threads would lose more to the interpreter lock."""

import mmap
import os
import sys
from array import array
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

WORTH_A_FORK = 4000  # items
_MOST_SHARES = 8


def in_shares(
    work: Callable[[list[Any]], list[Any]], items: list[Any], code: Literal["q", "d"] = "q", jobs: int | None = None
) -> list[Any]:
    """`work(items)`, which changes nothing, and gives a number for each item: a whole one, or with code "d" a float."""
    shares = min(_usable_cores(), len(items) // WORTH_A_FORK, jobs or _MOST_SHARES) if len(items) > WORTH_A_FORK else 1
    if shares < 2:
        return work(items)
    shared: memoryview[Any] = memoryview(mmap.mmap(-1, 8 * (len(items) + shares))).cast(code)
    numbers, is_done = shared[shares:], shared[:shares]

    def do(share: int) -> None:
        part = slice(len(items) * share // shares, len(items) * (share + 1) // shares)
        numbers[part] = array(code, work(items[part]))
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
    for share in range(shares):
        if not is_done[share]:
            do(share)
    return numbers.tolist()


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
