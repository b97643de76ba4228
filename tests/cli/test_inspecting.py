"""`show`, `status`, `check` and `remove`, and the progress of a catch-up."""

import re
import zipfile

import pytest

from tfidf_cli import Index
from tfidf_cli.sync.report import Report


def test_show_prints_a_document_a_range_or_the_lines_around_one(project, tfidf):
    project.index({"a.txt": "".join(f"line\t{n}\n" for n in range(1, 101))}, chunk=7)

    def numbers(*arguments):
        return [line["line"] for line in tfidf("show", *arguments, "--json").json["lines"]]

    assert numbers("a.txt") == list(range(1, 101))
    assert numbers("a.txt:98-200") == [98, 99, 100]
    assert numbers("a.txt:50") == list(range(40, 61))
    assert tfidf("show", "a.txt:50", "-C", 1).out == "    49  line\t49\n    50> line\t50\n    51  line\t51\n"
    assert "1 to 100" in tfidf("show", "a.txt:101", status=2).err


def test_slides_are_named_in_hits_and_marked_by_show(project, tfidf):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{kind}:1.0"'
        for name, kind in (("office", "office"), ("draw", "drawing"), ("text", "text"))
    )
    slide = "<draw:page><draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame></draw:page>"
    slides = slide.format("pear") + slide.format("kiwi")
    body = f"<office:body><office:presentation>{slides}</office:presentation></office:body>"
    with zipfile.ZipFile("talk.odp", "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.presentation")
        package.writestr("content.xml", f"<office:document-content {names}>{body}</office:document-content>")
    project.index()
    assert re.match(r"1\. talk.odp:\d+  slide 2 ", tfidf("search", "kiwi").out)
    assert re.search(r"slide 1 .*pear.*slide 2 .*kiwi", tfidf("show", "talk.odp").out, re.DOTALL)


def test_a_record_is_named_by_its_id_and_its_line(project, tfidf):
    project.write({"r.jsonl": '{"id": "a", "text": "pear"}\n{"id": "b", "text": "kiwi"}\n'})
    index = Index.create()
    index.add_paths("r.jsonl", records=True)
    index.add_records([{"id": "c", "text": "fig"}])
    assert tfidf("search", "kiwi").out.startswith("1. b  r.jsonl:2 ")
    assert tfidf("show", "b").out == tfidf("show", "r.jsonl:2").out == "     1  kiwi\n"
    assert tfidf("search", "fig", "-l").out == "c\n"


def test_status_counts_and_lists_what_was_skipped(project, tfidf):
    project.index({"a.txt": "kiwi pear", "bad.pdf": "%PDF-1.4 cut short"})
    status = tfidf("status", "--json").json
    assert (status["documents"], status["chunks"], status["terms"]) == (1, 1, 2)
    assert status["bytes"] > 0
    ((path, reason),) = (each.values() for each in status["skipped"])
    assert path == "bad.pdf"
    assert "bad.pdf" not in tfidf("status").out
    assert f"bad.pdf: {reason}" in tfidf("status", "--skipped").out


def test_check_finds_damage_and_repair_mends_it(notes, tfidf):
    assert tfidf("check", "--json").json["ok"]
    segment = max((notes.path / ".tfidf").iterdir(), key=lambda path: path.stat().st_size)
    data = bytearray(segment.read_bytes())
    data[len(data) // 2] ^= 1
    segment.write_bytes(data)
    damaged = tfidf("check", status=2)
    assert segment.name in damaged.out
    assert "--repair" in damaged.err
    assert tfidf("check", "--repair", "--json").json["repaired"]
    assert "ok" in tfidf("check").out
    assert tfidf("search", "kiwi", "-l").out == "fruit.md\n"


def test_a_damaged_manifest_is_reported_in_json_too(notes, tfidf):
    manifest = notes.path / ".tfidf" / "manifest"
    manifest.write_bytes(manifest.read_bytes()[:-9])
    assert not tfidf("check", "--json", status=2).json["ok"]


def test_remove_drops_a_source_and_leaves_its_files(project, tfidf):
    project.write({"a/1.txt": "kiwi", "b/2.txt": "kiwi"})
    Index.create().add_paths(["a", "b"])
    removed = tfidf("remove", "a", "--json").json
    assert (removed["removed"], removed["documents"]) == (1, 1)
    assert [hit["id"] for hit in tfidf("search", "kiwi", "--json").json["hits"]] == ["b/2.txt"]
    assert (project.path / "a/1.txt").exists()
    assert "not a source" in tfidf("remove", "a", status=2).err


def test_a_catch_up_says_what_changed(notes, tfidf):
    notes.write({"new.txt": "kiwi"})
    assert tfidf("search", "kiwi").err == "Index updated: 1 added.\n"


@pytest.mark.parametrize("terminal", [False, True])
def test_a_long_catch_up_shows_a_bar_on_a_terminal_only(notes, tfidf, monkeypatch, terminal):
    def refresh(index, erase):
        index.observer.progress(0, 10**9)
        return Report()

    monkeypatch.setattr(Index, "refresh", refresh)
    assert ("Indexing:   0%" in tfidf("search", "kiwi", terminal=terminal).err) == terminal


def test_a_folder_is_not_a_document(notes, tfidf):
    assert ". is a folder" in tfidf("show", ".", status=2).err


def test_skipped_files_that_matter_come_first_and_binaries_are_only_counted(project, tfidf):
    files = {"a.png": b"\x89PNG\r\n\x1a\n\0\0", "b.bin": b"\0\1\2" * 9, "z.pdf": "%PDF-1.4 cut short", "t.txt": "kiwi"}
    project.index(files)
    damaged, counted = tfidf("status", "--skipped").out.split("\n\n")[1].splitlines()
    assert damaged.startswith("z.pdf: damaged")
    assert counted.endswith(": 1 picture, 1 binary.")
    assert [each["path"] for each in tfidf("status", "--json").json["skipped"]] == ["a.png", "b.bin", "z.pdf"]


def test_the_list_of_skipped_files_is_advised_only_if_it_would_name_one(project, tfidf):
    project.write({"a.txt": "kiwi", "a.bin": "\0\0\0\1"})
    assert "--skipped" not in tfidf("index", ".").err + tfidf("status").out
    project.write({"broken.pdf": "%PDF-1.4 and no more"})
    assert "--skipped" in tfidf("index", ".").err
    assert "--skipped" in tfidf("status").out
