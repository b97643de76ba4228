"""Measuring time, memory and size."""

import os
import random
import re
import select
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path

import psutil


class PeakMemory:
    """The most that this process and its descendants held together, above what they held at the start, in MB.

    A page that several share counts once. Pages of mapped files are left out: the system drops those when it needs the
    room. The samples are taken by another process, since a thread here would slow what is measured. It needs Linux.
    """

    def __init__(self, interval=0.25):
        self._command = [sys.executable, __file__, str(os.getpid()), str(interval)]

    def __enter__(self):
        self._sampler = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._sampler.stdout.readline()
        return self

    def __exit__(self, *_):
        self.megabytes = int(self._sampler.communicate(b"stop")[0]) / 1e6


def bytes_held(root):
    kilobytes = 0
    for process in [root, *root.children(recursive=True)]:
        if process.pid != os.getpid():
            with suppress(OSError):
                totals = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
                kilobytes += sum(map(int, re.findall(r"Pss_(?:Anon|Shmem): +(\d+)", totals)))
    return 1024 * kilobytes


def sample_memory(root, interval):
    start = peak = bytes_held(root)
    print("ready", flush=True)
    while not select.select([sys.stdin], [], [], interval)[0]:
        peak = max(peak, bytes_held(root))
    print(max(peak, bytes_held(root)) - start)


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@contextmanager
def work_folder(given):
    """The folder that was given, which is kept, or else a temporary one."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(given or scratch).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def made_once(path, make):
    """Has `make` write a file or folder unless it is there. One that was interrupted is not taken for whole."""
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            make(Path(scratch, path.name))
            Path(scratch, path.name).rename(path)
    return path


def read_into_cache(folder):
    """The system may have dropped these files from memory while something else ran."""
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass


def random_chunks(index, count):
    """The document's id and the text of each."""
    snapshot = index.searcher.snapshot
    live = [chunk for chunk, row in enumerate(snapshot.numbering.rows) if snapshot.numbering.live[row]]
    return [(snapshot.id_at(chunk), snapshot.text(chunk).decode()) for chunk in random.Random(0).choices(live, k=count)]


def target_row(name, value, sign, target):
    is_met = value >= target if sign == ">=" else value <= target
    return [name, f"{value:,.2f}", f"{sign} {target}", "met" if is_met else "MISSED"]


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


if __name__ == "__main__":
    sample_memory(psutil.Process(int(sys.argv[1])), float(sys.argv[2]))
