"""Runs that were made elsewhere, runs that `search` prints, and collections as they are published."""

import json
import random

import ir_measures
import pytest

from tfidf_cli import TfidfError
from tfidf_cli.evaluation.runs import read_run
from tfidf_cli.evaluation.trial import Trial

DOCUMENTS = {"D1": "wing lift, at low speed", "D2": "heat transfer", "D3": "the lift of a wing and its heat"}


@pytest.mark.parametrize(
    "text",
    [
        "1 Q0 b 1 2.5 x\n1 Q0 a 2 -1 x\n2 Q0 c 1 0 x\n",
        "1\tQ0\ta\t1\t-1e0\tx\r\n\r\n2\t0\tc\t0\t0\tx\r\n1\tQ0\tb\t2\t2.5\tx\r\n1\tQ0\tb\t3\t-7\tx",
        "1 Q0 a 1 3 x\n1 Q0 b 2 3 x\n2 Q0 c 1 0 x\n".encode("utf-16"),
        "1;Q0;b;1;2,5;x\n1;Q0;a;2;2,25;x\n2;Q0;c;1;0;x\n",
        "1\tb\t1\n1\ta\t2\n2\tc\t1\n",
        "1\tb\t2\n2\tc\t1\n1\ta\t1\n",
        "1\tb\t0.9\n1\ta\t0.1\n2\tc\t1\n",
        "docno,qid,rank,score\na,1,0,1\nb,1,1,2\nc,2,0,1\n",
        "query_id,doc_id,rank\n1,a,7\n1,b,3\n2,c,1\n",
        '\ufeff{"1": {"a": 1, "b": 2.5}, "2": {"c": 0}}',
    ],
)
def test_forms_of_a_run(project, text):
    project.write({"run": text})
    assert read_run("run").rankings == {"1": ["b", "a"], "2": ["c"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "has no results"),
        ("1 a 2\n1 b 1\n1 c 3\n", "ranks or scores"),
        ("1 0 a 1\n", "line 1"),
        ("1 Q0 a 1 nan x\n", "line 1"),
        ("1 Q0 a 1 2 x\n1 Q0 7\n", "line 2"),
        ("1 Q0 a 1 2 x\n1 Q0 8 2 1\n1 Q0 a b 3 1 x\n", "line 2"),
        ("1 Q0 a 1 2 x\n1 Q0 b 1 2 y\n1 Q0 c d 1 2 x\n", "line 3"),
        ('{"1": ["a"]}', "a number for each"),
        ('{"1": {"a": 1}', "not valid JSON"),
    ],
)
def test_what_is_wrong_with_a_run_is_named(project, text, message):
    project.write({"run": text})
    with pytest.raises(TfidfError, match=message):
        read_run("run")


def test_a_run_alone_needs_only_qrels_and_agrees_with_ir_measures(project, judgments, texts, tfidf):
    generator = random.Random(3)
    lines = [
        f"{query} Q0 {name} 0 {generator.randint(-5, 5)} tied"
        for query in [*list(judgments.queries)[1:], "unjudged"]
        for name in generator.sample(list(texts), 60)
    ]
    qrels = [f"{query} 0 {name} {grade}" for query, own in judgments.grades.items() for name, grade in own.items()]
    project.write({"run": "\n".join(lines), "qrels": "\n".join(qrels)})
    names = {"nDCG@20": "nDCG@20", "MAP": "AP", "MAP@5": "AP@5", "MRR@99": "RR", "P@3": "P@3", "recall@7": "R@7"}
    report = tfidf("eval", "--qrels", "qrels", "--run", "run", *(f"-m{name}" for name in names), "--json")
    for ours, theirs in names.items():
        expected = ir_measures.parse_measure(theirs).calc_aggregate(judgments.grades, ir_measures.read_trec_run("run"))
        assert report["schemes"][0]["measures"][ours] == pytest.approx(expected)
    assert "no results in run, counted as 0: '0'." in tfidf("eval", "--qrels", "qrels", "--run", "run").err
    project.write({"run": "q9 Q0 a 1 1 x"})
    assert "any judged query" in tfidf("eval", "--qrels", "qrels", "--run", "run", status=2).err


@pytest.mark.parametrize("scheme", ["blend", "bnn.bnn", "ql:feedback=rm3"])
@pytest.mark.parametrize("flags", [(), ("--no-plain", "--keep-own-id")])
def test_search_prints_the_ranking_that_eval_judges(project, indexes, judgments, tfidf, scheme, flags):
    index, texts = indexes[20], {name: text for name, text in judgments.queries.items() if text}
    own_id = index.search(texts["3"], scheme)[0].id
    ids = {name: own_id if name == "3" else name for name in texts}
    judgments = judgments._replace(
        queries={ids[name]: texts[name] for name in ids}, grades={ids[name]: judgments.grades[name] for name in ids}
    )
    qrels = [f"{query} 0 {name} {grade}" for query, own in judgments.grades.items() for name, grade in own.items()]
    project.write({"queries": "\n".join(map("\t".join, judgments.queries.items())), "qrels": "\n".join(qrels)})
    common = ("--index", index.path, "--queries", "queries", "-s", scheme, *flags)
    project.write({"run": tfidf("search", *common, "--trec", "-n", 120).out})
    printed, trial = read_run("run").rankings, Trial(index, judgments, not flags, keep_own_id=bool(flags))
    assert [printed.get(name, []) for name in trial.queries] == list(trial.rankings(scheme, 120))
    assert (own_id in printed[own_id]) == bool(flags)
    _, run = tfidf("eval", *common, "--qrels", "qrels", "--run", "run", "--json")["schemes"]
    assert (run["scheme"], run["differences"]["recall@100"]["ties"]) == ("run", len(texts))


def test_a_hit_with_its_querys_id_is_left_out_but_a_line_number_is_no_id(project, tfidf):
    project.write(
        {"c/corpus.tsv": "1\twing wing\nb c\twing lift", "c/queries": "1\twing", "c/qrels": "1 0 b%20c 1"}
        | {"run": "1 Q0 1 1 9 x\n1 Q0 b%20c 2 8 x", "lines": "wing"}
    )
    for flags, expected in (((), 1), (("--keep-own-id",), 0.5), (("--queries", "lines"), 0.5)):
        report = tfidf("eval", "c", "-s", "bm25", "--run", "run", *flags, "--json")
        assert [each["measures"]["MAP"] for each in report["schemes"]] == [expected] * 2


@pytest.mark.parametrize(
    "files",
    [
        {
            "doc-text.trec": "".join(
                f"<DOC>\n<DOCNO> {name} </DOCNO>\n<TEXT>\n{text}\n</TEXT>\n</DOC>\n" for name, text in DOCUMENTS.items()
            ),
            "query-text.trec": "<top>\n<num> Number: 051\n<title> Topic: wing heat\n<desc> Description:\nspeed\n</top>",
            "mine.trec": "51 Q0 D2 1 1.5 mine\n",
            "qrels.51-100": "51 0 D1 0\n51 0 D2 1\n",
        },
        {
            "collection.tsv": "".join(f"{name}\t{text}\n" for name, text in DOCUMENTS.items()),
            "queries.dev.tsv": "51\tlow speed\n",
            "queries.test.tsv": "51\twing heat\n",
            "qrels.test.tsv": "51\t0\tD2\t1\n",
        },
        {
            "documents.csv": "doc_id,text\n" + "".join(f'{name},"{text}"\n' for name, text in DOCUMENTS.items()),
            "topics.csv": 'qid,query\n51,"wing, heat"\n',
            "qrels.csv": "qid,docno,label\n51,D2,1\n",
        },
        {
            "corpus.json": json.dumps([{"docno": name, "text": text} for name, text in DOCUMENTS.items()]),
            "judged.csv": "query,relevant\nwing heat,D2\n",
        },
    ],
    ids=["TREC", "TSV", "CSV", "JSON"],
)
def test_collections_as_they_are_published(project, tfidf, files):
    project.write({f"set/{name}": text for name, text in files.items()})
    report = tfidf("eval", "set", "-s", "bm25", "--json")
    assert (report["documents"], report["schemes"][0]["measures"]["MAP"]) == (3, 0.5)
    project.write({"elsewhere/part1": files[corpus := next(iter(files))]})
    (project.path / "set" / corpus).unlink()
    assert tfidf("eval", "set", "--corpus", "elsewhere/part1", "-s", "bm25", "--json") == report
