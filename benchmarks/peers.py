"""Indexing and BM25 queries beside other engines, on the same chunks.

    python benchmarks/peers.py FOLDER... [--megabytes 50 500] [--engines tfidf tantivy] [--queries FILE]

The chunks are cut from the folders' text files, one folder after another. Short and long queries are runs of 2-4 and
8-14 words from random chunks.
Each query runs once, in a process that has just opened the index and answered one other query. Every engine's files
are in the system's cache.
"""

import argparse
import os
import random
import re
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import msgpack
import numpy as np
from engines import ENGINES, Pisa, TantivyWithIds, Tfidf
from measuring import PeakMemory, megabytes_in, print_table, seconds

from tfidf_cli.analysis.chunker import cut
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.read import read_file

QUERIES = 1000
SCHEMES = ("lnc.ltc", "Lnu.ltu", "ltc.ltc")
PISA_ALGORITHMS = ("block_max_maxscore", "maxscore", "block_max_wand")


def files_in(folder):
    """Subfolder by subfolder in a random order, so that a part of a tree is like the whole."""
    listings = sorted((parent, sorted(names)) for parent, _, names in os.walk(folder))
    random.Random(0).shuffle(listings)
    return [Path(parent, name) for parent, names in listings for name in names]


def chunks_of(folders, size):
    chunks = []
    for path in (path for folder in folders for path in files_in(folder)):
        try:
            for piece in read_file(str(path)):
                starts = [chunk.start for chunk in cut(piece, path.name, 200)[1]]
                chunks += [piece.text[a:b].decode() for a, b in zip(starts, [*starts[1:], None], strict=True)]
                size -= len(piece.text)
        except UnreadableError:
            continue
        if size <= 0:
            break
    return chunks


def sampled_queries(chunks, shortest, longest):
    choose, queries = random.Random(shortest), {}
    while len(queries) < QUERIES:
        words, count = re.findall(r"\b[a-z]{2,}\b", choose.choice(chunks).lower()), choose.randint(shortest, longest)
        if len(words) >= count:
            start = choose.randint(0, len(words) - count)
            queries[" ".join(words[start : start + count])] = None
    return list(queries)


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def build(engine, chunks_file):
    chunks = msgpack.unpackb(Path(chunks_file).read_bytes())
    with PeakMemory() as memory:
        elapsed = seconds(engine.build, chunks)
    return elapsed, memory.megabytes, megabytes_in(engine.folder)


def open_warm(engine):
    """The system may have dropped an engine's files from memory while the others were building."""
    for path in Path(engine.folder).rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                while file.read(1 << 20):
                    pass
    engine.open()


def time_queries(engine, queries):
    """The first query's time in seconds, and then each query's in microseconds."""
    open_warm(engine)
    first = seconds(engine.search, "first query")
    return first, [seconds(engine.search, query) * 1e6 for query in queries[: engine.most_queries]]


def time_batch(engine, queries):
    open_warm(engine)
    engine.search_many(["first query"])
    return seconds(engine.search_many, queries) * 1e6 / len(queries)


def count_exact(engine, queries):
    """How many of our top tens equal those of scoring every posting by the textbook formula."""
    engine.open()
    snapshot = engine.index.searcher.snapshot
    lengths = snapshot.column("chunk.length").astype(float)
    count, exact = np.count_nonzero(lengths), 0
    norms = 1.2 * (0.25 + 0.75 * lengths * count / lengths.sum())
    for query in queries:
        hits = engine.index.search(query, scheme="bm25", plain=True)
        scores = np.zeros(len(lengths))
        for token in engine.index.searcher.analyzer.tokens(query):
            chunks, tf = snapshot.postings(token.key).arrays()
            scores[chunks] += np.log(1 + (count - len(chunks) + 0.5) / (len(chunks) + 0.5)) * tf / (tf + norms[chunks])
        near_top = (scores >= max(np.partition(scores, -10)[-10] - 1e-9, 1e-12)).nonzero()[0]
        expected = sorted((-round(scores[chunk], 9), snapshot.ids[chunk]) for chunk in near_top)[:10]
        same_scores = np.allclose([hit.score for hit in hits], [-score for score, _ in expected])
        exact += same_scores and [hit.id for hit in hits] == [name for _, name in expected]
    return exact


def variant(engine, **attributes):
    changed = type(engine)(engine.folder)
    vars(changed).update(attributes)
    return changed


def query_row(name, engine, query_sets):
    timings = [in_new_process(time_queries, engine, queries) for queries in query_sets.values()]
    cells = [f"{statistics.mean(times):,.0f} ({np.percentile(times, 99):,.0f})" for _, times in timings]
    return [name, f"{timings[0][0] * 1000:,.0f}", *cells], [statistics.mean(times) for _, times in timings]


def compare(chunks, names, web_queries, scratch):
    chunks_file = os.path.join(scratch, "chunks")
    Path(chunks_file).write_bytes(msgpack.packb(chunks))
    query_sets = {"short": sampled_queries(chunks, 2, 4), "long": sampled_queries(chunks, 8, 14)}
    query_sets |= {"web": web_queries} if web_queries else {}
    engines = {name: ENGINES[name](os.path.join(scratch, name)) for name in names}
    print(f"## {sum(len(chunk.encode()) for chunk in chunks) / 1e6:.0f} MB in {len(chunks):,} chunks\n")

    built = {name: in_new_process(build, engine, chunks_file) for name, engine in engines.items()}
    rows = [[name, f"{took:.1f}", f"{memory:,.0f}", f"{size:,.0f}"] for name, (took, memory, size) in built.items()]
    rows.append(
        ["**tantivy / tfidf**", *(f"{a / b:.2f}" for a, b in zip(built["tantivy"], built["tfidf"], strict=True))]
    )
    print_table(["indexing", "seconds", "peak MB", "size in MB"], rows)

    timed = {name: query_row(name, engine, query_sets) for name, engine in engines.items() if engine.search}
    rows = [row for row, _ in timed.values()]
    rows += [
        query_row(f"tfidf {scheme}", variant(engines["tfidf"], scheme=scheme), query_sets)[0] for scheme in SCHEMES
    ]
    rows.append(query_row("tantivy, reading ids", TantivyWithIds(engines["tantivy"].folder), query_sets)[0])
    ratios = [f"{a / b:.2f}" for a, b in zip(timed["tantivy"][1], timed["tfidf"][1], strict=True)]
    header = ["a query at a time: mean µs (99th percentile)", "first, ms", *query_sets]
    print_table(header, [*rows, ["**tantivy / tfidf**", "", *ratios]])

    batches = {name: engine for name, engine in engines.items() if name in ("tfidf", "bm25s")}
    if isinstance(pisa := engines.get("pisa"), Pisa):
        batches |= {f"pisa {algorithm}": variant(pisa, algorithm=algorithm) for algorithm in PISA_ALGORITHMS}
    rows = [
        [name, *(f"{in_new_process(time_batch, engine, queries):,.0f}" for queries in query_sets.values())]
        for name, engine in batches.items()
    ]
    print_table(["in batch on one core: µs a query", *query_sets], rows)

    checked = [query for queries in query_sets.values() for query in queries[:100]]
    exact = in_new_process(count_exact, Tfidf(engines["tfidf"].folder), checked)
    print(f"{exact} of {len(checked)} top tens equal exhaustive scoring, in ids, order and scores.\n")
    return exact == len(checked)


def main():
    installed = [name for name in ENGINES if name != "pisa" or find_spec("pyterrier_pisa")]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--megabytes", nargs="+", type=int, default=[50, 500])
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=installed)
    parser.add_argument("--queries", type=Path, help="real queries, one a line, to time as well")
    options = parser.parse_args()
    lines = options.queries.read_text().lower().splitlines() if options.queries else []
    web_queries = [
        " ".join(re.findall(r"\w+", line)) for line in random.Random(0).sample(lines, min(len(lines), QUERIES))
    ]
    names = list(dict.fromkeys(["tfidf", "tantivy", *options.engines]))
    for megabytes in options.megabytes:
        with tempfile.TemporaryDirectory() as scratch:
            if not compare(chunks_of(options.folders, megabytes * 10**6), names, web_queries, scratch):
                raise SystemExit("Some results were not exact.")


if __name__ == "__main__":
    main()
