"""The worked examples of the textbooks and papers, from plain numbers and through the real command."""

import math
from array import array

import numpy as np
import pytest

from tfidf_cli.scoring import bm25
from tfidf_cli.scoring.letters import Weighting, pivoted

pytestmark = pytest.mark.loops

COUNTS = {
    "d1": {"car": 1, "insurance": 1, "rates": 1},
    "d2": {"car": 5, "best": 2, "auto": 1},
    "d3": {"best": 1, "auto": 3, "insurance": 2},
    "d4": {"car": 3, "best": 2, "loan": 4, "rates": 3},
}
SCORES = {
    "nnn.bnn": (2.000, 7.000, 3.000, 5.000),
    "ntn.bnn": (0.426, 0.875, 0.727, 0.625),
    "ntn.ntn": (0.106, 0.109, 0.197, 0.078),
    "ntc.ntc": (0.686, 0.425, 0.516, 0.086),
    "ltc.ltc": (0.686, 0.333, 0.632, 0.114),
    "lnc.ltc": (0.705, 0.455, 0.670, 0.339),
    "anc.atc": (0.705, 0.447, 0.655, 0.331),
    "bnc.btc": (0.705, 0.413, 0.705, 0.358),
}


def weights(weighting, *vector):
    tf_factors, df_factors, normalizer = weighting.vector(*vector)
    return np.multiply(tf_factors, df_factors) / normalizer


def test_four_documents_under_eight_schemes(project):
    project.write({name: "".join(f"{word} " * tf for word, tf in counts.items()) for name, counts in COUNTS.items()})
    project.run("index", ".")
    for scheme, scores in SCORES.items():
        hits = project.json("search", "best car insurance", "--scheme", scheme)["hits"]
        expected = sorted(zip(COUNTS, scores, strict=True), key=lambda pair: -pair[1])
        assert [(hit["id"], round(hit["score"], 3)) for hit in hits] == expected, scheme


def test_best_car_insurance_in_a_million_documents():
    _, query_car, query_insurance = weights(Weighting("ltc"), [1, 1, 1], [50_000, 10_000, 1000], 10**6, 18)
    _, car, insurance = weights(Weighting("lnc"), [1, 1, 2], [5000, 10_000, 1000], 10**6, 28)
    products = [query_car * car, query_insurance * insurance]
    assert np.round([*products, sum(products)], 2).tolist() == [0.27, 0.53, 0.80]


@pytest.mark.parametrize(("letters", "expected"), [("nnn", [165.00, 3.27, 19.74]), ("lnn", [4.95, 3.27, 5.41])])
def test_the_logarithm_damps_repetition(letters, expected):
    vectors = [weights(Weighting(letters), tf, [1] * len(tf), 1, 1) for tf in ([100], [1, 1], [10, 2])]
    assert [round(each @ [1.65, 1.62][: len(each)], 2) for each in vectors] == expected


def test_augmented_tf():
    assert weights(Weighting("ann", a=0.4), [1, 5, 10], [1, 1, 1], 1, 1) == pytest.approx([0.46, 0.7, 1])


def test_pivoted_lengths():
    assert [pivoted(length, 10, 0.75) for length in (5, 10, 20, 40)] == [6.25, 10, 17.5, 32.5]


def test_natural_idf():
    idf = [Weighting("ntn", log="e").df_factor(4_400_000, df) for df in (1, 41_000, 180_000, 4_180_000)]
    assert np.round(idf, 2).tolist() == [15.30, 4.68, 3.20, 0.05]


@pytest.mark.parametrize(("letters", "expected"), [("ntn", [17.2, 39.8]), ("ltn", [13.0, 15.5])])
def test_long_release_notes_beat_a_short_page_without_normalization(letters, expected):
    weighting = Weighting(letters, log="e")
    scores = [weights(weighting, tf, [41_000, 180_000], 4_400_000, 1).sum() for tf in ([3, 1], [1, 11])]
    assert scores == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("mean_length", [200, 1000, 3190])
def test_the_short_page_wins_under_bm25(mean_length):
    idf = np.array([bm25.idf(4_400_000, df) for df in (41_000, 180_000)])
    scorer = bm25.Saturation(1.2, 0.75, memoryview(array("I", [180, 6200])), mean_length)
    page, notes = (idf @ [scorer.weight(tf, chunk) for tf in tfs] for chunk, tfs in enumerate([(3, 1), (1, 11)]))
    assert page > notes
    assert idf[0] == pytest.approx(math.log(1 + (4_400_000 - 41_000 + 0.5) / 41_000.5))
