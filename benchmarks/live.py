"""Measures the resident front ends: searches through a watcher, its memory, the agent tools and typing in the screen.

    python benchmarks/live.py search INDEX QUERIES
    python benchmarks/live.py memory [--rounds 10000]
    python benchmarks/live.py mcp INDEX QUERIES
    python benchmarks/live.py ui INDEX QUERIES

QUERIES is a file as for `tfidf search --queries`. The command that is timed is the `tfidf` beside this Python.
"""

import argparse
import asyncio
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import chdir, contextmanager
from pathlib import Path

import psutil

from tfidf_cli import Index
from tfidf_cli.sources.queries import read_queries
from tfidf_cli.watch import client

TFIDF = str(Path(sys.executable).with_name("tfidf"))


@contextmanager
def watching(*arguments):
    with subprocess.Popen([TFIDF, "watch", *arguments], stderr=subprocess.PIPE, text=True) as watcher:
        try:
            if not any(line.startswith("Watching") for line in watcher.stderr):
                sys.exit("The watcher did not start.")
            yield psutil.Process(watcher.pid)
        finally:
            watcher.terminate()


@contextmanager
def timing(times):
    started = time.perf_counter()
    yield
    times.append(1000 * (time.perf_counter() - started))


@contextmanager
def silenced(descriptor):
    with open(os.dup(descriptor), "wb") as original, open(os.devnull, "wb") as sink:
        os.dup2(sink.fileno(), descriptor)
        yield
        os.dup2(original.fileno(), descriptor)


def report(times, baseline=None):
    for name, values in times.items():
        median, slow = statistics.median(values), statistics.quantiles(values, n=20, method="inclusive")[-1]
        ratio = f"  {median / statistics.median(times[baseline]):5.2f}x" if baseline else ""
        print(f"{name:34} median {median:7.1f} ms   p95 {slow:7.1f} ms{ratio}")


def search(index, queries):
    """Whole processes, in turns so that load weighs on all alike. No query is run twice by one watcher."""
    times = defaultdict(list)

    def run(name, *command, stdout=subprocess.DEVNULL):
        with timing(times[name]):
            status = subprocess.run(command, stdout=stdout, stderr=subprocess.DEVNULL).returncode
        assert status in (0, 1), command

    forms = {"": (), " --json": ("--json",), " --vimgrep": ("--vimgrep",), " -l": ("-l",)}
    with watching("--index", index) as watcher:
        for at, query in enumerate(queries):
            name, options = list(forms.items())[at % len(forms)]
            run("python -c pass", sys.executable, "-c", "pass")
            run(f"search{name}, watched", TFIDF, "search", "--index", index, *options, "--", query)
        before = sum(watcher.cpu_times()[:2])
        time.sleep(10)
        idle = (sum(watcher.cpu_times()[:2]) - before) / 10
        print(f"watcher: {watcher.memory_info().rss >> 20} MB resident with mapped files, {idle:.1%} of a core idle")
    for query in queries[:10]:
        run("search --no-refresh, by itself", TFIDF, "search", "--index", index, "--no-refresh", "--", query)
        run("search, by itself", TFIDF, "search", "--index", index, "--", query)
    report(times, "python -c pass")


def memory(rounds):
    """Each round saves a file with a word that is new to the index, and must then find it."""
    chance, times = random.Random(0), defaultdict(list)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(300)]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for number in range(50):
            Path(f"{number}.md").write_text(" ".join(chance.choices(words, k=20)))
        Index.create().add_paths(["."])
        with watching() as watcher:
            for done in range(1, rounds + 1):
                Path(".saving").write_text(" ".join([f"{done}0{done}", *chance.choices(words, k=20)]))
                os.replace(".saving", f"{chance.randrange(50)}.md")
                with silenced(1), silenced(2), timing(times["search after a save"]):
                    status = client.hand_over(["search", "--plain", "--all", f"{done}0{done}"])
                assert status == 0, f"round {done} gave {status}"
                if done % max(rounds // 10, 1) == 0:
                    size = sum(file.stat().st_size for file in Path(".tfidf").iterdir())
                    rss, files = watcher.memory_info().rss / 2**20, watcher.num_fds()
                    print(f"{done:6} rounds  {rss:5.1f} MB  {files} open files  index {size >> 10} kB", flush=True)
    report(times)


async def mcp(index, queries):
    from mcp import Client, StdioServerParameters

    times, sizes = defaultdict(list), defaultdict(list)
    started = time.perf_counter()
    server = StdioServerParameters(command=TFIDF, args=["mcp", "--index", index], env=dict(os.environ))
    async with Client(server) as agent:
        print(f"ready after {time.perf_counter() - started:.2f} s")

        async def call(tool, **arguments):
            with timing(times[tool]):
                result = await agent.call_tool(tool, arguments)
            assert not result.is_error, result
            sizes[tool].append(len(result.content[0].text))
            return result.content[0].text

        for at, query in enumerate(queries):
            for place in re.findall(r"(?m)^\S.*?:\d+", await call("search", query=query))[:1]:
                await call("show", doc=place)
                await call("explain", doc=place, query=query)
                if at % 10 == 0:
                    await call("similar", doc=place)
                    await call("status")
        schemas = (await agent.list_tools()).model_dump_json(by_alias=True, exclude_none=True)
    print(f"schemas: {len(schemas):,} characters")
    for tool, lengths in sizes.items():
        print(f"{tool:34} median {statistics.median(lengths):7,.0f} characters, at most {max(lengths):,}")
    report(times)


async def ui(index, queries):
    """Types at ten keys a second, and times each key until it is in the box, and the last until its results are."""
    from textual.events import Key

    from tfidf_cli.ui.app import SearchApp
    from tfidf_cli.ui.session import Session
    from tfidf_cli.watch.follower import Follower

    opened, times = Index.open(index), defaultdict(list)
    with Follower(opened) as follower:
        app = SearchApp(Session(opened, None, {}, follower.tend))
        async with app.run_test(size=(120, 40)):
            box = app.query_one("Input")
            for query in queries:
                box.clear()
                for typed, char in enumerate(query, 1):
                    await asyncio.sleep(0.1)
                    with timing(times["key to echo"]):
                        app.post_message(Key("space" if char == " " else char, char))
                        while len(box.value) < typed:
                            await asyncio.sleep(0.001)
                with timing(times["last key to results and preview"]):
                    await asyncio.sleep(0.005)
                    while any(worker.group != "follow" for worker in app.workers):
                        await asyncio.sleep(0.001)
    report(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("memory").add_argument("--rounds", type=int, default=10_000)
    for name, count in (("search", 400), ("mcp", 100), ("ui", 10)):
        command = commands.add_parser(name)
        command.add_argument("index")
        command.add_argument("queries")
        command.add_argument("--count", type=int, default=count)
    given = parser.parse_args()
    if given.command == "memory":
        return memory(given.rounds)
    queries = random.Random(0).sample([text for _, text in read_queries(given.queries)], given.count)
    if given.command == "search":
        return search(given.index, queries)
    asyncio.run({"mcp": mcp, "ui": ui}[given.command](given.index, queries))


if __name__ == "__main__":
    main()
