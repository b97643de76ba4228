"""With no options, nothing that was excluded or deleted comes back, no answer is wrong, and nobody is locked out."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from disks import contents, everything_in, ids
from samples import lines, pdf

from tfidf_cli import Index
from tfidf_cli.errors import InputError
from tfidf_cli.store.commit import locked
from tfidf_cli.store.directory import Directory
from tfidf_cli.sync import reading

FILLER = {f"docs/{number}.txt": f"plain words {number} " * 20 for number in range(12)}


def found(project, query="kiwi"):
    return sorted(project.run("search", query, "-l").stdout.split())


def start(*arguments):
    command = [sys.executable, "-P", "-m", "tfidf_cli", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def at_start_up(monkeypatch, tmp_path, code):
    """Have every later Python process run this first."""
    (tmp_path / "sitecustomize.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_options_are_kept_until_they_are_taken_back(project):
    project.write(dict.fromkeys(["a.md", "private.md", "docs/private.md", "docs/.hidden.md"], "kiwi"))
    project.run("index", ".", "-g", "!private.md", "--hidden")
    for again in (["."], [".", "--rebuild"], ["docs"], [".", "-g", "*.md"]):
        project.run("index", *again)
        assert ids(Index.open(), "kiwi") == ["a.md", "docs/.hidden.md"]
    project.run("index", "docs", "--no-hidden", "--clear-globs")
    assert found(project) == ["a.md", "docs/private.md"]
    assert "none was named" in project.run("index", "--no-hidden", status=2).stderr


def test_records_stay_records(project):
    project.write({"data/a.jsonl": '{"id": "r", "text": "kiwi"}'})
    index = Index.create()
    for path, options in ((".", {"records": True}), (".", {}), ("data/a.jsonl", {})):
        index.add_paths(path, **options)
        assert ids(index, "kiwi") == ["r"]
    index.add_paths("data/a.jsonl", records=False)
    assert ids(index, "kiwi") == ["data/a.jsonl"]


@pytest.mark.parametrize(
    "globs",
    [
        ["!a/b/key"],
        ["!./a/*/key"],
        ["!**/b/key"],
        ["!a/**/key"],
        ["!{a/b,c}/key"],
        ["!/key"],
        ["!a/b/c/"],
        ["a/b/**", "!key"],
        ["a/**/open"],
    ],
    ids=" ".join,
)
def test_a_folder_inside_a_source_is_held_to_the_same_globs(project, globs):
    project.write(dict.fromkeys(["key", "a/key", "a/b/key", "a/b/open", "a/b/c/key", "a/b/b/key"], "kiwi"))
    index = Index.create()
    index.add_paths(".", globs=globs)
    before = ids(index, "kiwi")
    for folder in ("a/b", "a"):
        index.add_paths(folder)
        assert ids(index, "kiwi") == before


def test_an_exclusion_reaches_the_sources_inside(project):
    project.write({"docs/key": "kiwi", "docs/open": "kiwi"})
    index = Index.create()
    index.add_paths("docs")
    index.add_paths(".", globs=["!docs/key"])
    assert ids(index, "kiwi") == ["docs/open"]


@pytest.mark.skipif(os.name != "posix", reason="needs symlinks")
def test_naming_a_cloned_source_does_not_vouch_for_its_options(project, tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("kiwi")
    project.write({"a": "kiwi"})
    Index.create().add_paths(".", follow=True)
    os.symlink(tmp_path / "secret", "link")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    project.run("index", ".")
    assert found(project) == ["a"]


@pytest.mark.parametrize("how", ["deleted", "ignored", "source deleted", "parent deleted"])
def test_the_search_that_notices_a_deletion_erases_the_text(project, how):
    project.write(FILLER | {"top/private/key": "swordfish"})
    Index.create().add_paths(["docs", "top/private"])
    if how == "ignored":
        project.write({"top/private/.ignore": "key"})
    elif how == "deleted":
        os.remove("top/private/key")
    else:
        shutil.rmtree("top/private" if how == "source deleted" else "top")
    assert "1 removed" in project.run("search", "swordfish", status=1).stderr
    assert b"swordfish" not in everything_in(".tfidf")


def test_erasing_that_was_put_off_is_done_by_the_next_command(project):
    index = project.index(FILLER | {"key": "swordfish"})
    os.remove("key")
    index.refresh(erase=False)
    assert b"swordfish" in everything_in(".tfidf")
    project.run("status", "--no-refresh")
    assert b"swordfish" not in everything_in(".tfidf")


@pytest.mark.parametrize(("before", "after"), [(1, 1), (1, 2), (2, 1), (2, 3)])
def test_what_a_killed_writer_failed_to_delete_goes_with_the_next_command(project, tmp_path, before, after):
    index = project.index(FILLER | {"key": "swordfish"}, shards=before)
    shutil.copytree(".tfidf", tmp_path / "old", ignore=shutil.ignore_patterns("manifest*"))
    os.remove("key")
    index.add_paths(shards=after)
    shutil.copytree(tmp_path / "old", ".tfidf", dirs_exist_ok=True)
    assert b"swordfish" in everything_in(".tfidf")
    project.run("status")
    assert b"swordfish" not in everything_in(".tfidf")


def test_the_old_text_of_an_edited_file_goes_an_hour_after_the_first_edit(project, monkeypatch, tmp_path):
    project.index({name: text * 300 for name, text in FILLER.items()} | {"key": "swordfish"})
    later = "import os, time; now = time.time; time.time = lambda: now() + 60 * int(os.environ['MINUTES'])"
    at_start_up(monkeypatch, tmp_path, later)
    for minutes in (0, 55, 65):
        monkeypatch.setenv("MINUTES", str(minutes))
        if minutes < 60:
            project.write({"key": f"changed {minutes}"})
        assert found(project, "changed") == ["key"]
        assert (b"swordfish" in everything_in(".tfidf")) == (minutes < 60)


def test_searches_at_the_same_time_all_see_an_edit(project):
    project.index({"a.txt": "walrus"})
    project.write({"a.txt": "walrus x"})
    searches = [start("search", "walrus", "-l") for _ in range(4)]
    assert [search.communicate()[0] for search in searches] == ["a.txt\n"] * 4


def test_an_incomplete_answer_says_so(project):
    project.index({"a": "kiwi", "b": "plum"})
    project.write({"b": "pear"})
    Index.create("first")
    with locked(Directory(".tfidf")), locked(Directory("first")):
        searches = [start("search", "--json", *query) for query in (["kiwi"], ["pear"], ["kiwi", "--index=first"])]
        answers = [json.loads(search.communicate()[0]) for search in searches]
    assert [search.returncode for search in searches] == [0, 2, 2]
    assert all(answer["incomplete"] and "Another tfidf" in answer["notes"][0] for answer in answers)
    assert project.json("search", "pear")["incomplete"] is False


@pytest.mark.parametrize("name", ["a.txt", "a.html"])
def test_a_file_that_is_saved_again_while_it_is_read(project, monkeypatch, small_pieces, name):
    text, read_file = "first words\n" * 100 + "walrus\n", reading.read_file

    def interrupted(*given, **options):
        project.write({name: text[:700]})
        yield from read_file(*given, **options)
        project.write({name: text})

    with monkeypatch.context() as patch:
        patch.setattr(reading, "read_file", interrupted)
        index = project.index({name: text})
    assert "walrus" not in contents(index)[name]
    assert found(project, "walrus") == [name]


KILLED_PARSER = """
import os, sys

def die(event, arguments):
    if event == "open" and str(arguments[0]).endswith("a.pdf"):
        os.kill(os.getpid(), 9)

if sys.orig_argv[-1].endswith("isolation") and os.environ["DIES"] == "True":
    sys.addaudithook(die)
"""


@pytest.mark.parametrize(("deaths", "expected"), [(1, "a.pdf\n"), (2, "a.pdf\n"), (3, "")])
def test_a_file_whose_parser_died_is_tried_twice_more(project, monkeypatch, tmp_path, deaths, expected):
    project.write({"a.pdf": pdf(lines("kiwi"))})
    at_start_up(monkeypatch, tmp_path, KILLED_PARSER)
    monkeypatch.setenv("DIES", "True")
    assert project.json("index", ".")["skipped"] == [{"path": "a.pdf", "reason": "parser crashed"}]
    for _ in range(deaths - 1):
        project.run("search", "kiwi", status=1)
    monkeypatch.setenv("DIES", "False")
    assert project.run("search", "kiwi", "-l", status=int(not expected)).stdout == expected


def test_searches_while_the_shards_are_replaced(project):
    project.index(FILLER, shards=2)
    for count in ("3", "1"):
        project.write({"docs/0.txt": f"plain {count}"})
        change = start("index", "--shards", count)
        while change.poll() is None:
            searches = [start("search", "plain", "-c") for _ in range(2)]
            assert [search.communicate()[0] for search in searches] == [f"{len(FILLER)}\n"] * 2
        assert f"{len(FILLER)} documents" in change.communicate()[1]


@pytest.mark.skipif(os.name != "posix", reason="needs a symlink")
def test_new_shards_keep_an_unplugged_source_and_deletions_and_read_nothing(project):
    project.write(FILLER | {"disk/a": "kiwi", "r.jsonl": '{"id": "r1", "text": "kiwi"}\n{"id": "r2", "text": "kiwi"}'})
    os.symlink("disk", "drive")
    index = Index.create()
    index.add_paths(["docs", "drive"])
    index.add_paths("r.jsonl", records=True)
    index.delete_records("r2")
    os.rename("disk", ".away")
    for count in (3, 2, 1):
        report = project.json("index", "--shards", count)
        assert (report["bytes_read"], report["missing"], report["documents"]) == (0, ["drive"], len(FILLER) + 1)
    os.rename(".away", "disk")
    assert project.json("index")["bytes_read"] == 0
    project.run("index", "--chunk", "none")
    assert ids(Index.open(), "kiwi") == ["drive/a", "r1"]


def test_an_index_can_be_named_by_the_folder_that_holds_it(project, tmp_path, monkeypatch):
    project.write({"a": "kiwi", "b": "kiwi", "../outside": "kiwi"})
    Index.create().add_paths(["a", "../outside"])
    monkeypatch.chdir(tmp_path)
    place = os.path.join("project", ".tfidf")
    for command in (["index", "project/b"], ["remove", "project/a"], ["check"]):
        assert project.json(*command, "--index", "project")["index"] == place
    monkeypatch.setenv("TFIDF_INDEX", "project")
    assert found(project) == ["outside", "project/b"]
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    assert found(project) == ["project/b"]  # the folder may be a clone


@pytest.mark.parametrize(("before", "after"), [(2, 3), (2, 1), (1, 2)])
@pytest.mark.parametrize("step", range(1, 6))
def test_a_refresh_while_the_shards_are_replaced(project, monkeypatch, no_syncing, before, after, step):
    index, read, reads = project.index(FILLER, shards=before), Directory.read, []
    project.write({"docs/0.txt": "plain"})

    def overtaken(directory, name):
        reads.append(name)
        if len(reads) == step and (before > 1 or step < 3):  # later, the refresh holds the lock
            Index.open().add_paths(shards=after)
        return read(directory, name)

    monkeypatch.setattr(Directory, "read", overtaken)
    assert index.refresh().not_saved is None
    assert len(ids(index, "plain")) == len(FILLER)


def test_a_callers_mistake_changes_nothing(project):
    index = project.index({"a": "kiwi", ".env": "kiwi"})
    for mistake in (
        lambda: index.add_paths(".", hidden="no"),
        lambda: index.add_paths(settings={"chunk": 3}),
        lambda: index.set_default_scheme(3),
        lambda: Index.create(None),
        lambda: Index.check(3),
    ):
        with pytest.raises(InputError):
            mistake()
    assert ids(Index.open(), "kiwi") == ["a"]


def test_a_name_is_found_however_its_accents_are_composed(project):
    project.index({"\xe9t\xe9/cafe\u0301.md": "kiwi"})
    for typed in ("\xe9t\xe9/caf\xe9.md", "e\u0301te\u0301/cafe\u0301.md:1"):
        assert project.json("explain", typed, "kiwi")["rank"] == 1


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs root")
def test_what_root_writes_belongs_to_the_owner_of_the_index(project):
    project.index({"a": "kiwi"})
    os.remove(".tfidf/lock")
    for path in (".tfidf", *Path(".tfidf").iterdir()):
        os.chown(path, 4321, 4321)
    project.write({"b": "kiwi"})
    for command in (["search", "kiwi", "-s", "ltc.ltc"], ["index", "--shards", "2"]):
        project.run(*command)
        assert {path.stat().st_uid for path in Path(".tfidf").rglob("*")} == {4321}


def test_removing_a_source_in_one_copy_of_a_project_leaves_it_to_the_other(project, tmp_path):
    project.write({"../notes/a": "kiwi"})
    project.run("index", "../notes")
    shutil.copytree(project.path, tmp_path / "copy")
    project.run("remove", "../notes", cwd=tmp_path / "copy")
    assert found(project) == ["../notes/a"]
