"""`tfidf index`, and the library's calls that create, open and change an index."""

import json
import os

import pytest

from tfidf_cli import Index, TfidfError
from tfidf_cli.cli.main import run
from tfidf_cli.errors import IndexExistsError, InputError, NoIndexError

FILES = {"docs/a.md": "the running dogs", "docs/b.txt": "a sleeping cat", "docs/.c.md": "hidden mouse"}


@pytest.fixture
def index(project, capsys):
    """Runs `tfidf index` in a project with those files, and returns what it printed."""
    project.write(FILES)
    (project.path / ".git").mkdir()

    def index(*arguments, status=0):
        outcome = run(["index", *map(str, arguments)])
        printed = capsys.readouterr()
        assert outcome == status, printed.err
        return printed

    return index


def ids(query, path=".tfidf"):
    return sorted(hit.id for hit in Index.open(path).search(query, plain=True))


def test_it_says_which_index_it_used(index, monkeypatch):
    printed = index("docs")
    assert (printed.out, printed.err.split(" in ")[0]) == ("", ".tfidf: 2 documents")
    monkeypatch.chdir("docs")
    assert index().err.startswith(os.path.join("..", ".tfidf: 2 documents in 2 chunks (nothing changed)"))
    assert index(".", "--index", "../other").err.startswith(os.path.join("..", "other:"))
    monkeypatch.setenv("TFIDF_INDEX", "../other")
    report = json.loads(index("--json").out)
    assert (report["index"], report["documents"], report["added"]) == (os.path.join("..", "other"), 2, 0)


@pytest.mark.parametrize("shards", [1, 2])
def test_settings_are_remembered_and_changing_one_keeps_the_others(index, project, shards):
    project.write({"stop.txt": "# a comment\nThe\ncat\n"})
    index("docs", "--chunk", "none", "--language", "none", "--stopwords", "stop.txt", "--shards", shards)
    os.unlink("stop.txt")
    index()
    assert Index.open().settings == (None, None, ("cat", "the"))
    assert (ids("dog"), ids("dogs"), ids("cat")) == ([], ["docs/a.md"], [])
    index("--language", "English")
    assert Index.open().settings == (None, "english", ("cat", "the"))
    assert ids("dog") == ["docs/a.md"]
    assert "indexed again" in index("--stopwords", "none").err
    assert ids("cat") == ["docs/b.txt"]


@pytest.mark.parametrize("shards", [1, 2])
def test_a_sources_options_hold_until_they_are_taken_back(index, project, shards):
    project.write({"more/d.txt": "mouse"})
    index("docs", "--glob", "*.md", "--hidden", "--shards", shards)
    index("more")
    project.write({"docs/e.txt": "mouse"})
    index("--rebuild", "--jobs", 1)
    assert ids("mouse cat") == ["docs/.c.md", "more/d.txt"]
    index("docs", "--no-hidden", "--clear-globs")
    assert ids("mouse cat") == ["docs/b.txt", "docs/e.txt", "more/d.txt"]


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--hidden"],
        ["absent"],
        ["docs", "absent"],
        ["docs", "--chunk", "0"],
        ["docs", "--chunk", "-3"],
        ["docs", "--chunk", "many"],
        ["docs", "--language", "klingon"],
        ["docs", "--stopwords", "absent.txt"],
        ["docs", "--glob", "*.{md"],
        ["docs", "--jobs", "0"],
        ["docs", "--shards", "0"],
        ["docs", "--shards", "5000"],
        ["docs", "--index", "docs"],
        ["docs", "--index", "docs/a.md"],
        ["docs", "--index", "docs/a.md/inner"],
        ["docs", "--index", ""],
        ["docs", "--index", "first", "--index", "second"],
        [os.devnull],
    ],
    ids=" ".join,
)
def test_a_bad_value_is_two_lines_and_leaves_nothing_behind(index, project, arguments):
    before = sorted(project.path.rglob("*"))
    printed = index(*arguments, status=2)
    assert (printed.out, len(printed.err.splitlines())) == ("", 2)
    assert sorted(project.path.rglob("*")) == before


@pytest.mark.parametrize("arguments", [["--chunk", "0"], ["docs", "--glob", "[z-a]"], [".tfidf"], ["--shards", "-1"]])
def test_a_bad_value_leaves_an_index_as_it_was(index, project, arguments):
    index("docs")
    manifest = (project.path / ".tfidf" / "manifest").read_bytes()
    index(*arguments, status=2)
    assert (project.path / ".tfidf" / "manifest").read_bytes() == manifest


def test_bad_lines_and_a_lack_of_text_are_reported_but_are_no_failure(index, project):
    project.write({"data.jsonl": 'junk\n{"id": 1, "text": ""}'})
    printed = index("data.jsonl", "--records").err
    assert "data.jsonl, line 1" in printed
    assert "No text was found" in printed


def test_an_index_is_never_overwritten_or_made_by_opening(project):
    for opening in (Index.open, lambda: Index.open([]), lambda: Index.open("absent/inner")):
        with pytest.raises(NoIndexError):
            opening()
    assert os.listdir() == []
    Index.create().add_records({"id": "a", "text": "apple"})
    with pytest.raises(IndexExistsError):
        Index.create(chunk=None)
    assert ids("apple") == ["a"]


@pytest.mark.parametrize(
    "settings",
    [
        {"chunk": 0},
        {"chunk": True},
        {"chunk": "200"},
        {"language": 3},
        {"stopwords": 3},
        {"stopwords": [3]},
        {"shards": 0},
    ],
    ids=str,
)
def test_the_library_refuses_bad_settings_before_it_makes_a_folder(project, settings):
    with pytest.raises(InputError):
        Index.create(**settings)
    assert os.listdir() == []


def test_the_library_refuses_bad_changes_with_its_own_errors(project):
    index = project.index(FILES)
    Index.create("other")
    for change in (
        lambda: index.add_paths(["a\0b"]),
        lambda: index.add_paths(jobs=0),
        lambda: index.refresh(jobs=-1),
        lambda: index.add_records("text"),
        lambda: index.remove("docs/a.md"),
        lambda: index.set_default_scheme("xyz"),
        lambda: Index.open("a\0b"),
        lambda: Index.create("a\0b"),
        lambda: Index.open(stats="mine"),
        lambda: Index.open([".tfidf", "other"]).add_paths(["docs"]),
    ):
        with pytest.raises(TfidfError):
            change()
    assert ids("dog cat") == ["docs/a.md", "docs/b.txt"]


def test_a_search_reads_one_snapshot_until_a_refresh(project):
    index = project.index(FILES)
    assert len(index.search("apple")) == 0
    Index.open().add_records([{"id": "a", "text": "apple"}])
    project.write({"docs/new.md": "apple"})
    assert len(index.search("apple")) == 0
    index.refresh()
    assert len(index.search("apple")) == 2
