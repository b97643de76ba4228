"""Measuring time, memory and size."""

import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil


class PeakMemory:
    """The most that this process and its descendants held together, above what they held at the start, in MB.

    Pages of mapped files are left out: the system drops those when it needs the room.
    """

    def __enter__(self):
        self._start = self._peak = self._now()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        self.megabytes = (self._peak - self._start) / 1e6

    def _sample(self):
        while not self._done.wait(0.1):
            self._peak = max(self._peak, self._now())

    def _now(self):
        total = 0
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            with suppress(psutil.Error):
                memory = process.memory_info()
                total += memory.rss - getattr(memory, "shared", 0)
        return total


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def megabytes_in(folder):
    return sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file()) / 1e6


def print_table(header, rows):
    """In Markdown."""
    for row in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
