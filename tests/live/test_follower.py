"""A follower skips the scan when nothing has happened, and never when something has."""

import errno
import mmap
import os
import shutil
import time
import weakref
import zipfile
from pathlib import Path

import pytest

from tfidf_cli import Index
from tfidf_cli.watch import events
from tfidf_cli.watch.follower import Follower

pytestmark = pytest.mark.skipif(not events.HAS_EVENTS, reason="without file events it always scans")

FILES = {"a.md": "apples", "docs/b.md": "pears", "build/out.md": "junk", ".ignore": "build/\n"}


class Followed:
    def __init__(self, index):
        self.index, self.scans = index, 0
        refresh = index.refresh

        def counted(**options):
            self.scans += 1
            return refresh(**options)

        index.refresh = counted
        self.follower = Follower(index)

    def find(self, word):
        self.follower.refresh()
        return sorted(hit.id for hit in self.index.search(word, "bm25", 5000, plain=True))

    def settle(self):
        """From here on only an event can cause a scan."""
        for _ in range(20):
            before = self.scans
            self.follower.refresh()
            if self.scans == before:
                return
        pytest.fail("it scans every time")


@pytest.fixture(autouse=True)
def _large_index(monkeypatch):
    monkeypatch.setattr("tfidf_cli.watch.follower._ALWAYS_SCANNED_FILES", 0)


@pytest.fixture
def followed(project):
    followed = Followed(project.index(FILES))
    with followed.follower:
        followed.settle()
        yield followed


def test_changes_in_ignored_folders_and_reads_cause_no_scan(project, followed):
    before = followed.scans
    project.write({"build/more.md": "junk"})
    (project.path / "a.md").read_text()
    assert followed.find("apples") == ["a.md"]
    assert followed.scans == before


def test_every_save_is_seen_at_once_whether_in_place_or_atomic(project, followed):
    for number in range(20):
        project.write({".b.swp" if number % 2 else "docs/b.md": f"word{number}x"})
        if number % 2:
            os.replace(".b.swp", "docs/b.md")
        assert followed.find(f"word{number}x") == ["docs/b.md"]


def test_a_small_index_sees_a_write_through_a_new_hard_link(project, followed, tmp_path, monkeypatch):
    monkeypatch.setattr("tfidf_cli.watch.follower._ALWAYS_SCANNED_FILES", 10)
    followed.follower._restless = {}
    os.link("a.md", tmp_path / "link")
    (tmp_path / "link").write_text("plums")
    assert followed.find("plums") == ["a.md"]


@pytest.mark.parametrize("name", ["linked.md", "newest.md", "saved.md"])
def test_a_large_index_sees_writes_that_raise_no_event(project, tmp_path, monkeypatch, name):
    monkeypatch.setattr("tfidf_cli.watch.follower._RECENT_FILES", 1)
    project.write(dict.fromkeys(["linked.md", "newest.md", "saved.md"], "pears"))
    os.link("linked.md", tmp_path / "link")
    os.utime("newest.md", (2**31, 2**31))
    followed = Followed(project.index())
    with followed.follower:
        followed.settle()
        if name == "saved.md":
            project.write({name: "pears"})
            followed.settle()
        time.sleep(0.02)  # past the tick of the file system's clock
        with (
            open(tmp_path / "link" if name == "linked.md" else name, "r+b") as file,
            mmap.mmap(file.fileno(), 0) as map,
        ):
            map[:] = b"plums"
            assert followed.find("plums") == [name]


def test_members_names_dates_and_ignore_rules_are_followed(project, followed):
    for member in ("first.txt", "second.txt"):
        with zipfile.ZipFile("a.zip", "w") as archive:
            archive.writestr(member, "plums")
        assert followed.find("plums") == [f"a.zip#{member}"]
        followed.settle()

    project.write({"docs/sunset.png": b"\x89PNG\r\n\x1a\n\0"})
    followed.settle()
    os.rename("docs/sunset.png", "docs/sunrise.png")
    followed.follower.refresh()
    assert [hit.id for hit in followed.index.search("sunrise sunset")] == ["docs/sunrise.png"]

    followed.settle()
    os.utime("a.md", (10**9, 10**9))
    followed.follower.refresh()
    assert [hit.id for hit in followed.index.search(until="2002-01-01")] == ["a.md"]

    followed.settle()
    project.write({".ignore": "docs/\n"})
    assert (followed.find("pears"), followed.find("junk")) == ([], ["build/out.md"])


@pytest.mark.parametrize("call", ["refresh", "tend"])
def test_deleted_text_is_erased(followed, call):
    old = set(Path(".tfidf").glob("*.segment"))
    os.remove("a.md")
    deadline = time.monotonic() + 30
    while any(file.exists() for file in old):
        assert time.monotonic() < deadline
        getattr(followed.follower, call)()
        time.sleep(0.02)
    assert old and followed.find("pears") == ["docs/b.md"]


def test_old_snapshots_are_freed_at_once(project, followed):
    assert followed.find("apples")
    old = weakref.ref(followed.index.searcher.snapshot)
    project.write({"a.md": "plums"})
    assert followed.find("plums")
    assert old() is None


def test_new_moved_and_replaced_folders_are_watched(project, followed):
    def edits_are_seen(path, word):
        followed.settle()
        project.write({path: word})
        assert followed.find(word) == [path]

    project.write({"new/deep/c.md": "plums"})
    assert followed.find("plums") == ["new/deep/c.md"]
    edits_are_seen("new/deep/c.md", "figs")
    os.rename("new", "moved")
    edits_are_seen("moved/deep/c.md", "dates")
    shutil.rmtree("docs")
    project.write({"docs/b.md": "pears"})
    edits_are_seen("docs/b.md", "limes")


def test_a_branch_switch_of_thousands_of_files(project, followed):
    project.write({f"src/{number % 20}/{number}.md": "before" for number in range(2000)})
    assert len(followed.find("before")) == 2000
    followed.settle()
    shutil.rmtree("src/0")
    project.write({f"src/{number % 20}/{number}.md": "after" for number in range(1, 2000, 2)})
    assert (len(followed.find("before")), len(followed.find("after"))) == (900, 1000)


def test_ignore_rules_above_the_source_are_followed(project):
    project.write({"docs/a.md": "apples", "docs/b.md": "apples"})
    index = Index.create(".tfidf")
    index.add_paths(["docs"])
    followed = Followed(index)
    with followed.follower:
        followed.settle()
        project.write({".ignore": "a.md\n"})
        assert followed.find("apples") == ["docs/b.md"]


def test_sources_that_another_writer_adds_are_followed(project, followed, tmp_path):
    (single := tmp_path / "single.md").write_text("quinces")
    Index.open(".tfidf").add_paths([single])
    assert followed.find("quinces") == ["../single.md"]
    followed.settle()
    single.write_text("medlars")
    assert followed.find("medlars") == ["../single.md"]


def test_names_that_are_not_utf8(project, followed):
    for name in (b"caf\xe9.md", b"d\xe9p/a.md"):
        for word in ("first", "second"):
            project.write({os.fsdecode(name): word})
            assert os.fsdecode(name) in followed.find(word)


def test_out_of_watches_it_says_so_and_scans(project, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("inotify_simple.INotify.add_watch", refuse)
    followed = Followed(project.index(FILES))
    assert followed.find("apples") == ["a.md"]
    assert "max_user_watches" in followed.follower.obstacle
    project.write({"a.md": "plums"})
    assert followed.find("plums") == ["a.md"]


def test_a_folder_replaced_while_the_queue_of_events_is_full_is_watched_again(project, followed):
    capacity = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if capacity > 100_000:
        pytest.skip("the queue is too long to fill")
    for number in range(capacity + 1):
        os.utime("a.md" if number % 2 else ".ignore")
    shutil.rmtree("docs")
    project.write({"docs/b.md": "pears"})
    followed.settle()
    project.write({"docs/b.md": "limes"})
    assert followed.find("limes") == ["docs/b.md"]


def test_a_link_that_is_followed_is_seen_to_change(project, tmp_path):
    (target := tmp_path / "target.md").write_text("apples")
    os.symlink(target, "link.md")
    index = Index.create(".tfidf")
    index.add_paths(["."], follow=True)
    followed = Followed(index)
    with followed.follower:
        for word in ("pears", "plums", "figs"):
            target.write_text(word)
            assert followed.find(word) == ["link.md"]
