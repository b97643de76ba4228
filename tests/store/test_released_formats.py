"""An index that a release wrote opens, whole, in every later one. The fixtures are never written again."""

import shutil
from pathlib import Path

import msgpack
import pytest

from tfidf_cli import Index

FIXTURES = sorted((Path(__file__).resolve().parents[1] / "fixtures").glob("format-*"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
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
    assert (segment["magic"], segment["body.chunks"], segment["body.counts"]) == ("tfidf-segment", b"\0\0", b"\2")
