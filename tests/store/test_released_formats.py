"""An index that a release wrote opens, whole, in every later one. The fixtures are never written again."""

import os
import shutil
from pathlib import Path

import msgpack
import pytest
from disks import PowerCuts, before_each_step, contents, everything_in, flip, ids, refuse_writes

from tfidf_cli import Index
from tfidf_cli.segment import columns

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


@pytest.fixture(params=sorted(FIXTURES.glob("format-?")), ids=lambda path: path.name)
def folder(request, project):
    shutil.copytree(request.param, project.path, dirs_exist_ok=True)
    return project.path / "index"


def test_it_holds_everything_without_its_sources(folder):
    shutil.rmtree("docs")
    assert not Index.check(folder).problems
    index = Index.open(folder)
    assert (index.settings.chunk, index.status().scheme) == (400, "lnc.ltc")
    assert {hit.id for hit in index.search("apple")} == {"docs/orchard.md", "n1", "r1"}
    assert index.search("pear", "nnn.bnn")[0].score == 300
    assert [(hit.line, hit.heading) for hit in index.search('"codling moth" trap_c*')] == [(7, "Orchard > Pests")]
    assert not index.search("quince")
    assert [skip.reason for skip in index.status().skipped] == ["binary"]


def test_it_can_be_updated(folder, project):
    project.write({"docs/tally.txt": "medlar"})
    index = Index.open(folder)
    index.add_paths()
    assert [hit.id for hit in index.search("medlar pear")] == ["docs/tally.txt"]
    assert {hit.id for hit in index.search("apple")} == {"docs/orchard.md", "n1", "r1"}


def test_any_msgpack_reader_opens_a_new_index(project):
    project.index({"a.txt": "kiwi kiwi"})
    (segment,) = [msgpack.unpackb(path.read_bytes()) for path in Path(".tfidf").glob("*.segment")]
    assert (segment["magic"], segment["version"], segment["row.id"]) == ("tfidf-segment", 2, b"a.txt\n")


@pytest.fixture(params=["format-1-history", "format-1-shards"])
def lived_in(request, project):
    """An index that has library records, deleted files and records, an unplugged source, vectors and a scheme."""
    shutil.copytree(FIXTURES / request.param, project.path, dirs_exist_ok=True)
    if os.name == "posix":
        os.symlink("disk", "drive")
    return project.path / "index"


def assert_whole(index):
    texts = contents(index)
    records = {name: text for name, text in texts.items() if "/" not in name}
    assert records == {"n1": "damson", "r1": "Mulberry\nkept nowhere else", "r2": "elder"}
    assert (len(texts), texts["docs/edited.txt"]) == (14, "quince\n")
    status = index.status()
    assert (status.scheme, status.settings.stopwords, status.sources[0].globs) == ("bm25", ("and",), ("!private.txt",))
    assert ids(index, "seedling excluded swordfish") == ["docs/page.html"]


@pytest.mark.skipif(os.name != "posix", reason="needs a symlink")
def test_a_migration_loses_nothing(lived_in, project):
    vectors = len(list(lived_in.rglob("*.vectors")))
    assert_whole(index := Index.open(lived_in))
    assert index.refresh().missing == ("drive",)
    assert_whole(Index.open(lived_in))
    assert {msgpack.unpackb(path.read_bytes())["version"] for path in lived_in.rglob("*.segment")} == {2}
    assert len(list(lived_in.rglob("*.vectors"))) >= vectors <= len(list(lived_in.rglob("*.embedded")))
    assert not any(b"swordfish" in everything_in(shard.home.path) for shard in index.shards)
    assert any(b"medlar" in everything_in(shard.home.path) for shard in index.shards)
    assert Index.check(lived_in).problems == []


def test_the_first_command_migrates_and_reads_the_files_again(lived_in, project):
    assert project.run("search", "puppy", "-l", "--index", lived_in).stdout == "docs/dog.md\n"
    assert_whole(Index.open(lived_in))


def test_new_shards_are_as_good_a_first_use(lived_in, project):
    project.run("index", "--shards", "5", "--index", lived_in)
    assert_whole(index := Index.open(lived_in))
    assert any(b"medlar" in everything_in(shard.home.path) for shard in index.shards)
    assert list(lived_in.rglob("*.vectors")) and len(list(lived_in.rglob("*.embedded"))) == 5


@pytest.mark.skipif(os.name != "posix", reason="needs a symlink")
def test_records_stay_deleted_if_their_source_is_unplugged_during_the_migration(lived_in, project):
    os.rename("notes.jsonl", "away")
    os.symlink("nowhere", "notes.jsonl")
    assert "notes.jsonl" in project.json("index", "--index", lived_in)["missing"]
    os.replace("away", "notes.jsonl")
    assert project.json("index", "--index", lived_in)["changed"] == 1
    assert_whole(Index.open(lived_in))


def test_records_that_format_1_could_not_read_reach_every_shard(project):
    shutil.copytree(FIXTURES / "format-1-refused-records", project.path, dirs_exist_ok=True)
    assert project.json("index", "--index", "index")["shards"] == 2
    expected = [f"{kind}{number}" for kind in "cdj" for number in range(6)]
    assert ids(Index.open("index"), "kiwi") == [each for each in expected if each not in ("j1", "j2")]


def test_an_old_listing_of_a_folder_is_not_trusted(lived_in):
    catalogs = [shard.generation.catalog for shard in Index.open(lived_in).shards]
    assert {signature for each in catalogs for signature in each["docs"].folders.values()} == {0}


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        ("blend:prefix=3,title=2", "blend:title=2"),
        ("blend:title=2,prefix=3", "blend:title=2"),
        ("blend:prefix=3", "blend"),
        ("blend:document=1,title=2,heading=1,defines=1,near=1,exact=1,prefix=3,burst=1,pieces=1", None),
    ],
)
def test_a_saved_blend_keeps_the_keys_that_still_exist(project, monkeypatch, saved, expected):
    shutil.copytree(FIXTURES / "format-1", project.path, dirs_exist_ok=True)
    meta = columns.ColumnFile(Path("index/manifest").read_bytes(), "manifest", "").meta
    monkeypatch.setattr(columns, "FORMAT_VERSION", 1)
    Path("index/manifest").write_bytes(b"".join(columns.encode("manifest", meta | {"scheme": saved}, {})))
    answer = project.json("search", "apple", "--index", "index")
    assert answer["hits"]
    assert answer["scheme"] == expected if expected else answer["scheme"].count("=") == saved.count("=") - 1


def test_an_old_index_that_is_read_only_answers(lived_in, monkeypatch):
    refuse_writes(monkeypatch)
    index = Index.open(lived_in)
    index.refresh()
    assert_whole(index)
    assert index.is_complete
    assert ids(index, "puppy", since=os.path.getmtime("docs/dog.md") - 1) == ["docs/dog.md"]


def test_a_power_cut_during_a_migration(folder, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    disk = PowerCuts(folder)
    with monkeypatch.context() as patch:
        before_each_step(patch, disk)
        expected = contents(Index.open(folder))
    for outcome in disk.outcomes | disk.now():
        disk.restore(outcome)
        assert contents(Index.open(folder)) == expected


def test_an_old_index_can_be_repaired(folder):
    flip(next(folder.glob("*.catalog")), 100)
    assert Index.check(folder, repair=True).repaired
    assert {"docs/orchard.md", "n1", "r1"} <= set(contents(Index.open(folder)))
