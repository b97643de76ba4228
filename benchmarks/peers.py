"""Indexing and BM25 queries beside other engines, on the same chunks.

    python benchmarks/peers.py FOLDER... [--megabytes 50 500] [--engines bm25s pisa] [--queries FILE] [--work FOLDER]

The chunks are cut from the folders' text files, one folder after another. Short and long queries are runs of 2-4 and
8-14 words from random chunks. Each query runs once on an index that has just been opened and has answered one other.
Every engine's files are in the system's cache. A figure is the median of the rounds.

A work folder keeps the chunks and the indexes, so give each corpus its own. The table `indexing` builds those of tfidf
and tantivy afresh. Otherwise an index that is there is used again.
"""

import argparse
import os
import random
import re
import shutil
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median

import msgpack
from engines import ENGINES, Bm25s, Fts5, Pisa, Tantivy, TantivyWithIds, TantivyWithSnippets, Tfidf, TfidfWithSnippets
from measuring import (
    PeakMemory,
    in_new_process,
    made_once,
    megabytes_in,
    print_table,
    read_into_cache,
    seconds,
    target_row,
    work_folder,
)

QUERIES = 1000
SCHEMES = ("lnc.ltc", "Lnu.ltu", "ltc.ltc")
PISA_ALGORITHMS = ("block_max_maxscore", "maxscore", "block_max_wand")
TABLES = ("indexing", "queries", "batch", "exact")
LARGE = 500  # megabytes, from which the targets are higher


def files_in(folder):
    """Subfolder by subfolder in a random order, so that a part of a tree is like the whole."""
    listings = sorted((parent, sorted(names)) for parent, _, names in os.walk(folder))
    random.Random(0).shuffle(listings)
    return [Path(parent, name) for parent, names in listings for name in names]


def chunks_of(folders, size):
    from tfidf_cli.analysis.chunker import cut
    from tfidf_cli.errors import UnreadableError
    from tfidf_cli.sources.read import read_file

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


def time_build(engine, chunks_file):
    shutil.rmtree(engine.folder, ignore_errors=True)
    return seconds(engine.build, msgpack.unpackb(chunks_file.read_bytes()))


def peak_of_build(engine, chunks_file):
    """A build of its own, because sampling often takes time from the engine."""
    shutil.rmtree(engine.folder, ignore_errors=True)
    chunks = msgpack.unpackb(chunks_file.read_bytes())
    with PeakMemory(0.02) as memory:
        engine.build(chunks)
    return memory.megabytes


def time_queries(engine, queries):
    """The mean and the 99th percentile, in microseconds."""
    read_into_cache(engine.folder)
    engine.open()
    engine.search("first query")
    times = sorted(seconds(engine.search, query) * 1e6 for query in queries[: engine.most_queries])
    return mean(times), times[len(times) * 99 // 100]


def time_batches(engine, query_sets, rounds):
    """Microseconds a query, by kind. One process does them all, since bm25s takes seconds to compile."""

    def once(queries):
        engine.open()
        engine.search_many(["first query"])
        return seconds(engine.search_many, queries) * 1e6 / len(queries)

    read_into_cache(engine.folder)
    return {kind: median(once(queries) for _ in range(rounds)) for kind, queries in query_sets.items()}


def count_exact(engine, queries):
    """How many of our top tens equal those of scoring every posting by the textbook formula."""
    import numpy as np

    from tfidf_cli.segment.schema import CHUNK_LENGTH

    engine.open()
    snapshot, analyzer = engine.index.searcher.snapshot, engine.index.searcher.analyzer
    lengths = np.array(snapshot.column(CHUNK_LENGTH), float)
    count, exact = np.count_nonzero(lengths), 0
    norms = 1.2 * (0.25 + 0.75 * lengths * count / lengths.sum())
    for query in queries:
        hits = engine.index.search(query, scheme="bm25", plain=True)
        scores = np.zeros(len(lengths))
        for key, (_, repeats) in analyzer.term_counts(query.encode()).items():
            chunks, tf = (np.array(each, int) for each in snapshot.postings(key).arrays())
            idf = np.log(1 + (count - len(chunks) + 0.5) / (len(chunks) + 0.5))
            scores[chunks] += repeats * idf * tf / (tf + norms[chunks])
        near_top = (scores >= max(np.partition(scores, -10)[-10] - 1e-9, 1e-12)).nonzero()[0].tolist()
        expected = sorted((-round(scores[chunk], 9), snapshot.id_at(chunk)) for chunk in near_top)[:10]
        same_ids = [hit.id for hit in hits] == [name for _, name in expected]
        exact += same_ids and np.allclose([hit.score for hit in hits], [-score for score, _ in expected])
    return exact


def compare_indexing(folder, rounds, is_large):
    engines, chunks_file = [Tfidf(folder / "tfidf"), Tantivy(folder / "tantivy")], folder / "chunks"
    peaks = [in_new_process(peak_of_build, engine, chunks_file) for engine in engines]
    turns = [[in_new_process(time_build, engine, chunks_file) for engine in engines] for _ in range(rounds)]
    times, sizes = list(map(median, zip(*turns, strict=True))), [megabytes_in(engine.folder) for engine in engines]
    figures = zip(("tfidf", "tantivy"), times, peaks, sizes, strict=True)
    rows = [[name, f"{took:.2f}", f"{peak:,.0f}", f"{size:,.1f}"] for name, took, peak, size in figures]
    print_table(["indexing", "seconds", "peak MB", "size in MB"], rows)
    yield "indexing: tantivy / tfidf", times[1] / times[0], ">=", 2 if is_large else 1.5
    if is_large:
        yield "peak MB", peaks[0], "<=", 500
        yield "size: tfidf / tantivy", sizes[0] / sizes[1], "<=", 1


def compare_queries(folder, names, query_sets, rounds, is_large):
    ours, theirs = folder / "tfidf", folder / "tantivy"
    engines = {"bm25": Tfidf(ours), "tantivy": Tantivy(theirs), "tantivy, reading ids": TantivyWithIds(theirs)}
    engines |= {scheme: Tfidf(ours, scheme=scheme) for scheme in SCHEMES}
    engines |= {"blend, snippets": TfidfWithSnippets(ours), "tantivy, snippets": TantivyWithSnippets(theirs)}
    engines |= {"fts5": Fts5(folder / "fts5")} if "fts5" in names else {}
    means, rows = {}, {name: [name] for name in engines}
    for kind, queries in query_sets.items():
        turns = [[in_new_process(time_queries, each, queries) for each in engines.values()] for _ in range(rounds)]
        for name, timings in zip(engines, zip(*turns, strict=True), strict=True):
            means[name], slow = map(median, zip(*timings, strict=True))
            rows[name].append(f"{means[name]:,.0f} ({slow:,.0f})")
        yield f"bm25, {kind}: tantivy / tfidf", means["tantivy"] / means["bm25"], ">=", 3 if is_large else 1.5
        yield f"SMART, {kind}: the slowest / bm25", max(map(means.get, SCHEMES)) / means["bm25"], "<=", 1.5
        yield f"snippets, {kind}: tantivy / blend", means["tantivy, snippets"] / means["blend, snippets"], ">=", 1
    print_table(["a query at a time: mean µs (99th percentile)", *query_sets], rows.values())


def compare_batches(folder, names, query_sets, rounds):
    engines = {"tfidf": Tfidf(folder / "tfidf")} | ({"bm25s": Bm25s(folder / "bm25s")} if "bm25s" in names else {})
    if "pisa" in names:
        engines |= {f"pisa {each}": Pisa(folder / "pisa", algorithm=each) for each in PISA_ALGORITHMS}
    times = {name: in_new_process(time_batches, engine, query_sets, rounds) for name, engine in engines.items()}
    rows = [[name, *(f"{value:,.0f}" for value in each.values())] for name, each in times.items()]
    print_table(["in batch on one core: µs a query", *query_sets], rows)
    for peer in {"bm25s", "pisa"}.intersection(names):
        for kind in query_sets:
            best = min(each[kind] for name, each in times.items() if name.startswith(peer))
            yield f"batch, {kind}: {peer} / tfidf", best / times["tfidf"][kind], ">=", 1


def compare(folder, megabytes, web_queries, options):
    def write_chunks(path):
        path.write_bytes(msgpack.packb(chunks_of(options.folders, megabytes * 10**6)))

    folder.mkdir(exist_ok=True)
    chunks_file = made_once(folder / "chunks", write_chunks)
    chunks = msgpack.unpackb(chunks_file.read_bytes())
    query_sets = {"short": sampled_queries(chunks, 2, 4), "long": sampled_queries(chunks, 8, 14)}
    query_sets |= {"web": web_queries} if web_queries else {}
    print(f"## {sum(len(chunk.encode()) for chunk in chunks) / 1e6:.0f} MB in {len(chunks):,} chunks\n")
    del chunks

    names, rounds, is_large, targets = options.engines, options.rounds, megabytes >= LARGE, []
    if "indexing" in options.tables:
        targets += compare_indexing(folder, rounds, is_large)
    for name in ("tfidf", "tantivy", *names):

        def build(path, name=name):
            took = in_new_process(time_build, ENGINES[name](path), chunks_file)
            print(f"{name} took {took:.1f} s to build {megabytes_in(path):,.0f} MB.\n", flush=True)

        made_once(folder / name, build)
    if "queries" in options.tables:
        targets += compare_queries(folder, names, query_sets, rounds, is_large)
    if "batch" in options.tables:
        targets += compare_batches(folder, names, query_sets, rounds)
    print_table([f"at {megabytes} MB", "measured", "target", ""], [target_row(*each) for each in sorted(targets)])
    if "exact" in options.tables:
        checked = [query for queries in query_sets.values() for query in queries[:100]]
        exact = in_new_process(count_exact, Tfidf(folder / "tfidf"), checked)
        print(f"{exact} of {len(checked)} top tens equal exhaustive scoring, in ids, order and scores.\n", flush=True)
        return exact == len(checked)
    return True


def main():
    installed = ["bm25s", *(["pisa"] if find_spec("pyterrier_pisa") else [])]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--megabytes", nargs="+", type=int, default=[50, 500])
    parser.add_argument("--engines", nargs="*", choices=ENGINES, default=installed, help="besides tfidf and tantivy")
    parser.add_argument("--tables", nargs="*", choices=TABLES, default=TABLES, help="with none, it only prepares")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--queries", type=Path, help="real queries, one a line, to time as well")
    parser.add_argument("--work", help="a folder in which to keep the chunks and the indexes")
    options = parser.parse_args()
    lines = options.queries.read_text().lower().splitlines() if options.queries else []
    web_queries = [
        " ".join(re.findall(r"\w+", line)) for line in random.Random(0).sample(lines, min(len(lines), QUERIES))
    ]
    with work_folder(options.work) as work:
        exact = [compare(work / str(megabytes), megabytes, web_queries, options) for megabytes in options.megabytes]
    if not all(exact):
        raise SystemExit("Some results were not exact.")


if __name__ == "__main__":
    main()
