"""Records from mappings and from files of every form, however they were saved."""

import gzip
import json

import numpy as np
import pytest

from tfidf_cli.errors import InputError, UnreadableError
from tfidf_cli.sources import records, streams
from tfidf_cli.sources.records import NoRecordsError, Record, line_blocks, parse_block, to_record

TEXT = "Le café de la gare était fermé, et les élèves sont déjà repartis à l'école."
LINES = "".join(json.dumps({"id": n, "text": TEXT}, ensure_ascii=False) + "\n" for n in range(1, 41))


def read(path, data):
    path.write_bytes(data)
    return [parsed for block in line_blocks(str(path)) for parsed in parse_block(*block)]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 301)
    monkeypatch.setattr("tfidf_cli.sources.plain._LONGEST_PIECE", 301)
    monkeypatch.setattr(records, "BLOCK_BYTES", 700)


def test_either_spelling_of_each_field_is_accepted():
    assert to_record({"_id": "a", "id": "b", "title": "T", "text": ""}) == Record(
        "a", "T", "", {"id": ("b",), "title": ("T",)}
    )
    assert to_record({"id": 0, "title": None, "contents": "x"}) == Record("0", "", "x")
    assert to_record({"id": np.int64(7), "text": "half \ud83d"}) == Record("7", "", "half ?")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (["a"], "must be an object, not a list"),
        ({"text": "x"}, 'no "_id", "id"'),
        ({"id": "", "text": "x"}, "id is empty"),
        ({"id": True, "text": "x"}, "not a boolean"),
        ({"id": 1.5, "text": "x"}, "not a decimal number"),
        ({"id": "\ud83d", "text": "x"}, "not valid Unicode"),
        ({"id": "a"}, 'no "text" or "contents"'),
        ({"id": "a", "text": ["x"]}, "text of record 'a' must be a string"),
        ({"id": "a", "text": "x", "title": 3}, "title of record 'a' must be a string"),
    ],
)
def test_a_bad_record_is_named_for_what_is_wrong(value, cause):
    with pytest.raises(InputError, match=cause):
        to_record(value)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["r.jsonl", "r.jsonl.gz"])
def test_every_way_of_saving_gives_the_same_records(tmp_path, small_blocks, name, encoding, line_end):
    data = LINES.replace("\n", line_end).encode(encoding)
    found = read(tmp_path / name, gzip.compress(data) if name.endswith(".gz") else data)
    assert found == [(n, Record(str(n), "", TEXT)) for n in range(1, 41)]


def test_a_bad_line_costs_only_itself_and_keeps_its_number(tmp_path):
    data = b'{"id": 1, "text": "a"}\n\n  \n{"id": 2,\n[1]\n' + b"[" * 100_000 + b'\n{"id": 3, "text": "b"}'
    found = dict(read(tmp_path / "r.jsonl", data))
    assert list(found) == [1, 4, 5, 6, 7]
    assert found[4].startswith("not valid JSON") and "column 10" in found[4]
    assert "not a list" in found[5]
    assert "nested too deeply" in found[6]
    assert found[7] == Record("3", "", "b")


def test_what_other_programs_write_is_accepted(tmp_path):
    lines = [
        json.dumps({"id": 10**30, "text": "a"}),
        json.dumps({"id": "b", "text": "cut \ud83d", "score": float("nan")}),
        '\ufeff{"id": "c", "text": "one\u2028line\twith a tab"}',
    ]
    assert [record for _, record in read(tmp_path / "r.jsonl", "\n".join(lines).encode())] == [
        Record(str(10**30), "", "a"),
        Record("b", "", "cut ?"),
        Record("c", "", "one\u2028line\twith a tab"),
    ]


def test_one_damaged_line_does_not_garble_its_neighbours(tmp_path):
    found = read(tmp_path / "r.jsonl", LINES.encode() + b'{"id": "x", "text": "bad \xff byte"}\n')
    assert [record.text for _, record in found[:-1]] == [TEXT] * 40
    assert found[-1][1].id == "x"


def test_an_empty_file_has_no_records(tmp_path):
    assert read(tmp_path / "r.jsonl", b"") == []


def test_a_line_may_be_longer_than_a_block_but_not_than_the_limit(tmp_path, small_blocks, monkeypatch):
    data = b"\n\n" + json.dumps({"id": "a", "text": "x" * 5000}).encode()
    assert read(tmp_path / "r.jsonl", data) == [(3, Record("a", "", "x" * 5000))]
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 2000)
    with pytest.raises(UnreadableError, match="line 3"):
        read(tmp_path / "r.jsonl", data)


@pytest.mark.parametrize(("name", "data"), [("r.gz", gzip.compress(LINES.encode())[:-20]), ("r.bin", b"PK\0\0")])
def test_a_file_that_cannot_be_read_is_refused(tmp_path, name, data):
    with pytest.raises(UnreadableError):
        read(tmp_path / name, data)


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1251", ["мир", "чай", "новости этого дня", "поиск по всему тексту", "дом и сад", "привет из Москвы"]),
        ("shift_jis", ["表示", "猫", "これは日本語の文章です", "東京の天気を検索します"]),
    ],
)
def test_short_records_take_the_code_page_of_their_neighbours(encoding, texts):
    lines = [f'{{"id": "a", "text": "{text}"}}'.encode(encoding) for text in texts]
    block = b"\n".join([*lines, '{"id": "b", "text": "café"}'.encode()])
    assert [record.text for _, record in parse_block(1, block)] == [*texts, "café"]


def test_other_keys_and_metadata_become_fields():
    value = {"docno": "a", "text": "x", "Year": np.int64(2020), "metadata": {"tags": ["b", "c"], "ok": True}}
    assert to_record(value).fields == {"year": ("2020",), "tags": ("b", "c"), "ok": ("true",)}
    assert to_record({"doc_id": "a", "text": "x", "title": "", "metadata": {}}) == Record("a", "", "x")


SAID = 'He said "go, {now}"\nand left'
PUBLISHED = {
    "array": json.dumps([{"id": "a", "title": "T", "text": SAID, "by": "Ng"}], indent=1),
    "one-line array": json.dumps([{"id": "a", "title": "T", "text": SAID, "metadata": {"by": "Ng"}}]),
    "indented objects": json.dumps({"id": "a", "title": "T", "text": SAID, "by": "Ng"}, indent=1),
    "csv": 'Doc_ID,Title,Text,By\na,T,"He said ""go, {now}""\nand left",Ng\n\n,,,\n',
    "semicolons": 'sep=;\n"id";"title";"text";"by";\n"a";"T";"He said ""go, {now}""\nand left";"Ng";',
    "tsv": 'text\tid\ttitle\tby\n"He said ""go, {now}""\nand left"\ta\tT\tNg\n',
    "trec": "<DOC>\n<DOCNO> a </DOCNO><HEADLINE><P>T</P></HEADLINE>\n<BY>Ng</BY>\n"
    "<TEXT>\n<P>He said &quot;go, {now}&quot;\nand left</P></TEXT>\n</DOC>\n",
    "trec as xml": f'<?xml version="1.0"?><all><doc id="a"><title>T</title><by>Ng</by><text>{SAID}</text></doc></all>',
}


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16-le", "\r")])
@pytest.mark.parametrize("form", PUBLISHED)
def test_each_published_form_gives_the_same_record(tmp_path, form, encoding, end):
    ((_, record),) = read(tmp_path / "corpus", PUBLISHED[form].replace("\n", end).encode(encoding))
    assert record == Record("a", "T", SAID, {"title": ("T",), "by": ("Ng",)})


@pytest.mark.parametrize(
    ("head", "row", "joint", "tail"),
    [
        ("[\n", '{{"id": {0}, "text": "{1}\\n}}{{"}}\n', ",\n", "]"),
        ("id,text\n", '{0},"{1}\n}}{{"', "\n", ""),
        ("id\ttext\n", '{0}\t"{1}\n}}{{"', "\n", "\n"),
        ("\n", "<DOC><DOCNO>{0}</DOCNO>{1}\n}}{{</DOC>", "\n", ""),
        ("\n", '{0}\t"{1}\n}}{{"', "\n", ""),
    ],
    ids=["array", "csv", "tsv", "trec", "pairs"],
)
def test_blocks_are_cut_between_records(tmp_path, head, row, joint, tail):
    text = "word " * 2000
    found = read(tmp_path / "r", (head + joint.join(row.format(n, text) for n in range(600)) + tail).encode())
    assert len(list(line_blocks(str(tmp_path / "r")))) > 2
    assert found == [(2 + 2 * n, Record(str(n), "", text + "\n}{")) for n in range(600)]


@pytest.mark.parametrize("header", ["", "id\ttext\n"])
def test_a_stray_quote_in_tabbed_text_costs_nothing(tmp_path, header):
    texts = ['"Open quote', 'a 5" nail', 'shut"', '"Yes" or "no"']
    found = read(tmp_path / "r.tsv", (header + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))).encode())
    assert [record.text for _, record in found] == texts


@pytest.mark.parametrize(
    ("data", "line", "reason"),
    [
        ("id,text\n1,a\n2,b,c\n", 3, "3 cells and the header 2"),
        ("Export\nid,text\n1,a\n", 1, "above the header"),
        ("Export\t\n1\ta\n", 1, "taken for a title"),
        ("```\n1\ta\nAll passages\t\n```\n", 3, "taken for a title"),
        ("1\ta\nb\0\n", 2, "id<TAB>text"),
        ('// exported\n[{"id": 1, "text": "a"}]', 1, "must be an object"),
        ('[{"id": 1, "text": "a"},\n7]', 2, "must be an object"),
        ('[{"id": 1, "text": "a"},\n{"id": 2, "te', 2, "never ends"),
        ("<DOC><DOCNO>1</DOCNO>a</DOC>\n<DOC>b</DOC>", 2, "no <DOCNO>"),
        ("<DOC><DOCNO>1</DOCNO>a</DOC>\n\nb", 3, "outside any <DOC>"),
    ],
)
def test_a_bad_record_of_any_form_costs_only_itself(tmp_path, data, line, reason):
    found = dict(read(tmp_path / "r", data.encode()))
    assert reason in found.pop(line)
    assert list(found.values()) == [Record("1", "", "a")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('{"key": 1, "text": "a"}\n' * 3, 'line 1: the record has no "_id"'),
        ("id,body\n1,a\n", "the header needs an id column"),
        ("id\tbody\n1\ta\n", "the header needs an id column"),
        ("Just prose.\n", "line 1: it is not JSON or id<TAB>text"),
    ],
)
def test_a_file_with_no_usable_record_is_an_error(tmp_path, data, cause):
    with pytest.raises(NoRecordsError, match=cause):
        read(tmp_path / "r", data.encode())
