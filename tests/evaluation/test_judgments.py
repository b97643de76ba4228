"""Judgments mean the same however they were typed or saved."""

import zipfile

import pytest

from tfidf_cli import TfidfError
from tfidf_cli.evaluation.judgments import read_judgments, read_qrels
from tfidf_cli.evaluation.names import Names
from tfidf_cli.sources.queries import read_queries
from tfidf_cli.store.home import Home

IDS = ["docs/a.md", "docs/b c.md", "docs/x/same.md", "docs/y/same.md", "17"]


def relevant_by_query(path):
    judgments, names = read_judgments(path), Names(IDS, Home.at(".tfidf"), path)
    return {
        judgments.queries[query]: {found for name, grade in grades.items() if grade for found, _ in names.resolve(name)}
        for query, grades in judgments.grades.items()
    }


@pytest.mark.parametrize(
    "table",
    [
        "query\trelevant\ncafé, tea\tdocs/a.md|docs/b c.md\n",
        "query\trelevant\ncafé, tea\tdocs/a.md, docs/b c.md",
        "```tsv\nquery\trelevant\ncafé, tea\tdocs/a.md|docs/b c.md\n```\n",
        "query\trelevant\ncafé, tea\tdocs/a.md\tdocs/b c.md\n",
        "Relevant\tQuery\ndocs\\a.md\tcafé, tea\n\n./docs/b c.md:12\tcafé, tea\n",
        'My queries,\n,\nquery,relevant\n"café, tea",a.md\n,b c.md\n,\n',
        '\ufeff"query";"relevant"\r\n"café, tea";"docs/a.md\ndocs/b c.md"\r\n',
        "query;relevant;grade\ncafé, tea;a.md;2,0\ncafé, tea;b c.md;1\ncafé, tea;17;0\n",
        "query\trelevant 1\trelevant 2\ncafé, tea\ta.md\tb c.md\n".encode("utf-16"),
        "| query | relevant |\n|---|---|\n| café, tea | `a.md`; `b c.md` |\n",
        "query       relevant\ncafé, tea   a.md | b c.md\n",
    ],
)
def test_forms_of_a_table(project, table):
    project.write({"judged.csv": table})
    assert relevant_by_query("judged.csv") == {"café, tea": {"docs/a.md", "docs/b c.md"}}


def test_a_workbook_is_read_with_its_numbers_as_typed(project):
    def cell(value):
        if isinstance(value, int):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'

    rows = "".join(
        f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in [("query", "relevant"), (404, 17)]
    )
    with zipfile.ZipFile("judged.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<d><table:table table:name="s">{rows}</table:table></d>')
    assert relevant_by_query("judged.ods") == {"404": {"17"}}


@pytest.mark.parametrize(
    ("cell", "query"),
    [('"a b"', '"a b"'), ('"""a b"""', '"a b"'), ('"a b" c', '"a b" c'), ('"""a b"" c"', '"a b" c'), ('"a', '"a')],
)
def test_the_quotes_of_a_phrase_survive(project, cell, query):
    project.write({"judged.tsv": f'query\trelevant\n{cell}\ta.md\n"x y" z\t17\n'})
    assert list(relevant_by_query("judged.tsv")) == [query, '"x y" z']


def test_a_name_that_fits_two_files_or_none_is_unknown(project):
    names = Names(IDS, Home.at(".tfidf"), "judged.tsv")
    assert names.resolve("same.md") == [("same.md", False)]
    assert Names(IDS, Home.at(".tfidf"), "judged.tsv", ["docs/y"]).resolve("same.md") == [("docs/y/same.md", True)]
    assert names.resolve("x/same.md gone.md") == [("docs/x/same.md", True), ("gone.md", False)]
    assert names.resolve("no such file.md") == [("no such file.md", False)]
    assert names.resolve(str(project.path / "docs" / "a.md")) == [("docs/a.md", True)]


@pytest.mark.parametrize(
    "qrels",
    [
        "1 0 a 2\n1 0 b -1\n2 Q0 c 1\n",
        "query-id\tcorpus-id\tscore\r\n1\ta\t2\r\n1\tb\t0\r\n\t\t\r\n2\tc\t1\t\r\n",
        '# made by hand\n"1","a","2.0"\n1, b, 0\n2,c,1\n1,a,1',
        "Exported in 2026\nscore,corpus-id,query-id,note\n2e0,a,1,x\n0,b,1,\n1,c,2,y\n",
        "1;a;2,0\n1;b;0\n2;c;1\n",
        "1 0\ta\t2\n1 0\tb\t0\n2 0\tc\t1\n",
    ],
)
def test_forms_of_qrels(project, qrels):
    project.write({"qrels": qrels})
    assert read_qrels("qrels") == {"1": {"a": 2, "b": 0}, "2": {"c": 1}}


@pytest.mark.parametrize(
    "topics",
    [
        "<top>\n<num> Number: 301\n<title> Topic: R&D\n costs\n\n<desc> Description:\nMore.\n</top>\n",
        "Track of 1997\n<TOP><NUM>301</NUM><TITLE>R&D costs</TITLE></TOP>",
        '<?xml version="1.0"?>\n<topics><topic number="301"><query>R&amp;D costs</query></topic></topics>',
        "301\tR&D costs\n",
    ],
)
def test_forms_of_topics(project, topics):
    project.write({"topics": topics})
    assert dict(read_queries("topics")) == {"301": "R&D costs"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"t.csv": "a,b\nc,d\n"}, "no header"),
        ({"t.csv": "query,relevant\n"}, "no row"),
        ({"t.csv": "query,relevant\n,a.md\n"}, "line 2 has a path but no query"),
        ({"t.csv": "query,relevant,grade\nx,a.md,high\n"}, "line 2: 'high' is not a grade"),
        ({"t.csv": "relevant,query\na.md,x, y\n"}, "line 2 has more cells"),
        ({"t.xlsx": "not a workbook"}, "Can't read"),
        ({"topics": "1\tx", "qrels": "1 0 a 1\n1 0 b\n"}, "line 2"),
        ({"topics": "1\tx", "qrels": "1 Q0 a 1 3.2 run\n"}, "line 1"),
        ({"topics": "1\tx", "qrels": "qid docid rel\nq a n/a\nq b 1\n"}, "line 2"),
        ({"topics": "1\tx", "qrels": "1 0 a 0.5\n"}, "line 1"),
        ({"topics": "<top><title>x</top>", "qrels": "1 0 a 1\n"}, "no number"),
        ({"topics": "1\tx", "qrels/dev.tsv": "", "qrels/train.tsv": ""}, "more than one qrels"),
        ({"qrels": "1 0 a 1\n"}, "no queries"),
        ({}, "no qrels or table"),
    ],
)
def test_what_cannot_be_read_is_named(project, files, message):
    project.write(files)
    with pytest.raises(TfidfError, match=message):
        read_judgments(".")


@pytest.mark.parametrize(
    "text",
    [
        '```tsv\n7\tkiwi\n8\t"a b"\n```\n',
        '# Exported today\n# by us\nid\ttext\n7\tkiwi\n8\t"a b"\n',
        'id,text\n7,kiwi\n8,"""a b"""\n',
        'Topics;;\nQuery;note;qid\nkiwi;x;7\n;;\n"""a b""";;8\n',
        'Our queries\t\n\t\n7\tkiwi\n8\t"a b"\n',
        '"id"\t"text"\n"7"\t"kiwi"\n"8"\t"""a b"""\n',
    ],
)
def test_queries_keep_their_ids_however_they_were_saved(project, text):
    project.write({"queries": text})
    assert dict(read_queries("queries")) == {"7": "kiwi", "8": '"a b"'}


@pytest.mark.parametrize("text", ["number,words\n7,kiwi\n8,pear\n", "Our queries\n7\tkiwi\n8\tpear\n"])
def test_line_numbers_never_silently_stand_in_for_ids(project, text):
    project.write({"queries": text})
    with pytest.raises(TfidfError, match="id<TAB>text"):
        read_queries("queries")
