"""The workbench's commands, as a user runs them."""

import json
import math
import sys
import tempfile

import pytest

from tfidf_cli import Index

FILES = {
    "docs/short.md": "login timeout",
    "docs/long.md": "timeout " * 9 + "login release notes cache queue worker retry backoff",
    "docs/copy.md": "timeout " * 9 + "login release notes cache queue worker retry backoff",
    "docs/backup.md": "the nightly backups run and the backup is restored",
    "docs/other.md": "unrelated words only",
}
TABLE = "query\trelevant\nlogin timeout\tdocs/short.md\nrestor*\tdocs/backup.md\nzebra\tdocs/other.md|docs/gone.md\n"


@pytest.fixture
def index(project):
    project.write(FILES | {"judged.tsv": TABLE})
    index = Index.create(".tfidf", stopwords=["the"])
    index.add_paths("docs")
    return index


@pytest.fixture
def collection(project):
    lines = [json.dumps({"_id": name, "title": "", "text": text}) for name, text in FILES.items()]
    queries = [
        {"_id": "a", "text": '"timeout login" backups'},
        {"_id": "b", "text": "restored"},
        {"_id": "c", "text": "x"},
    ]
    qrels = "query-id\tcorpus-id\tscore\na\tdocs/backup.md\t1\nb\tdocs/backup.md\t1\nlost\tdocs/long.md\t1\n"
    files = {"corpus.jsonl": "\n".join(lines), "queries.jsonl": "\n".join(map(json.dumps, queries))}
    project.write({f"beir/{name}": text for name, text in (files | {"qrels/test.tsv": qrels}).items()})
    return project.path / "beir"


def test_a_table_is_run_as_typed_and_a_query_with_no_results_counts_as_0(index, tfidf):
    report = tfidf("eval", "judged.tsv", "-s", "lnc.ltc", "-s", "nnn.nnn", "--per-query", "--json")
    cosine, raw = report["schemes"]
    assert (report["plain"], report["unknown_documents"]) == (False, ["docs/gone.md"])
    assert [query["MRR@10"] for query in cosine["per_query"]] == [1, 1, 0]
    assert raw["differences"]["MRR@10"]["mean"] == pytest.approx(-2 / 9)
    out, err = tfidf("eval", "judged.tsv", "-s", "lnc.ltc", "-s", "nnn.nnn", "--per-query")
    assert "docs/gone.md" in err
    assert out.splitlines()[-1].split() == ["1", "1.0000", "0.3333", "-0.6667", "login", "timeout"]


def test_a_collection_is_plain_and_leaves_nothing_behind(project, collection, tfidf, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = sorted(project.path.rglob("*"))
    report = tfidf("eval", collection, "--chunk", "none", "--json")
    assert (report["queries"], report["unknown_queries"], report["unjudged_queries"]) == (2, ["lost"], ["c"])
    assert report["schemes"][0]["measures"]["recall@100"] == 1
    assert tfidf("eval", collection, "--no-plain", "--json")["schemes"][0]["measures"]["recall@100"] == 0.5
    assert (sorted(project.path.rglob("*")), list(scratch.iterdir())) == (before, [])


def test_trec_files_run_on_the_users_index(project, index):
    project.write(
        {"trec/topics.51": "<top><num> Number: 051 <title> backup </top>", "trec/qrels": "51 0 docs/backup.md 1"}
    )
    assert project.json("eval", "trec")["schemes"][0]["measures"]["MAP"] == 1


def test_tune_saves_only_when_asked(index, collection, tfidf):
    assert "gained." in tfidf("tune", "judged.tsv", "-s", "lnc.ltc").out
    assert Index.open().status().scheme == "blend"
    best = tfidf("tune", collection, "-s", "bm25:k1=2", "--save", "--json")["best"]
    assert Index.open().search("login").scheme == best != "blend"


def test_plots_are_saved(index, tfidf, project):
    assert "distinct terms" in tfidf("bias", "judged.tsv", "-s", "lnc.ltc", "--plot", "bias.svg").out
    assert "lnc.ltc, top 10" in (project.path / "bias.svg").read_text()
    tfidf("tune", "judged.tsv", "-s", "bm25:b=1", "--plot", "tune.png", "--json")
    assert (project.path / "tune.png").read_bytes().startswith(b"\x89PNG")


def test_without_the_extra_the_tables_are_still_printed(index, tfidf, monkeypatch):
    monkeypatch.setitem(sys.modules, "plotext", None)
    for command, heading in (("bias", "relevant"), ("tune", "gained.")):
        printed = tfidf(command, "judged.tsv", "-s", "lnc.ltc").out
        assert heading in printed and "[plot]" in printed


def test_compare_marks_moves_even_from_below_the_cut(index, tfidf):
    arguments = ("compare", "login timeout", "-s", "nnn.nnn", "-s", "lnc.ltc", "-n", "2")
    _, second = tfidf(*arguments, "--json")["rankings"]
    assert [(hit["id"], hit["move"]) for hit in second["hits"]] == [("docs/short.md", 2), ("docs/copy.md", -1)]
    assert tfidf(*arguments).out.splitlines()[1].split()[2:4] == ["docs/copy.md", "+2"]
    assert tfidf("compare", "zebra", status=1).out == ""


def test_similar_and_pairs(index, tfidf):
    assert tfidf("similar", "docs/long.md").out.split()[:3] == ["1.", "docs/copy.md", "1.000"]
    assert tfidf("similar", "--pairs").out.split() == ["1.000", "docs/copy.md", "docs/long.md"]
    assert tfidf("similar", "--pairs", "--json")["pairs"][0]["second"]["id"] == "docs/long.md"
    assert tfidf("similar", "docs/other.md", "--json", status=1)["hits"] == []


def test_terms(index, tfidf):
    assert [list(term.values()) for term in tfidf("terms", "The Timeouts zebra timeouts", "--json")["terms"]] == [
        ["the", None, 1, 0, None],
        ["timeouts", "timeout", 2, 3, pytest.approx(math.log10(5 / 3))],
        ["zebra", "zebra", 1, 0, None],
    ]
    assert tfidf("terms", "login", "-s", "bm25", "--json")["terms"][0]["idf"] == pytest.approx(math.log(1 + 2.5 / 3.5))
    top = tfidf("terms", "-n", "2", "--json")["terms"]
    assert {(term["term"], term["tf"], term["df"]) for term in top} == {("login", 3, 3), ("timeout", 19, 3)}
    assert "Most distinctive" in tfidf("terms").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval", "Both queries and their judgments"),
        ("eval missing", "no file or folder missing"),
        ("eval judged.tsv --chunk none", "--chunk is for a folder"),
        ("eval judged.tsv -m f1", "no measure"),
        ("eval beir --split dev", "no split 'dev'"),
        ("eval beir -s zzz.zzz", "not a tf letter"),
        ("bias judged.tsv --plot docs/short.md", ".svg or .png"),
        ("bias judged.tsv --plot missing/a.svg", "folder doesn't exist"),
        ("similar", "either a document or --pairs"),
        ("similar docs/gone.md", "docs/gone.md"),
        ("similar docs/long.md -s bm25", "no vectors"),
        ("similar --pairs --threshold nan", "not a threshold"),
    ],
)
def test_errors(index, collection, tfidf, line, message):
    assert message in tfidf(*line.split(), status=2).err
