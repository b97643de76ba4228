"""The index follows the disk, reads only what changed, and forgets what was deleted."""

import errno
import os
import shutil
import sys
import time
from types import SimpleNamespace

import pytest
from disks import contents, everything_in, ids, refuse_writes

from tfidf_cli import Index
from tfidf_cli.store.commit import locked
from tfidf_cli.store.directory import Directory
from tfidf_cli.sync import reading
from tfidf_cli.sync.report import Observer, Report

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX times, links and file names")
FILLER = {f"docs/{number}.txt": f"plain words {number} " * 20 for number in range(12)}


def settle(index):
    """Let the clock move on, so that the index can trust the files' times."""
    time.sleep(0.03)
    index.refresh()
    return index


@pytest.fixture
def reads(monkeypatch):
    """The name and the starting offset of each file that is read for its text."""
    log, read_file = [], reading.read_file

    def logged(path, offset, *others, **options):
        log.append((os.path.basename(path), offset))
        return read_file(path, offset, *others, **options)

    monkeypatch.setattr(reading, "read_file", logged)
    return log


def test_a_command_picks_up_changes_and_says_so(project):
    project.index({"edited": "kiwi", "deleted": "kiwi", "renamed": "kiwi", "ignored": "kiwi"})
    project.write({"edited": "\n\nkiwi pear", "added": "kiwi", ".ignore": "ignored"})
    os.remove("deleted")
    os.rename("renamed", "moved")
    stale = project.json("search", "kiwi", "--no-refresh")["hits"]
    assert sorted(hit["id"] for hit in stale) == ["deleted", "edited", "ignored", "renamed"]
    done = project.run("search", "kiwi", "--vimgrep")
    assert sorted(line.split(":")[:2] for line in done.stdout.splitlines()) == [
        ["added", "1"],
        ["edited", "3"],
        ["moved", "1"],
    ]
    assert "2 added, 1 changed, 3 removed" in done.stderr


def test_only_changed_files_are_read_and_skipped_ones_are_not_retried(project, reads):
    index = settle(project.index(FILLER | {"a": "kiwi", "touched": "plum", "binary": b"\0"}))
    reads.clear()
    project.write({"a": "pear", "touched": "plum"})
    assert index.add_paths()[:3] == (0, 1, 0)
    assert reads == [("a", 0)]
    before = sorted(os.listdir(settle(index).path))
    assert index.refresh() == index.add_paths() == Report()
    assert sorted(os.listdir(index.path)) == before


@posix_only
def test_an_edit_that_keeps_the_size_and_the_mtime(project):
    index = settle(project.index({"a": "kiwi"}))
    stat = os.stat("a")
    project.write({"a": "pear"})
    os.utime("a", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    index.refresh()
    assert contents(index) == {"a": "pear"}


def test_changes_in_the_clock_tick_of_the_indexing(project, monkeypatch):
    tick, stat = 1_800_000_000 * 10**9, os.stat

    def frozen(path, **options):
        real = stat(path, **options)
        kept = {name: getattr(real, name) for name in dir(real) if name.startswith("st_")}
        return SimpleNamespace(**kept | {"st_mtime_ns": tick, "st_ctime_ns": tick})

    monkeypatch.setattr(os, "stat", frozen)
    monkeypatch.setattr(time, "time_ns", lambda: tick + 900_000_000)
    index = project.index({"a": "kiwi", "sub/b": "plum", "sub/.ignore": "x"})
    project.write({"a": "pear", "c": "fig", "sub/.ignore": "b"})
    monkeypatch.setattr(time, "time_ns", lambda: tick + 60 * 10**9)
    index.refresh()
    assert contents(index) == {"a": "pear", "c": "fig"}


@pytest.mark.parametrize(
    ("action", "expected"), [(lambda path: path.write_text("pear"), {"a": "pear"}), (os.remove, {})]
)
def test_a_file_that_changes_while_it_is_indexed(project, monkeypatch, action, expected):
    def overtaken(*given, read_file=reading.read_file, **options):
        yield from read_file(*given, **options)
        action(project.path / "a")

    with monkeypatch.context() as patch:
        patch.setattr(reading, "read_file", overtaken)
        index = project.index({"a": "kiwi"})
    assert contents(settle(index)) == expected
    assert index.status().skipped == []
    project.write({"a": "kiwi"})
    assert contents(settle(index)) == {"a": "kiwi"}


@pytest.mark.parametrize("shared_bytes", [0, 10**9])
def test_a_log_that_grew_is_read_from_its_last_piece(project, monkeypatch, small_pieces, reads, shared_bytes):
    monkeypatch.setattr("tfidf_cli.sync.document_files.SHARED_BYTES", shared_bytes)
    log = "".join(f"request {number} served\n" for number in range(200))
    index = project.index({"a.log": log})
    project.write({"a.log": (grown := log + "disk failure\n")})
    assert index.refresh().bytes_read < 300
    assert reads[-1][1] > len(log) - 300
    assert index.search("failure")[0].line == 201
    for text in (grown.replace("request 7 ", "xxxxxxx 7 ") + "more\n", "rotated\n"):
        project.write({"a.log": text})
        index.refresh()
        assert contents(index) == {"a.log": text}


def test_many_edits_leave_few_segments_and_little_waste(project, monkeypatch, no_syncing):
    monkeypatch.setattr("tfidf_cli.store.merging.ALWAYS_MERGED", 1000)
    index = project.index({f"{number}": os.urandom(2000).hex(" ", 4) for number in range(40)})
    fresh_size, segments = index.status().bytes, []
    for edit in range(80):
        project.write({f"{edit * 7 % 40}": os.urandom(2000).hex(" ", 4)})
        index.refresh()
        segments.append(index.status().segments)
        assert index.status().bytes < 1.5 * fresh_size
    assert max(segments) <= 5


def test_a_small_segment_does_not_stop_larger_ones_from_merging(project, monkeypatch, no_syncing):
    monkeypatch.setattr("tfidf_cli.store.merging.ALWAYS_MERGED", 100)
    index = project.index({"tiny": "a"})
    for number in range(20):
        index.add_records([{"id": number, "text": "kiwi " * 200}])
    assert index.status().segments <= 4


@pytest.mark.parametrize("how", ["deleted", "edited", "ignored", "source removed", "record deleted", "became binary"])
def test_deleted_text_leaves_the_index_folder(project, how):
    secret = "# swordfishhunter\n\ndef swordfishhunter(): swordfishhunter_key\n"
    project.write(FILLER | {"private/key.md": "" if how == "record deleted" else secret})
    index = Index.create(".tfidf")
    index.add_paths(["private", "docs"])
    index.add_records([{"id": "r", "title": "swordfishhunter" * (how == "record deleted"), "text": "kept"}])
    assert b"swordfishhunter" in everything_in(index.path)
    if how == "source removed":
        index.remove("private")
    elif how == "record deleted":
        assert index.delete_records(["r", "absent"]) == 1
    else:
        edits = {"edited": {"private/key.md": "none"}, "became binary": {"private/key.md": b"\0"}}
        project.write(edits.get(how, {"private/.ignore": "*.md" * (how == "ignored")}))
        if how == "deleted":
            os.remove("private/key.md")
        index.refresh()
        if how == "edited":
            index.add_paths()
    assert b"swordfish" not in everything_in(index.path)
    assert len(ids(index, "plain")) == len(FILLER)


@posix_only
def test_an_unplugged_source_is_left_out_but_kept(project, reads):
    project.write({"disk/a": "kiwi swordfish", "docs/b": "kiwi"})
    os.symlink("disk", "drive")
    index = Index.create(".tfidf")
    index.add_paths(["drive", "docs"])
    os.rename("disk", "unplugged")
    assert index.add_paths(rebuild=True).missing == index.refresh().missing == ("drive",)
    assert [(hit.id, hit.terms[0].df) for hit in index.search("kiwi swordfish", "bm25")] == [("docs/b", 1)]
    assert b"swordfish" in everything_in(index.path)
    os.rename("unplugged", "disk")
    assert index.refresh().missing == ()
    assert ids(index, "kiwi") == ["docs/b", "drive/a"]
    os.rename("disk", "unplugged")
    index.refresh()
    reads.clear()
    os.rename("unplugged", "disk")
    index.refresh()
    assert (ids(index, "swordfish"), reads) == (["drive/a"], [])
    shutil.rmtree("disk")
    index.remove("drive")
    assert b"swordfish" not in everything_in(index.path)


def test_a_deleted_file_that_was_itself_a_source_is_purged(project):
    project.write({"a": "kiwi", "key": "swordfish"})
    index = Index.create()
    index.add_paths(["a", "key"])
    os.remove("key")
    assert index.add_paths().missing == ("key",)
    assert b"swordfish" not in everything_in(index.path)
    project.write({"key": "swordfish"})
    index.refresh()
    assert ids(index, "swordfish") == ["key"]


def test_an_empty_mount_point_counts_as_vanished(project):
    project.write({"drive/a": "kiwi"})
    index = Index.create(".tfidf")
    index.add_paths("drive")
    with index.shards[0].changing(Observer()) as change:
        change.set(sources=(change.manifest.sources[0]._replace(device=-1),))
    os.remove("drive/a")
    assert index.add_paths().missing == ("drive",)
    assert b"kiwi" in everything_in(index.path)


@pytest.mark.parametrize("obstacle", ["read-only", "busy"])
def test_when_changes_cannot_be_saved_changed_files_are_left_out(project, monkeypatch, impatient, obstacle):
    index = project.index(dict.fromkeys(["kept", "touched", "longer", "same size", "deleted"], "kiwi one"))
    project.write({"touched": "kiwi one", "longer": "kiwi one two", "same size": "kiwi two", "new": "kiwi"})
    os.remove("deleted")
    with monkeypatch.context() as patch:
        if obstacle == "read-only":
            refuse_writes(patch)
            report = index.refresh()
        else:
            with locked(Directory(index.path)):
                report = index.refresh()
        assert ("Read-only" if obstacle == "read-only" else "Another tfidf") in report.not_saved
        assert ids(index, "kiwi") == ["kept", "touched"]
    assert index.refresh().not_saved is None
    assert ids(index, "kiwi") == ["kept", "longer", "new", "same size", "touched"]


@posix_only
def test_a_file_and_a_folder_that_become_readable_again(project, monkeypatch):
    def denying(function):
        def denied(path, *others, **options):
            if os.path.basename(os.path.normpath(path)) == "locked":
                raise PermissionError(errno.EACCES, "Permission denied")
            return function(path, *others, **options)

        return denied

    with monkeypatch.context() as patch:
        for name in ("open", "scandir"):
            patch.setattr(os, name, denying(getattr(os, name)))
        index = settle(project.index({"a/locked": "kiwi", "locked/b": "kiwi"}))
    assert [path for path, reason in index.status().skipped if "denied" in reason] == ["a/locked", "locked"]
    for path in ("a/locked", "locked"):
        os.chmod(path, 0o700)
    index.refresh()
    assert (ids(index, "kiwi"), index.status().skipped) == (["a/locked", "locked/b"], [])


@pytest.mark.parametrize("records", [False, True])
@pytest.mark.parametrize(("code", "system"), [(errno.EIO, sys.platform), (errno.EACCES, "win32")])
def test_a_file_is_read_once_a_passing_failure_has_passed(project, monkeypatch, records, code, system):
    def failing(path, *others, opening=os.open):
        if path.endswith("busy"):
            raise OSError(code, os.strerror(code))
        return opening(path, *others)

    project.write({"docs/busy": '{"id": "docs/busy", "text": "kiwi"}'})
    index = settle(Index.create())
    with monkeypatch.context() as patch:
        patch.setattr("tfidf_cli.sync.reading.sys", SimpleNamespace(platform=system))
        patch.setattr(os, "open", failing)
        assert index.add_paths("docs", records=records).skipped
    index.refresh()
    assert (ids(index, "kiwi"), index.status().skipped) == (["docs/busy"], [])


def test_counts_are_of_files_that_enter_and_leave_the_index(project):
    index = project.index({"gone": b"\0", "mended": b"\0", "broken": "kiwi", "kept": "kiwi", "junk": b"\0"})
    os.unlink("gone")
    assert index.refresh()[:3] == (0, 0, 0)
    project.write({"mended": "kiwi", "broken": b"\0"})
    assert index.refresh()[:3] == (1, 0, 1)
    assert index.remove(".").removed == 2


@posix_only
def test_a_followed_link_whose_target_appears(project):
    project.write({"docs/a": "kiwi", "other/b": "plum"})
    os.symlink("../other/c", "docs/link")
    index = Index.create(".tfidf")
    index.add_paths("docs", follow=True)
    settle(index)
    project.write({"other/c": "kiwi"})
    index.refresh()
    assert (ids(index, "kiwi"), index.status().skipped) == (["docs/a", "docs/link"], [])


@pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in a name")
def test_odd_names_fifos_and_loops(project):
    names = [os.fsdecode(b"caf\xe9/\xff.txt"), "cafe\u0301.txt", "caf\xe9.txt", "line\nbreak", "[b]\x1b[31m"]
    project.write(dict.fromkeys(names, "kiwi"))
    os.mkfifo("fifo")
    os.symlink(".", "loop")
    project.run("index", ".", "--follow")
    assert len({hit["id"] for hit in project.json("search", "kiwi")["hits"]}) == len(names)
    os.remove(names[0])
    os.mkfifo(names[0])
    index = Index.open()
    assert index.refresh().removed == 1
    assert ids(index, "kiwi") == sorted(names[1:])


@pytest.mark.parametrize("carry", [os.rename, shutil.copytree])
def test_a_project_that_is_moved_or_copied_with_its_index(project, tmp_path, monkeypatch, carry, reads):
    project.write({"docs/a": "kiwi", "docs/b": "kiwi", "docs/c": "kiwi"})
    index = Index.create(".tfidf")
    index.add_paths("docs")
    settle(index)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/.ignore").write_text("c")
    monkeypatch.chdir(tmp_path)
    carry(project.path, tmp_path / "elsewhere/project")
    monkeypatch.chdir(tmp_path / "elsewhere/project/docs")
    reads.clear()
    moved = Index.find()
    moved.refresh()
    assert ([(hit.id, hit.path) for hit in moved.search("kiwi")], reads) == ([("docs/a", "a"), ("docs/b", "b")], [])
    os.remove("a")
    moved.refresh()
    assert ids(moved, "kiwi") == ["docs/b"]
