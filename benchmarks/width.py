"""Every library call and MCP tool on one or more folders, listed by how far each is from what its job needs.

    python benchmarks/width.py FOLDER... --queries WEB_QUERIES

Each kind of call starts on a freshly opened index, and no arguments repeat. Calls that read are timed by CPU time.
Those that write, and the tools, which answer over stdio, are timed by the clock.
"""

import argparse
import asyncio
import gc
import os
import random
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from measuring import print_table, random_chunks, seconds

from tfidf_cli import Index, TfidfError

TFIDF = str(Path(sys.executable).with_name("tfidf"))
# Milliseconds that a job can take: a step in a program's loop, an answer that feels instant, and one worth a wait.
IN_A_LOOP, INSTANT, A_WAIT = 10, 100, 5000
QUERIES, FEW = 200, 20


def sample_queries(index, web_queries):
    """By kind. All but the web queries are made of words from random chunks."""
    chance = random.Random(0)
    texts = [re.findall(r"\w+", text) for _, text in random_chunks(index, 5 * QUERIES)]
    texts = [words for words in texts if len(words) >= 14]

    def runs(fewest, most, count):
        for words in chance.choices(texts, k=count):
            start = chance.randrange(len(words) - most + 1)
            yield " ".join(words[start : start + chance.randint(fewest, most)])

    long_words = [word.lower() for words in texts for word in words if word.isalpha() and 5 < len(word) < 15]
    return {
        "web": chance.sample(web_queries, QUERIES),
        "short": list(runs(2, 4, QUERIES)),
        "long": list(runs(8, 14, QUERIES)),
        "phrase": [f'"{run}"' for run in runs(2, 4, QUERIES // 2)],
        "reversed phrase": [f'"{" ".join(run.split()[::-1])}"' for run in runs(3, 5, QUERIES // 2)],
        "word": chance.sample(long_words, FEW),
        "prefix": [f"{word[:4]}*" for word in chance.sample(long_words, FEW)],
        "misspelt": [word[:2] + word[3] + word[2] + word[4:] for word in chance.sample(long_words, FEW)],
        "pasted": [" ".join(word for words in chance.choices(texts, k=40) for word in words) for _ in range(3)],
    }


def reading_calls(index, queries):
    """Each has a name, what its job needs, a function of an index and one argument, and the arguments."""

    def searching(scheme=None, **filters):
        return lambda index, query: [hit.id for hit in index.search(query, scheme, **filters)]

    def shown(index, query):
        return [(hit.path, hit.line, hit.heading, hit.snippet, hit.terms) for hit in index.search(query)]

    short, pasted = queries["short"], queries["pasted"]
    found = [(hit, query) for query in short[:FEW] for hit in index.search(query)[-1:]]
    paths = [hit.id for hit, _ in found]
    for scheme in ("blend", "bm25", "lnc.ltc"):
        for kind in ("web", "short", "long"):
            yield f"search, {scheme}, {kind}", IN_A_LOOP, searching(scheme), queries[kind]
    for kind in ("phrase", "reversed phrase", "prefix", "misspelt"):
        yield f"search, {kind}", INSTANT, searching(), queries[kind]
    filters = {"globs": "*.*l", "types": "docs", "where": "date>2000", "since": "50y", "match": "the OR and"}
    for name, value in (filters | {"exclude": "the", "require_all": True, "sort": "date", "limit": 1000}).items():
        yield f"search, {name}", INSTANT, searching(**{name: value}), short[:FEW]
    yield "every", INSTANT, lambda index, query: [hit.line for hit in index.every(query)], queries["word"]
    yield "search and read the hits", INSTANT, shown, short[: QUERIES // 2]
    yield "the same, prefix", INSTANT, shown, queries["prefix"]
    yield "the same, 40 chunks pasted", 10 * INSTANT, shown, pasted
    yield "search_many, 200 web", A_WAIT, lambda index, many: index.search_many(many, jobs=1), [queries["web"]]
    explained = [(hit.id, query) for hit, query in found]
    yield "explain, query", INSTANT, lambda index, pair: index.explain(*pair), explained
    yield "explain, 40 chunks pasted", 10 * INSTANT, lambda index, text: index.explain(paths[0], text), pasted
    yield "explain, no query", INSTANT, Index.explain, paths
    yield "show", INSTANT, lambda index, path: list(index.show(path)), paths
    yield "similar", INSTANT, Index.similar, paths
    yield "similar, one chunk", INSTANT, Index.similar, [f"{hit.id}:{hit.start_line}" for hit, _ in found]
    yield "compare", INSTANT, Index.compare, short[:FEW]
    yield "terms, text", INSTANT, Index.terms, short[:FEW]
    yield "terms, corpus", A_WAIT, Index.terms, [None]
    yield "near_duplicates", A_WAIT, Index.near_duplicates, [0.9]
    yield "matrix", A_WAIT, Index.matrix, ["ltc"]
    yield "status", INSTANT, lambda index, _: index.status(), [None]
    yield "open", IN_A_LOOP, lambda index, _: Index.open(index.path).searcher, [None]
    yield "check", A_WAIT, lambda index, _: Index.check(index.path), [None]


def time_reading(path, queries, times):
    for name, need, call, arguments in reading_calls(Index.open(path), queries):
        index = Index.open(path)
        gc.collect()  # or this call would pay for clearing away the last one's index
        for argument in arguments:
            started, outcome = time.process_time(), ""
            try:
                call(index, argument)
            except TfidfError:
                outcome = "refused: "
            times[name, need].append((time.process_time() - started, f"{outcome}{argument}"))


async def time_tools(path, queries, times):
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(command=TFIDF, args=["mcp", "--index", path], env=dict(os.environ))
    async with Client(server) as agent:

        async def call(tool, **arguments):
            started = time.perf_counter()
            result = await agent.call_tool(tool, arguments)
            times[f"MCP {tool}", INSTANT].append((time.perf_counter() - started, str([*arguments.values()])))
            assert not result.is_error, result
            return result.content[0].text

        for query in queries["web"][:FEW] + queries["short"][:FEW]:
            for place in re.findall(r"(?m)^\S.*?:\d+", await call("search", query=query))[:1]:
                await call("show", doc=place)
                await call("explain", doc=place, query=query)
                await call("similar", doc=place)
                await call("status")


def time_writing(index, queries, times):
    notes = Path(index.path).with_name("notes")
    notes.mkdir()
    for text in queries["long"][:3]:
        (notes / "note.txt").write_text(text, encoding="utf-8")
        for name, call, *arguments in [
            ("refresh, nothing changed", index.refresh),
            ("add_paths, one file", index.add_paths, notes),
            ("remove", index.remove, notes),
            ("add_records, one", index.add_records, {"id": "note", "text": text}),
            ("delete_records", index.delete_records, "note"),
            ("set_default_scheme", index.set_default_scheme, "blend"),
        ]:
            times[name, INSTANT if name.startswith("refresh") else A_WAIT].append((seconds(call, *arguments), ""))


def report(title, times):
    rows = []
    for (name, need), runs in times.items():
        taken = sorted(1000 * each for each, _ in runs)
        high = taken[int(0.99 * (len(taken) - 1) + 0.5)]
        figures = (high / need, 1000 * runs[0][0], statistics.mean(taken), high, taken[-1])
        rows.append((figures, name, need, max(runs)[1][-40:].replace("|", " ")))
    print_table(
        [title, "needs, ms", "99th ÷ needs", "first", "mean", "99th", "slowest", "which was"],
        [
            [name, need, *(f"{each:,.1f}" for each in figures), slowest]
            for figures, name, need, slowest in sorted(rows, reverse=True)
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--queries", required=True, help="a file with a web query on each line")
    options = parser.parse_args()
    web_queries = Path(options.queries).read_text(encoding="utf-8", errors="replace").splitlines()
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            index, times = Index.create(Path(scratch, ".tfidf")), defaultdict(list)
            built = seconds(index.add_paths, folder)
            queries = sample_queries(index, web_queries)
            time_reading(index.path, queries, times)
            asyncio.run(time_tools(index.path, queries, times))
            time_writing(index, queries, times)
            report(f"{Path(folder).name}: {index.status().chunks:,} chunks, indexed in {built:.1f} s", times)


if __name__ == "__main__":
    main()
