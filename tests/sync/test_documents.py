"""What becomes a document: members of containers, files with only a name, scans, records, and in which language."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from disks import contents, everything_in, ids

from tfidf_cli import Index, make_settings
from tfidf_cli.document import Piece
from tfidf_cli.errors import InputError, UnreadableError
from tfidf_cli.sync import reading

GERMAN = "Die Katze ist nicht auf dem Dach, und der Hund hat sich mit einem Knochen unter das Bett gelegt."


def message(body, kind="text/plain"):
    return f"From a@example.org Mon Jan  5 10:00:00 2026\nFrom: a@example.org\nContent-Type: {kind}\n\n{body}\n\n"


def archive(path, members):
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)


def modified(index):
    snapshot = index.view.snapshot
    rows = [row for row, is_live in enumerate(snapshot.numbering.live_documents()) if is_live]
    return {snapshot.id_of(row): snapshot.modified(row) for row in rows}


@pytest.mark.parametrize("chunk", [200, None])
def test_new_mail_costs_only_the_last_messages(project, chunk):
    box = message("kiwi") + message("sealed", "application/pkcs7-mime") + message("kiwi " * 500) + message("plum")
    index = project.index({"box.mbox": box}, chunk=chunk)
    project.write({"box.mbox": box + message("kiwi pear")})
    assert index.refresh().bytes_read < 300
    assert ids(index, "kiwi") == ["box.mbox#1", "box.mbox#3", "box.mbox#5"]
    assert ids(index, "plum") == ["box.mbox#4"]
    assert [path for path, _ in index.status().skipped] == ["box.mbox#2"]


@pytest.mark.parametrize("gap", ["", "\n"])
def test_new_mail_leaves_the_old_segment_and_its_problems_as_they_are(project, gap):
    box = message("kiwi") + message(" ".join(map(str, range(90_000)))) + message("sealed", "application/pkcs7-mime")
    project.write({"box.mbox": box})
    project.run("index", ".")
    (segment,) = Path(".tfidf").glob("*.segment")
    for more in (message("pear"), message("pear") + "plum\n", message("pear") + "plum\n" + message("fig")):
        project.write({"box.mbox": box + gap + more})
        project.run("index")
        assert segment.exists()
    index = Index.open(".tfidf")
    assert ids(index, "pear plum fig") == ["box.mbox#4", "box.mbox#5"]
    assert ids(index, "plum") == ["box.mbox#4"]
    assert ([path for path, _ in index.status().skipped], index.status().documents) == (["box.mbox#3"], 5)


@pytest.mark.parametrize("chunk", [200, None])
def test_each_member_of_an_archive_is_a_document(project, chunk):
    archive("a.zip", {"one.txt": "kiwi\n" * 500_000, "two.txt": "kiwi", ".hidden": "kiwi", "blob": b"\0\0\0"})
    index = Index.create(chunk=chunk)
    report = index.add_paths(".")
    assert (report.added, report.skipped) == (1, (("a.zip#blob", "binary"),))
    assert (ids(index, "kiwi"), index.status().documents) == (["a.zip#one.txt", "a.zip#two.txt"], 2)
    index.add_paths(".", hidden=True)
    assert "a.zip#.hidden" in ids(index, "kiwi")
    os.remove("a.zip")
    index.refresh()
    assert b"kiwi" not in everything_in(".tfidf")


def test_a_file_with_no_text_has_only_its_name(project):
    index = project.index({"zanzibar.bin": b"\0\0\0", "empty": "", ".hidden": b"\0", "a": "kiwi"})
    assert sorted(modified(index)) == ["a", "empty", "zanzibar.bin"]
    assert (index.status().documents, index.status().skipped) == (1, [("zanzibar.bin", "binary")])
    assert [hit.id for hit in index.search("zanzibar")] == ["zanzibar.bin"]


def test_a_new_time_is_seen_although_the_text_is_not_read_again(project, small_pieces):
    project.write({"a": "kiwi", "log": "a line\n" * 99, "r/r.jsonl": '{"id": "r", "text": "kiwi"}'})
    index = Index.create()
    index.add_paths("r", records=True)
    index.add_paths(".")
    project.write({"log": "a line\n" * 100})
    for name in ("a", "log", "r/r.jsonl"):
        os.utime(name, (5000, 5000))
    assert index.refresh().changed == 1
    assert modified(Index.open()) == {"a": 5000, "log": 5000, "r": 5000}
    index.add_paths(settings=make_settings(200, None, None))
    assert modified(Index.open()) == {"a": 5000, "log": 5000, "r": 5000}


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
def test_a_picture_is_recognized_once(project, monkeypatch):
    reads, read_file = [], reading.read_file

    def recognizing(path, *given, ocr, **options):
        reads.extend([os.path.basename(path)] * ocr)
        if path.endswith(".png") and not ocr:
            raise UnreadableError("picture")
        if not ocr:
            return read_file(path, *given, **options)
        options["digest"].update(Path(path).read_bytes())
        return iter([Piece(b"walrus")])

    monkeypatch.setattr(reading, "read_file", recognizing)
    index = project.index({"a.png": b"\x89PNG\r\n\x1a\n" + bytes(40), "b.txt": "kiwi"})
    assert index.add_paths(".", ocr=True).skipped == ()
    assert (reads, ids(index, "walrus"), index.status().skipped) == (["a.png"], ["a.png"], [])
    index.add_paths(".", rebuild=True, settings=make_settings(50, None, None))
    assert (reads, ids(index, "walrus")) == (["a.png"], ["a.png"])
    index.add_paths(".", ocr=False)
    assert (ids(index, "walrus"), index.status().skipped) == ([], [("a.png", "picture")])


def test_ocr_without_its_program_makes_no_index(project):
    assert "Tesseract" in project.run("index", ".", "--ocr", status=2, env=os.environ | {"PATH": ""}).stderr
    assert not os.path.exists(".tfidf")


@pytest.mark.parametrize("shards", [1, 2])
def test_a_new_index_takes_its_language_from_its_first_documents(project, shards):
    project.write({"de/a.txt": GERMAN, "en/a.txt": "It is the cat that sat on the mat. " * 20})
    assert "German" in project.run("index", "de", "--shards", shards, "--chunk", 50).stderr
    assert "stemmed" not in project.run("index", "en").stderr
    assert ids(Index.open(), "Hundes", plain=True) == ["de/a.txt"]
    for given, expected in (({}, "german"), ({"language": "english"}, "english")):
        index = Index.create(expected, shards=shards, **given)
        index.add_records([{"id": "r", "text": GERMAN}])
        assert {shard.manifest.settings.language for shard in Index.open(expected).shards} == {expected}


def test_fields_last_as_long_as_their_record(project):
    index = Index.create()
    index.add_records([{"id": "a", "text": "kiwi", "colour": "green"}, {"id": "b", "text": "plum", "size": 3}])
    index.add_paths(shards=2)
    index.add_paths(rebuild=True)
    assert index.status().fields == ["colour", "date", "size"]
    index.delete_records("a")
    assert index.status().fields == ["date", "size"]


def test_a_file_whose_every_record_is_refused_is_an_error(project):
    project.write({"a.jsonl": json.dumps({"id": "a", "body": "kiwi"})})
    assert 'no "text"' in project.run("index", "a.jsonl", "--records", status=2).stderr
    assert os.listdir() == ["a.jsonl"]
    Index.create()
    project.run("index", "a.jsonl", "--records", status=2)
    assert Index.open().status().sources == []


def test_a_callers_mistake_is_never_taken_for_damage(project, monkeypatch):
    index = project.index({"a": "kiwi"})
    monkeypatch.setattr("tfidf_cli.segment.verifying.verify_segment", None)
    with pytest.raises(TypeError, match="glob"):
        index.add_paths(".", glob="*.md")
    with pytest.raises(KeyError, match="text"):
        index.add_records({"id": "r", "text": row["text"]} for row in [{}])
    for call in (lambda: index.add_paths([3]), lambda: index.add_records(3), lambda: index.remove(None)):
        with pytest.raises(InputError):
            call()
    assert contents(index) == {"a": "kiwi"}


def test_workers_share_one_large_file(project):
    text = "".join(f"request {number} was served in good time\n" for number in range(500_000))
    project.write({"a.log": text})
    index = Index.create()
    assert index.add_paths(".", jobs=2).added == 1
    assert (index.status().segments, index.status().documents, contents(index) == {"a.log": text}) == (3, 1, True)


def test_the_dotted_folders_of_a_maildir_are_not_hidden(project):
    names = ["Mail/cur/1", "Mail/.Sent/cur/2", "Mail/.Sent/cur/.3", "Mail/.notmuch/4", "Mail/.5", ".other/cur/6"]
    project.write(dict.fromkeys(names, "kiwi"))
    os.mkdir("Mail/.New")
    project.run("index", ".")
    project.run("index")
    project.write({"Mail/.New/cur/7": "kiwi"})
    found = project.run("search", "kiwi", "-l").stdout.split()
    assert sorted(found) == ["Mail/.New/cur/7", "Mail/.Sent/cur/2", "Mail/cur/1"]


def test_a_message_that_leaves_its_mailbox_is_erased_at_once(project):
    others = {f"{number}.txt": " ".join(map(str, range(20_000))) for number in range(9)}
    project.index(others | {"box.mbox": message("kiwi") + message("walrus") + message("plum")})
    assert b"walrus" in everything_in(".tfidf")
    project.write({"box.mbox": message("kiwi") + message("plum")})
    project.run("search", "kiwi")
    assert b"walrus" not in everything_in(".tfidf")


def test_check_erases_overdue_text(project):
    index = project.index({f"{number}.txt": "kiwi pear" for number in range(20)} | {"a.txt": "walrus"})
    os.remove("a.txt")
    index.refresh(erase=False)
    assert b"walrus" in everything_in(".tfidf")
    project.run("check")
    assert b"walrus" not in everything_in(".tfidf")


@pytest.mark.parametrize(("name", "client"), [("a.pst", b"SM"), ("a.ost", b"SO")])
def test_an_outlook_data_file_is_named_with_the_cause(project, name, client):
    project.index({name: b"!BDN\1\2\n\4" + client + bytes(600)})
    listed = project.run("status", "--skipped").stdout
    assert name in listed and "an Outlook data file" in listed


def test_alt_text_is_found_and_does_not_part_a_phrase(project):
    page = """<p>Press <IMG title="no alt=fig" data-alt=pear ALT = 'red &amp;\nround' src=a.png> to stop.
    <p><img alt=walrus><img alt=""><img src="plum.png" title="no alt=fig">"""
    page += "<img" + ' a="b"' * 5000 + ">"
    index = project.index({"a.html": page})
    assert contents(index)["a.html"].split() == ["Press", "⟨red", "&⟩", "to", "stop.", "⟨round⟩", "⟨walrus⟩"]
    assert ids(index, '"press to stop"') == ["a.html"]


def test_a_migration_counts_only_new_files_as_added(project):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-1", project.path, dirs_exist_ok=True)
    project.write({"docs/brand-new.txt": "kiwi"})
    report = project.json("index", "--index", "index")
    assert (report["added"], report["changed"], report["reanalyzed"]) == (1, 0, True)


def test_a_line_that_is_added_to_a_large_log_leaves_its_large_segment_alone(project):
    project.write({"a.log": f"kiwi{' ' * 200}plum\n" * 90_000})
    project.run("index", ".", "--jobs", "1")
    largest = max(Path(".tfidf").glob("*.segment"), key=lambda path: path.stat().st_size)
    with open("a.log", "a") as log:
        log.write("walrus\n")
    project.run("index")
    assert largest.exists()
    assert project.json("search", "walrus")["hits"][0]["line"] == 90_001
