"""There is one record for each id, and every line that doesn't count is named."""

import json
import os

import pytest
from disks import contents

from tfidf_cli import Index
from tfidf_cli.errors import InputError


def lines(**texts):
    return "".join(json.dumps({"id": key, "text": text}) + "\n" for key, text in texts.items())


def indexed(project, files):
    project.write(files)
    index = Index.create(".tfidf")
    return index, index.add_paths(files, records=True)


def test_bad_lines_and_repeats_are_named_by_line(project):
    index, report = indexed(
        project, {"a.jsonl": lines(x="one", y="two") + "{\n" + lines(x="three"), "b.jsonl": lines(y="four")}
    )
    assert contents(index) == {"x": "three", "y": "four"}
    assert list(report.skipped) == index.status().skipped
    assert [(path, reason.split(":")[0]) for path, reason in report.skipped] == [
        ("a.jsonl", f"line {n}") for n in (1, 3, 2)
    ]
    assert "at line 4" in report.skipped[0].reason
    assert "in b.jsonl, line 1" in report.skipped[2].reason


def test_a_flood_of_bad_lines_is_counted(project):
    _, report = indexed(project, {"a.jsonl": lines(x="one") * 151 + "{\n" * 150})
    assert (len(report.skipped), report.skipped[-1].reason) == (101, "and 200 more lines")


@pytest.mark.parametrize("how", ["edited", "removed", "vanished"])
def test_a_repeated_record_is_back_when_its_rival_goes(project, how):
    index, _ = indexed(project, {"a.jsonl": lines(x="first"), "b.jsonl": lines(x="second")})
    if how == "edited":
        project.write({"b.jsonl": ""})
    elif how == "removed":
        index.remove("b.jsonl")
    else:
        os.remove("b.jsonl")
    index.refresh()
    assert (contents(index), index.status().skipped) == ({"x": "first"}, [])


def test_a_library_record_outlasts_edits_and_rebuilds(project):
    index, _ = indexed(project, {"a.jsonl": lines(x="file", y="file")})
    index.add_records([{"id": "x", "text": "old"}, {"id": "z", "text": "old"}, {"id": "z", "text": "new"}])
    assert index.add_records([{"id": "x", "text": "new"}])[:2] == (0, 1)
    project.write({"a.jsonl": lines(x="file", y="edited")})
    index.add_paths(rebuild=True)
    assert contents(index) == {"x": "new", "y": "edited", "z": "new"}
    assert index.delete_records(["x", "y"]) == 2
    index.refresh()
    assert contents(index) == {"z": "new"}


def test_one_bad_record_adds_none(project):
    index = project.index()
    with pytest.raises(InputError, match="Record 2"):
        index.add_records([{"id": "a", "text": "kiwi"}, {"id": "b"}])
    assert contents(Index.open()) == {}
