"""The terms that text becomes."""

import pytest

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.errors import InputError


def terms(text, **settings):
    return [token.term for token in Analyzer(**settings).tokens(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Running queries.", "run queri"),
        ("ERR_CONN_REFUSED", "err_conn_refused err conn refus"),
        ("parseHttpHeader", "parsehttphead pars http header"),
        ("HTTPServer URLs", "httpserver http server url"),
        ("asyncio.wait_for", "asyncio.wait_for wait_for asyncio wait for"),
        ("3.12.1.", "3.12.1 3 12 1"),
        ("C++ and C#, not count++", "c++ c and c# c not count"),
        ("--force-with-lease", "force-with-lease forc with leas"),
        ("__init__ ____ ...", "__init__ init"),
        ("dev->rx_ring", "dev rx_ring rx ring"),
        ("0xFF utf8", "0xff utf8"),
        ("“max_size”—it’s", "max_size max size it s"),
        ("ｆｕｌｌ certiﬁed", "full certifi"),
        ("Acme™", "acm"),
        ("接続", "接続 接 続"),
        ("a" * 128 + " " + "b" * 129, "a" * 128),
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
    assert terms("wait for wait_for", stopwords=["for"]) == ["wait", "wait_for", "wait"]


def test_an_unknown_language_lists_the_known_ones():
    with pytest.raises(InputError, match="french"):
        Analyzer("klingon")
