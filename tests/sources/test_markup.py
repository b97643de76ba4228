"""Markup reads as it is seen, every word keeps its line, and code is left alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfidf_cli.document import Piece
from tfidf_cli.sources.markup import readable

MANUAL = ".TH TOOL 1\n"


def seen(name, text):
    (piece,) = readable([Piece(text.encode())], name)
    return piece.text.decode()


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "Read the [wiring guide](w_(1).html) first.\nNext", "Read the wiring guide first. ⟨w_(1).html⟩\nNext"),
        ("a.MD.gz", "the [wiring\nguide](a%20b.pdf) first", "the wiring\nguide first ⟨a b.pdf⟩"),
        ("a.md", "see [`f(x)`][api] and [![build](b.svg)](ci) now", "see [`f(x)`] and build now ⟨api b.svg ci⟩"),
        ("a.md", "the [[Roof plan|roof]] leaks[^1] here", "the roof leaks here ⟨Roof plan ^1⟩"),
        ("a.md", "この[図書](u)館", "この図書館 ⟨u⟩"),
        ("a.md", 'the <b>red</b> <a\nhref="v.html">valve</a><br/>shut', 'the red  ⟨a⟩\nvalve shut ⟨href="v.html"⟩'),
        ("a.md", "**un**founded, re*open*, **bold** 2*3*4", "unfounded, reopen, **bold** 2*3*4"),
        ("a.md", "width*height*depth", "widthheightdepth ⟨width height depth⟩"),
        ("a.md", r"caf&eacute;&nbsp;a&#10;b max\_size ?a&copy=1", "café a b max_size ?a&copy=1"),
        ("a.md", "<ruby>図<rp>(</rp><rt>と</rt><rp>)</rp>書</ruby>", "図書 ⟨ruby と⟩"),
        ("a.md", "- item\n\n    Then [this](u) too", "- item\n\n    Then this too ⟨u⟩"),
        ("a.org", "the [[https://x.org][wiring guide]] first", "the wiring guide first ⟨https://x.org⟩"),
        (
            "a.wiki",
            "two [[Bus (road)|bus]]es<ref>Ng</ref> and [http://x '''a''' car]",
            "two buses and a car ⟨Bus (road) ref Ng http://x⟩",
        ),
        ("a.rst", "the `wiring guide <https://x.org>`_ first", "the wiring guide first ⟨https://x.org⟩"),
        ("a.adoc", "the https://x.org[wiring guide] first", "the wiring guide first ⟨https://x.org⟩"),
        ("a.xml", "<name>Malm&#246;</name><by>A&amp;B</by>", "<name>Malmö</name><by>A&B</by>"),
        ("a.xml", '<p>the <term id="t">red</term> valve</p>', '<p>the red valve</p> ⟨term id="t"⟩'),
        (
            "a.svg",
            '<text><tspan>Load</tspan><tspan dy="9">test</tspan></text>',
            '<text>Load test</text> ⟨tspan tspan dy="9"⟩',
        ),
        ("a.json", r'"K\u00f6ln \ud83d\ude00 a\u000ab \\u00f6 \u0022"', r'"Köln 😀 a b \\u00f6 \u0022"'),
        ("a.log", "GET /K%C3%B6ln%2Fa%20b 100%de %20s %E9", "GET /Köln/a b 100%de %20s %E9"),
        ("a.bib", r"Sch{\"a}fer, Erd\H{o}s, Gau\ss{} Mart{\'\i}n \c ca", "Schäfer, Erdős, Gauß Martín ça"),
        ("a.bib", r"title = {{B}ayesian {\O}rsted}, \'{E}cole", "title = {Bayesian Ørsted}, École"),
        (
            "a.tex",
            r"a \emph{red}~\cite{k} hy\-phen\\ \item \begin{x}y",
            r"a {red}~ hyphen\\ \item \begin{x}y ⟨\cite{k}⟩",
        ),
        ("a.srt", "1\n00:00:01,000 --> 00:00:03,000\n{\\an8}<i>We</i> left\n\n42\n", "\n\nWe left\n\n42\n"),
        ("a.vtt", "00:01.000 --> 00:03.000 line:0\n<v Ann>We <00:02.000><c.red>left</c>", "\nWe left ⟨Ann⟩"),
        ("a.ass", r"Dialogue: 0,0:00:01.00,0:00:03.00,Main,,0,0,0,,We,\Nleft", "We, left"),
        ("a.1", MANUAL + 'Use \\fB\\-\\-all\\fR\n.BR ls (1)\n.TP 4\n.B "K\\(:oln"', "TOOL 1\nUse --all\nls(1)\n\nKöln"),
        ("a.3pm", ".Dd May\n.Op Fl v Ar file\nit\\*(Aqs \\[u00E9]", "May\n-v file\nit's é"),
        ("a.md", "## [1.2](https://x.org) fixes", "## 1.2 fixes ⟨https://x.org⟩"),
        ("a.rst", "the :ref:`wiring guide <wires>` first", "the `wiring guide` first ⟨ref wires⟩"),
        ("a.org", "red[fn:1] valve\n[fn:1] Note", "red valve ⟨fn:1⟩\n[fn:1] Note"),
        ("a.wiki", "a {{lang|fr|bon}}{{cite web|url=x}} mot", "a bon mot ⟨lang|fr cite web|url=x⟩"),
        ("a.tex", r"a \textcolor{red}{hot} {\large pan}", r"a {hot} {pan} ⟨\textcolor{red}⟩"),
        ("a.fodt", "un<text:span>found</text:span>ed", "unfounded ⟨text:span⟩"),
        ("a.json", r'"one\ntwo C:\\new"', r'"one two C:\\new"'),
        ("talk", "WEBVTT\n\n3f2a-1\n00:01.000 --> 00:03.000\nWe left", "WEBVTT\n\n ⟨3f2a-1⟩\n\nWe left"),
        ("tool.1.in", '.\\" Licence\n' + MANUAL + "\\fBall\\fR", " ⟨Licence⟩\nTOOL 1\nall"),
        ("8f3a1c07", "%!PS\n10 20 moveto(Plan)show", " \n Plan "),
        ("a.eps", "%!PS\n%%Title: Plan\n10 20 moveto(Caf\\351 \\(1\\))show", " \n Plan\n Café (1) "),
    ],
)
def test_markup_reads_as_it_is_seen(name, text, expected):
    assert seen(name, text) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", 'x = a[i](b) + "\\u00f6 a%20b &amp; <b>x</b>"'),
        ("md", "[a](b)"),
        ("syslog.1", ".B is a file\nC:\\fB"),
        ("a.md", "```html\n<b>[a](b)</b>\n\n&amp;\n```\n~~~\n[a](b)\n~~~\n`<b>` and ``a ` [a](b)``"),
        ("a.md", "Run:\n\n    x = [a](b)\n    <b>"),
        ("a.md", "List<String> and calls[0](x), *.py or *.txt"),
        ("a.md", "---\nurl: a%20b\n---\n"),
        ("a.org", "#+BEGIN_SRC sh\n[[a][b]]\n#+END_SRC"),
        ("a.tex", '\\begin{verbatim}\\"a\\end{verbatim} \\verb|\\ss|'),
    ],
)
def test_code_stays_as_it_is_written(name, text):
    assert seen(name, text) == text


BITS = [*"[]()<>{}`*~\\\n\n |#&%;.\"'=!é図ab", "](", "[[", "]]", "```", "<b>", "</b>", "<a ", "<rt>", "<ref>", "</ref>"]
BITS += [
    "&#10;",
    "a%0A",
    "\\u000a",
    "\\cite{",
    "\\(",
    "\\f",
    "\n.B ",
    "\n.TP ",
    "1\n0:1 --> 0:2",
    ">`_",
    "http://x",
    "    ",
]


@settings(max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(BITS), max_size=30).map("".join))
def test_any_text_keeps_its_lines_and_stays_utf8(text):
    for suffix in ("md", "org", "wiki", "rst", "adoc", "xml", "srt", "json", "tex", "1", "ps"):
        assert seen(f"a.{suffix}", MANUAL + text).count("\n") == text.count("\n") + 1


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("a.md", "## The [wiring guide](https://x.org) now ##"),
        ("a.md", "The [wiring guide](https://x.org) now\n==="),
        ("a.rst", "The `wiring guide <https://x.org>`_ now\n" + "=" * 39),
        ("a.adoc", "== The https://x.org[wiring guide] now"),
    ],
)
def test_a_heading_is_named_and_found_without_its_links_target(project, name, heading):
    (hit,) = project.index({name: f"{heading}\n\nDrill here.\n"}).search('"guide now"')
    assert hit.heading == "The wiring guide now"


def test_a_phrase_is_found_through_a_link_and_its_target_on_its_line(project):
    index = project.index({"a.md": "# Notes\n\nRead the [wiring guide](Roof%20Survey.pdf) before you drill.\n"})
    assert [(hit.id, hit.line) for query in ('"guide before you"', "survey") for hit in index.search(query)] == [
        ("a.md", 3)
    ] * 2
