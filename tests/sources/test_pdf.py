"""A PDF gives what its pages show, says which of them it could not read, and has its scans recognized on request."""

import shutil
import struct

import pypdfium2
import pytest
from samples import PICTURE, lines, pdf, read, words, zipped

from tfidf_cli.errors import TfidfError, UnreadableError
from tfidf_cli.sources.ocr import require_ocr
from tfidf_cli.sources.problems import is_only_counted, problem_rank

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.pdf"


def test_pages_bookmarks_and_fields(path):
    data = pdf(lines("intro", "2 Birds"), "", lines("end"), bookmark="(Birds)", info="/Title(Notes)/Author(Ada)")
    (piece,) = read(path, data)
    assert (piece.text, piece.pages) == (b"intro\n\n2 Birds\n\nend\n", ((0, 1), (16, 3)))
    assert [heading.title for heading in piece.headings] == ["2 Birds"]
    assert (piece.format, piece.problem, piece.fields) == ("pdf", "", {"title": ("Notes",), "author": ("Ada",)})


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["COVID-", "19 cases"], "COVID-19 cases"),
        (["Anglo-", "Saxon"], "Anglo-Saxon"),
        (["a night-", "ingale, the Nightingale"], "a nightingale, the Nightingale"),
        (["a by-", "product, a by-product"], "a by-product, a by-product"),
        (["a far-", "flung isle"], "a farflung isle ⟨a far-flung isle⟩"),
        (["a run-of-the-", "mill day"], "a run-of-the-mill day ⟨a run-of-themill day⟩"),
        (["letter, let-", "ter, gar-", "den"], "letter, letter, garden"),
    ],
)
def test_a_hyphen_at_a_line_end_is_settled_by_the_rest_of_the_document(path, written, expected):
    assert words(*read(path, pdf(lines(*written)))).replace("- ", "-") == expected


def test_an_accent_joins_only_a_letter_that_it_is_drawn_over(path):
    content = "BT/F 12 Tf 50 700 Td [(Z)-111(¨)444(urich, caf)-111(´)444(e, gar)-83(¸)416(con `a`)]TJ ET"
    assert words(*read(path, pdf(content))) == "Zürich, café, garçon `a`"


def test_filled_fields_and_notes_are_read(path):
    more = [
        "<</FT/Tx/T(name)/V(Imogen)/Kids[101 0 R]>>",
        "<</Subtype/Widget/Parent 100 0 R/Rect[0 0 9 9]>>",
        "<</Subtype/Widget/FT/Btn/T(box)/V/Off/Rect[0 0 9 9]>>",
        "<</Subtype/Text/Contents(check this)/Rect[0 0 9 9]>>",
    ]
    data = pdf(
        lines("Name:"), annotations="101 0 R 102 0 R 103 0 R", catalog="/AcroForm<</Fields[100 0 R]>>", more=more
    )
    assert words(*read(path, data)) == "Name: Imogen check this"


@pytest.mark.parametrize(
    ("catalog", "problem"),
    [
        ("/AcroForm<</Fields[]/XFA[]>>/NeedsRendering true", "partly read: an XFA form is left out"),
        ("/Names<</EmbeddedFiles<</Names[(a)<</F(a.pdf)>>]>>>>", "partly read: attached documents are left out (1)"),
        ("/Names<</EmbeddedFiles<</Names[(a)<</F(a.joboptions)>>]>>>>", ""),
    ],
)
def test_text_that_is_on_no_page_is_reported(path, catalog, problem):
    (piece,) = read(path, pdf(lines("Please wait"), catalog=catalog))
    assert (words(piece), piece.problem) == ("Please wait", problem)


def test_a_bad_page_title_or_bookmark_costs_only_itself(path):
    (piece,) = read(path, pdf(lines("one"), None, lines("three"), bookmark="<FEFFD83D>", info="/Title<FEFF0041D83D>"))
    assert (words(piece), piece.title, piece.problem) == ("one three", "A", "partly read: 1 of 3 pages are damaged")


def test_scans_are_reported_but_not_blank_pages_or_a_cover(path):
    (piece,) = read(path, pdf(PICTURE + lines("Cover"), "", PICTURE, lines("text"), lines("more")))
    assert piece.problem == "partly read: 1 of 5 pages are scans"
    (piece,) = read(path, pdf(*[PICTURE + lines("Scanned with an app")] * 2))
    assert piece.problem == "partly read: 2 of 2 pages are scans"
    with pytest.raises(UnreadableError, match="no text layer"):
        read(path, pdf(PICTURE))


def picture_of(text):
    """Return the width, height and grey pixels of a picture of one or two lines."""
    page = pypdfium2.PdfDocument(pdf(lines(*text.split("\n"))))[0]
    bitmap = page.render(3, crop=(40, 660, 400, 95), grayscale=True)
    return bitmap.stride, bitmap.height, bytes(bitmap.buffer)


def scan(text):
    width, height, pixels = picture_of(text)
    return f"q 160 0 0 45 50 600 cm BI /W {width} /H {height} /BPC 8 /CS /G /F /AHx ID {pixels.hex()}> EI Q"


@needs_tesseract
def test_ocr_reads_only_the_scanned_pages(path):
    (*pieces,) = read(
        path, pdf(scan("harbour dues"), lines("typed"), scan("second har-\nbour"), lines("end")), ocr=True
    )
    assert words(*pieces) == "harbour dues typed second harbour end"
    assert [number for piece in pieces for _, number in piece.pages] == [1, 2, 3, 4]
    assert pieces[1].first_line == pieces[0].text.count(b"\n") + 1
    assert not any(piece.problem for piece in pieces)


@needs_tesseract
def test_a_picture_is_read_only_with_ocr(tmp_path):
    width, height, pixels = picture_of("harbour dues")
    rows = b"".join(pixels[at : at + width] + bytes(-width % 4) for at in reversed(range(0, len(pixels), width)))
    greys = b"".join(bytes([grey, grey, grey, 0]) for grey in range(256))
    header = struct.pack("<I4xIIiiHH24x", 1078 + len(rows), 1078, 40, width, height, 1, 8)
    picture = b"BM" + header + greys + rows
    with pytest.raises(UnreadableError, match=r"^picture$"):
        read(tmp_path / "photo", picture)
    assert words(*read(tmp_path / "photo", picture, ocr=True)) == "harbour dues"
    # Tesseract would take this for a list of files, and read the one that it names.
    (piece,) = read(tmp_path / "a.zip", zipped({"a.png": f"{tmp_path / 'photo'}\n\1"}), ocr=True)
    assert (piece.text, piece.problem) == (b"", "damaged: not a picture")


def test_without_tesseract_one_line_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TfidfError, match=r"^[^\n]*install [^\n]*[Tt]esseract[^\n]*$"):
        require_ocr()


def test_reasons_that_matter_come_first():
    reasons = ["no text layer", "partly read: x", "encrypted", "damaged: x", "permission denied", "picture", "binary"]
    assert sorted(reasons[3:] + reasons[:3], key=problem_rank)[:5] == reasons[:5]
    assert list(filter(is_only_counted, reasons)) == ["picture", "binary"]
