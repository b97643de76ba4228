"""A cloned index is data: it can't make us write outside its folder, or read outside its parent folder."""

import os
import shutil
import stat
from array import array
from contextlib import suppress
from pathlib import Path

import pytest
from disks import contents, everything_in

from tfidf_cli import Index
from tfidf_cli.errors import DamagedIndexError, InputError, NoIndexError, TfidfError
from tfidf_cli.store.catalog import SourceCatalog, write_catalog
from tfidf_cli.store.directory import Directory, new_name
from tfidf_cli.store.manifest import SegmentEntry, Settings, Source, new_token, publish, read_manifest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs symlinks and modes")

PRIVATE = '{"id": "x", "text": "swordfish"}\n'


@pytest.fixture
def outside(project, tmp_path):
    """A folder beside an indexed project. Nothing in it may change."""
    project.index({"a": "kiwi"})
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "private").write_text(PRIVATE)
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"private": PRIVATE}


def forge(**fields):
    directory = Directory(".tfidf")
    publish(directory, read_manifest(directory)._replace(commit=new_token(), **fields), set())


def use_in_every_way():
    """Each either works or gives a clear error."""
    for step in (
        lambda: Index.find().refresh(),
        lambda: [hit.snippet for hit in Index.find().search("kiwi swordfish", "ltc.ltc")],
        lambda: Index.find().status(),
        lambda: Index.find().add_paths(),
        lambda: Index.find().add_paths(rebuild=True),
        lambda: Index.check(repair=True, found=True),
    ):
        with suppress(TfidfError):
            step()
    for link in filter(Path.is_symlink, Path(".tfidf").iterdir()):
        link.unlink()
    assert b"swordfish" not in everything_in(".tfidf")


@pytest.mark.parametrize(
    "fields",
    [
        {"segments": (SegmentEntry("../../outside/private"),)},
        {"segments": (SegmentEntry("lock"),)},
        {"catalog": "../../outside/private"},
        {"catalog": 7},
        {"settings": Settings(chunk=-1)},
        {"settings": Settings(language=("a",))},
        {"sources": (Source("a\0"),)},
        {"sources": (Source(".", globs=(1,)),)},
    ],
)
def test_a_manifest_with_foreign_names_or_values_is_refused(outside, fields):
    forge(**fields)
    with pytest.raises(DamagedIndexError):
        Index.find()
    use_in_every_way()


@pytest.mark.parametrize("records", [False, True])
@pytest.mark.parametrize("name", ["../outside", "..", "{}", "{}/private", "link", "link/private", "link/../outside"])
def test_an_outside_source_is_not_read(outside, name, records):
    os.symlink(outside, "link")
    forge(sources=(Source(name.format(outside), records, follow=True),))
    assert len(Index.find().refresh().missing) == 1
    use_in_every_way()


def test_links_are_not_followed_out_of_the_project(outside):
    os.symlink(outside, "link")
    os.symlink(outside / "private", "file link")
    forge(sources=(Source(".", follow=True),))
    use_in_every_way()
    assert [path for path, _ in Index.find().status().skipped] == ["file link", "link"]


@pytest.mark.parametrize("records", [False, True])
def test_a_path_in_the_catalog_alone_is_never_read(outside, project, records):
    paths = ["../outside/private", str(outside / "private")]
    problems = dict.fromkeys(paths, ("line 1: the id 'x' is repeated in a, line 1",))
    known = SourceCatalog(
        paths,
        array("q", bytes(48)),
        {"": 0, "..": 0, "../outside": 0},
        {},
        problems,
        {},
        {},
        dict.fromkeys(paths, False),
    )
    write_catalog(Directory(".tfidf"), name := new_name("catalog"), {".": known})
    forge(catalog=name, sources=(Source(".", records, ocr=True),))
    use_in_every_way()


@pytest.mark.parametrize(
    "wrong",
    [
        {"files": ["a", "b"]},
        {"folders": {"x": "y", "x/z": None}},
        {"rules": {"": 1}},
        {"problems": {"a": ()}},
        {"problems": 1},
        {"crashes": {"a": "x"}},
        {"tails": {"a": ("x", -1, 1)}},
    ],
)
def test_a_catalog_of_the_wrong_shape_gives_no_traceback(outside, wrong):
    known = SourceCatalog.empty()._replace(
        **{"files": ["a"], "states": array("q", bytes(24)), "folders": {"": 0}} | wrong
    )
    write_catalog(Directory(".tfidf"), name := new_name("catalog"), {".": known})
    forge(catalog=name)
    use_in_every_way()
    assert contents(Index.find()) == {"a": "kiwi"}


@pytest.mark.parametrize("target", ["private", "absent"])
@pytest.mark.parametrize(
    "kind", ["lock", "manifest", "manifest.copy", "resume", ".gitignore", ".segment", ".catalog", ".tmp"]
)
def test_a_link_in_the_index_folder_is_never_followed(outside, project, kind, target):
    link = next(Path(".tfidf").glob(f"*{kind}"), Path(".tfidf", "0" * 16 * (kind[0] == ".") + kind))
    link.unlink(missing_ok=True)
    link.symlink_to(outside / target)
    project.write({"a": "kiwi pear"})
    use_in_every_way()


def test_a_linked_index_folder_is_not_used_unless_it_is_named(outside):
    shutil.rmtree(".tfidf")
    os.symlink(outside, ".tfidf")
    with pytest.raises(NoIndexError, match="symlink"):
        Index.find()


def test_an_outside_source_is_read_only_for_the_user_who_added_it(outside, monkeypatch, tmp_path):
    Index.find().add_paths(outside)
    assert Index.find().refresh().missing == ()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    monkeypatch.setenv("HOME", str(tmp_path / "another user"))
    index = Index.find()
    assert (index.refresh().missing, contents(index)) == (("../outside",), {"a": "kiwi"})
    index.add_paths(outside)
    assert "../outside/private" in contents(index)
    forge(sources=(Source(str(outside), hidden=True),))
    assert Index.find().refresh().missing == ("../outside",)


@pytest.mark.parametrize("name", ["notes.txt", "manifest", "lock", "resume", "manifest/inside"])
def test_a_folder_that_holds_other_things_is_refused_and_untouched(project, name):
    project.write({f"mine/{name}": "my own text"})
    with pytest.raises(InputError, match="holds other things"):
        Index.create("mine")
    for attempt in (Index.open, lambda path: Index.check(path, repair=True)):
        with pytest.raises(NoIndexError):
            attempt("mine")
    assert os.listdir("mine") == [name.split("/")[0]]


def test_only_our_own_files_are_cleaned_up_and_only_the_owner_reads_them(project):
    index = project.index({"a": "kiwi"})
    assert {stat.S_IMODE(path.stat().st_mode) & 0o77 for path in [Path(".tfidf"), *Path(".tfidf").iterdir()]} == {0}
    project.write({".tfidf/notes.tmp": "mine", ".tfidf/my.segment": "mine", "a": "pear"})
    index.add_paths(rebuild=True)
    assert {"notes.tmp", "my.segment"} < set(os.listdir(".tfidf"))
