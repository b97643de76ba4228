"""The terms that text becomes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.errors import InputError

pytestmark = pytest.mark.loops


def terms(text, **settings):
    return Analyzer(**settings).terms(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Running queries.", "run queri"),
        ("ERR_CONN_REFUSED", "err conn refus err_conn_refused"),
        ("parseHttpHeader", "parsehttphead pars http header"),
        ("HTTPServer URLs PDFs", "httpserver http server url pdfs pdf"),
        ("asyncio.wait_for", "asyncio wait for wait_for asyncio.wait_for"),
        ("3.12.1.", "3 12 1 3.12.1"),
        ("C++ and C#, not count++", "c c++ and c c# not count"),
        ("--force-with-lease", "forc with leas forcewithleas"),
        ("Wi-Fi Wi‑Fi wifi 1-2", "wi fi wifi wi fi wifi wifi 1 2 1-2"),
        ("U.S.A. a.py", "u s a usa a py a.py"),
        ("$1,275 1,2 1234,567", "1 1275 275 1 2 1234 567"),
        ("250mg 0xff 9f86", "250mg 250 mg 0xff 9f86"),
        ("2025-06-16T08:30", "2025 06 16 2025-06-16 08 30"),
        (r"a\nowl C:\temp", "a nowl owl c temp emp"),
        ("__init__ ____ ...", "init __init__"),
        ("dev->rx_ring", "dev rx ring rx_ring"),
        ("0xFF utf8", "0xff utf8"),
        ("“max_size”—it’s", "max size max_size it s"),
        ("ｆｕｌｌ certiﬁed", "full certifi"),
        ("Acme™ ok✅ ❤️", "acm ok ✅ ❤"),
        ("接続。次", "接 続 接続 次"),
        ("کتاب كتاب", "كتاب كتاب"),
        ("a" * 128 + " " + "b" * 129 + " " + "c" * 600, "a" * 128),
    ],
)
def test_text_becomes_these_terms(text, expected):
    assert terms(text) == expected.split()


def test_an_accented_word_also_has_the_term_of_its_plain_form():
    assert set(terms("resumes")) < set(terms("résumés"))


def test_language_none_stems_no_script():
    assert terms("running книгами", language=None) == ["running", "книгами"]
    assert terms("running книгами") == ["run", "книг"]


def test_a_stop_word_is_left_out_but_not_the_identifier_that_holds_it():
    assert terms("wait for wait_for", stopwords=["for"]) == ["wait", "wait", "wait_for"]


def test_an_unknown_language_lists_the_known_ones():
    with pytest.raises(InputError, match="french"):
        Analyzer("klingon")


@given(st.text("abXY019_.-,+#\\ \n", max_size=40))
def test_atoms_are_the_runs_of_letters_and_digits(text):
    found = [
        (word.form, text[start:stop]) for word, kind, start, stop in Analyzer().tokens(text.encode()) if kind == "atom"
    ]
    assert found == [(run.lower(), run) for run in re.findall(r"[^\W_]+", text)]


@given(st.binary(max_size=30) | st.text(max_size=30).map(str.encode), st.integers(0, 9), st.integers(0, 9))
def test_any_bytes_give_tokens_that_lie_within_the_range(data, before, after):
    tokenizer, start = Analyzer().new_tokenizer(), min(before, len(data))
    stop = max(len(data) - after, start)
    for token in range(tokenizer.scan(data, start, stop)):
        assert start <= tokenizer.starts[token] < tokenizer.stops[token] <= stop


def test_the_tables_grow_without_losing_a_word():
    words = [f"w{number}" for number in range(5000)] * 2
    assert terms(" ".join(words)) == words
