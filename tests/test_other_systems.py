"""What macOS, Windows and network file systems do differently, as far as Linux can imitate it."""

import errno
import os
import stat
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unicodedata import normalize

import pytest
from disks import everything_in, ids

from tfidf_cli import Index
from tfidf_cli.errors import InputError
from tfidf_cli.launch import launch_for
from tfidf_cli.sources.walk import Walker, WalkOptions

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the imitations are made of Linux's parts")


@pytest.fixture
def pretend(monkeypatch):
    return lambda module, system: monkeypatch.setattr(f"tfidf_cli.{module}.sys", SimpleNamespace(platform=system))


def run_command(prelude, *arguments):
    script = textwrap.dedent(prelude) + "\nfrom tfidf_cli.__main__ import main; main()"
    return subprocess.run([sys.executable, "-P", "-c", script, *arguments], check=True, capture_output=True, text=True)


def test_a_commit_waits_for_a_reader_to_let_go_of_the_manifest(project, monkeypatch, pretend):
    index, refusals, replace = project.index({"a": "kiwi"}), [PermissionError, PermissionError], os.replace

    def contested(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    pretend("store.directory", "win32")
    monkeypatch.setattr(os, "replace", contested)
    index.add_records([{"id": "r", "text": "kiwi"}])
    assert (ids(Index.open(), "kiwi"), refusals) == (["a", "r"], [])


@pytest.mark.parametrize("command", [["remove", "secret"], ["index"]])
def test_deleted_text_is_erased_where_a_mapped_file_cannot_be_deleted(project, command):
    project.write({"secret/a": "hunter2", "other/b": "kiwi"})
    Index.create().add_paths(["secret", "other"])
    os.unlink("secret/a")
    prelude = """
        import os, pathlib
        def unlink(path, unlink=os.unlink):
            if str(path) in pathlib.Path("/proc/self/maps").read_text():
                print("refused")
                raise PermissionError
            unlink(path)
        os.unlink = unlink
    """
    assert "refused" in run_command(prelude, *command).stdout
    assert b"hunter2" not in everything_in(".tfidf")


def test_on_macos_the_drive_is_flushed_before_and_after_the_rename(project, monkeypatch, pretend):
    index, steps, replace = project.index({"a": "kiwi"}), [], os.replace
    pretend("store.directory", "darwin")
    monkeypatch.setattr("fcntl.F_FULLFSYNC", "flush", raising=False)
    monkeypatch.setattr("fcntl.fcntl", lambda _, step: steps.append(step))
    monkeypatch.setattr(os, "replace", lambda *paths: steps.append("rename") or replace(*paths))
    index.add_records([{"id": "r", "text": "kiwi"}])
    assert steps[:3] == ["flush", "rename", "flush"]


def test_a_file_system_that_cannot_sync_a_folder(project, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    assert ids(project.index({"a": "kiwi"}), "kiwi") == ["a"]


def test_what_the_system_leaves_in_an_index_folder_is_no_obstacle(project):
    project.write({f".tfidf/{name}": "theirs" for name in (".DS_Store", "._manifest", "desktop.ini", ".nfs0001")})
    assert ids(project.index({"a": "kiwi"}), "kiwi") == ["a"]
    assert Path(".tfidf/.DS_Store").read_text() == "theirs"


def test_more_segments_than_the_first_limit_on_open_files(project, monkeypatch):
    monkeypatch.setattr("tfidf_cli.sync.writer.merge_groups", lambda *_: [])
    monkeypatch.setattr("os.fsync", lambda _: None)
    index = Index.create()
    for number in range(20):
        index.add_records([{"id": number, "text": "kiwi"}])
    prelude = """
        import os, resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
        others = [os.dup(1) for _ in range(240)]
    """
    assert len(run_command(prelude, "search", "kiwi", "-l", "-n", "50").stdout.split()) == 20


def test_a_path_typed_in_another_case_or_composition_is_the_same_path(project, monkeypatch):
    stored = normalize("NFD", "docs/résumé.md")
    project.write({stored: "kiwi"})

    def lenient(call):
        def respelled(path, *others, **options):
            head, root, rest = str(os.path.abspath(path)).partition(str(project.path))
            return call(head + root + normalize("NFD", rest).lower(), *others, **options)

        return respelled

    monkeypatch.setattr("tfidf_cli.store.home._IGNORES_CASE", True)
    for name in ("stat", "lstat", "listdir"):
        monkeypatch.setattr(os, name, lenient(getattr(os, name)))
    index = Index.create()
    index.add_paths(["docs", "Docs"])
    assert (ids(index, "kiwi"), len(index.status().sources)) == ([stored], 1)
    assert index.explain("DOCS/Résumé.md", "kiwi").id == stored


def test_on_windows_junctions_are_links_and_files_can_be_marked_hidden(project, monkeypatch, pretend):
    project.write(dict.fromkeys(["plain/a", "junction/b", "AppData/c"], ""))
    scandir = os.scandir

    class Entry:
        def __init__(self, entry):
            self.name, self.is_symlink, self.is_dir, self.is_file = entry.name, bool, entry.is_dir, entry.is_file

        def stat(self, follow_symlinks):
            tag, attributes = 0xA0000003 * (self.name == "junction"), stat.FILE_ATTRIBUTE_HIDDEN
            return SimpleNamespace(st_reparse_tag=tag, st_file_attributes=attributes * (self.name == "AppData"))

    def files(**options):
        return [name for listing in Walker(str(project.path), WalkOptions(**options)).walk() for name in listing.files]

    pretend("sources.walk", "win32")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", contextmanager(lambda path: (yield map(Entry, list(scandir(path))))))
        assert (files(), files(hidden=True)) == (["a"], ["c", "a"])


def test_on_windows_an_editor_that_is_a_batch_file_is_found_and_gets_no_command(project, monkeypatch, pretend):
    index = project.index({"plain.md": "kiwi", "a&calc.md": "plum"})
    pretend("launch", "win32")
    monkeypatch.setenv("VISUAL", "code")
    monkeypatch.setattr("shutil.which", lambda name: f"/bin/{name}.CMD")
    assert launch_for(index.search("kiwi")[0]).editor[:2] == ["/bin/code.CMD", "--goto"]
    with pytest.raises(InputError, match="batch file"):
        launch_for(index.search("plum")[0])
