"""How well `blend` ranks, what each of its parts is worth, and whether its weights hold on other projects.

    python benchmarks/ranking.py CORPORA PROJECTS DATA INDEXES [quality | ablation | validation]...

CORPORA holds the trees postgres, python, git, kernel and linux, and PROJECTS the code bases that the code queries name.
DATA holds known-items.tsv, code-queries.tsv and collections/ in BEIR's layout. Indexes are built in INDEXES, and used
again if they are there.
"""

import argparse
import csv
import json
import random
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import ir_measures
from measuring import print_table

from tfidf_cli import Index
from tfidf_cli.scoring.blend import Model

COLLECTIONS = ["cranfield", "cacm", "med", "npl", "scifact", "cosqa", "qmsum"]
CODE_KINDS = ["file", "definition", "message", "change", "sentence", "test"]
WITHOUT = dict.fromkeys(Model._fields, 0) | {"pieces": 1, "role": 1}


class Query(NamedTuple):
    suite: str  # "code", "known items" or "collections"
    group: str  # its project, corpus or collection
    kind: str
    text: str
    grades: dict[str, int]  # by a record's id or a file's absolute path
    line: int = 0  # of the answer in the first of those files


def rows(path):
    return list(csv.reader(path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


class Bench:
    def __init__(self, corpora, projects, data, indexes):
        self.data, self.indexes, self.trees = data, indexes.absolute(), {}
        self.index, self.measured = cache(self._open), cache(self._measured)
        self.queries = []
        for suite, name, folder in (("code", "code-queries", projects), ("known items", "known-items", corpora)):
            for group, kind, text, names, *line in rows(data / f"{name}.tsv"):
                tree = self.trees[group] = folder.absolute() / group.replace("-", "/")
                grades = {str(tree / each): 1 for each in names.split("|")}
                self.queries.append(Query(suite, group, kind, text, grades, int("".join(line) or 0)))
        for name in COLLECTIONS:
            folder, grades = data / "collections" / name, defaultdict(dict)
            for query, document, grade in rows(folder / "qrels" / "test.tsv"):
                grades[query][document] = int(grade)
            texts = {each["_id"]: each["text"] for each in map(json.loads, (folder / "queries.jsonl").open("rb"))}
            self.queries += [Query("collections", name, "", texts[query], own) for query, own in grades.items()]

    def _open(self, name, is_chunked=True):
        folder = self.indexes / (name if is_chunked else f"{name}-none") / ".tfidf"
        if folder.exists():
            return Index.open(folder)
        index = Index.create(folder) if is_chunked else Index.create(folder, chunk=None)
        if name in COLLECTIONS:
            index.add_paths(self.data / "collections" / name / "corpus.jsonl", records=True)
        else:
            # A source inside the index's parent is named from there, as a project's own files are.
            (folder.parent / "tree").symlink_to(self.trees[name])
            index.add_paths(folder.parent / "tree", globs=["*.txt"] if name == "git" else [])
        return index

    def hits(self, query, scheme, is_chunked=True, **options):
        """The hits, by the names that the judgments use."""
        hits = self.index(query.group, is_chunked).search(query.text, scheme, **options)
        return {str(Path(hit.document.path).resolve()) if query.kind else hit.id: hit for hit in hits}

    def _measured(self, scheme, suite, is_chunked=True, semantic=False):
        """Each query of a suite with its nDCG@10 in a collection, and else its reciprocal rank at 10."""
        queries = {str(number): query for number, query in enumerate(self.queries) if query.suite == suite}
        run = {
            number: {name: -hit.rank for name, hit in self.hits(query, scheme, is_chunked, semantic=semantic).items()}
            for number, query in queries.items()
        }
        measure = ir_measures.nDCG @ 10 if suite == "collections" else ir_measures.RR @ 10
        qrels = {number: query.grades for number, query in queries.items()}
        values = {each.query_id: each.value for each in ir_measures.iter_calc([measure], qrels, run)}
        return [(query, values.get(number, 0)) for number, query in queries.items()]

    def mean(self, scheme, suite, label=None, **how):
        """Over a suite's queries of one group or kind, or over all. The collections count equally."""
        if suite == "collections" and label is None:
            return mean(self.mean(scheme, suite, name, **how) for name in COLLECTIONS)
        return mean(value for query, value in self.measured(scheme, suite, **how) if label in (None, *query[1:3]))


def quality(bench):
    lines = [("code", None), *(("code", kind) for kind in CODE_KINDS), ("known items", None)]
    lines += [*(("collections", name) for name in COLLECTIONS), ("collections", None)]
    runs = [("bm25", {"is_chunked": False}), ("bm25", {}), ("blend", {})]
    table = [
        [f"{suite}: {label or 'all'}", *(f"{bench.mean(scheme, suite, label, **how):.3f}" for scheme, how in runs)]
        for suite, label in lines
    ]
    print_table(["", "bm25, whole documents", "bm25, chunks", "blend"], table)
    firsts = [
        (query, *next(iter(bench.hits(query, "blend").items()), ("", None))) for query in bench.queries if query.line
    ]
    near = [abs(hit.line - query.line) <= 2 for query, name, hit in firsts if name == next(iter(query.grades))]
    print(f"`line` is within two lines of the given one for {mean(near):.1%} of {len(near)} first places.\n")


def ablation(bench):
    schemes = ["blend", *(f"blend:{key}={value}" for key, value in WITHOUT.items())]
    suites = ["code", "known items", "collections"]
    table = [[f"`{scheme}`", *(f"{bench.mean(scheme, suite):.3f}" for suite in suites)] for scheme in schemes]
    print_table(["scheme", *suites], table)


def validation(bench):
    """Each project in turn is ranked by the setting that does best on the others, of 24 drawn around the default."""
    chance = random.Random(0)
    drawn = [{key: value * chance.choice([0.5, 1, 1.6]) for key, value in Model()._asdict().items()} for _ in range(24)]
    schemes = ["blend:" + ",".join(f"{key}={value:g}" for key, value in each.items()) for each in drawn]
    projects, table = sorted({query.group for query in bench.queries if query.suite == "code"}), []
    for project in projects:
        best = max(
            schemes, key=lambda scheme: sum(bench.mean(scheme, "code", each) for each in projects if each != project)
        )
        table.append([project, *(f"{bench.mean(scheme, 'code', project):.3f}" for scheme in (best, "blend"))])
    print_table(["project", "weights chosen on the others", "default weights"], table)


def main():
    sections = {each.__name__: each for each in (quality, ablation, validation)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("corpora", "projects", "data", "indexes"):
        parser.add_argument(name, type=Path)
    parser.add_argument("sections", nargs="*", default=list(sections))
    options = parser.parse_args()
    bench = Bench(options.corpora, options.projects, options.data, options.indexes)
    for name in options.sections:
        sections[name](bench)


if __name__ == "__main__":
    main()
