"""What `search` prints, in each of its forms."""

import json
import os
import re
import subprocess
import sys

import orjson
import pytest

from tfidf_cli.errors import InputError
from tfidf_cli.render.styled import cells
from tfidf_cli.sources.queries import read_queries

ESCAPES = r"\x1b\[[0-9;]*m|\x1b\]8;[^\x1b]*\x1b\\"
odd_names = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")


def test_a_hit_shows_its_place_heading_score_snippet_and_terms(notes, tfidf):
    arguments = ("search", "authentication", "timeout", "-s", "lnc.ltc")
    hit = tfidf(*arguments, "--json").json["hits"][0]
    title, *rest = tfidf(*arguments).out.split("\n\n")[0].splitlines()
    assert title.split() == ["1.", "auth.md:3", "Sessions", f"{hit['score']:.3f}"]
    assert "The authentication timeout ends a session." in rest[0]
    shares = re.findall(r"(\w+)×(\d+) ([\d.]+)", rest[-1])
    assert [(word, tf) for word, tf, _ in shares] == [("authentication", "2"), ("timeout", "1")]
    assert sum(float(share) for *_, share in shares) == pytest.approx(hit["score"], abs=0.002)


def test_the_named_parts_of_blend_are_left_to_explain(notes, tfidf):
    assert "document" not in tfidf("search", "authentication", "sessions").out.split("\n\n")[0]
    assert re.search(r"term +text +document", tfidf("explain", "auth.md", "authentication", "sessions").out)


@pytest.mark.parametrize("arguments", [("search", "timeout"), ("explain", "auth.md", "timeout"), ("status",)])
def test_a_terminal_gets_the_same_text_as_a_pipe_with_styles(notes, tfidf, arguments):
    styled, piped = tfidf(*arguments, terminal=True).out, tfidf(*arguments).out
    assert styled != piped
    assert re.sub(ESCAPES, "", styled) == piped


def test_paths_are_links_and_matches_are_marked_even_without_colour(notes, tfidf, monkeypatch):
    styled = tfidf("search", "kiwi", terminal=True).out
    assert (notes.path / "fruit.md").as_uri() in styled
    assert "\x1b[1;33mkiwi\x1b[0m" in styled
    monkeypatch.setenv("NO_COLOR", "1")
    styled = tfidf("search", "kiwi", terminal=True).out
    assert "\x1b[1mkiwi\x1b[0m" in styled
    assert not re.search(r"\x1b\[(\d+;)*[349]\d", styled)


@pytest.mark.parametrize("width", [40, 80])
def test_hits_fit_the_width_in_any_script(project, tfidf, monkeypatch, width):
    words = [f"word{letter}" for letter in "abcdefghijkl"]
    heading = "# " + "A very long heading " * 9
    project.index(
        {"a.md": f"{heading}\n\n{' '.join(words)}", "b.md": "数据库连接超时了" * 90, "c.md": "worda " + "-" * 900}
    )
    monkeypatch.setenv("COLUMNS", str(width))
    out = tfidf("search", *words, "超时").out
    assert max(map(cells, out.splitlines())) <= width
    assert re.search(r" · \d+ more [\d.]+\n\n", out)


@pytest.mark.parametrize(
    "arguments", ["search timeout", "explain auth.md timeout", "explain auth.md", "show auth.md", "status"]
)
def test_the_everyday_commands_import_no_numpy(notes, arguments):
    imports = notes.run(*arguments.split(), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "tfidf_cli.index" in modules
    assert not {"numpy", "tqdm"} & modules


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_search_on_a_terminal_imports_no_rich(notes, form):
    code = "import sys; from tfidf_cli.cli.main import run; sys.stdout.isatty = lambda: True; "
    code += f"run({['search', 'timeout', *form]}); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-P", "-c", code], capture_output=True, text=True, env=os.environ | {"TERM": "xterm"}
    )
    assert ("\x1b[1;33mtimeout" in done.stdout) == (not form)
    assert not {"rich", "numpy"} & set(done.stdout.split())


def test_corrections_and_unknown_words_go_to_stderr(notes, tfidf):
    done = tfidf("search", "timout", "zebra")
    assert done.err.splitlines() == ['Searched for "timeout" instead of "timout".', "Not in the index: zebra."]
    assert "zebra" not in done.out


def test_no_match_is_status_1_and_still_json(notes, tfidf):
    found = tfidf("search", "zebra", "--json", status=1).json
    assert (found["query"], found["hits"], found["unknown_terms"]) == ("zebra", [], ["zebra"])
    assert "Try without --glob" in tfidf("search", "kiwi", "-g", "*.txt", status=1).err


def test_vimgrep_gives_the_line_and_the_byte_of_the_match(project, tfidf):
    project.index({"a.txt": "one\n\n\tcafé kiwi\n"})
    assert tfidf("search", "kiwi", "--vimgrep").out == "a.txt:3:8:café kiwi\n"


def test_a_path_is_listed_once_and_from_the_current_folder(project, tfidf, monkeypatch):
    project.index({"a.txt": "kiwi one two\n\n" * 20, "sub/b.txt": "pear"}, chunk=5)
    monkeypatch.chdir("sub")
    assert tfidf("search", "kiwi", "-l", "--per-document", 3).out == os.path.join("..", "a.txt") + "\n"


@odd_names
def test_paths_open_as_printed(project, tfidf):
    project.index({os.fsdecode(b"caf\xe9.txt"): "kiwi", "-dash.txt": "kiwi", "two\nlines.txt": "kiwi"})
    exact = {b"caf\xe9.txt", b"./-dash.txt", b"two\nlines.txt"}
    assert set(tfidf("search", "kiwi", "-0").data.split(b"\0")[:-1]) == exact
    assert tfidf("search", "kiwi", "-l0").data == tfidf("search", "kiwi", "-0").data
    listed = tfidf("search", "kiwi", "-l")
    assert set(listed.data.splitlines()) == {b"caf\xe9.txt", b"./-dash.txt", rb"two\x0alines.txt"}
    assert "-0" in listed.err
    paths = {hit["path"] for hit in tfidf("search", "kiwi", "--json").json["hits"]}
    assert set(map(os.path.normpath, paths)) == {r"caf\xe9.txt", "-dash.txt", "two\nlines.txt"}


@odd_names
def test_a_name_that_is_not_utf8_gives_strict_json_and_is_taken_back(project, tfidf):
    files = {b"caf\xe9.txt": "kiwi lime 😀", b"two\nlines.txt": "kiwi lime", b"bin\xff": b"\0", rb"a\xe9": "fig"}
    project.index({os.fsdecode(name): text for name, text in (files | {b"a\xe9": "plum"}).items()})
    doc = r"caf\xe9.txt"
    for arguments in [
        ("search", "kiwi"),
        ("compare", "kiwi"),
        ("show", doc + ":1"),
        ("explain", doc),
        ("explain", r"two\x0alines.txt", "kiwi", "--vs", doc),
        ("similar", r"two\x0alines.txt"),
    ]:
        assert repr(doc) in repr(orjson.loads(tfidf(*arguments, "--json").data)), arguments
    assert orjson.loads(tfidf("status", "--json").data)["skipped"][0]["path"] == r"bin\xff"
    assert tfidf("show", doc, "--json").json["lines"][0]["text"] == "kiwi lime 😀"
    assert "fig" in tfidf("show", r"a\xe9").out


@odd_names
@pytest.mark.parametrize("terminal", [False, True])
def test_control_characters_and_markup_are_shown_as_text(project, tfidf, terminal):
    name, query = "[red]\x1b[2J.md", "kiwi [/x] \x1b]0;t\x07"
    project.index({name: "# [blink]T\x08\n\nkiwi [bold]b[/bold] \x07\x9b\u202e\n", "bin\x07": b"\0"})
    searches = [("search", query, *form) for form in ([], ["-l"], ["--vimgrep"], ["--trec"], ["--json"])]
    others = [("explain", name), ("explain", name, query), ("show", name), ("status", "--skipped")]
    for arguments in searches + others:
        done = tfidf(*arguments, terminal=terminal)
        assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", re.sub(ESCAPES, "", done.out) + done.err)
    shown = re.sub(ESCAPES, "", tfidf("search", "kiwi", terminal=terminal).out)
    assert r"[red]\x1b[2J.md:3  [blink]T\x08" in shown
    assert "[bold]b[/bold]" in shown
    assert r"\x1b" in tfidf("show", "no\x1b[2J", status=2).err


@pytest.mark.parametrize("terminal", [False, True])
def test_an_ascii_stream_gets_stand_ins_and_escapes(project, tfidf, terminal):
    project.index({"a.md": "kiwi café"})
    done = tfidf("search", "kiwi", "猫", encoding="ascii", terminal=terminal)
    assert r"caf\xe9" in done.out
    assert "kiwix1" in done.out
    assert r"\u732b" in done.err


def test_a_run_file_keeps_the_order_of_ties_and_ids_with_spaces(project, tfidf):
    ir_measures = pytest.importorskip("ir_measures")
    project.index({f"doc {letter}.txt": "kiwi" for letter in "abc"} | {"q.tsv": "first one\tkiwi\nq2\tzebra\n"})
    for scheme in ("bm25", "ltc.ltc"):  # under which kiwi, being everywhere, scores 0
        run = tfidf("search", "--queries", "q.tsv", "--trec", "-s", scheme, "-g", "*.txt").out
        assert [line.split()[:4] for line in run.splitlines()] == [
            ["first%20one", "Q0", f"doc%20{letter}.txt", str(rank)] for rank, letter in enumerate("abc", 1)
        ]
        judged = {"first%20one": {"doc%20a.txt": 1}}
        found = ir_measures.calc_aggregate([ir_measures.RR], judged, ir_measures.read_trec_run(run))
        assert found[ir_measures.RR] == 1


def test_a_file_of_queries_gives_an_object_a_line(notes, tfidf):
    notes.write({".q": "a\tkiwi\nb\t\nc\tretry\n"})
    found = list(map(json.loads, tfidf("search", "--queries", ".q", "--json").out.splitlines()))
    assert [(each["query_id"], each["query"], len(each["hits"])) for each in found] == [
        ("a", "kiwi", 1),
        ("b", "", 0),
        ("c", "retry", 1),
    ]
    assert "Query c: retry" in tfidf("search", "--queries", ".q").out
    notes.write({".q": "zebra\n"})
    tfidf("search", "--queries", ".q", status=1)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"_id": "a", "text": "x y"}\n\n{"id": 7, "text": "z"}\n', [("a", "x y"), ("7", "z")]),
        ("\ufeffa\tx y\r\n7\tz\r\n", [("a", "x y"), ("7", "z")]),
        ("id\ttext\na\tx\n".encode("utf-16"), [("a", "x")]),
        ('x y\n\n{"a": 1} fails\n', [("1", "x y"), ("3", '{"a": 1} fails')]),
    ],
)
def test_the_forms_of_a_query_file(project, content, expected):
    project.write({"q": content})
    assert read_queries("q") == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "no queries"),
        ('{"_id": "a", "text": "x"}\n{"_id": "b"', "Line 2"),
        ("a\tx\nb y\n", "Line 2"),
        ("a\tx\na\ty\n", "repeats the id a"),
    ],
)
def test_a_bad_query_file_is_refused_by_line(project, content, cause):
    project.write({"q": content})
    with pytest.raises(InputError, match=cause):
        read_queries("q")
