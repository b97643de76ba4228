"""Rankings are those of `Index.search`, and the figures are those of ir_measures and SciPy."""

from itertools import product

import ir_measures
import numpy as np
import pytest
from scipy import stats

from tfidf_cli.evaluation.candidates import smart_family
from tfidf_cli.evaluation.effectiveness import evaluate
from tfidf_cli.evaluation.judgments import Judgments
from tfidf_cli.evaluation.significance import critical_t, paired
from tfidf_cli.evaluation.trial import Trial

THEIR_NAMES = {"nDCG@10": "nDCG@10", "MAP": "AP", "MRR@10": "RR@10", "P@10": "P@10", "recall@100": "R@100"}
KINDS = {"nDCG": "nDCG", "MAP": "AP", "MRR": "RR", "P": "P", "recall": "R"}
THEIR_NAMES |= {f"{ours}@{depth}": f"{theirs}@{depth}" for ours, theirs in KINDS.items() for depth in (1, 3, 37, 2000)}
SCHEMES = ["blend", "bm25", "bm25:k1=0", "bnn.bnn", "lnc.ltc:slope=0.6", "Lnu.ltu", "apc.atc", "ntb.npn:log=e"]
SCHEMES += ["ql", "bm25:feedback=rm3", "blend:feedback=rocchio"]


@pytest.mark.parametrize("chunk", [None, 20])
@pytest.mark.parametrize(("plain", "depth"), [(True, 1000), (False, 7)])
def test_rankings_are_those_of_search(indexes, judgments, chunk, plain, depth):
    index = indexes[chunk]
    trial = Trial(index, judgments, plain)
    for scheme in SCHEMES:
        searched = index.search_many(trial.queries.values(), scheme, depth, plain=plain)
        ranked = list(trial.rankings(scheme, depth))
        assert ranked == [[hit.id for hit in results] for results in searched], scheme


@pytest.mark.parametrize("scheme", ["bm25", "bnn.bnn", "blend"])
def test_every_measure_agrees_with_ir_measures(trial, judgments, scheme):
    searched = trial.index.search_many(trial.queries.values(), scheme, 1000, plain=True)
    # Strictly falling scores, since it breaks ties differently for each measure.
    run = {
        name: {hit.id: -float(hit.rank) for hit in hits}
        for name, hits in zip(trial.queries, searched, strict=True)
        if hits
    }
    assert len(run) < len(trial.queries)
    (result,) = evaluate(trial, [scheme], measures=list(THEIR_NAMES.values()))
    for ours, theirs in THEIR_NAMES.items():
        means, metrics = ir_measures.calc([ir_measures.parse_measure(theirs)], judgments.grades, run)
        values = {metric.query_id: metric.value for metric in metrics}
        assert result.per_query[ours] == pytest.approx([values[name] for name in trial.queries], abs=1e-9)
        assert [result.means[ours]] == pytest.approx(list(means.values()))


@pytest.mark.parametrize("scheme", ["bm25", "blend"])
def test_a_lone_relevant_document_counts_at_any_rank(indexes, scheme):
    ids = {str(hit.rank): hit.id for hit in indexes[20].search("w0 w1 w7", scheme, None)}
    trial = Trial(indexes[20], Judgments(dict.fromkeys(ids, "w0 w1 w7"), {rank: {ids[rank]: 1} for rank in ids}))
    assert len(ids) > 100
    assert evaluate(trial, [scheme])[0].per_query["MAP"] == [1 / int(rank) for rank in ids]


def test_differences_are_from_the_first_scheme_with_a_paired_t_interval(trial):
    first, _, third = evaluate(trial, ["bm25", "lnc.ltc", "nnn.nnn"])
    values, baseline, difference = *np.array([third.per_query["MAP"], first.per_query["MAP"]]), third.differences["MAP"]
    assert first.differences == {}
    assert difference.interval == pytest.approx(tuple(stats.ttest_rel(values, baseline).confidence_interval()))
    assert difference[2:] == (sum(values > baseline), sum(values < baseline), sum(values == baseline))


@pytest.mark.parametrize("freedom", [1, 2, 5, 30, 224, 100_000])
def test_critical_t(freedom):
    assert critical_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-6)


def test_one_query_or_no_change_is_within_noise():
    assert paired([1.0], [0.0]).within_noise
    assert paired([0.1 + 0.2] * 3, [0.3] * 3) == (0, (0, 0), 0, 0, 3)
    assert not paired([0.9, 0.8, 0.9], [0.1, 0.1, 0.2]).within_noise


def test_the_smart_family_has_every_ranking_once(indexes):
    def shape(scheme):
        hits = indexes[None].search("w0 w9 w9 w12 w12 w12 w12 w20 w31 w31 w50", scheme, 12)
        return tuple(round(hit.score / hits[0].score, 7) for hit in hits)

    shapes = set(map(shape, smart_family()))
    assert len(shapes) == len(smart_family()) == 504
    sides = ["".join(letters) for letters in product("nlabL", "ntp", "ncub")]
    assert {shape(".".join(pair)) for pair in list(product(sides, sides))[::7]} <= shapes
