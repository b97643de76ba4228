"""What staying fresh costs. Run: python benchmarks/freshness.py FOLDER. It indexes and edits a copy of the folder."""

import argparse
import operator
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tfidf_cli import Index

ROUNDS = 11


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def edit(path: str, chance: random.Random) -> None:
    with open(path, "ab") as file:
        file.write(f"\nedit number {chance.random()}\n".encode())


def unchanged_check(files: list[str]) -> None:
    def bare_loop() -> None:
        for path in files:
            os.lstat(path)

    rounds = [(timed(Index.open().refresh), timed(bare_loop)) for _ in range(ROUNDS)]
    ours, bare = map(min, zip(*rounds, strict=True))
    print(f"check of {len(files):,} unchanged files: {ours * 1e3:.1f} ms, {ours / bare:.2f}x a bare lstat loop")


def search_after_an_edit(files: list[str], chance: random.Random) -> None:
    def search() -> tuple[float, float]:
        """Seconds by the clock and of CPU."""
        before = os.times()
        subprocess.run([sys.executable, "-P", "-m", "tfidf_cli", "search", "edit"], capture_output=True, check=True)
        _, _, user, system, elapsed = map(operator.sub, os.times(), before)
        return elapsed, user + system

    rounds = []
    for _ in range(ROUNDS):
        edit(chance.choice(files), chance)
        rounds.append((*search(), *search()))
    after, after_cpu, without, without_cpu = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"search: {without:.2f} s ({without_cpu:.2f} s of CPU), and {after - without:+.2f} s"
        f" ({after_cpu - without_cpu:+.2f} s of CPU) after one edit; medians"
    )


def many_edits(index: Index, files: list[str], count: int, chance: random.Random) -> None:
    refreshes = []
    for _ in range(count):
        edit(chance.choice(files), chance)
        refreshes.append(timed(index.refresh))
    print(f"refresh after one edit: median {statistics.median(refreshes):.3f} s, longest {max(refreshes):.3f} s")
    fresh = Index.create(".fresh")
    fresh.add_paths(".")
    texts = [Path(path).read_text(errors="replace").split() for path in chance.choices(files, k=500)]
    queries = [" ".join(chance.choices(words, k=3)) for words in texts if words]

    def query_time(path: str) -> float:
        opened = Index.open(path)
        return timed(lambda: opened.search_many(queries, "bm25", plain=True))

    rounds = [(query_time(index.path), query_time(fresh.path)) for _ in range(5)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    edited, built = index.status(), fresh.status()
    print(
        f"after {count:,} edits: {edited.bytes / built.bytes:.2f}x the size and {ours / theirs:.2f}x the query time"
        f" of a fresh build, in {edited.segments} segments against {built.segments}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--edits", type=int, default=1000, help="0 leaves out the comparison with a fresh build")
    arguments, chance = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(arguments.folder, scratch, symlinks=True, dirs_exist_ok=True)
        os.chdir(scratch)
        index = Index.create()
        index.add_paths(".")
        index.refresh()
        files = index.shards[0].generation.catalog["."].files
        unchanged_check(files)
        skipped = {skip.path for skip in index.status().skipped}
        files = [path for path in files if path not in skipped]
        search_after_an_edit(files, chance)
        if arguments.edits:
            many_edits(index, files, arguments.edits, chance)
        os.chdir(os.path.dirname(scratch))


if __name__ == "__main__":
    main()
