"""The workbench's speed on BEIR folders, as whole processes: `python benchmarks/workbench.py FOLDER...`.

Evaluating from nothing should be three times as fast as a bm25s and ir_measures script under bm25, and no slower under
blend. Feedback should cost at most four times the plain query. Exits with 1 if one of those is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from measuring import print_table

TFIDF = ["-m", "tfidf_cli"]

# It computes the same five measures. numba is optional for bm25s and only slows a job this small, so it is kept out.
PEER = """
import csv, json, sys
sys.modules["numba"] = None
import bm25s, ir_measures, Stemmer
from ir_measures import AP, P, R, RR, nDCG

def rows(name):
    with open(f"{sys.argv[1]}/{name}", encoding="utf-8") as file:
        return list(map(json.loads, file) if name.endswith("jsonl") else csv.reader(file, delimiter="\\t"))

def tokens(texts):
    return bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)

corpus, queries, qrels = rows("corpus.jsonl"), rows("queries.jsonl"), {}
for query, document, grade in rows("qrels/test.tsv")[1:]:
    qrels.setdefault(query, {})[document] = int(grade)
model = bm25s.BM25(k1=1.5, b=0.75)
model.index(tokens([f"{each.get('title', '')} {each['text']}" for each in corpus]), show_progress=False)
asked = tokens([each["text"] for each in queries])
found, scores = model.retrieve(asked, k=min(1000, len(corpus)), show_progress=False)
ids = [each["_id"] for each in corpus]
run = {
    query["_id"]: {ids[at]: score for at, score in zip(places, values) if score}
    for query, places, values in zip(queries, found.tolist(), scores.tolist())
}
print(ir_measures.calc_aggregate([nDCG@10, AP, RR@10, P@10, R@100], qrels, run))
"""


def timed(arguments):
    """Wall and CPU seconds."""
    before, started = os.times(), time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])


def compared(title, commands, runs):
    """Print the median times of some commands, and return each one's wall time as a multiple of the first's."""
    # In turns, so that a change in the machine's load falls on all alike. The first round warms the caches.
    rounds = [[timed(command) for command in commands.values()] for _ in range(runs + 1)][1:]
    medians = [[statistics.median(each) for each in zip(*times, strict=True)] for times in zip(*rounds, strict=True)]
    ratios = [[own / first for own, first in zip(each, medians[0], strict=True)] for each in medians]
    rows = [
        [name, *(f"{x:.2f}" for x in own + ratio)] for name, own, ratio in zip(commands, medians, ratios, strict=True)
    ]
    print_table([title, "seconds", "CPU seconds", "times the first", "by CPU"], rows)
    return [wall for wall, _ in ratios]


def evaluation_is_fast(folder, runs):
    commands = {
        "bm25s and ir_measures": ["-c", PEER, folder],
        "eval -s bm25": [*TFIDF, "eval", folder, "-s", "bm25:k1=1.5", "--chunk", "none", "--stopwords", "english"],
        "eval -s blend, default settings": [*TFIDF, "eval", folder, "-s", "blend"],
    }
    _, bm25, blend = compared(os.path.basename(folder), commands, runs)
    return bm25 <= 1 / 3 and blend <= 1


def feedback_is_cheap(folder, runs):
    """For one query, and for all of them in one process, where starting up hides less of the cost."""
    queries, ratios = f"{folder}/queries.jsonl", []
    with open(queries, encoding="utf-8") as file:
        ways = {"one query": ["--", json.loads(file.readline())["text"]], "all queries": ["--queries", queries]}
    with tempfile.TemporaryDirectory() as index:
        timed([*TFIDF, "index", f"{folder}/corpus.jsonl", "--records", "--index", index])
        for name, asked in ways.items():
            for scheme in ("bm25", "blend"):
                schemes = [scheme, f"{scheme}:feedback=rm3", f"{scheme}:feedback=rocchio"]
                commands = {
                    each: [*TFIDF, "search", "--trec", "--index", index, "-s", each, *asked] for each in schemes
                }
                ratios += compared(f"{os.path.basename(folder)}, {name}", commands, runs)
    return max(ratios) <= 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", choices=["eval", "feedback", "tune"])
    options, met = parser.parse_args(), []
    for name, check in (("eval", evaluation_is_fast), ("feedback", feedback_is_cheap)):
        met += [check(folder, options.runs) for folder in options.folders if options.only in (None, name)]
    if options.only in (None, "tune"):
        print("tune --smart: {:.1f} s, {:.1f} s of CPU".format(*timed([*TFIDF, "tune", options.folders[0], "--smart"])))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
