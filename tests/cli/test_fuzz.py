"""Whatever we parse either works or gives a clear error. `make fuzz` runs each of these for FUZZ_SECONDS."""

import json
import math
import os
import re
import shutil
import sys
import time
from array import array
from contextlib import contextmanager, nullcontext, suppress
from functools import wraps
from pathlib import Path
from traceback import walk_tb
from unittest.mock import ANY, patch

import msgpack
import numpy as np
import pytest
from disks import use_small_pieces
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import tarred

from tfidf_cli import Index
from tfidf_cli.errors import DamagedIndexError, TfidfError
from tfidf_cli.mcp.tools import Tools
from tfidf_cli.mcp.workspace import Workspace
from tfidf_cli.scoring.letters import DF_LETTERS, IDF_VARIANTS, NORMALIZERS, TF_LETTERS
from tfidf_cli.scoring.scheme import FEEDBACK_KEYS, keys_of, named_models
from tfidf_cli.segment import columns, schema
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.segment.strings import string_columns
from tfidf_cli.sync.report import Observer
from tfidf_cli.ui.session import Request, Session
from tfidf_cli.watch.follower import Follower

pytestmark = [pytest.mark.hypothesis, pytest.mark.filterwarnings("error::RuntimeWarning")]


def fuzz(**strategies):
    def decorate(test):
        one_round = settings(max_examples=min(settings().max_examples, 400))(given(**strategies)(test))

        @wraps(one_round, updated=())
        def rounds(**fixtures):
            deadline = time.monotonic() + float(os.environ.get("FUZZ_SECONDS", 0))
            one_round(**fixtures)
            while time.monotonic() < deadline:
                one_round(**fixtures)

        return rounds

    return decorate


def pasted(*fragments, most=12):
    return st.lists(st.sampled_from(fragments) | st.text(max_size=2), max_size=most).map("".join)


@st.composite
def mangled(draw, samples, fragments):
    """One of the samples with a few edits, saved in some encoding."""
    text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        parts = re.split(r"([^\w.]+)", text)
        at = draw(st.sampled_from(range(len(parts))))
        parts[at] = draw(st.sampled_from(["", parts[at]])) + draw(
            st.sampled_from(fragments) | pasted(*fragments, most=3)
        )
        text = "".join(parts)
    data = text.encode(draw(st.sampled_from(["utf-8"] * 5 + ["utf-8-sig", "utf-16", "cp1252"])), "replace")
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.sampled_from([b""] * 8 + [b"\xff", b"\xe2\x80"])) + data[at:]


@pytest.fixture
def run(notes, tfidf, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)

    def call(*arguments):
        done = tfidf(*arguments, status=ANY)
        assert "\x1b" not in done.err
        if "--json" in arguments:
            return [json.loads(line, parse_constant=pytest.fail) for line in done.data.splitlines()]

    return call


NUMBERS = st.sampled_from("0 1 2 10 100 0.5 0.01 1e-9 1e6 1e12 5e-324 1e-300 -0 -1 nan inf 1_0 ١ e".split())  # noqa: SIM905
SIDES = st.tuples(*(st.sampled_from(list(table)) for table in (TF_LETTERS, DF_LETTERS, NORMALIZERS))).map("".join)


def with_keys(names, keys):
    values = NUMBERS | st.floats(0, 1).map(str) | st.sampled_from([*IDF_VARIANTS, "rm3", "rocchio"])
    listed = st.dictionaries(st.sampled_from(list(keys)), values, max_size=3)
    return st.builds(lambda name, pairs: f"{name}:{','.join(map('='.join, pairs.items()))}", names, listed)


SCHEMES = st.one_of(
    with_keys(st.builds("{}.{}".format, SIDES, SIDES), keys_of("lnc.ltc") | FEEDBACK_KEYS),
    *(with_keys(st.just(name), keys_of(name) | FEEDBACK_KEYS) for name in named_models()),
    pasted("lnc", "tfx", "bm25", "blend", "smart", "k1", *".:=, 0\0\x1b\udce9", most=6),
)


@fuzz(scheme=SCHEMES, query=st.sampled_from(["timeout", "authentication timeout timeout", '"a kiwi" sess*', "a"]))
def test_schemes(run, scheme, query):
    for answer in run("search", "--json", f"--scheme={scheme}", query):
        for hit in answer["hits"]:
            assert math.isclose(sum(term["contribution"] for term in hit["terms"]), hit["score"], abs_tol=1e-9)
    run("explain", f"--scheme={scheme}", "auth.md", query, "--vs", "releases.md")
    run("explain", "--json", f"--scheme={scheme}", "auth.md")
    run("terms", f"--scheme={scheme}", query)
    run("similar", "--json", f"--scheme={scheme}", "auth.md")


WORDS = pasted(
    *'"“”„*( )._-+#/\\\n\x1b\u0301\u200b\xad\udce9—™数İß', "kiwi", "timeout", "timout", "the", "auth", "a" * 200
)
OPTIONS = st.one_of(
    st.sampled_from(["--all", "--plain", "--json", "--vimgrep", "--trec", "--scheme=bm25", "--scheme=Lnu.ltc"]),
    st.sampled_from(["--every", "-c", "-C1", "--sort=date", "--sort=path", "--text", "-tmd", "-Tdocs"]),
    pasted(*'()"* ', " AND ", " OR ", "NOT ", "kiwi", "timeout").map("--match={}".format),
    pasted(*"=!~<>-.09", "date", "title", "2020-01", most=5).map("--where={}".format),
    WORDS.map("--not={}".format),
    pasted(*"*?[]{},!/\\^-.", "**", "md", "a-z", "[:alpha:]", "\udce9").map("--glob={}".format),
    pasted(*"0129-:TZ+.dhwmy", "2020-01-01", "0001-01-01", "9999-12-31", "9" * 30, most=4).map("--since={}".format),
)


@fuzz(query=WORDS, options=st.lists(OPTIONS, max_size=2), doc=pasted("auth.md", "9" * 30, *":-01²/.\\", most=5))
def test_queries(run, query, options, doc):
    run("search", *options, "--", query)
    run("explain", "--", "auth.md", query)
    run("compare", "--", query)
    run("terms", "--", query)
    run("show", "--", doc)


FRAGMENTS = [
    *"\t\n\r ,;|\"'<>{}[]:#\\-01.~\0\x1b\x0b\x85\u2028\ufeff²",
    "\\ud800",
    "\\u0000",
    "null",
    "true",
    "1e999",
    "9" * 5000,
]
FRAGMENTS += [
    "nan",
    "-inf",
    "2147483647",
    "query",
    "relevant",
    "grade",
    "<top>",
    "<num>",
    "&#0;",
    "&#xd800;",
    "auth.md",
]
QUERY_FILES = [
    '{"_id": "1", "text": "timeout"}\n{"id": 2, "query": "kiwi"}\n',
    "id\ttext\n1\ttimeout\n2\tkiwi\n",
    "timeout\nkiwi\n",
    "<top>\n<num> Number: 1\n<title> timeout\n</top>\n<topic number='2'><query>kiwi</query></topic>",
]
QRELS = ["1 0 auth.md 1\n2 0 fruit.md 2\n", "query-id\tcorpus-id\tscore\n1\tauth.md\t1\n2\tfruit.md\t0\n"]
TABLES = [
    "query\trelevant\ntimeout\tauth.md|retry.md\nkiwi\tfruit.md\n",
    'query,relevant,grade\n"a, timeout",auth.md:3,2\n,retry.md,1\n',
    "| query | relevant |\n|---|---|\n| kiwi | fruit.md |\n",
]


@fuzz(queries=mangled(QUERY_FILES, FRAGMENTS), form=st.sampled_from(["--json", "--trec", "--vimgrep", "--plain"]))
def test_query_files(run, tmp_path, queries, form):
    (tmp_path / "queries").write_bytes(queries)
    (tmp_path / "qrels").write_text(QRELS[0])
    run("search", "--queries", tmp_path / "queries", form)
    run("eval", "--queries", tmp_path / "queries", "--qrels", tmp_path / "qrels", "--per-query", "-s", "bm25")


@fuzz(qrels=mangled(QRELS, FRAGMENTS), table=mangled(TABLES, FRAGMENTS), command=st.sampled_from(["eval", "bias"]))
def test_judgments(run, tmp_path, qrels, table, command):
    for name, data in (("queries", QUERY_FILES[1].encode()), ("qrels", qrels), ("table", table)):
        (tmp_path / name).write_bytes(data)
    run(command, "--queries", tmp_path / "queries", "--qrels", tmp_path / "qrels", "-s", "bm25", "--json")
    run(command, tmp_path / "table", "-s", "bm25")


RUNS = [
    "1 Q0 auth.md 1 2.5 mine\n1 Q0 a%20b 2 -1e3 mine\n2 Q0 fruit.md 1 0 mine\n",
    "qid,docid,rank\n1,auth.md,1\n2,fruit.md,1\n",
    '{"1": {"auth.md": 2.5, "retry.md": 1}, "2": {"fruit.md": 0}}',
]


@fuzz(text=mangled(RUNS, FRAGMENTS), form=st.sampled_from(["--json", "--per-query", "--scheme=bm25"]))
def test_run_files(run, tmp_path, text, form):
    for name, data in (("queries", QUERY_FILES[1].encode()), ("qrels", QRELS[0].encode()), ("run", text)):
        (tmp_path / name).write_bytes(data)
    run("eval", "--queries", tmp_path / "queries", "--qrels", tmp_path / "qrels", "--run", tmp_path / "run", form)


@pytest.mark.parametrize(
    ("queries", "qrels"),
    [("1\tkiwi", "\x0b\n1 0 fruit.md 1"), (f"<top><num>1<title>kiwi &#{'9' * 5000};", "1 0 fruit.md 1")],
    ids=["a line of odd white space", "a huge character reference"],
)
def test_odd_judgments_are_read(run, notes, queries, qrels):
    notes.write({".queries": queries, ".qrels": qrels})
    assert run("eval", "--queries", ".queries", "--qrels", ".qrels", "--json")


def test_half_a_surrogate_pair_in_a_query_id_is_spelt_out(notes, tfidf):
    notes.write({".queries": '{"_id": "\\ud800", "text": "kiwi"}'})
    assert tfidf("search", "--queries", ".queries", "--trec").out.startswith("\\ud800 Q0 fruit.md 1")


RECORDS = [
    '{"_id": "a", "title": "Café", "text": "kiwi"}\n{"id": 2, "contents": "kiwi\\n# pear"}\n{"id": "a", "text": ""}'
]


@fuzz(records=mangled(RECORDS, FRAGMENTS), form=st.sampled_from(["--json", "--trec", "--vimgrep", "-0", "--plain"]))
def test_records(run, tmp_path, records, form):
    place = tmp_path / "records-index"
    shutil.rmtree(place, ignore_errors=True)
    (tmp_path / "records").write_bytes(records)
    assert run("index", "--records", tmp_path / "records", "--index", place, "--json")
    run("search", "kiwi", "--index", place, form)
    run("status", "--skipped", "--index", place)
    assert Index.check(place).problems == []


PLAIN_VALUES = [None, True, 0, -1, 2, 70_000, 2**63, 2**64 - 1, 0.5, math.nan, b"", b"\0\0", b"\1\0\0\0", b"\xff\xff"]
PLAIN_VALUES += [b"\xff" * 10, b"\0" * 8 + b"\xff\xff"]
TEXTS = ["", ".", "x", "auth.md", "sub", "sub/", "./sub", "resume", "english", "[", "bm25", "\0", "\ud800", "\udce9"]
TEXTS += ["x" * 5000, "0" * 16 + ".segment", "0" * 16 + ".catalog"]
VALUES = st.recursive(
    st.sampled_from(PLAIN_VALUES + TEXTS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*TEXTS, b"x"]), inner, max_size=2),
    max_leaves=3,
)


def places_in(value, path=()):
    if isinstance(value, dict | tuple):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places_in(value[key], (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    copy = dict(value) if isinstance(value, dict) else list(value)
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


def rewrite(path, kind, change):
    """Edit a file's values, and make its checksums anew."""
    file = columns.ColumnFile(path.read_bytes(), kind, "")
    meta, content = change(file.meta, {name: np.asarray(file.array(name)) for name in file.column_names})
    # numpy names 64-bit integers with other letters than `array` does.
    views = {name: memoryview(column) for name, column in content.items()}
    content = {
        name: array({"L": "Q", "l": "q"}.get(view.format, view.format), bytes(view)) for name, view in views.items()
    }
    with patch.object(columns, "FORMAT_VERSION", file.version):
        path.write_bytes(b"".join(columns.encode(kind, meta, content)))


@pytest.fixture
def forge(project, tmp_path, monkeypatch):
    """Puts back a sound index that has some of everything, and forges one of its files."""
    monkeypatch.setattr("os.fsync", lambda _: None)
    use_small_pieces(monkeypatch)
    project.write({"records.jsonl": RECORDS[0] + "\nbad", "single.md": "kiwi", "sub/binary": "\0", "sub/.ignore": "x"})
    project.write({"sub/deep/b.md": "kiwi", "sub/edited.md": "pear", "sub/long.txt": "kiwi timeout retrying\n" * 20})
    project.write({"sub/auth.md": "---\ntags: [a]\n---\n# Kiwi\nkiwi timeout\n## Café\npear", "sub/gone": "kiwi"})
    project.write({"sub/a.py": "def kiwi_fruit():\n    pass", "sub/a.tar": tarred({"in.txt": b"kiwi"})})
    index = Index.create(chunk=8)
    index.add_paths(["sub", "single.md"])
    index.add_paths("records.jsonl", records=True)
    index.add_records([{"id": "r", "text": "kiwi", "year": 2001}, {"id": "tf", "text": "kiwi," + "a," * 300}])
    os.remove("sub/gone")
    os.utime("single.md", (1e9, 1e9))
    index.refresh(erase=False)
    shutil.copytree(".tfidf", tmp_path / "sound")
    project.write({"sub/edited.md": "plum"})

    def edit(kind, change, sound=tmp_path / "sound"):
        shutil.rmtree(".tfidf")
        shutil.copytree(sound, ".tfidf")
        rewrite(max(Path(".tfidf").glob(f"*{kind}"), key=lambda path: path.stat().st_size), kind, change)

    return edit


@contextmanager
def staying_in_bounds():
    """The checked build raises IndexError where the fast one would go astray. That must not pass for damage."""
    strays = []

    def trace(frame, event, raised):
        frame.f_trace_lines = False
        if event == "exception" and raised[0] is IndexError and re.search("Out of bounds on|range$", str(raised[1])):
            *_, (innermost, line) = walk_tb(raised[2])
            if not os.path.isabs(name := innermost.f_code.co_filename):  # as Cython names its modules' sources
                strays.extend([f"{name}:{line}"] * name.startswith("tfidf_cli"))
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        with np.errstate(all="ignore"):  # nonsense may give nonsense scores
            yield
    finally:
        sys.settrace(before)
    assert not strays


def use_through_every_front_end():
    with suppress(TfidfError):
        index = Index.find()
        with suppress(TfidfError):
            Session(index, None, {}, index.refresh).listing(Request("kiwi", "blend", "bm25"))
        with suppress(TfidfError):
            index.status()
        with suppress(TfidfError):
            index.explain("sub/binary")
        with Workspace([], Follower) as workspace:
            tools = Tools(workspace, Observer())
            for tool, *arguments in [(tools.search, "kiwi"), (tools.show, "r"), (tools.similar, "a"), (tools.status,)]:
                with suppress(TfidfError):
                    tool(*arguments)
        index.add_paths()
        index.remove("sub")
    with suppress(TfidfError):
        Index.check(repair=True, found=True)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("sources", 0, "missing"), {}),
        (("sources", 0, "name"), "\ud800"),
        (("generation",), 2**64 - 1),
        (("scheme",), 0),
        (("settings", "chunk"), 2**63 - 1),
    ],
)
def test_a_wrong_value_in_a_manifest_is_damage(forge, place, value):
    forge("manifest", lambda meta, content: (replaced(meta, place, value), content))
    with pytest.raises(DamagedIndexError, match="not a valid manifest"):
        Index.find()


@pytest.mark.parametrize(("modified", "row"), [(math.nan, 0), (1e300, 0), (1e9, 65535)])
def test_impossible_times_in_a_manifest(forge, modified, row):
    rows = array("H", range(row, row + (1 if row else 9)))
    touched = array("d", [modified] * len(rows)).tobytes() + rows.tobytes()
    forge("manifest", lambda meta, content: (replaced(meta, ("segments", 0, "touched"), touched), content))
    with pytest.raises(DamagedIndexError, match="lacks a row") if row else nullcontext():
        assert any("date" not in hit.fields for hit in Index.find().search("kiwi", within="sub"))


def test_a_catalog_whose_reasons_are_no_list(forge):
    forge("catalog", lambda meta, content: (replaced(meta, ("sub", "problems", "binary"), {"odd": 1}), content))
    with pytest.raises(TfidfError, match=r"was skipped: odd|not a valid catalog"):
        Index.find().explain("sub/binary")


@pytest.mark.forged
@fuzz(kind=st.sampled_from(["manifest", "catalog"]), data=st.data())
def test_manifests_and_catalogs(forge, kind, data):
    def pick(choices):
        return data.draw(st.sampled_from(choices))

    def change(meta, content):
        if not content or pick(range(4)):
            return replaced(meta, pick(list(places_in(meta))), data.draw(VALUES)), content
        name = pick(list(content))
        column = content[name].astype(pick([content[name].dtype] * 4 + [np.uint16, np.float64]))
        column[pick(range(len(column)))] = np.int64(pick([0, -1, 47, 237, 2**62, -(2**63)])).astype(column.dtype)
        return meta, content | {name: column}

    forge(kind, change)
    use_every_way()


def read_every_way(index):
    def details(hits):
        names = ["id", "path", "text", "heading", "page", "line", "end_line", "snippet", "terms", "fields"]
        return [getattr(hit, name) for hit in hits for name in names]

    for read in [
        lambda: details(index.search('"kiwi timeout" kiw* timeuot')),
        lambda: details(index.search("kiwi timeout pear", "bm25", globs="*.md")),
        lambda: details(index.search_many(["kiwi pear"], "atc.ltc")[0]),
        lambda: details(index.search("kiwi_fruit café a", per_document=3)),
        lambda: details(index.search("kiwi a", "ql", match='retr* OR NOT "kiwi timeout"', within="sub")),
        lambda: details(index.search("kiwi a", "Lnu.ltc", 1, where=["year>1", "year!=3"])),
        lambda: details(index.search("kiwi", "lnb.ltc", where="tag~a", since="2000-01-01", types="docs")),
        lambda: details(index.search(None, until="2100-01-01")),
        lambda: details(index.every("kiwi")),
        lambda: index.search("kiwi timeout", "bm25", 1),
        lambda: index.search("kiwi timeout", "blend:near=0,exact=0,order=0,message=0", 1),
        lambda: index.similar("sub/long.txt:1", "atc"),
        lambda: index.terms("kiwi a"),
        lambda: index.explain("sub/auth.md", "kiwi timeout"),
        lambda: index.explain("sub/auth.md"),
        lambda: list(index.show("sub/auth.md")),
        lambda: index.similar("sub/auth.md"),
        index.near_duplicates,
        index.terms,
        index.matrix,
    ]:
        with suppress(TfidfError):
            read()


def use_every_way():
    with staying_in_bounds():
        for opened in (Index.find, lambda: Index.open(["../sound", ".tfidf"])):
            with suppress(TfidfError):
                read_every_way(opened())
        use_through_every_front_end()


@pytest.mark.forged
@pytest.mark.parametrize("version", [1, 2])
@fuzz(data=st.data())
def test_segments(forge, version, data):
    def pick(choices):
        return data.draw(st.sampled_from(choices))

    def change(meta, content):
        if not pick(range(8)):
            return replaced(meta, pick(list(places_in(meta))), data.draw(VALUES)), content
        name = pick(list(content))
        column = content[name].astype(pick([content[name].dtype] * 6 + [np.uint8, np.uint64, np.int64, np.float64]))
        if len(column) and pick(range(4)):
            value = np.int64(pick([0, 1, 2, -1, 47, 237, 255, 70_000, 2**62])).astype(column.dtype)
            column[data.draw(st.integers(0, len(column) - 1)) :][: pick([1, 1, None])] = value
        else:
            column = np.resize(column, pick([0, 1, max(len(column) - 1, 0), len(column) + 1]))
        return meta, content | {name: column}

    forge("segment", change, *[Path(__file__).parents[1] / "fixtures" / "format-1" / "index"] * (version == 1))
    use_every_way()


@pytest.mark.forged
def test_a_cache_of_the_wrong_length_costs_only_time(project):
    Index.create().add_records({"id": at, "text": f"kiwi w{at % 7} " * (at % 90 + 70)} for at in range(5000))

    def answers():
        index = Index.open()
        return [[(hit.id, hit.score) for hit in hits] for hits in (index.search("w1", "ltc.ltc"), index.similar("1"))]

    expected, caches = answers(), list(Path(".tfidf").glob("*.cache"))
    for path in caches:
        rewrite(path, "cache", lambda meta, content: (meta, {"values": content["values"][:3]}))
    with staying_in_bounds():
        assert (answers(), len(caches)) == (expected, 2)


def with_strings(kind, edit):
    """A change of the strings that lie compressed in a segment, where a changed byte would only fail to unpack."""

    def change(meta, content):
        path = max(Path(".tfidf").glob("*.segment"), key=lambda path: path.stat().st_size)
        strings = SegmentReader("", path.read_bytes(), "").strings(kind)
        return meta, content | string_columns(kind, [edit(strings[at]) for at in range(len(strings.offsets) - 1)])

    return change


@pytest.mark.forged
@fuzz(
    kind=st.sampled_from([kind for kind in schema.STRINGS if kind.block]),
    extra=st.binary(max_size=6) | st.sampled_from([b"\xc0\xb1", b"\xe0\x81\x9f", b"\xf7\xbf\xbf\xbf", b"\n" * 300]),
    cuts=st.tuples(st.integers(0, 12), st.integers(0, 12) | st.none()),
)
def test_compressed_strings(forge, kind, extra, cuts):
    forge("segment", with_strings(kind, lambda old: old[: cuts[0]] + extra + old[cuts[1] or len(old) :]))
    use_every_way()


@pytest.mark.forged
@pytest.mark.parametrize("offset", [-(2**40), -1, 2**40])
def test_headings_and_pages_that_lie_outside_their_text(forge, offset):
    stored = msgpack.packb(("", [(0, 1, "a"), (offset, 1, "b")], [(offset, 1)], None))
    forge("segment", with_strings(schema.ROW_STORED, lambda _: stored))
    use_every_way()


@pytest.mark.forged
@pytest.mark.parametrize("text", [b"kiwi \xc0\xb1", b"kiwi \xe0\x81\xa1"])
def test_an_overlong_character_does_not_hold_up_the_tokenizer(forge, text):
    forge("segment", with_strings(schema.CHUNK_TEXT, lambda _: text))
    use_every_way()


@pytest.mark.parametrize("texts", [[b"kiwi \xff"], [b"kiwi \xc3", b"\xa9"]], ids=["no UTF-8", "cut in a character"])
def test_stored_text_that_is_not_utf8_is_damage(forge, texts):
    def change(meta, content):
        return meta, content | string_columns(schema.CHUNK_TEXT, (texts + [b"kiwi"] * 99)[: meta["chunks"]])

    forge("segment", change)
    with pytest.raises(DamagedIndexError):
        [hit.text for hit in Index.find().search("kiwi timeout pear")]
    assert Index.check().problems
