"""The screen, plot and JSON of `tune`."""

from typing import TYPE_CHECKING

from tfidf_cli.render.evaluation import (
    VERDICT_STYLES,
    Json,
    difference_json,
    interval_text,
    trial_json,
    trial_lines,
    verdict,
)
from tfidf_cli.render.plots import Plot, Series, plot_lines
from tfidf_cli.render.styled import STRONG, Line, paragraph, span, wrapped
from tfidf_cli.render.tables import Column, table_lines

if TYPE_CHECKING:
    from tfidf_cli.evaluation.trial import Trial
    from tfidf_cli.evaluation.tuning import Tuning

_LISTED = 10
_MOST_CURVES = 5
_SENTENCES = {
    "same": "Nothing gained.",
    "within noise": "That is within noise.",
    "better": "That is more than noise.",
    "worse": "That is worse, by more than noise.",
}


def tuning_json(trial: "Trial", tuning: "Tuning") -> Json:
    baselines = [each._asdict() | {"gain": difference_json(each.gain)} for each in tuning.baselines]
    return {
        **trial_json(trial),
        **tuning._asdict(),
        "baselines": baselines,
        "folds": [fold._asdict() for fold in tuning.folds],
        "candidates": [{"scheme": name, "score": score} for name, score in tuning.candidates.items()],
        "curves": [curve._asdict() for curve in tuning.curves],
    }


def _has_curves(tuning: "Tuning") -> bool:
    return 0 < len(tuning.curves) <= _MOST_CURVES


def tuning_plot(tuning: "Tuning") -> Plot:
    """The curves, or where there are none or too many to read, every candidate from best to worst."""
    series = [
        Series(f"{name}, by {parameter}", values, scores, highlight=(values[scores.index(max(scores))], max(scores)))
        for name, parameter, values, scores in tuning.curves
    ]
    x_label = ", ".join(dict.fromkeys(curve.parameter for curve in tuning.curves))
    if not _has_curves(tuning):
        scores, x_label = list(tuning.candidates.values()), "candidates, best first"
        series = [Series("candidates", range(1, len(scores) + 1), scores, highlight=(1, scores[0]))]
    start, ends = tuning.baselines[0], [min(min(each.x) for each in series), max(max(each.x) for each in series)]
    reference = Series(f"{start.scheme}, untuned", ends, [start.score] * 2, is_reference=True)
    ticks = (
        {tick: f"{tick:g}" for tick in (step / 10 for step in range(11)) if tick >= ends[0]} if ends[1] == 1 else None
    )
    return Plot("On the queries that were tuned on", x_label, tuning.measure, [reference, *series], ticks)


def tuning_lines(trial: "Trial", tuning: "Tuning", width: int) -> list[Line]:
    lines = [*trial_lines(trial, width), *plot_lines(tuning_plot(tuning), width), []]
    if not _has_curves(tuning):
        names = list(tuning.candidates)[:_LISTED]
        scores = [f"{tuning.candidates[name]:.4f}" for name in names]
        columns = [Column("best candidates", names, left=True), Column("as tuned", scores)]
        lines += [*table_lines(columns, width), []]
    folds = tuning.folds
    columns = [
        Column("fold", [str(number) for number in range(1, len(folds) + 1)]),
        Column("queries", [f"{fold.queries:,}" for fold in folds]),
        Column("best on the other folds", [fold.scheme for fold in folds], left=True),
        Column("held out", [f"{fold.score:.4f}" for fold in folds]),
        Column("untuned", [f"{fold.baseline:.4f}" for fold in folds]),
    ]
    lines += [*table_lines(columns, width), []]
    lines += paragraph(f"Best of {len(tuning.candidates):,}: {tuning.best}", width, STRONG)
    lines += paragraph(f"Cross-validated {tuning.measure}: {tuning.cross_validated:.4f}", width, STRONG)
    for scheme, score, gain in tuning.baselines:
        word = verdict(gain)
        name = f"the default, {scheme}" if scheme == trial.default_scheme else scheme
        sentence = f"Against {name} ({score:.4f}): {gain.mean:+.4f}, 95% interval {interval_text(gain)}. "
        lines += wrapped([span(sentence), span(_SENTENCES[word], VERDICT_STYLES[word])], width)
    return lines
