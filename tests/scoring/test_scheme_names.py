"""Schemes print the way they parse, and a bad one is refused with the right choices."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfidf_cli.errors import SchemeError
from tfidf_cli.scoring.scheme import parse_scheme


@pytest.mark.parametrize(
    "name",
    [
        "lnc.ltc",
        "Lnu.ltu",
        "lnc.ltc:slope=0.6",
        "ntn.bnn:log=e",
        "ntn.bnn:log=2,idf=plus-one",
        "bm25:k1=0.9,b=0",
        "ql:mu=500,feedback=rm3,fb_docs=5",
    ],
)
def test_a_scheme_prints_as_it_was_written(name):
    assert str(parse_scheme(name)) == name


@pytest.mark.parametrize(("old", "new"), [("tfc.nfx", "ntc.atn"), ("txc.txx", "nnc.nnn"), ("tpc.npc", "npc.apc")])
def test_the_letters_of_1988_are_translated_whole(old, new):
    scheme = parse_scheme(old)
    assert (scheme.name, scheme.parameters, scheme.translated_from) == (new, parse_scheme(new).parameters, old)


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("tfidf", "bm25"),
        ("lnc", "lnc.ltc"),
        ("qnc.ltc", "n, l, a, b, L"),
        ("lnc.lqc", "n, t, p"),
        ("lnq.ltc", "n, c, u, b"),
        ("lfc.ltc", "b, t, n"),
        ("lnc.ltc:k1=1", "slope"),
        ("bm25:slope=1", "k1, b"),
        ("lnc.ltc:log=3", "10, e, 2"),
        ("lnc.ltc:idf=odd", "plus-one"),
        ("lnc.ltc:slope=nan", "0 to 1"),
        ("bm25:b=2", "0 to 1"),
        ("bm25:b", "0 to 1"),
        ("bm25:b=1,b=0", "once"),
        ("scheme", "blend, bm25, ql"),
        ("ql:feedback=rm1", "rm3, rocchio"),
        ("bm25:fb_docs=3", "feedback=rm3"),
    ],
)
def test_a_bad_scheme_is_refused_with_the_choices(name, choices):
    with pytest.raises(SchemeError) as caught:
        parse_scheme(name)
    assert choices in caught.value.advice


@given(st.text() | st.from_regex(r"(bm25|lnc\.ltc):(b|slope|pivot|k1)=[0-9]\.?[0-9]{0,20}(e-[0-9])?", fullmatch=True))
def test_any_text_is_refused_or_prints_as_the_same_scheme(text):
    try:
        scheme = parse_scheme(text)
    except SchemeError:
        return
    assert parse_scheme(scheme.name)[:4] == scheme[:4]
