"""A file is read as what it is, and each file in an archive is a document."""

import bz2
import gzip
import lzma
import struct

import pytest
from samples import lines, pdf, read, tarred, words, zipped
from xxhash import xxh3_64

from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.read import member_bytes, page_noun, read_file

MAILBOX = "".join(f"From a@example.org Mon Jun  1 10:00:00 2009\nSubject: s{n}\n\n" for n in (1, 2))
SPACES = 'xmlns:o="urn:oasis:names:tc:opendocument:xmlns:{}:1.0"'
SLIDES = zipped(
    {
        "mimetype": "application/vnd.oasis.opendocument.presentation",
        "content.xml": f"<o:a {SPACES.format('office')}><o:body><o:presentation><o:page {SPACES.format('drawing')}>"
        f"<o:p {SPACES.format('text')}>word</o:p></o:page></o:presentation></o:body></o:a>",
    }
)


def summary(pieces):
    return {piece.member: piece.problem or words(piece) for piece in pieces}


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("8f3a", pdf(lines("word")), "pdf"),
        ("a.txt", pdf(lines("word")), "pdf"),
        ("a.pdf", b"junk\n" + pdf(lines("word")), "pdf"),
        ("a.pdf", "<html>word", "html"),
        ("page", "<!DOCTYPE html>word", "html"),
        ("a.xls", "word".encode("utf-16"), ""),
        ("a.gz", "word", ""),
        ("a.log.1", gzip.compress(b"word"), ""),
        ("a.html.xz", lzma.compress(b"<p>word"), "html"),
        ("a.bz2", bz2.compress(pdf(lines("word"))), "pdf"),
        ("letter", r"{\rtf1\ansi word}", "word"),
        ("a.zip", SLIDES, "opendocument-slide"),
        ("a.docx", SLIDES, "opendocument-slide"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_content_tells_the_format(tmp_path, name, content, format):
    (piece,) = read(tmp_path / name, content)
    assert (words(piece), piece.format) == ("word", format)
    (piece,) = read(tmp_path / "outer", zipped({name: content}))
    assert (words(piece), piece.format, piece.member) == ("word", format, name)


def test_a_format_tells_what_its_pages_are_called():
    nouns = {"pdf": "page", "powerpoint": "slide", "excel": "sheet", "opendocument-sheet": "sheet", "": "page"}
    assert {format: page_noun(format) for format in nouns} == nouns


@pytest.mark.parametrize(("name", "content"), [("a.jar", zipped({"a": "b"})), ("Inbox.msf", "// <!-- <mdb:mork:z")])
def test_program_packages_and_mail_indexes_are_binaries(tmp_path, name, content):
    with pytest.raises(UnreadableError, match="binary"):
        read(tmp_path / name, content)


@pytest.mark.parametrize("kind", ["zip", "", "gz", "bz2", "xz"])
def test_each_file_is_a_document(tmp_path, kind):
    files = {
        "./dir/é.md": "a [link](x) here",
        "../../up.pdf": pdf(lines("page")),
        "bad.pdf": b"\0",
        "empty": "",
        "inner.zip": zipped({"box": MAILBOX, "b.tgz": tarred({"c": "deep"}, "gz")}),
        "dir/.env": "secret",
        ".git/config": "secret",
    }
    path = tmp_path / "backup"
    pieces = read(path, zipped(files) if kind == "zip" else tarred(files, kind))
    assert words(pieces[0]).startswith("a link here")
    assert summary(pieces[1:]) == {
        "up.pdf": "page",
        "bad.pdf": "damaged: not a whole PDF file",
        "empty": "empty",
        "inner.zip#box#1": "s1",
        "inner.zip#box#2": "s2",
        "inner.zip#b.tgz#c": "deep",
    }
    assert all((piece.first_line, piece.resume_at) == (1, 0) and piece.fields["date"] for piece in pieces)
    assert pieces[-1].fields == {"date": ("2023-11-14T22:13:20+00:00",)}
    assert [piece.member for piece in read_file(str(path), hidden=True)][-2:] == ["dir/.env", ".git/config"]
    assert member_bytes(str(path), pieces[0].member) == ("é.md", b"a [link](x) here")
    assert member_bytes(str(path), "inner.zip#b.tgz#c") == ("c", b"deep")
    with pytest.raises(UnreadableError, match="no such member"):
        member_bytes(str(path), "inner.zip#gone")
    assert list(tmp_path.iterdir()) == [path]


def test_names_are_unique_and_lead_back_to_their_members(tmp_path):
    files = {"a.txt": "1", "./a.txt": "2", "b": zipped({"c": "3"}), "b#c": "4", "d#e": "5", "d": zipped({"e": "6"})}
    found = summary(read(tmp_path / "a.tar", tarred(files)))
    assert list(found.values()) == list("123456")
    assert {name: member_bytes(str(tmp_path / "a.tar"), name)[1].decode() for name in found} == found


def test_an_encrypted_member_is_named(tmp_path):
    data = bytearray(zipped({"a": "locked", "b": "open"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    assert summary(read(tmp_path / "a.zip", bytes(data))) == {"a": "encrypted", "b": "open"}


@pytest.mark.parametrize("damage", [lambda data: data[:1024], lambda data: data[:1024] + b"?" + data[1025:]])
def test_a_damaged_tar_keeps_its_first_members_and_says_so(tmp_path, damage):
    found = summary(read(tmp_path / "a.tar", damage(tarred({"a": "kept", "b": "lost"}))))
    assert found == {"a": "kept", "": "partly read: damaged: not a whole tar file"}


def test_nesting_ends_at_the_stated_depth(tmp_path):
    data = b"core"
    for _ in range(4):
        data = zipped({"z": data})
    assert summary(read(tmp_path / "a", data)) == {"z#z#z#z": "core"}
    assert summary(read(tmp_path / "a", zipped({"z": data}))) == {"z#z#z#z": "too large: nested over 4 deep"}


def test_bombs_and_crowds_are_refused(tmp_path):
    small_bomb = zipped({"zeros": bytes(30 << 20)})
    crowd = zipped({"a": "b"})[:-22] + struct.pack("<4s28xQ16x4s16x", b"PK\6\6", 200_000, b"PK\6\7")
    for data in (zipped(dict.fromkeys("abc", small_bomb)), tarred(dict.fromkeys("abc", small_bomb), "gz"), crowd):
        with pytest.raises(UnreadableError, match="too large"):
            read(tmp_path / "a", data)


@pytest.mark.parametrize(
    "content",
    [b"text", gzip.compress(b"text"), b"<html>a", MAILBOX.encode(), SLIDES, tarred({"a": bytes(3 << 20)})],
    ids=len,
)
def test_the_digest_is_of_the_stored_bytes(tmp_path, content):
    digest = xxh3_64()
    read(tmp_path / "a", content, digest=digest)
    assert digest.digest() == xxh3_64(content).digest()


def test_the_digest_is_spoiled_if_the_file_changes_under_the_child(tmp_path):
    path, digest, content = tmp_path / "a.pdf", xxh3_64(), pdf(lines("old"))
    path.write_bytes(content)
    pieces = read_file(str(path), digest=digest)
    next(pieces)
    path.unlink()
    list(pieces)
    assert digest.digest() != xxh3_64(content).digest()
