"""nDCG@10 of `bm25` on judged collections in many languages, beside bm25s's with a tokenizer chosen for each.

Run: python benchmarks/languages.py COLLECTIONS, a folder with jsquad and the xquad sets in BEIR's layout.
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

import ir_measures

from tfidf_cli import Index

# The collection, our --language, and the nDCG@10 of bm25s 0.3.18 (k1 = 1.5; Snowball stems or character bigrams).
COLLECTIONS = [
    ("jsquad", "english", 0.937),
    ("xquad-ar", "english", 0.932),
    ("xquad-de", "german", 0.936),
    ("xquad-en", "english", 0.965),
    ("xquad-hi", "english", 0.955),
    ("xquad-ru", "english", 0.953),
    ("xquad-th", "english", 0.943),
    ("xquad-tr", "turkish", 0.936),
    ("xquad-zh", "english", 0.961),
]
TOLERANCE = 0.005


def ndcg(folder: Path, language: str, chunk: int | None) -> float:
    queries = list(map(json.loads, (folder / "queries.jsonl").read_bytes().splitlines()))
    _, *judgements = csv.reader((folder / "qrels" / "test.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    with tempfile.TemporaryDirectory() as scratch:
        index = Index.create(scratch, chunk=chunk, language=language)
        index.add_records(map(json.loads, (folder / "corpus.jsonl").read_bytes().splitlines()))
        results = index.search_many([query["text"] for query in queries], "bm25", plain=True)
        run = {query["_id"]: {hit.id: -hit.rank for hit in hits} for query, hits in zip(queries, results, strict=True)}
    qrels = [ir_measures.Qrel(query, document, int(grade)) for query, document, grade in judgements]
    return float(ir_measures.nDCG(cutoff=10).calc_aggregate(qrels, run))


def main() -> int:
    print("| collection | --language | whole documents | default chunks | bm25s |\n|---|---|--:|--:|--:|")
    all_reached = True
    for name, language, reference in COLLECTIONS:
        whole, chunked = (ndcg(Path(sys.argv[1], name), language, chunk) for chunk in (None, 200))
        all_reached &= whole >= reference - TOLERANCE
        print(f"| {name} | {language} | {whole:.3f} | {chunked:.3f} | {reference:.3f} |", flush=True)
    return not all_reached


if __name__ == "__main__":
    sys.exit(main())
