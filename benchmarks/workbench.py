"""The workbench's speed on a BEIR folder, as whole processes: `python benchmarks/workbench.py FOLDER`.

Evaluating one scheme from nothing should be twice as fast as a bm25s and ir_measures script, and tuning over the SMART
family should take under a minute on Cranfield. Exits with 1 if either is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time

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
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    evaluate = ["-m", "tfidf_cli", "eval", options.folder]
    commands = {
        "bm25s and ir_measures": ["-c", PEER, options.folder],
        "eval -s bm25": [*evaluate, "-s", "bm25:k1=1.5", "--chunk", "none", "--stopwords", "english"],
        "eval -s lnc.ltc, default settings": [*evaluate, "-s", "lnc.ltc"],
        "eval -s blend, default settings": [*evaluate, "-s", "blend"],
    }
    # In turns, so that a change in the machine's load falls on all alike. The first round warms the caches.
    rounds = [[timed(command) for command in commands.values()] for _ in range(options.runs + 1)][1:]
    medians = [[statistics.median(each) for each in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)]
    peer_wall, peer_cpu = medians[0]
    print(f"{'':36}{'wall':>8}{'CPU':>8}  as fast, by wall and CPU")
    for name, (wall, cpu) in zip(commands, medians, strict=True):
        print(f"{name:36}{wall:7.2f}s{cpu:7.2f}s  {peer_wall / wall:.1f}x  {peer_cpu / (cpu or wall):.1f}x")
    wall, cpu = timed(["-m", "tfidf_cli", "tune", options.folder, "--smart"])
    print(f"{'tune --smart, default settings':36}{wall:7.2f}s{cpu:7.2f}s")
    return int(peer_wall < 2 * medians[1][0] or wall > 60)


if __name__ == "__main__":
    sys.exit(main())
