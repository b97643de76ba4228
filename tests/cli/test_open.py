"""`open` and `--open`, with an editor and a viewer that only record what they were given."""

import os
import stat
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")

MAIL = "From: a@example.com\nSubject: Fruit\nMIME-Version: 1.0\n\nA kiwi.\n"
RTF = r"{\rtf1\ansi A kiwi.\par}"


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Returns the last program that ran, and its arguments."""
    folder, log = tmp_path / "bin", tmp_path / "log"
    folder.mkdir()
    for name in ("editor", "xdg-open", "open"):
        role = "editor" if name == "editor" else "viewer"
        (folder / name).write_text(f'#!/bin/sh\nprintf "%s\\n" {role} "$@" > "{log}"\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("VISUAL", "editor")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)
    return lambda: log.read_text().splitlines()


def test_text_opens_in_the_editor_at_the_line(notes, opened):
    notes.run("open", "auth.md:4")
    assert opened() == ["editor", "+4", str(notes.path / "auth.md")]
    assert "fruit.md:1" in notes.run("search", "kiwi", "--open").stdout
    assert opened() == ["editor", "+1", str(notes.path / "fruit.md")]


@pytest.mark.parametrize(("name", "text"), [("a.eml", MAIL), ("a.RTF", RTF)])
def test_a_document_opens_in_the_viewer(project, tfidf, opened, name, text):
    project.index({name: text})
    tfidf("open", name)
    assert opened() == ["viewer", str(project.path / name)]


@pytest.mark.parametrize("name", ["run.sh", "run.desktop", "run.command", "run", "run.pdf", "run.html"])
def test_a_program_is_opened_as_text(project, tfidf, opened, name):
    project.index({name: "#!/bin/sh\necho kiwi\n"})
    os.chmod(name, 0o755)
    tfidf("open", name)
    assert (opened()[0], opened()[-1]) == ("editor", str(project.path / name))


@pytest.mark.parametrize(
    ("name", "text", "mode", "suffix"),
    [("a.eml", MAIL, 0o755, ".eml"), ("1700000000.M1.host", MAIL, 0o644, ".eml"), ("a.desktop", RTF, 0o644, ".rtf")],
)
def test_a_document_that_could_pass_for_a_program_is_viewed_as_a_copy(project, tfidf, opened, name, text, mode, suffix):
    project.index({name: text})
    os.chmod(name, mode)
    assert "copy" in tfidf("open", name).err
    program, copy = opened()[0], Path(opened()[1])
    assert (program, copy.suffix, copy.read_text(), stat.S_IMODE(copy.stat().st_mode)) == (
        "viewer",
        suffix,
        text,
        0o400,
    )


def test_a_member_opens_from_a_private_copy_which_is_deleted_later(project, tfidf, opened):
    with zipfile.ZipFile("pack.zip", "w") as pack:
        pack.writestr("src/run.sh", "true\nkiwi\n")
    project.index({"box.mbox": "".join(f"From a Mon Jan  1 00:00:00 2024\n{MAIL}{n}\n\n" for n in ("one", "two"))})
    tfidf("open", "pack.zip#src/run.sh:2")
    *command, script = opened()
    assert (command, Path(script).read_text()) == (["editor", "+2"], "true\nkiwi\n")
    assert stat.S_IMODE(Path(script).parent.stat().st_mode) == 0o700
    os.utime(Path(script).parent, (0, 0))
    tfidf("search", "two", "--open")
    program, mail = opened()
    assert (program, Path(mail).suffix, Path(mail).read_text().partition("\n")[2].strip()) == (
        "viewer",
        ".eml",
        f"{MAIL}two",
    )
    assert not Path(script).exists()


def test_what_cannot_be_opened_is_an_error(project, tfidf, opened, monkeypatch):
    project.index({"a.txt": "kiwi", "b.txt": "pear"}).add_records([{"id": "r", "text": "fig"}])
    assert "no file to open" in tfidf("open", "r", status=2).err
    os.remove("b.txt")
    assert "Can't open b.txt" in tfidf("open", "b.txt", "--no-refresh", status=2).err
    monkeypatch.setenv("VISUAL", "no-such-editor")
    assert "Can't run no-such-editor" in tfidf("open", "a.txt", status=2).err


def test_a_pdf_has_its_page_in_its_link_and_in_show(project, tfidf, opened, shared):
    project.index({"a b.pdf": (shared / "formats/pdf/four-pages.pdf").read_bytes()})
    lines = tfidf("show", "a b.pdf", "--page", 3, "--json").json["lines"]
    assert {line["page"] for line in lines} == {3}
    page = tfidf("search", "text", "--json").json["hits"][0]["page"]
    assert f"{(project.path / 'a b.pdf').as_uri()}#page={page}\x1b" in tfidf("search", "text", terminal=True).out
    assert "page 3" in tfidf("open", f"a b.pdf:{lines[0]['line']}").err
    assert opened() == ["viewer", str(project.path / "a b.pdf")]


@pytest.mark.parametrize("shards", [1, 2])
@pytest.mark.parametrize("then", [["status"], ["index", "--rebuild"], ["index", "--shards", "3"]])
def test_a_copy_goes_with_its_original(project, tfidf, opened, shards, then):
    box = "".join(f"From a Mon Jan  1 00:00:00 2024\n{MAIL}{n}\n\n" for n in ("one", "two"))
    project.index({"a.mbox": box, "b.mbox": box}, shards=shards)
    copies = []
    for name in ("a.mbox#2", "b.mbox#2"):
        tfidf("open", name)
        copies.append(Path(opened()[1]))
    project.write({"a.mbox": box[: len(box) // 2]})
    tfidf("status")
    assert [copy.exists() for copy in copies] == [False, True]
    os.remove("b.mbox")
    tfidf(*then)
    assert not copies[1].parent.exists()
