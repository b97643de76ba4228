"""Shards on Dask against one index: the time to build, and the time that a query takes on 1, 4 and 16 shards.

python benchmarks/cluster.py CORPUS QUERIES [--count 200] [--rounds 1] [--shards 1 4 16]

QUERIES has one query a line. A scheduler and two workers are started on 127.0.0.1, with Dask's defaults.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import distributed
import psutil
from measuring import megabytes_in, print_table, seconds

from tfidf_cli import Index
from tfidf_cli.cluster import Cluster

WORKERS = 2


@contextmanager
def dask_cluster(folder):
    options = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    roles = [["scheduler", "--port", "0"], ["worker", "--nworkers", str(WORKERS), "--nthreads", "1"]]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *options], cwd=folder, stderr=subprocess.DEVNULL)
        for role in roles
    ]
    try:
        with distributed.Client(scheduler_file=folder / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(WORKERS, 60)
            yield client.scheduler.address
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def cpu_seconds():
    """Of this process and all that it started, living or not."""
    return sum(sum(process.cpu_times()[:4]) for process in [psutil.Process(), *psutil.Process().children(True)])


def build(corpus, path, *options):
    """Seconds of the whole command, by the clock and of CPU."""
    shutil.rmtree(path, ignore_errors=True)
    command = [sys.executable, "-m", "tfidf_cli", "index", corpus, "--index", path, *map(str, options)]
    before = cpu_seconds()
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True)), cpu_seconds() - before


def compare_builds(corpus, folder, address, rounds):
    ways = {
        f"--jobs {WORKERS}": (folder / "1", "--jobs", WORKERS),
        f"--shards {WORKERS} --scheduler": (folder / "dask", "--shards", WORKERS, "--scheduler", address),
    }
    runs = [[build(corpus, *way) for way in ways.values()] for _ in range(rounds)]
    best = [min(each) for each in zip(*runs, strict=True)]
    print_table(
        ["build", "seconds", "CPU seconds", "time against the first"],
        [
            [name, f"{wall:.1f}", f"{cpu:.1f}", f"{wall / best[0][0]:.2f}x"]
            for name, (wall, cpu) in zip(ways, best, strict=True)
        ],
    )
    shutil.rmtree(folder / "dask")


def median_ms(index, queries, scheme):
    """Of queries that it has not seen, and the hits."""
    index.search("warm up", scheme)
    found = []
    times = [seconds(lambda text: found.append(index.search(text, scheme)), query) for query in queries]
    return f"{1000 * statistics.median(times):.1f}", [[(hit.id, hit.score) for hit in hits] for hits in found]


def compare_queries(corpus, folder, address, queries, counts):
    rows, schemes = [], ("bm25", "blend")
    singly, batch = queries[::2], queries[1::2]
    expected = {scheme: median_ms(Index.open(folder / "1"), singly, scheme)[1] for scheme in schemes}
    with Cluster(address) as cluster:
        for count in counts:
            path = folder / str(count)
            if count > 1:
                build(corpus, path, "--shards", count, "--scheduler", address)
            for scheme in schemes:
                here, hits_here = median_ms(Index.open(path), singly, scheme)
                index = Index.open(path, cluster=cluster)
                there, hits_there = median_ms(index, singly, scheme)
                batched = 1000 * seconds(index.search_many, batch, scheme) / len(batch)
                same = "yes" if hits_here == hits_there == expected[scheme] else "NO"
                rows.append([count, scheme, f"{megabytes_in(path):.0f}", here, there, f"{batched:.1f}", same])
    header = ["shards", "scheme", "MB", "here, ms", "on Dask, ms", "on Dask in a batch, ms", "same hits"]
    print_table(header, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=os.path.abspath)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--count", type=int, default=200, help="queries to ask singly; as many again are batched")
    parser.add_argument("--rounds", type=int, default=1, help="builds of each kind, of which the quickest counts")
    parser.add_argument("--shards", type=int, nargs="*", default=[1, 4, 16])
    given = parser.parse_args()
    queries = [line for line in given.queries.read_text("utf-8").splitlines() if line.strip()][: 2 * given.count]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["XDG_STATE_HOME"] = scratch
        with dask_cluster(folder) as address:
            compare_builds(given.corpus, folder, address, given.rounds)
            status = Index.open(folder / "1").status()
            print(json.dumps({name: getattr(status, name) for name in ("documents", "chunks", "text_bytes")}), "\n")
            compare_queries(given.corpus, folder, address, queries, given.shards)


if __name__ == "__main__":
    main()
