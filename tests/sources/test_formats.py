"""Each reader gives what a person sees, with its title, headings and pages."""

import io
import json
import struct
import zipfile

import pytest

from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources.formats.powerpoint97 import slide_passages
from tfidf_cli.sources.layout import Passage, lay_out
from tfidf_cli.sources.read import read_file

OOXML = "http://schemas.openxmlformats.org"
LINK_KINDS = f"{OOXML}/officeDocument/2006/relationships"
CORE = '<core xmlns="http://purl.org/dc/elements/1.1/"><title>Annual report</title><creator>Ada</creator></core>'


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        pieces = list(read_file(str(tmp_path / name)))
        for piece in pieces:
            assert all(piece.text[at:].startswith(title.split()[0].encode()) for at, _, title in piece.headings)
        return pieces

    return read


def words(piece):
    return " ".join(piece.text.decode().split())


def outline(piece):
    return [(level, title) for _, level, title in piece.headings]


def by_page(piece):
    ends = [at for at, _ in piece.pages[1:]] + [None]
    return {
        number: " ".join(piece.text[at:end].decode().split())
        for (at, number), end in zip(piece.pages, ends, strict=True)
    }


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def links(*targets):
    items = (
        f'<Relationship Id="r{n}" Type="{LINK_KINDS}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets)
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{"".join(items)}</Relationships>'


def package(main, parts):
    return zipped({"_rels/.rels": links(("officeDocument", main)), "docProps/core.xml": CORE, **parts})


def docx(body):
    space = f'xmlns="{OOXML}/wordprocessingml/2006/main"'
    parts = {
        "word/document.xml": f"<document {space}><body>{body}</body></document>",
        "word/_rels/document.xml.rels": links(("header", "header1.xml"), ("header", "/word/header1.xml")),
        "word/header1.xml": f"<hdr {space}><p><r><t>Confi</t></r><r><t>dential</t></r></p></hdr>",
    }
    return package("word/document.xml", parts)


def opendocument(body):
    names = {"o": "office", "t": "text", "b": "table", "d": "drawing", "s": "presentation"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in names.items())
    return zipped({"content.xml": f"<o:document-content {spaces}><o:body>{body}</o:body></o:document-content>"})


def test_html_keeps_each_word_on_its_source_line(read):
    (piece,) = read(
        "a.html",
        "<title>The  page</title><style>\r\np {}</style><!-- hidden\r\n-->\r\n"
        '<h2 class="a>b"\r\n>Caf&eacute; <em>menu</em><a>¶</a></h2><p>un<b>believ</b>able</p><p>a&#10;b\rc\r\n'
        '<script src="x"/>after<script>"<p>no</p>"\r\n</script><template><p>no</p></template><td>1<td>2<br>3',
    )
    lines = [" ".join(line.split()) for line in piece.text.decode().split("\n")]
    assert lines == ["The page", "", "", "", "Café menu¶ unbelievable a b c", "after", "1 2 3"]
    assert (piece.title, outline(piece)) == ("The page", [(2, "Café menu")])


def test_large_html_streams_with_true_lines(read):
    pieces = read("a.htm", "".join(f"<h3\n>line{2 * n + 2}</h3>{'filler ' * 150}\n" for n in range(5000)))
    assert len(pieces) > 1
    assert sum(len(piece.headings) for piece in pieces) == 5000
    for piece in pieces:
        at, _, title = piece.headings[-1]
        assert title == f"line{piece.first_line + piece.text.count(10, 0, at)}"


def test_html_needs_no_child_process_and_refuses_an_endless_token(read, monkeypatch):
    monkeypatch.setattr("subprocess.Popen", None)
    monkeypatch.setattr("tfidf_cli.sources.streams.MAX_DOCUMENT_BYTES", 3 << 20)
    assert words(*read("a.html", "<p>seen" + f"<!--{'unseen ' * 1000}-->" * 1000)) == "seen"
    with pytest.raises(UnreadableError, match="too large"):
        read("a.html", "<p>seen<!--" + "unseen " * 1_000_000)


def test_deeply_nested_html_is_read(read):
    assert words(*read("a.html", "<div>" * 100_000 + "core")) == "core"


def test_word_has_its_title_and_its_header_once(read):
    (piece,) = read("a.docx", docx("<p><r><t>one</t></r></p><p><r><t>two</t></r></p>"))
    assert (piece.title, piece.text) == ("Annual report", b"one\n\ntwo\n\nConfidential\n")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.doc", r"{\rtf1\ansi exported}"),
        ("a.rtf", r"{\rtf1\ansi{\headerf\pard exported\par}}"),
        ("a.doc", "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>exported</p>"),
        ("a.xls", "<table><tr><td>exported</table>"),
    ],
)
def test_the_content_tells_an_office_format(read, name, content):
    assert words(*read(name, content)) == "exported"


def test_slides_come_in_the_order_of_the_show_with_their_notes(read):
    def slide(**shapes):
        tree = "".join(
            f'<sp><a><b><ph type="{role}"/></b></a><p><t>{text}</t></p></sp>' for role, text in shapes.items()
        )
        return f"<sld><cSld><spTree>{tree}</spTree></cSld></sld>"

    parts = {
        "ppt/show.xml": f'<a xmlns:r="{LINK_KINDS}"><list><sldId id="9" r:id="r1"/><sldId r:id="r0"/></list></a>',
        "ppt/_rels/show.xml.rels": links(("slide", "slides/1.xml"), ("slide", "slides/2.xml")),
        "ppt/slides/1.xml": slide(body="point", title="Closing", sldNum="2"),
        "ppt/slides/2.xml": slide(ctrTitle="Opening"),
        "ppt/slides/_rels/2.xml.rels": links(("notesSlide", "../notes.xml")),
        "ppt/notes.xml": slide(body="smile"),
    }
    (piece,) = read("a.pptx", package("ppt/show.xml", parts))
    assert by_page(piece) == {1: "Opening smile", 2: "Closing point"}
    assert outline(piece) == [(1, "Opening"), (1, "Closing")]


def test_old_slides_are_read_as_last_saved():
    stream = bytearray(8)

    def record(kind, body, options=0):
        return struct.pack("<HHI", options, kind, len(body)) + body

    def append(data):
        stream.extend(data)
        return len(stream) - len(data)

    def text(words, role=1):
        return record(0x0F9F, struct.pack("<I", role)) + record(0x0FA0, words.encode("utf-16-le"))

    def entry(object_id, slide_id):
        return record(0x03F3, struct.pack("<5I", object_id, 0, 0, slide_id, 0))

    def save(previous, first_id, *objects):
        offsets = [append(record(0, body, 0xF)) for body in objects]
        directory = append(
            record(0x1772, struct.pack(f"<{len(offsets) + 1}I", len(offsets) << 20 | first_id, *offsets))
        )
        return append(record(0x0FF5, struct.pack("<5I", 0, 0, previous, directory, 1)))

    slides = record(0x0FF0, entry(3, 256) + text("Opening", role=0) + entry(2, 257), 0x0F)
    notes = record(0x03F1, struct.pack("<I", 256)) + text("smile")
    first = save(0, 1, slides + record(0x0FF0, entry(4, 256), 0x2F), text("draft"), text("point"), notes)
    last = save(first, 2, text("final"))
    (piece,) = lay_out(slide_passages(bytes(stream), last))
    assert (by_page(piece), outline(piece)) == ({1: "Opening point smile", 2: "final"}, [(1, "Opening")])


def test_sheets_keep_their_numbers_and_names(read):
    space = f'xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{LINK_KINDS}"'
    sheets = '<sheet name="Chart" sheetId="1" r:id="r0"/><sheet name="Costs" sheetId="2" r:id="r1"/>'
    cells = '<c r="A1" t="inlineStr"><is><t>rent</t></is></c><c r="B1"><v>1200</v></c><c r="D1"><v>0.1</v></c>'
    parts = {
        "xl/workbook.xml": f"<workbook {space}><sheets>{sheets}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": links(("chartsheet", "chartsheets/1.xml"), ("worksheet", "worksheets/2.xml")),
        "xl/chartsheets/1.xml": f"<chartsheet {space}><sheetViews/></chartsheet>",
        "xl/worksheets/2.xml": f'<worksheet {space}><sheetData><row r="1">{cells}</row></sheetData></worksheet>',
        "xl/worksheets/_rels/2.xml.rels": links(("comments", "../comments.xml")),
        "xl/comments.xml": "<comments><comment><text><r><t>too high</t></r></text></comment></comments>",
    }
    (piece,) = read("a.xlsx", package("xl/workbook.xml", parts))
    assert (by_page(piece), outline(piece)) == ({2: "Costs rent 1200 0.1 too high"}, [(1, "Costs")])


def test_opendocument_text_sets_notes_aside_and_omits_deletions(read):
    body = (
        '<t:tracked-changes><t:p>deleted</t:p></t:tracked-changes><t:h t:outline-level="2">Part</t:h>'
        "<t:p>one<t:note><t:note-citation>1</t:note-citation><t:p>aside</t:p></t:note><t:s/>t<t:span>w</t:span>o</t:p>"
    )
    (piece,) = read("a.odt", opendocument(f"<o:text>{body}</o:text>"))
    assert (piece.text, outline(piece)) == (b"Part\n\none two\n\naside\n", [(2, "Part")])


def test_a_damaged_manifest_or_style_sheet_leaves_an_opendocument_text_readable(read):
    with zipfile.ZipFile(io.BytesIO(opendocument("<o:text><t:p>Dear all</t:p></o:text>"))) as package:
        parts = {"content.xml": package.read("content.xml"), "META-INF/manifest.xml": "<a:b/>", "styles.xml": "<"}
    assert words(*read("a.odt", zipped(parts))) == "Dear all"


def test_opendocument_slides_and_sheets(read):
    pages = '<d:page/><d:page><t:p>point</t:p><d:frame s:class="title"><t:p>Plan</t:p></d:frame></d:page>'
    assert by_page(*read("a.odp", opendocument(f"<o:presentation>{pages}</o:presentation>"))) == {2: "Plan point"}
    row = '<b:table-row b:number-rows-repeated="1000000"><b:table-cell><t:p>rent</t:p></b:table-cell></b:table-row>'
    tables = f'<b:table b:name="Blank"/><b:table b:name="Costs">{row}</b:table>'
    assert by_page(*read("a.ods", opendocument(f"<o:spreadsheet>{tables}</o:spreadsheet>"))) == {2: "Costs rent"}


def test_a_notebook_gives_cells_and_one_form_of_each_output(read):
    outputs = [
        {"data": {"text/plain": "42", "text/html": "<b>42</b>"}},
        {"data": {"text/plain": "<Figure size 640x480>", "image/png": "iVBOR"}},
        {"data": {"text/plain": "<HTML object>", "text/html": ["<p>shown</p>"]}},
        {"traceback": ["\x1b[31mKeyError\x1b[0m"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Study\n", "```\n# comment\n```\n## Method"]},
        {"cell_type": "code", "source": "# code", "outputs": outputs},
    ]
    (piece,) = read("a.ipynb", json.dumps({"cells": cells}))
    assert words(piece) == "Study ``` # comment ``` Method # code 42 shown KeyError"
    assert (piece.title, outline(piece)) == ("Study", [(1, "Study"), (2, "Method")])


def test_a_long_passage_is_cut_and_stays_on_its_page():
    pieces = list(lay_out([Passage("a row\n" * 800_000, page=7)], "Untitled"))
    assert [(piece.title, piece.pages) for piece in pieces] == [("", ((0, 7),))] * 3
    assert b"".join(piece.text for piece in pieces) == b"a row\n" * 800_000


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("a.docx", lambda: zipped({"word/document.xml": bytes(70 << 20)}), "too large: unpacks"),
        ("a.docx", lambda: docx("<tbl><tr><tc>" * 5000 + "</tc></tr></tbl>" * 5000), "too large: nested"),
        ("a.odt", lambda: opendocument(f"<o:text>{'<a>' * 50_000}{'</a>' * 50_000}</o:text>"), "too large: nested"),
        ("a.ipynb", lambda: "[" * 100_000, "too large: nested"),
        ("a.ipynb", lambda: "[]", "damaged: not a notebook"),
        ("a.epub", lambda: zipped({"META-INF/encryption.xml": '<a><CipherReference URI="1.xhtml"/></a>'}), "encrypted"),
        *(
            (f"a.{suffix}", lambda: "\1junk", "damaged")
            for suffix in ("pdf", "doc", "ppt", "pptx", "xls", "odt", "epub")
        ),
        *((f"a.{suffix}", lambda: b"\0\1", "binary") for suffix in ("html", "eml")),
    ],
)
def test_an_unreadable_file_is_named(read, name, make, reason):
    with pytest.raises(UnreadableError, match=f"^{reason}"):
        read(name, make())


def test_html_sets_ruby_text_aside_and_gives_its_properties(read):
    head = '<TITLE>a <T> &amp; b</TITLE><meta content="Ren&eacute;e" name=author>\n'
    (piece,) = read("a.html", head + "<ruby>図<rt>と</rt>書<rt>しょ<rb>館</ruby>へ<p a=b'c>1 < 2<![CDATA[<x>]]>")
    assert words(piece) == "a <T> & b 図書館へ 1 < 2<x> ⟨と しょ⟩"
    assert piece.fields == {"title": ("a <T> & b",), "author": ("Renée",)}


def test_word_keeps_no_break_hyphens_and_the_rows_of_forms(read):
    row = "<tr><tc><p><r><t>3</t><noBreakHyphen/><t>5</t></r></p></tc></tr>"
    control = '<sdt><sdtPr><alias val="rows"/></sdtPr><sdtContent>{}</sdtContent></sdt>'
    (piece,) = read("a.docx", docx(f"<tbl>{control.format(control.format(row))}</tbl>"))
    assert words(piece) == "3-5 Confidential"
    assert piece.fields == {"title": ("Annual report",), "author": ("Ada",)}


def test_rtf_gives_its_properties_in_its_code_page(read):
    (piece,) = read("a.rtf", r"{\rtf1\ansi\ansicpg1251{\info{\title \'ec\'e8\'f0}{\author Ada}}body}")
    assert (words(piece), piece.fields) == ("body", {"title": ("мир",), "author": ("Ada",)})


def workbook(*sheets, number_format=10):
    space = f'xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{LINK_KINDS}"'
    states = ["visible"] + ["hidden"] * (len(sheets) - 1)
    names = "".join(
        f'<sheet name="S{n}" sheetId="{n + 1}" state="{state}" r:id="r{n}"/>' for n, state in enumerate(states)
    )
    styles = f'<xf numFmtId="0"/><xf numFmtId="{number_format}"/>'
    sheet_links = [("worksheet", f"worksheets/{n}.xml") for n in range(len(sheets))]
    parts = {
        "xl/workbook.xml": f"<workbook {space}><sheets>{names}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": links(*sheet_links, ("styles", "styles.xml")),
        "xl/styles.xml": f"<styleSheet {space}><cellXfs>{styles}</cellXfs></styleSheet>",
    }
    for n, rows in enumerate(sheets):
        parts[f"xl/worksheets/{n}.xml"] = f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>"
    return package("xl/workbook.xml", parts)


SHARE = '<row r="1" hidden="1"><c r="A1" s="1"><v>0.185</v></c></row>'


@pytest.mark.parametrize("odd", ['<c t="n"><v>abc</v></c>', '<c t="s"><v>99</v></c>', '<c r="XFD1048576"/>'])
@pytest.mark.parametrize(("number_format", "shown"), [(10, "18.50%"), (0, "0.185")])
def test_cells_are_read_as_shown_beside_an_odd_one(read, odd, number_format, shown):
    data = workbook(f"{SHARE}<row>{odd}</row>", number_format=number_format)
    assert by_page(*read("a.xlsx", data)) == {1: f"S0 {shown}"}


def test_errors_and_truth_values_are_read_as_shown(read):
    data = workbook('<row><c t="e"><v>#DIV/0!</v></c><c t="b"><v>1</v></c></row>', number_format=0)
    assert by_page(*read("a.xlsx", data)) == {1: "S0 #DIV/0! TRUE"}


def test_a_damaged_sheet_is_named_and_costs_only_itself(read):
    (piece,) = read("a.xlsx", workbook("<row><c><v>a & b</v></c></row>", SHARE))
    assert by_page(piece) == {2: "S1 18.50%"}
    assert piece.problem.startswith("damaged: sheet 1")


def test_epub_chapters_are_read_in_order_however_loose_their_markup(read):
    items = '<item id="a" href="a.xhtml"/><item id="b" href="b%20c.xhtml"/><itemref idref="b"/><itemref idref="a"/>'
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="O/book.opf"/></container>',
        "O/book.opf": f"<package><title>Salt & sea</title><creator>Ada</creator>{items}</package>",
        "O/b c.xhtml": "<title>Salt</title><h1>One</h1><p>AT&T<br>na&iuml;ve",
        "O/a.xhtml": "<title/><h2>Part\n <i>two</i></h2><dl><dt>term<dd>sense",
    }
    (piece,) = read("a.epub", zipped(parts))
    assert (words(piece), outline(piece)) == (
        "Salt & sea One AT&T naïve Part two term sense",
        [(1, "One"), (2, "Part two")],
    )
    assert piece.fields == {"title": ("Salt & sea",), "author": ("Ada",)}


def test_a_notebooks_title_and_headings_leave_out_link_targets(read):
    (piece,) = read("a.ipynb", '{"cells": [{"cell_type": "markdown", "source": "# The [wiring guide](w.html)"}]}')
    assert (piece.title, outline(piece)) == ("The wiring guide", [(1, "The wiring guide")])
    assert b"w.html" in piece.text
