"""What `--semantic` gains and costs. The exit status is 1 if a target is missed.

Run one of:
    python benchmarks/semantic.py known-items TABLE CORPORA
    python benchmarks/semantic.py collections FOLDER [NAME...] [--sample N] [--no-embed]
    python benchmarks/semantic.py speed CORPUS
TFIDF_MODEL names another model. Embedding all seven collections takes about 20 minutes of CPU.
"""

import argparse
import csv
import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import ir_measures
from measuring import print_table, seconds

from tfidf_cli import Index

ENGLISH = ["cranfield", "cacm", "med", "npl", "scifact", "cosqa", "qmsum"]
KINDS = ["keywords", "question", "identifier"]
SOURCES = {"git": ("git", ["*.txt"]), "linux-fs": ("linux/fs", [])}  # the corpora that aren't a whole folder
QUESTIONS = [
    "kill running query",
    "why does my table keep growing after I delete rows",
    "let another machine connect to the server",
    "undo part of a transaction",
    "how much memory should sorting use",
]
KNOWN_ITEM_GAIN, COLLECTION_GAIN, MOST_SECONDS = 1.2, 1.18, 1.25


@contextmanager
def indexed(path, chunk=200, **options):
    with tempfile.TemporaryDirectory() as scratch:
        index = Index.create(Path(scratch, ".tfidf"), chunk=chunk)
        index.add_paths([path], **options)
        yield index


def reciprocal_rank(hits, root, relevant):
    wanted = {root / name for name in relevant.split("|")}
    return next((1 / hit.rank for hit in hits if Path(hit.document.path) in wanted), 0)


def known_items(table, corpora):
    """MRR@10 by file, on indexes that were never embedded."""
    rows = list(csv.DictReader(table.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))
    baseline, blend, semantic = "bm25, --chunk none", "blend", "blend --semantic"
    runs = {None: {baseline: {"scheme": "bm25"}}, 200: {blend: {}, semantic: {"semantic": True}}}
    ranks = defaultdict(list)
    for corpus in dict.fromkeys(row["corpus"] for row in rows):
        folder, globs = SOURCES.get(corpus, (corpus, []))
        root = corpora.resolve() / folder
        for chunk, searches in runs.items():
            with indexed(root, chunk, globs=globs) as index:
                for row in (row for row in rows if row["corpus"] == corpus):
                    for name, options in searches.items():
                        value = reciprocal_rank(index.search(row["query"], **options), root, row["relevant"])
                        ranks[name, "all"].append(value)
                        ranks[name, row["kind"]].append(value)
    mrr = {key: statistics.mean(values) for key, values in ranks.items()}
    gains = {name: mrr[name, "all"] / mrr[baseline, "all"] for name in (baseline, blend, semantic)}
    print_table(
        ["MRR@10", "all", *KINDS, "gain"],
        [[name, *(f"{mrr[name, kind]:.3f}" for kind in ["all", *KINDS]), f"{gains[name]:.3f}x"] for name in gains],
    )
    return gains[semantic] >= KNOWN_ITEM_GAIN and mrr[semantic, "identifier"] >= mrr[blend, "identifier"]


def judged(folder, sample):
    """The judged queries by id, and their judgments."""
    _, *rows = csv.reader((folder / "qrels" / "test.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    texts = {row["_id"]: row["text"] for row in map(json.loads, (folder / "queries.jsonl").read_bytes().splitlines())}
    names = sorted({row[0] for row in rows} & texts.keys())
    queries = {name: texts[name] for name in random.Random(0).sample(names, min(sample or len(names), len(names)))}
    return queries, [ir_measures.Qrel(name, doc, int(grade)) for name, doc, grade in rows if name in queries]


def ndcg(index, queries, qrels, **options):
    results = index.search_many(queries.values(), plain=True, **options)
    run = {name: {hit.id: -hit.rank for hit in hits} for name, hits in zip(queries, results, strict=True)}
    return ir_measures.nDCG(cutoff=10).calc_aggregate(qrels, run)


def collections(folder, names, sample, embed):
    """nDCG@10. The gain is the mean of each collection's ratio to the first column."""
    rows, ratios = [], []
    for name in names:
        queries, qrels = judged(folder / name, sample)
        with indexed(folder / name / "corpus.jsonl", None, records=True) as index:
            values = [ndcg(index, queries, qrels, scheme="bm25")]
        with indexed(folder / name / "corpus.jsonl", records=True) as index:
            values += [ndcg(index, queries, qrels), ndcg(index, queries, qrels, semantic=True)]
            if embed:
                index.embed()
                values.append(ndcg(index, queries, qrels, semantic=True))
        rows.append([name, len(queries), *(f"{value:.3f}" for value in values)])
        ratios.append([value / values[0] for value in values])
    gains = list(map(statistics.mean, zip(*ratios, strict=True)))
    header = ["nDCG@10", "queries", "bm25, --chunk none", "blend", "--semantic", *["embedded"] * embed]
    print_table(header, [*rows, ["gain", "", *(f"{gain:.3f}x" for gain in gains)]])
    return gains[-1] >= COLLECTION_GAIN


def speed(corpus):
    """The median time of a whole process. The model is on disk."""
    with indexed(corpus) as index:

        def search(*arguments):
            command = [sys.executable, "-m", "tfidf_cli", "search", "--index", index.path, *arguments]
            subprocess.run(command, capture_output=True, check=True)

        search("--semantic", QUESTIONS[0])
        times = defaultdict(list)
        for question in QUESTIONS:
            index.drop_vectors()
            times["search"].append(seconds(search, question))
            for state in ("uncached", "cached"):
                times[f"search --semantic, {state}"].append(seconds(search, "--semantic", question))
    print_table(["process", "seconds"], [[name, f"{statistics.median(each):.2f}"] for name, each in times.items()])
    return statistics.median(times["search --semantic, uncached"]) <= MOST_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("known-items")
    command.add_argument("table", type=Path)
    command.add_argument("corpora", type=Path)
    command.set_defaults(run=known_items)
    command = commands.add_parser("collections")
    command.add_argument("folder", type=Path)
    command.add_argument("names", nargs="*", default=ENGLISH)
    command.add_argument("--sample", type=int, help="at most so many queries of each, drawn with a fixed seed")
    command.add_argument("--no-embed", dest="embed", action="store_false", help="only re-score the best candidates")
    command.set_defaults(run=collections)
    command = commands.add_parser("speed")
    command.add_argument("corpus", type=Path)
    command.set_defaults(run=speed)
    arguments = vars(parser.parse_args())
    return not arguments.pop("run")(**arguments)


if __name__ == "__main__":
    sys.exit(main())
