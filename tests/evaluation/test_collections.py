"""Published figures, reproduced with the commands alone."""

from statistics import fmean

import pytest
from bm25s.stopwords import STOPWORDS_EN


@pytest.fixture
def cranfield(shared):
    return shared / "collections" / "cranfield", "--chunk", "none", "--stopwords", "english", "--language", "porter"


def test_cranfield_maps(tfidf, cranfield):
    report = tfidf("eval", *cranfield, "-s", "lnc.ltc", "-s", "lnc.ltc:slope=0.6", "--json")
    assert [scheme["measures"]["MAP"] for scheme in report["schemes"]] == pytest.approx([0.294, 0.306], abs=0.01)


def test_cranfield_slope_tuned_on_the_odd_queries(tfidf, cranfield):
    """The published best is 0.5. The curve's top is flat, so its peak moves with the stop list and tokenizer."""
    _, even = tfidf("tune", *cranfield, "-s", "lnc.ltc", "--folds", "2", "--json")["folds"]
    assert 0.5 <= float(even["scheme"].removeprefix("lnc.ltc:slope=")) <= 0.7
    assert 1 < even["score"] / even["baseline"] < 1.03


def test_cranfield_published_slopes_on_the_even_queries(tfidf, cranfield):
    schemes = ("-s", "lnc.ltc", "-s", "lnc.ltc:slope=0.5", "-s", "Lnu.ltu:slope=0.3")
    report = tfidf("eval", *cranfield, *schemes, "--per-query", "--json")
    cosine, pivoted, unique = (fmean(query["MAP"] for query in each["per_query"][1::2]) for each in report["schemes"])
    assert pivoted / cosine == pytest.approx(1.01, abs=0.01)
    assert unique == pytest.approx(0.292, abs=0.01)


def test_cranfield_bins(tfidf, cranfield):
    report = tfidf("bias", *cranfield, "-s", "lnc.ltc", "--bins", "14", "--json")
    bins, (scheme,) = report["bins"], report["schemes"]
    assert [each["documents"] for each in bins] == [100] * 14
    shares = [bins[0]["relevant"], scheme["retrieved"][0], bins[-1]["relevant"], scheme["retrieved"][-1]]
    assert shares == pytest.approx([0.066, 0.115, 0.083, 0.044], abs=0.01)
    assert scheme["favours"] == "short"


@pytest.mark.parametrize(
    ("name", "maps"),
    [("cranfield", [0.304, 0.330, 0.261]), ("med", [0.531, 0.619, 0.480]), ("npl", [0.289, 0.279, 0.218])],
)
def test_feedback_and_query_likelihood_agree_with_an_independent_script(tfidf, shared, name, maps):
    options = ("--chunk", "none", "--stopwords", "english", "-s", "bm25", "-s", "bm25:feedback=rm3", "-s", "ql")
    report = tfidf("eval", shared / "collections" / name, *options, "--json")
    assert [scheme["measures"]["MAP"] for scheme in report["schemes"]] == pytest.approx(maps, abs=0.015)


@pytest.mark.parametrize(("name", "ndcg"), [("cranfield", 0.365), ("cacm", 0.509), ("med", 0.696), ("xquad-en", 0.965)])
def test_bm25_agrees_with_bm25s(tfidf, shared, tmp_path, name, ndcg):
    (tmp_path / "stop").write_text("\n".join(STOPWORDS_EN))
    options = ("--chunk", "none", "--stopwords", tmp_path / "stop", "-s", "bm25:k1=1.5,b=0.75", "--json")
    report = tfidf("eval", shared / "collections" / name, *options)
    assert report["schemes"][0]["measures"]["nDCG@10"] == pytest.approx(ndcg, abs=0.015)
