"""Real files of every format, from ../shared, hold the phrases that its table lists."""

import gzip
from pathlib import Path

import pytest

from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.read import read_file

FOLDER = Path(__file__).parents[3] / "shared" / "formats"
if not FOLDER.is_dir():
    pytest.skip("../shared/formats is absent", allow_module_level=True)
ROWS = [line.split("\t")[:2] for line in (FOLDER / "expected.tsv").read_text("utf-8").splitlines()[1:]]


def outcome(path):
    try:
        return " ".join(b"".join(piece.text for piece in read_file(str(path))).decode().split())
    except UnreadableError as error:
        return f"SKIP:{error.cause}"


@pytest.mark.parametrize(("name", "phrase"), ROWS)
def test_the_phrase_is_found_packed_or_not(name, phrase, tmp_path):
    text = outcome(FOLDER / name)
    assert phrase in text
    packed = tmp_path / f"{Path(name).name.upper()}.gz"
    packed.write_bytes(gzip.compress((FOLDER / name).read_bytes(), 1))
    assert outcome(packed) == text


@pytest.mark.parametrize(
    ("name", "phrase", "count"),
    [
        ("pdf/hyphenated.pdf", "takimata", 2),
        ("pdf/hyphenated.pdf", " mata", 0),
        ("docx/various.docx", "Here is a text box", 1),
        ("doc/various.doc", "Here is a text box", 1),
        ("doc/various.doc", "This is the footer text", 1),
        ("doc/various.doc", "This is a footnote", 1),
        ("rtf/various.rtf", "This is the header text", 1),
        ("docx/text-box.docx", "text box in the header", 1),
        ("docx/tracked-changes.docx", "bibendum", 0),
        ("html/script-in-body.html", "cool script", 0),
        ("ipynb/v4.ipynb", "iVBOR", 0),
        ("ipynb/v3.ipynb", "iVBOR", 0),
    ],
)
def test_text_occurs_as_often_as_it_is_seen(name, phrase, count):
    assert outcome(FOLDER / name).count(phrase) == count


def test_pages_are_numbered():
    (piece,) = read_file(str(FOLDER / "pdf/four-pages.pdf"))
    assert [number for _, number in piece.pages] == [1, 2, 3, 4]


@pytest.mark.parametrize("name", sorted({name for name, _ in ROWS if name.startswith(("doc", "ppt", "xls", "od"))}))
def test_a_file_cut_short_is_named(name, tmp_path):
    (tmp_path / Path(name).name).write_bytes((FOLDER / name).read_bytes()[:700])
    assert outcome(tmp_path / Path(name).name).startswith("SKIP:damaged")
