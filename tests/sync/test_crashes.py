"""Whatever stops a writer leaves the old index or the new one, and nothing in the way of the next."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from disks import PowerCuts, before_each_step, contents, ids

from tfidf_cli import Index
from tfidf_cli.errors import NoIndexError, WriteError
from tfidf_cli.store.commit import locked
from tfidf_cli.store.directory import Directory
from tfidf_cli.sync import reading
from tfidf_cli.sync.report import Observer

OLD = {"a": "kiwi one", "b": "kiwi two"}
NEW = {"a": "pear one", "c": "pear three", "d": "pear four"}
RECORD = {"r": "only in the index"}
KINDS = {"lock", "gitignore", "manifest", "copy", "segment", "catalog"}


@pytest.fixture
def changed(project, no_syncing):
    """An index of OLD, in a folder that now holds NEW."""
    index = project.index(OLD)
    index.add_records([{"id": "r", "text": RECORD["r"]}])
    project.write(NEW)
    os.remove("b")
    return index


@pytest.fixture
def tiny_segments(monkeypatch):
    """Each file is a job and a segment, and each segment a checkpoint."""
    monkeypatch.setattr("tfidf_cli.segment.builder.MAX_TEXT_BYTES", 0)
    monkeypatch.setattr("tfidf_cli.sync.document_files.BATCH_WEIGHT", 1)
    monkeypatch.setattr("tfidf_cli.sync.update.CHECKPOINT_BYTES", 0)


def assert_recovers():
    """Returns what the index held."""
    index = Index.open()
    held = contents(index)
    assert held in (OLD | RECORD, NEW | RECORD)
    assert Index.check().problems == []
    index.add_paths()
    assert contents(index) == NEW | RECORD
    assert {name.split(".")[-1] for name in os.listdir(index.path)} <= KINDS
    assert len([name for name in os.listdir(index.path) if name.endswith(".segment")]) == index.status().segments
    return held


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_power_cut_at_every_step(tiny_segments, changed, monkeypatch, rebuild):
    disk = PowerCuts(changed.path)
    with monkeypatch.context() as patch:
        before_each_step(patch, disk)
        changed.add_paths(rebuild=rebuild)
    after = disk.now()
    assert len(disk.outcomes) > 10
    for outcome in disk.outcomes | after:
        disk.restore(outcome)
        assert assert_recovers() == NEW | RECORD or outcome not in after


def test_a_power_cut_while_the_index_is_created(project, monkeypatch, no_syncing):
    disk = PowerCuts(project.path / ".tfidf")
    with monkeypatch.context() as patch:
        before_each_step(patch, disk)
        Index.create()
    for outcome in disk.outcomes | disk.now():
        disk.restore(outcome)
        try:
            index = Index.open()
        except NoIndexError:
            index = Index.create()
        assert (contents(index), Index.check().problems) == ({}, [])
        assert (project.path / ".tfidf/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), WriteError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_full_disk_or_an_interrupt_at_every_step(changed, monkeypatch, tmp_path, failure, raised):
    shutil.copytree(changed.path, tmp_path / "saved")
    for fatal in itertools.count():
        shutil.rmtree(changed.path)
        shutil.copytree(tmp_path / "saved", changed.path)
        steps = itertools.count()

        def fail(*_, steps=steps, fatal=fatal):
            if next(steps) == fatal:
                raise failure

        with monkeypatch.context() as patch:
            before_each_step(patch, fail)
            try:
                Index.open().add_paths()
                break
            except raised:
                pass
        assert_recovers()
    assert fatal > 10


class Interrupter(Observer):
    def __init__(self, after):
        self._after, self._calls = after, itertools.count(1)

    def progress(self, done, total):
        if next(self._calls) == self._after:
            raise KeyboardInterrupt


def test_an_interrupted_build_resumes(project, monkeypatch, tiny_segments, small_pieces, no_syncing):
    files = {f"docs/{number}": f"kiwi {number}\n" * (60 if number == 4 else 1) for number in range(8)}
    project.write(files)
    with pytest.raises(KeyboardInterrupt):
        Index.create(observer=Interrupter(7)).add_paths("docs")
    assert contents(Index.open()) == {}
    project.write(edit := {"docs/0": "pear"})
    read, read_file = [], reading.read_file
    monkeypatch.setattr(
        reading, "read_file", lambda path, *at, **how: read.append(path[-1]) or read_file(path, *at, **how)
    )
    index = Index.open()
    index.add_paths("docs")
    assert (contents(index), read) == (files | edit, ["0", "4", "5", "6", "7"])


def test_an_interrupted_build_of_the_wrong_folder_is_abandoned(project, tiny_segments, no_syncing):
    project.write({f"wrong/{number}": "kiwi" for number in range(5)} | {"right/a": "kiwi"})
    with pytest.raises(KeyboardInterrupt):
        Index.create(observer=Interrupter(5)).add_paths("wrong")
    index = Index.open()
    index.add_paths("right")
    assert contents(index) == {"right/a": "kiwi"}


@pytest.mark.parametrize(("folder", "resumed"), [("docs", True), ("other", False)])
def test_a_refresh_resumes_a_catch_up_but_not_a_new_source(project, tiny_segments, no_syncing, folder, resumed):
    project.write({"docs/a": "kiwi"})
    Index.create().add_paths("docs")
    project.write(files := {f"{folder}/{number}": "kiwi" for number in range(5)})
    with pytest.raises(KeyboardInterrupt):
        Index.open(observer=Interrupter(5)).add_paths(folder)
    project.write(edit := {"docs/a": "pear"})
    index = Index.open()
    assert index.refresh().added < len(files)
    assert contents(index) == (files | edit if resumed else edit)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    ("victim", "sent", "status"), [("writer", "SIGKILL", -9), ("group", "SIGINT", 130), ("worker", "SIGKILL", 2)]
)
def test_real_signals(changed, project, victim, sent, status):
    project.write({f"bulk/{number}": os.urandom(1 << 20).hex(" ", 3) for number in range(8)})
    command = [sys.executable, "-P", "-m", "tfidf_cli", "index", "--jobs", "2"]

    def heed_interrupts():  # a shell's background jobs ignore them
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with psutil.Popen(command, stderr=subprocess.PIPE, process_group=0, preexec_fn=heed_interrupts) as writer:
        while len(workers := writer.children()) < 2 or not all(each.num_threads() > 1 for each in workers):
            assert writer.poll() is None
            time.sleep(0.01)
        os.kill({"writer": writer.pid, "group": -writer.pid, "worker": workers[0].pid}[victim], getattr(signal, sent))
        assert b"Traceback" not in writer.communicate(timeout=60)[1]
    assert writer.returncode == status
    deadline = time.monotonic() + 30
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    shutil.rmtree("bulk")
    assert assert_recovers() == OLD | RECORD


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_second_writer_waits_and_says_so(changed):
    is_waiting = threading.Event()
    changed.observer.waiting = is_waiting.set
    with ThreadPoolExecutor() as threads:
        with locked(Directory(changed.path)):
            update = threads.submit(changed.add_paths)
            assert is_waiting.wait(30)
            assert contents(Index.open()) == OLD | RECORD
        update.result()
    assert contents(Index.open()) == NEW | RECORD


def test_readers_see_whole_commits_while_writers_merge_and_delete(project, no_syncing):
    shared, is_done = project.index(), threading.Event()

    def commit(index, word):
        index.add_records({"id": number, "text": f"kiwi {word}"} for number in range(20))

    def read(open_index):
        while not is_done.wait(0.005):
            hits = open_index().search("kiwi", "ltc.ltc", 100)
            assert (len(hits), len({hit.text for hit in hits})) == (20, 1)
            assert Index.check().problems == []

    def write(index, name):
        for number in range(12):
            commit(index, f"{name}{number}")
            index.add_records([{"id": f"{name}{number}", "text": "plum"}])

    commit(shared, "first")
    early = shared.search("first")
    with ThreadPoolExecutor(6) as threads:
        readers = [threads.submit(read, each) for each in (Index.open, lambda: shared, lambda: shared)]
        try:
            list(threads.map(write, [shared, Index.open()], "ab"))
        finally:
            is_done.set()
        assert [reader.result() for reader in readers] == [None] * 3
    assert len(ids(Index.open(), "plum")) == 24
    assert early[0].text == "kiwi first"


def test_a_reader_that_loses_the_race_with_a_commit_opens_the_next(changed, monkeypatch):
    original = Directory.map

    def late(self, name):
        monkeypatch.setattr(Directory, "map", original)
        changed.add_paths()
        return original(self, name)

    monkeypatch.setattr(Directory, "map", late)
    assert contents(Index.open()) == NEW | RECORD
