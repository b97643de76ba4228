"""What a file's path means for a search: its role, its title's words, and a query that names it."""

import os
import shutil
from pathlib import Path

import pytest

APP = {
    "pay.py": "def pay():\n    return invoice\n",
    "tests/check.py": "assert invoice\n",
    "guides/billing.md": "An invoice lists fees.\n",
}


def ranked(project, *arguments, **options):
    hits = project.json("search", *arguments, **options)["hits"]
    return [(Path(hit["id"]).name, hit["score"]) for hit in hits]


def test_a_folder_ranks_the_same_wherever_it_lies(project, tmp_path):
    project.index(APP)
    outside = shutil.copytree(project.path, tmp_path / "tests/ålice/app", ignore=shutil.ignore_patterns(".tfidf"))
    index = ("--index", project.path / "elsewhere")
    queries = [("invoice",), ("invoice", "-t", "code"), ("guid*",), ("tests/check.py",)]
    expected = [ranked(project, *query) for query in queries]
    assert [name for name, _ in expected[1]] == ["pay.py"]
    for arguments in (outside,), ("--shards", 2):
        project.run("index", *index, *arguments)
        assert [ranked(project, *query, *index) for query in queries] == expected
        assert ranked(project, "ålice", *index, status=1) == []
    project.run("check", *index)


def test_globs_are_written_from_the_current_folder_for_outside_files_too(project, tmp_path):
    project.index(APP)
    shutil.copytree(project.path, outside := project.path.parent / "other", ignore=shutil.ignore_patterns(".tfidf"))
    project.run("index", outside)
    expected = {
        "*.md": ["../other/guides/billing.md", "guides/billing.md"],
        "guides/*": ["guides/billing.md"],
        "../other/*.py": ["../other/pay.py"],
    }
    for glob, found in expected.items():
        assert sorted(hit["id"] for hit in project.json("search", "invoice", "-g", glob)["hits"]) == found


def test_an_outside_file_keeps_only_its_name(project, tmp_path):
    (tmp_path / "vendor").mkdir()
    (file := tmp_path / "vendor/pay.py").write_text("invoice = 1\n")
    project.run("index", file)
    assert [name for name, _ in ranked(project, "pay", "-t", "code")] == ["pay.py"]
    assert ranked(project, "vendor", status=1) == []


@pytest.mark.parametrize("query", ["termui.py", "click/termui.py", "click/termui"])
@pytest.mark.parametrize("lines", [3, 900])
def test_a_query_that_names_a_file_opens_at_its_top(project, query, lines):
    body = "".join(f"value{number} = {number}\n" for number in range(lines))
    project.index({"click/termui.py": f"import os\n{body}# see click/termui.py\n", "notes.md": "See click/termui.py."})
    first = project.json("search", query)["hits"][0]
    assert (first["id"], first["line"]) == ("click/termui.py", 1)
    assert sum(term["contribution"] for term in first["terms"]) == pytest.approx(first["score"], rel=1e-3)


def test_a_name_that_a_file_also_defines_opens_at_the_definition(project):
    project.index({"context.py": "x = 1\n" * 900 + "class Context:\n    pass\n"})
    assert project.json("search", "Context")["hits"][0]["line"] == 901


def test_an_index_is_sound_to_a_process_with_other_hashes(project):
    names = [f"notes/a{letter}x.b{letter}y.txt" for letter in "bcdefgh"]
    project.write({name: " ".join(Path(name).name.rsplit(".", cuts)[0] for cuts in range(3)) for name in names})
    project.run("index", ".", env=os.environ | {"PYTHONHASHSEED": "1"})
    for seed in "23":
        project.run("check", env=os.environ | {"PYTHONHASHSEED": seed})
