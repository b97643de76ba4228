"""How indexing grows: with altered copies of a tree, with many tiny files, and with one huge file.

    python benchmarks/scale.py TREE [--chunks 4400000] [--tiny-files 500000] [--log-megabytes 2000] [--work FOLDER]

Each copy has its letters rotated differently, so that the vocabulary grows with the text. They are fed as records.
A size of 0 leaves that input out. A work folder keeps the tiny files and the log for the next run.
"""

import argparse
import itertools
import os
import random
import string
import tempfile
from functools import partial
from pathlib import Path

from measuring import PeakMemory, made_once, megabytes_in, print_table, read_into_cache, seconds, work_folder
from peers import files_in

from tfidf_cli import Index

RECORD_BYTES = 1300


def altered_records(tree, count):
    def records():
        for copy in itertools.count():
            lower, upper = string.ascii_lowercase, string.ascii_uppercase
            rotation = bytes.maketrans(
                (lower + upper).encode(), (lower[copy:] + lower[:copy] + upper[copy:] + upper[:copy]).encode()
            )
            for path in filter(Path.is_file, files_in(tree)):
                text = path.read_bytes().translate(rotation).decode(errors="replace")
                for start in range(0, len(text), RECORD_BYTES):
                    yield {
                        "id": f"{copy}/{path}/{start}",
                        "text": text[start : start + RECORD_BYTES],
                    }

    return itertools.islice(records(), count)


def write_tiny_files(count, folder):
    choose = random.Random(0)
    words = ["".join(choose.choices(string.ascii_lowercase, k=7)) for _ in range(50_000)]
    for number in range(count):
        path = Path(folder, str(number // 1000), f"{number}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(" ".join(choose.choices(words, k=12)))


def write_log(megabytes, folder):
    choose = random.Random(0)
    folder.mkdir()
    with open(Path(folder, "huge.log"), "w") as log:
        while log.tell() < megabytes * 10**6:
            log.writelines(
                f"2026-03-01 12:{line % 60:02}:07 INFO worker-{line % 16} request {choose.getrandbits(32):08x} "
                f"for /api/orders/{choose.randrange(10**5)} with status 200 in {choose.randrange(900)} ms\n"
                for line in range(10_000)
            )


def measure(name, add, **settings):
    with tempfile.TemporaryDirectory() as scratch:
        path = os.path.join(scratch, "index")
        index = Index.create(path, **settings)
        with PeakMemory() as memory:
            took = seconds(add, index)
        opening = min(seconds(Index.open, path) for _ in range(5))
        first = seconds(Index.open(path).search, "request timeout")
        chunks = index.status().chunks
        sizes = [f"{memory.megabytes:,.0f}", f"{megabytes_in(path):,.0f}"]
        return [name, f"{chunks:,}", f"{took:.1f}", *sizes, f"{opening * 1000:.1f}", f"{first * 1000:,.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree")
    parser.add_argument("--chunks", type=int, default=4_400_000)
    parser.add_argument("--tiny-files", type=int, default=500_000)
    parser.add_argument("--log-megabytes", type=int, default=2000)
    parser.add_argument("--work", help="a folder in which to keep the inputs")
    options = parser.parse_args()
    rows = []
    if options.chunks:
        records = altered_records(options.tree, options.chunks)
        rows.append(measure("altered copies", lambda index: index.add_records(records), chunk=None))
    for name, write, size in (
        ("tiny files", write_tiny_files, options.tiny_files),
        ("one log", write_log, options.log_megabytes),
    ):
        with work_folder(options.work) as work:
            if size:
                folder = made_once(work / f"{name.replace(' ', '-')}-{size}", partial(write, size))
                read_into_cache(folder)
                rows.append(measure(name, lambda index, folder=folder: index.add_paths([folder])))
    print_table(["input", "chunks", "seconds", "peak MB", "index MB", "opening, ms", "first query, ms"], rows)


if __name__ == "__main__":
    main()
