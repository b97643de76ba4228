"""Damage gives a clear error, never a wrong result, and a repair brings back all that it can."""

import os
import random
import shutil
import time
from pathlib import Path

import pytest
from disks import contents, flip, ids, refuse_writes

from tfidf_cli import Index
from tfidf_cli.errors import DamagedIndexError, IndexVersionError
from tfidf_cli.segment import columns
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.manifest import Settings, publish, read_manifest

FILES = {"a.md": "# Kiwi\n\nkiwi timeout", "b.py": "def kiwi(): pear", "c": "plum " * 300}


def file_of(kind):
    (path,) = Path(".tfidf").glob(f"*{kind}")
    return path


def answers():
    index = Index.open()
    index.refresh()
    return [
        (hit.id, hit.score, hit.snippet, hit.heading, hit.line)
        for query, scheme in (('"kiwi timeout" pl* timeuot', None), ("plum pear", "ltc.ltc"))
        for hit in index.search(query, scheme)
    ]


@pytest.mark.parametrize("kind", ["manifest", "catalog", "segment"])
def test_damage_at_any_byte(project, monkeypatch, kind):
    project.index(FILES)
    time.sleep(0.03)  # so that the files' times are trusted, and a refresh writes nothing more
    expected, path = answers(), file_of(kind)
    size, unnoticed = path.stat().st_size, 0
    positions = range(size) if os.environ.get("HYPOTHESIS_PROFILE") == "long" else range(0, size, size // 120)
    for position in positions:
        flip(path, position)
        try:
            unnoticed += not Index.check().problems
            assert answers() == expected, position
        except (DamagedIndexError, IndexVersionError):
            pass
        flip(path, position)
    # Only the msgpack framing of the checksums and the trailer, which we never read, is unchecked.
    assert unnoticed <= 70 * len(positions) / size + 1


@pytest.mark.parametrize("kind", ["manifest", "catalog", "segment"])
@pytest.mark.parametrize("harm", ["emptied", "halved", "one byte short", "deleted", "overwritten"])
def test_a_harmed_file_is_caught_on_opening_and_repaired(project, kind, harm, no_syncing):
    project.index(FILES)
    path = file_of(kind)
    size = path.stat().st_size
    if harm == "deleted":
        path.unlink()
    elif harm == "overwritten":
        path.write_bytes(random.Random(0).randbytes(size))
    else:
        os.truncate(path, {"emptied": 0, "halved": size // 2, "one byte short": size - 1}[harm])
    with pytest.raises(DamagedIndexError, match="check --repair"):
        Index.open()
    assert [path.name in problem for problem in Index.check().problems] == [True]
    repair = Index.check(repair=True)
    assert (repair.repaired, repair.lost, Index.check().problems) == (True, [], [])
    assert contents(Index.open()) == FILES


@pytest.mark.parametrize("kind", ["manifest", "manifest.copy", "catalog"])
def test_a_repair_keeps_library_records(project, kind):
    project.index(FILES).add_records([{"id": "r", "text": "fig"}])
    flip(file_of(kind), file_of(kind).stat().st_size // 2)
    assert Index.check(repair=True).repaired
    assert (contents(Index.open()), Index.check().problems) == (FILES | {"r": "fig"}, [])


@pytest.fixture
def damaged_records(project):
    """Records whose segment is damaged in the stored text of a few."""
    chance = random.Random(0)
    texts = {f"r{number}": chance.randbytes(3000).hex(" ", 50) for number in range(100)}
    index = project.index(FILES)
    index.add_records({"id": key, "title": "a\r\ntitle", "text": text} for key, text in texts.items())
    path = max(Path(".tfidf").glob("*.segment"), key=os.path.getsize)
    text, offset = columns.ColumnFile(path.read_bytes(), "segment", "").unchecked("chunk.text")
    flip(path, offset + len(text) // 2)
    return {key: f"a\ntitle\n{text}" for key, text in texts.items()}


def test_damage_is_never_merged_into_a_new_segment(damaged_records):
    with pytest.raises(DamagedIndexError):
        Index.open().add_paths(rebuild=True)
    assert Index.check().problems


def test_a_repair_saves_the_sound_records_and_names_the_rest(damaged_records):
    lost = {line.removeprefix("the record ") for line in Index.check(repair=True).lost}
    assert 0 < len(lost) < 30
    assert contents(Index.open()) == FILES | {key: text for key, text in damaged_records.items() if key not in lost}


def test_a_repair_names_a_vanished_source_and_unreadable_records(project):
    project.write({"drive/a": "kiwi"})
    index = Index.create()
    index.add_paths("drive")
    index.add_records([{"id": "r", "text": "fig"}])
    shutil.rmtree("drive")
    file_of("segment").unlink()
    records, source = Index.check(repair=True).lost
    assert "library: 1" in records
    assert "drive" in source


def mislabel(index):
    """Make the manifest claim English stems for an index that has none."""
    directory = Directory(index.path)
    publish(directory, read_manifest(directory)._replace(settings=Settings()), set())


def test_check_compares_the_postings_with_the_text(project):
    mislabel(project.index({"a": "timeouts"}, language=None))
    assert "does not agree" in Index.check().problems[0]


def test_the_commands_report_damage_and_repair_it(project):
    project.index(FILES)
    flip(file_of("segment"), 200)
    assert "check --repair" in project.run("search", "kiwi", status=2).stderr
    project.run("check", status=2)
    project.run("check", "--repair")
    assert contents(Index.open()) == FILES


def test_a_newer_format_is_refused_by_name_and_left_alone(project):
    project.index(FILES)
    Path(".tfidf/manifest").write_bytes(Path(".tfidf/manifest").read_bytes().replace(b"version\x02", b"version\x63"))
    before = sorted(os.listdir(".tfidf"))
    for attempt in (Index.open, Index.check, lambda: Index.check(repair=True)):
        with pytest.raises(IndexVersionError, match="format version 99"):
            attempt()
    assert sorted(os.listdir(".tfidf")) == before


@pytest.mark.parametrize("version", ["ANALYZER_VERSION", "STEMMER_VERSION"])
def test_after_an_upgrade_the_stored_text_is_analyzed_again(project, monkeypatch, version):
    with monkeypatch.context() as patch:
        patch.setattr(f"tfidf_cli.analysis.analyzer.{version}", 0)
        index = project.index({"a": "timeouts"}, language=None)
        index.add_records([{"id": "r", "text": "timeouts"}])
        mislabel(index)
    with monkeypatch.context() as patch:
        refuse_writes(patch)
        assert ids(Index.open(), "timeout", plain=True) == ["a", "r"]
    monkeypatch.setattr("tfidf_cli.sync.reading.read_file", None)
    assert ids(Index.open(), "timeout", plain=True) == ["a", "r"]
