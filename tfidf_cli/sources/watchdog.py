"""End the child process that runs the parsers when one of them makes no progress. Elsewhere this does nothing."""

import faulthandler
from collections.abc import Iterator
from contextlib import contextmanager

_seconds = 0.0


def is_child() -> bool:
    return bool(_seconds)


def start(seconds: float) -> None:
    global _seconds
    _seconds = seconds
    reset()


def reset() -> None:
    """Allow the full time again, because the work has advanced."""
    if _seconds:  # a C thread keeps the time, so it acts even while a parser holds the interpreter lock
        faulthandler.dump_traceback_later(_seconds, exit=True)


def stop() -> None:
    if _seconds:
        faulthandler.cancel_dump_traceback_later()


@contextmanager
def paused() -> Iterator[None]:
    """Wait for another process, which has a time limit of its own."""
    stop()
    try:
        yield
    finally:
        reset()
