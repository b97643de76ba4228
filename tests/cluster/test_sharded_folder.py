"""A sharded index on one machine: every command, changing the number of shards, damage, and a cloned folder."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from tfidf_cli import Index, make_settings
from tfidf_cli.errors import DamagedIndexError, IndexExistsError, InputError
from tfidf_cli.shards import sharding
from tfidf_cli.store.commit import locked
from tfidf_cli.store.directory import Directory


def ids(index, query):
    return sorted(hit.id for hit in index.search(query, limit=1000))


def shard_folders():
    return sorted(path.name for path in Path(".tfidf").glob("shard-*"))


def test_every_command_works_and_the_number_of_shards_is_remembered(project, documents, tfidf):
    project.write(documents | {"more/extra.md": "zebra"})
    assert "40 documents" in tfidf("index", "docs", "--shards", 3).err
    tfidf("index", "docs", "--index", "one")
    for command in (
        ["search", "retr*", "timeuot"],
        ["similar", min(documents)],
        ["terms", "retry lease"],
        ["show", min(documents)],
    ):
        assert tfidf(*command, "--json").out == tfidf(*command, "--json", "--index", "one").out != ""

    explained = json.loads(tfidf("explain", min(documents), "the", "-s", "bm25", "--json").out)
    assert sum(shard["df"]["the"] for shard in explained["shards"]) == explained["terms"][0]["df"]
    assert "on 3 shards (files: 1 added)" in tfidf("index", "more").err
    project.write({"more/extra.md": "giraffe"})
    assert tfidf("search", "giraffe", "-l").out == "more/extra.md\n"
    assert "1 removed" in tfidf("remove", "more").err
    tfidf("search", "giraffe", status=1)
    status = json.loads(tfidf("status", "--json").out)
    assert sum(shard["documents"] for shard in status["shards"]) == status["documents"] == 40
    assert all(shard["documents"] for shard in status["shards"])
    tfidf("check")


def test_routing_is_stable(project):
    """Indexes on disk depend on these places."""
    index = project.index({f"{name}.txt": "word" for name in "abcdef"}, shards=2)
    assert [ids(Index.open(shard.home.path), "word") for shard in index.shards] == [
        ["b.txt", "c.txt", "d.txt", "f.txt"],
        ["a.txt", "e.txt"],
    ]


def test_records_go_to_one_shard_each_whichever_way_they_come(project):
    lines = [json.dumps({"id": f"r{number}", "text": "old"}) for number in range(20)]
    project.write({"data.jsonl": "\n".join([*lines, "not json"])})
    index = Index.create(shards=3)
    report = index.add_paths(["data.jsonl"], records=True)
    assert (report.added, len(report.skipped)) == (1, 1)
    report = index.add_records({"id": f"r{number}", "text": "new"} for number in range(15, 25))
    assert report.added + report.changed == 10
    assert (len(ids(index, "old")), len(ids(index, "new"))) == (15, 10)
    with pytest.raises(InputError, match="Record 9"):
        index.add_records([{"id": f"x{number}", "text": "new"} for number in range(8)] + [{"id": "bad"}])
    assert index.delete_records(["r1", "r20", "r21", "absent"]) == 3
    assert Index.open().status().documents == 22


def test_the_number_of_shards_can_change_and_nothing_is_lost(project, documents, ranking):
    index = project.index(documents, chunk=10)
    index.add_records([{"id": "kept", "title": "Session", "text": "retry"}, {"id": "dropped", "text": "retry"}])
    index.delete_records("dropped")
    index.set_default_scheme("lnc.ltc")
    expected, other = ranking(index, scheme="blend"), Index.open()
    for count, folders in ((3, 3), (2, 2), (1, 0)):
        index.add_paths(shards=count)
        assert not other.is_latest
        other.refresh()
        assert ranking(index, scheme="blend") == ranking(other, scheme="blend") == expected
        assert other.status().scheme == "lnc.ltc"
        assert len(shard_folders()) == folders
        assert bool(list(Path(".tfidf").glob("*.segment"))) == (count == 1)


def stop_at_the_second_shard(monkeypatch):
    carry_out = sharding.carry_out

    def stopping(order, *others):
        if order.home.shard[0] == 1:
            raise KeyboardInterrupt
        return carry_out(order, *others)

    monkeypatch.setattr(sharding, "carry_out", stopping)


def test_a_change_that_stops_between_shards_is_finished_by_the_next_refresh(project, documents, monkeypatch, ranking):
    project.write(documents)
    index = Index.create(shards=3)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stop_at_the_second_shard(patch)
        index.add_paths(["docs"], settings=make_settings(200, None, None))
    with pytest.raises(InputError, match="finish the change"):
        Index.open().search("retry")
    index = Index.open()
    index.refresh()
    one = Index.create("one", language=None)
    one.add_paths(["docs"])
    assert ranking(index) == ranking(one)


def test_a_change_of_shards_that_is_stopped_leaves_the_old_ones(project, documents, monkeypatch, ranking):
    expected = ranking(project.index(documents, shards=2))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stop_at_the_second_shard(patch)
        Index.open().add_paths(shards=3)
    assert ranking(Index.open()) == expected
    Index.open().add_paths()
    assert shard_folders() == ["shard-0-of-2", "shard-1-of-2"]


def test_a_busy_shard_hides_its_changed_files(project, monkeypatch):
    monkeypatch.setattr("tfidf_cli.sync.local.PATIENCE_SECONDS", 0.01)
    index = project.index({"a.txt": "apple"}, shards=2)
    project.write({"a.txt": "a ripe pear"})
    with locked(Directory(".tfidf/shard-0-of-2")), locked(Directory(".tfidf/shard-1-of-2")):
        assert index.refresh().not_saved
    assert ids(index, "apple") == []


def test_a_shard_opened_alone_keeps_to_its_share(project, documents, ranking, tfidf):
    project.index(documents, shards=2)
    project.write({f"docs/new{number}.md": "zebra" for number in range(12)})
    tfidf("index", "--index", ".tfidf/shard-0-of-2")
    shard = Index.open(".tfidf/shard-0-of-2")
    assert set() < set(ids(shard, "zebra")) < {f"docs/new{number}.md" for number in range(12)}
    for arguments in (["index", "docs"], ["index", "--chunk", "9"], ["index", "--shards", "2"], ["remove", "."]):
        assert "is one shard" in tfidf(*arguments, "--index", ".tfidf/shard-0-of-2", status=2).err
    with pytest.raises(InputError, match="is one shard"):
        shard.add_records([{"id": "r", "text": "zebra"}])
    assert len(tfidf("search", "zebra", "-l", "-n", 99).out.split()) == 12


def copy_the_other_shard(path):
    shutil.rmtree(path)
    shutil.copytree(path.with_name("shard-0-of-2"), path)


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        copy_the_other_shard,
        lambda path: (path / "manifest").write_bytes(b"junk"),
        lambda path: next(path.glob("*.segment")).unlink(),
    ],
)
def test_a_shard_that_cannot_be_read_is_named_and_can_be_repaired(project, documents, ranking, tfidf, damage):
    expected = ranking(project.index(documents, shards=2))
    damage(Path(".tfidf/shard-1-of-2"))
    for command in (["search", "retry"], ["search", "retry", "--no-refresh"], ["index", "docs"], ["status"]):
        assert "shard-1-of-2" in tfidf(*command, status=2).err
    assert "shard-1-of-2" in tfidf("check", status=2).out
    assert Index.check(repair=True).repaired
    assert ranking(Index.open()) == expected


def test_a_shard_that_vanishes_while_the_index_is_open_is_named(project, documents):
    index = project.index(documents, shards=2)
    shutil.rmtree(".tfidf/shard-1-of-2")
    with pytest.raises(DamagedIndexError, match="shard-1-of-2"):
        index.refresh()


def test_a_repair_never_replaces_a_shard_that_is_only_out_of_reach(project, monkeypatch, tfidf):
    Index.create(shards=2).add_records({"id": number, "text": "apple"} for number in range(9))

    def exhausted(*_):
        raise OSError(errno.EMFILE, "Too many open files")

    with monkeypatch.context() as patch:
        patch.setattr(Directory, "map", exhausted)
        for command in (["search", "apple"], ["check", "--repair"]):
            assert "shard-0-of-2: Too many open files" in tfidf(*command, status=2).err
    assert len(ids(Index.open(), "apple")) == 9


def test_a_linked_shard_is_neither_written_nor_deleted_through(project, documents, tmp_path, tfidf):
    project.index(documents, shards=2)
    outside = Path(shutil.move(".tfidf/shard-1-of-2", tmp_path / "outside"))
    before = {path.name: path.read_bytes() for path in outside.iterdir()}
    for name in ("shard-1-of-2", "shard-0-of-3", "shard-0-of-9"):
        os.symlink(outside, f".tfidf/{name}")
    assert "symlink" in tfidf("index", "--rebuild", status=2).err
    Index.check(repair=True, found=True)
    tfidf("index", "--shards", 3)
    assert {path.name: path.read_bytes() for path in outside.iterdir()} == before
    assert shard_folders() == ["shard-0-of-3", "shard-1-of-3", "shard-2-of-3"]


def test_a_cloned_index_reads_nothing_outside_its_parent(project, tmp_path, monkeypatch, tfidf):
    (tmp_path / "private").mkdir()
    tfidf("index", tmp_path / "private", "--shards", 2)
    (tmp_path / "private" / "mine.txt").write_text("apple")
    tfidf("search", "apple")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    (tmp_path / "private" / "secret.txt").write_text("zebra")
    for arguments in ([], ["--rebuild"], ["--shards", 3], ["--shards", 1]):
        assert "not added by you" in tfidf("index", *arguments).err
        tfidf("search", "zebra", status=1)


def test_a_sharded_project_can_be_moved_and_is_private(project, documents, tmp_path, monkeypatch, ranking):
    expected = ranking(project.index(documents, shards=2))
    monkeypatch.chdir(shutil.copytree(project.path, tmp_path / "copy"))
    shutil.rmtree(project.path)
    index = Index.find()
    assert index.refresh().added == 0
    assert ranking(index) == expected
    assert os.name != "posix" or not any(path.stat().st_mode & 0o077 for path in Path(".tfidf").rglob("*"))
    with pytest.raises(IndexExistsError):
        Index.create()
