"""Plain text of any size arrives in pieces that can be read again, and a bad file is named."""

import gzip
import os
import subprocess
import sys

import pytest

from tfidf_cli.document import Piece
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.read import is_isolated, page_noun, read_file


def pieces(path, data):
    path.write_bytes(data)
    return list(read_file(str(path)))


def log(lines, end="\n"):
    return "".join(f"{number} réquest was served in good time by the second host{end}" for number in range(lines))


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.pdf", "a.html"])
def test_an_empty_file_has_no_pieces(tmp_path, name):
    assert pieces(tmp_path / name, b"") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_every_way_of_saving_gives_the_same_text(tmp_path, encoding, end):
    text = "Le café est très bon.\n\nÀ bientôt\n"
    data = text.replace("\n", end).encode(encoding)
    assert pieces(tmp_path / "a", data) == pieces(tmp_path / "a.GZ", gzip.compress(data)) == [Piece(text.encode())]


@pytest.mark.parametrize(
    ("encoding", "end", "resumable"), [("utf-8", "\r\n", True), ("utf-8", "\r", False), ("utf-16", "\n", False)]
)
def test_a_large_file_is_cut_at_line_ends(tmp_path, encoding, end, resumable):
    found = pieces(tmp_path / "a.log", log(90_000, end).encode(encoding))
    assert b"".join(piece.text for piece in found) == log(90_000).encode()
    assert [bool(piece.resume_at) for piece in found] == [False, resumable, resumable]
    assert all(int(piece.text.split(maxsplit=1)[0]) + 1 == piece.first_line for piece in found)


def test_a_blank_line_is_the_preferred_cut(tmp_path):
    assert pieces(tmp_path / "a", (log(100) + "\n").encode() * 500)[0].text.endswith(b"\n\n")


@pytest.mark.parametrize(("word", "last"), [("seven77 ", " "), ("日本語", ("日", "本", "語"))])
def test_one_long_line_is_cut_between_words_or_characters(tmp_path, word, last):
    found = pieces(tmp_path / "a", word.encode() * 900_000)
    assert len(found) == 3
    assert b"".join(piece.text for piece in found) == word.encode() * 900_000
    assert all(piece.first_line == 1 and piece.text.decode().endswith(last) for piece in found)


def test_a_grown_log_resumes_as_a_fresh_read_goes_on(tmp_path):
    path, data = tmp_path / "a.log", log(120_000).encode()
    fresh = pieces(path, data)
    for size in (fresh[2].resume_at - 1, fresh[2].resume_at, fresh[2].resume_at + 1, 5_000_001):
        *kept, last = pieces(path, data[:size])
        path.write_bytes(data)
        assert last.resume_at
        assert [*kept, *read_file(str(path), last.resume_at, last.first_line)] == fresh


def test_the_encoding_may_show_late(tmp_path):
    assert pieces(tmp_path / "a", b"plain line\n" * 400_000 + "très tôt".encode())[-1].text.decode().endswith("tôt")


def test_a_gzipped_log_streams_and_is_never_resumed(tmp_path):
    found = pieces(tmp_path / "a.log.gz", gzip.compress(log(50_000).encode(), 1))
    assert [piece.resume_at for piece in found] == [0, 0]


@pytest.mark.parametrize("name", ["a.txt.gz", "a.html.gz"])
def test_a_gzip_bomb_is_refused_before_its_first_piece(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(b"boom " * 200_000) * 2000)
    with pytest.raises(UnreadableError, match="too large"):
        next(read_file(str(tmp_path / name)))


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [("a", b"\x7fELF\0\0", "binary"), ("a.gz", gzip.compress(b"text")[:-6], "damaged")],
)
def test_bad_content_is_named(tmp_path, name, data, reason):
    with pytest.raises(UnreadableError, match=reason):
        pieces(tmp_path / name, data)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no FIFOs here")
@pytest.mark.parametrize("name", ["a.txt", "a.pdf"])
def test_a_missing_file_or_a_fifo_is_named(tmp_path, name):
    with pytest.raises(UnreadableError, match="no such file"):
        list(read_file(str(tmp_path / name)))
    os.mkfifo(tmp_path / name)
    with pytest.raises(UnreadableError, match="not a regular file"):
        list(read_file(str(tmp_path / name)))


def test_formats_are_known_by_name():
    assert all(map(is_isolated, ["a.PDF", "b/a.Docx.gz"]))
    assert not any(map(is_isolated, ["pdf", "a.pdf/b", "a.md", "a.log.gz", "graph.dot", "messages.pot"]))
    nouns = {"a.pdf": "page", "a.odp": "slide", "a.ods.gz": "sheet", "a.mbox": "message", "a.txt": "page"}
    assert {name: page_noun(name) for name in nouns} == nouns


def test_looking_up_a_name_imports_no_parser():
    script = "import sys, tfidf_cli.sources.read as read; read.is_isolated('a.pdf'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {
        "numpy",
        "anydoc",
        "pypdfium2",
        "turbohtml",
        "tarfile",
        "ctypes",
        "python_calamine",
        "olefile",
        "email",
    }


@pytest.mark.parametrize("hole", [8, 9000, 3 << 20])
def test_a_rotated_log_may_start_with_a_hole(tmp_path, hole):
    assert [piece.text for piece in pieces(tmp_path / "a.log", bytes(hole) + b"ERROR okapi\n")] == [b"ERROR okapi\n"]
    with pytest.raises(UnreadableError, match="binary"):
        pieces(tmp_path / "a", bytes(hole) + b"\1CD001\0")


@pytest.mark.parametrize("nuls", [1, 3, 5000])
@pytest.mark.parametrize("before", [b"", b"first line"])
def test_stray_nuls_leave_a_text_a_text(tmp_path, before, nuls):
    (piece,) = pieces(tmp_path / "a.txt", before + bytes(nuls) + b"\nERROR okapi\n")
    assert piece.text.split() == [*before.split(), b"ERROR", b"okapi"]


@pytest.mark.parametrize("data", [b"a label\n" + bytes(9000) + b"\1\2", b"a b\0\0\0\0" * 99, b"a\0\0\0b"])
def test_nuls_mark_a_binary_with_other_controls_or_little_text(tmp_path, data):
    with pytest.raises(UnreadableError, match="binary"):
        pieces(tmp_path / "a", data)
