"""How well `blend` ranks, what each of its parts is worth, how good the snippets are, and what it costs.

Run: python benchmarks/ranking.py CORPORA DATA INDEXES [SECTION...]

CORPORA holds the trees postgres, python, git, kernel and linux. DATA holds known-items.tsv, collections/ in BEIR's
layout and queries/. Indexes are built in INDEXES, and used again if they are there. docs/blend.md has the results.
"""

import argparse
import csv
import json
import random
import re
import time
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import ir_measures
from measuring import print_table

from tfidf_cli import Index
from tfidf_cli.scoring.blend import Blend

COLLECTIONS = ["cranfield", "cacm", "med", "npl", "scifact", "cosqa", "qmsum"]
CORPORA = ["postgres", "python", "git", "kernel", "linux-fs"]
KINDS = ["keywords", "question", "identifier"]
WITHOUT = {"document": 0, "title": 0, "heading": 0, "defines": 0, "near": 0, "exact": 0, "burst": 0, "pieces": 1}


class Query(NamedTuple):
    group: str  # its corpus or collection
    kind: str
    text: str
    grades: dict[str, int]  # by a record's id or a file's absolute path
    id: str = ""


def rows(path):
    return list(csv.reader(path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def records(path):
    return {record["_id"]: record["text"] for record in map(json.loads, path.read_bytes().splitlines())}


class Bench:
    def __init__(self, corpora, data, indexes):
        self.corpora, self.data, self.indexes = corpora.absolute(), data, indexes.absolute()
        self.index, self.measured = cache(self.open), cache(self._measured)
        self.queries = [
            Query(corpus, kind, text, {str(self.tree(corpus) / name): 1 for name in names.split("|")})
            for corpus, kind, text, names in rows(data / "known-items.tsv")
        ]
        for name in COLLECTIONS:
            grades = defaultdict(dict)
            for query, document, grade in rows(data / "collections" / name / "qrels" / "test.tsv"):
                grades[query][document] = int(grade)
            texts = records(data / "collections" / name / "queries.jsonl")
            self.queries += [Query(name, "", texts[query], own, query) for query, own in grades.items()]

    def tree(self, corpus):
        return (self.indexes if corpus == "meetings" else self.corpora) / corpus.replace("-", "/")

    def open(self, name, is_chunked=True):
        folder = self.indexes / (name if is_chunked else f"{name}-none") / ".tfidf"
        if folder.exists():
            return Index.open(folder)
        index = Index.create(folder) if is_chunked else Index.create(folder, chunk=None)
        if name in COLLECTIONS:
            index.add_paths(self.data / "collections" / name / "corpus.jsonl", records=True)
        else:
            index.add_paths(self.tree(name), globs=["*.txt"] if name == "git" else [])
        return index

    def _measured(self, scheme, is_chunked=True):
        """For each query the reciprocal rank at 10 if it is a known item, and else nDCG@10."""
        run, qrels = {}, {}
        for number, query in enumerate(self.queries):
            hits = self.index(query.group, is_chunked).search(query.text, scheme)
            run[str(number)] = {hit.document.path if query.kind else hit.id: -hit.rank for hit in hits}
            qrels[str(number)] = query.grades
        measures = [ir_measures.nDCG @ 10, ir_measures.RR @ 10]
        values = {(each.query_id, each.measure): each.value for each in ir_measures.iter_calc(measures, qrels, run)}
        return [values.get((str(number), measures[bool(query.kind)]), 0) for number, query in enumerate(self.queries)]

    def mean(self, values, labels):
        """Over the queries whose group or kind is among the labels."""
        return mean(value for value, query in zip(values, self.queries, strict=True) if {*query[:2]} & {*labels})

    def gain(self, values, labels, is_chunked=False):
        return self.mean(values, labels) / self.mean(self.measured("bm25", is_chunked), labels)

    def collection_gain(self, values, names=COLLECTIONS, is_chunked=False):
        return mean(self.gain(values, [name], is_chunked) for name in names)


def quality(bench):
    runs = [bench.measured("bm25", False), bench.measured("bm25"), blend := bench.measured("blend")]
    lines = [("known items", CORPORA), *((name, [name]) for name in KINDS + COLLECTIONS)]
    table = [
        [name, *(f"{bench.mean(run, labels):.3f}" for run in runs)]
        + [f"{bench.gain(blend, labels, is_chunked):.3f}" for is_chunked in (False, True)]
        for name, labels in lines
    ]
    means = [f"{bench.collection_gain(blend, is_chunked=is_chunked):.3f}" for is_chunked in (False, True)]
    header = ["", "bm25, whole", "bm25, chunks", "blend", "blend / whole", "blend / chunks"]
    print_table(header, [*table, ["mean of the collections", "", "", "", *means]])


def ablation(bench):
    table = []
    for scheme in ["blend", *(f"blend:{key}={value}" for key, value in WITHOUT.items())]:
        run = bench.measured(scheme)
        gains = [bench.gain(run, labels) for labels in [CORPORA, *([kind] for kind in KINDS)]]
        gains += [bench.collection_gain(run), min(bench.gain(run, [name]) for name in COLLECTIONS)]
        table.append([f"`{scheme}`", *(f"{gain:.3f}" for gain in gains)])
    print_table(["scheme", "known items", *KINDS, "collections, mean", "worst"], table)


def validation(bench):
    """Each corpus and collection in turn is ranked by the setting that does best on all the others."""
    generator = random.Random(0)
    schemes = [
        "blend:" + ",".join(f"{key}={getattr(Blend(), key) * generator.choice([0.5, 1, 2])}" for key in WITHOUT)
        for _ in range(12)
    ]
    runs = [bench.measured(scheme) for scheme in schemes]

    def best_without(group):
        corpora, collections = ([name for name in names if name != group] for names in (CORPORA, COLLECTIONS))
        return max(runs, key=lambda run: bench.gain(run, corpora) + bench.collection_gain(run, collections))

    chosen = {group: best_without(group) for group in CORPORA + COLLECTIONS}
    held_out = [chosen[query.group][number] for number, query in enumerate(bench.queries)]
    gains = [[bench.gain(run, CORPORA), bench.collection_gain(run)] for run in [held_out, *runs]]
    summaries = {"held out": gains[0], "worst setting": map(min, *gains[1:]), "best setting": map(max, *gains[1:])}
    table = [[name, *(f"{gain:.3f}" for gain in own)] for name, own in summaries.items()]
    print_table(["", "known items", "collections, mean"], table)


def snippets(bench):
    """How often `line` is among the lines that answer a question, when the search is kept to the right meeting."""
    folder = bench.data / "collections" / "qmsum"
    bench.tree("meetings").mkdir(parents=True, exist_ok=True)
    for name, text in records(folder / "corpus.jsonl").items():
        (bench.tree("meetings") / name).write_text(text, "utf-8")
    answers = defaultdict(set)
    for query, meeting, first, last in rows(folder / "spans.tsv"):
        answers[query, meeting].update(range(int(first), int(last) + 1))
    texts = records(folder / "queries.jsonl")
    table = []
    for scheme, is_chunked in [("blend", True), ("bm25", True), ("blend", False)]:
        outcomes = []
        for (query, meeting), lines in answers.items():
            hits = bench.index("meetings", is_chunked).search(texts[query], scheme, 1, globs=[meeting])
            outcomes.append((hits[0].start_line in lines, hits[0].line in lines) if hits else (False, False))
        shares = [f"{mean(column):.3f}" for column in zip(*outcomes, strict=True)]
        table.append([f"{scheme}, {'chunks' if is_chunked else 'whole'}", *shares])
    print_table([f"{len(answers):,} questions", "the chunk's first line", "`line`"], table)


def definitions(bench):
    """Names are sampled by patterns of their own, so a definition that the indexer misses counts against it."""
    patterns = {
        "exported functions": r"^[a-z][\w *]*[ *](\w+)\([^;{}]*\)\n\{(?=(?s:.{0,9000}?)EXPORT_SYMBOL\w*\(\1\))",
        "structs": r"^struct (\w+) \{",
        "macros": r"^#define (\w+)[ \t(]",
    }
    generator, index = random.Random(0), bench.index("linux")
    files = sorted(
        path for part in ("fs", "mm", "net", "kernel") for path in bench.tree(f"linux/{part}").rglob("*.[ch]")
    )
    texts = [path.read_text("latin-1") for path in generator.sample(files, 600)]
    table = []
    for kind, pattern in patterns.items():
        found = [re.findall(pattern, text, re.MULTILINE) for text in texts]
        names = generator.sample(sorted({generator.choice(names) for names in found if names}), 100)
        cells = []
        for scheme in ("bm25", "blend"):
            hits = [index.search(name, scheme, 1)[0] for name in names]
            lines = [Path(hit.path).read_text("latin-1").split("\n")[hit.line - 1 :] for hit in hits]
            matches = [re.match(pattern, "\n".join(rest)) for rest in lines]
            cells.append(sum(bool(match) and match[1] == name for match, name in zip(matches, names, strict=True)))
        for scheme in ("blend:pieces=1", "blend"):
            cells.append(sum(name in hit.text for name in names for hit in index.search(name, scheme, 5)))
        table.append([kind, *cells])
    header = ["of 100 names", "at the definition: bm25", "blend", "top-5 hits with the name: pieces=1", "blend"]
    print_table(header, table)


def speed(bench):
    """CPU time on linux. Each scheme starts from a freshly opened index, and goes through the queries twice."""
    web = (bench.data / "queries" / "trec-million-query.txt").read_text("utf-8").splitlines()
    sets = {
        "1,000 web queries": random.Random(0).sample(web, 1000),
        "160 known-item queries": [query.text for query in bench.queries if query.kind],
    }
    table = []
    for name, queries in sets.items():
        for scheme in ("bm25", "blend"):
            index = bench.open("linux")
            passes = [[milliseconds(index.search, query, scheme) for query in queries] for _ in range(2)]
            found = [index.search(query, scheme) for query in queries[:100]]
            passes.append([milliseconds(lambda hits: [hit.snippet for hit in hits], hits) for hits in found])
            table.append([name, scheme, *(f"{mean(times):.2f} ({median(times):.2f})" for times in passes)])
    print_table(["ms, mean (median)", "scheme", "first pass", "second pass", "ten snippets"], table)


def milliseconds(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return 1000 * (time.process_time() - started)


def main():
    sections = {each.__name__: each for each in (quality, ablation, validation, snippets, definitions, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("corpora", "data", "indexes"):
        parser.add_argument(name, type=Path)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; by default all")
    arguments = parser.parse_args()
    bench = Bench(arguments.corpora, arguments.data, arguments.indexes)
    for name in arguments.sections or sections:
        sections[name](bench)


if __name__ == "__main__":
    main()
