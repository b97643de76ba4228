"""Tuning never scores a choice on the queries that made it, and the bias analysis finds a bias that was planted."""

from types import SimpleNamespace

import numpy as np
import pytest

from tfidf_cli import Index, TfidfError
from tfidf_cli.evaluation.bias import length_bias
from tfidf_cli.evaluation.candidates import sweeps
from tfidf_cli.evaluation.effectiveness import evaluate
from tfidf_cli.evaluation.judgments import Judgments
from tfidf_cli.evaluation.trial import Trial
from tfidf_cli.evaluation.tuning import tune
from tfidf_cli.scoring import blend, bm25
from tfidf_cli.scoring import scheme as scheme_module
from tfidf_cli.scoring.scheme import parse_scheme


def test_each_query_is_scored_under_a_choice_made_without_it(trial):
    steps = []
    tuning = tune(trial, ["lnc.ltc"], "ndcg", folds=3, progress=lambda *step: steps.append(step))
    values = {each.scheme: np.array(each.per_query["nDCG@10"]) for each in evaluate(trial, list(tuning.candidates))}
    held_out = []
    for number, fold in enumerate(tuning.folds):
        trained = {name: np.delete(each, np.s_[number::3]).mean() for name, each in values.items()}
        assert trained[fold.scheme] == pytest.approx(max(trained.values()))
        held_out += values[fold.scheme][number::3].tolist()
    assert tuning.cross_validated == pytest.approx(np.mean(held_out))
    assert tuning.cross_validated < tuning.candidates[tuning.best] == pytest.approx(max(map(np.mean, values.values())))
    assert [baseline.scheme for baseline in tuning.baselines] == ["lnc.ltc", "blend"]
    assert tuning.baselines[0].gain.within_noise  # the judgments are random
    assert (steps[0], steps[-1]) == ((1, len(values) + 1), (len(values) + 1,) * 2)


@pytest.mark.parametrize(
    ("scheme", "first"),
    [
        ("bm25", "bm25:k1=0.3,b=0"),
        ("bm25:k1=5", "bm25:k1=5,b=0"),
        ("bm25:b=0.2", "bm25:b=0.2,k1=0.3"),
        ("bm25:b=0.2,k1=5", "bm25:k1=0.3,b=0"),
        ("ql", "ql:mu=25"),
        ("bm25:feedback=rm3", "bm25:feedback=rm3,fb_docs=3"),
        ("ntn.bnn:feedback=rocchio,fb_docs=5", "ntn.bnn:feedback=rocchio,fb_docs=5,fb_terms=5,fb_weight=0.1"),
        ("Lnu.ltu:slope=0.3,log=e", "Lnu.ltu:log=e,slope=0.05"),
    ],
)
def test_a_given_parameter_stays_while_another_is_free(scheme, first):
    assert sweeps(scheme)[0].schemes[0] == first


def test_every_parameter_of_blend_is_tried_within_its_range():
    models = [blend.Model(**parse_scheme(name).parameters) for sweep in sweeps("blend") for name in sweep.schemes]
    assert all(len(set(values)) > 2 for values in zip(*models, strict=True))


def test_a_new_model_is_measured_and_tuned_from_its_module_alone(trial, monkeypatch):
    def model(snapshot, whole, softness=0.5):
        return bm25.Model(snapshot, whole, k1=softness)

    known = scheme_module.import_module
    new = SimpleNamespace(KEYS={"softness": (0, 1.5)}, Model=model)
    monkeypatch.setattr(scheme_module, "import_module", lambda name: new if name.endswith(".letters") else known(name))
    (curve,) = tune(trial, ["letters"]).curves
    assert curve.values == (0, 0.25, 0.5, 1, 1.5)
    assert curve.scores[3] == evaluate(trial, ["bm25:k1=1"])[0].means["MAP"]


@pytest.mark.parametrize(("scheme", "key"), [("ql", "mu"), ("bm25:feedback=rm3,fb_docs=3,fb_terms=5", "fb_weight")])
def test_query_likelihood_and_feedback_are_tuned(trial, scheme, key):
    (curve,) = tune(trial, [scheme]).curves
    assert curve.parameter == key
    assert len(set(curve.scores)) > 3


def test_the_smart_family_is_tuned_on_each_schemes_own_figures(project, judgments, trial):
    """Through the real command, whose one thread lets it share the work among the cores."""
    qrels = [f"{query} 0 {name} {grade}" for query, own in judgments.grades.items() for name, grade in own.items()]
    queries = [f"{name}\t{text}" for name, text in judgments.queries.items()]
    project.write({"queries": "\n".join(queries), "qrels": "\n".join(qrels)})
    report = project.json("tune", "--smart", "--index", trial.index.path, "--queries", "queries", "--qrels", "qrels")
    for candidate in report["candidates"][::11]:
        values = evaluate(trial, [candidate["scheme"]])[0].per_query["MAP"]
        assert candidate["score"] == pytest.approx(np.mean(values))


def test_a_scheme_with_nothing_to_tune_is_refused(trial):
    with pytest.raises(TfidfError, match="no slope"):
        tune(trial, ["ntn.bnn"])


@pytest.fixture
def long_ones_are_relevant(tmp_path):
    index = Index.create(tmp_path / ".tfidf", chunk=None)
    topics = [f"t{number}" for number in range(20)]
    index.add_records({"id": f"short-{topic}", "text": f"{topic} b"} for topic in topics)
    index.add_records({"id": f"long-{topic}", "text": f"{topic} {topic} b c d e f g h i j"} for topic in topics)
    return Trial(index, Judgments({topic: topic for topic in topics}, {each: {f"long-{each}": 1} for each in topics}))


def test_a_real_gain_is_not_called_noise(long_ones_are_relevant):
    tuning = tune(long_ones_are_relevant, ["lnc.ltc"])
    start = tuning.baselines[0]
    assert (tuning.cross_validated, start.score, start.gain.within_noise) == (1, 0.5, False)


def test_bias_towards_either_end_is_found(long_ones_are_relevant):
    bias = length_bias(long_ones_are_relevant, ["lnc.ltc", "nnn.bnn"], bins=2, top=1)
    assert bias.bins == [(20, 2, 2, 2, 0), (20, 10, 10, 10, 1)]
    cosine, raw = bias.schemes
    assert cosine[1:5] == ([1, 0], 1, "short", 6)
    assert (cosine.suggestion.parameter, cosine.suggestion.gap) == ("slope", 0)
    assert raw[1:] == ([0, 1], 0, None, None, None)


def test_lengths_are_of_whole_documents(indexes, judgments, texts):
    for by, length in (("terms", lambda text: len(set(text.split()))), ("bytes", len)):
        bins = length_bias(Trial(indexes[20], judgments), ["bnn.bnn"], by, bins=1000).bins
        assert [each.longest for each in bins if each.longest] == sorted(filter(None, map(length, texts.values())))
