"""Choosing a scheme on judged queries, and estimating by cross-validation what the choice is worth on new ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats
from tfidf_cli.errors import InputError
from tfidf_cli.evaluation.candidates import smart_family, sweeps
from tfidf_cli.evaluation.measures import measure_named
from tfidf_cli.evaluation.significance import Difference, paired
from tfidf_cli.evaluation.trial import Progress, Trial
from tfidf_cli.scoring.scheme import parse_scheme

FAMILY = "smart"  # stands for every combination of SMART letters

_USUAL = ("bm25", "lnc.ltc")


class Fold(NamedTuple):
    scheme: str  # the best on the other folds
    queries: int
    score: float  # on this fold
    baseline: float


class Baseline(NamedTuple):
    scheme: str
    score: float
    gain: Difference  # of the cross-validated choice over it


class Curve(NamedTuple):
    scheme: str
    parameter: str
    values: tuple[float, ...]
    scores: list[float]


class Tuning(NamedTuple):
    measure: str
    best: str  # on all the queries
    cross_validated: float  # each query is scored under a choice that was made without it
    baselines: list[Baseline]  # the scheme that the search started from, then the index's default if it is another
    folds: list[Fold]
    candidates: dict[str, float]  # best first, by their mean on all the queries, which flatters the first
    curves: list[Curve]  # through the best of each scheme that has a parameter


def tune(
    trial: Trial, schemes: Sequence[str] = (), measure: str = "MAP", folds: int = 5, progress: Progress | None = None
) -> Tuning:
    """Search the parameters of these schemes. With none, search bm25's and lnc.ltc's, against the index's default.

    The queries are dealt to the folds in turn, so two folds are the odd and the even ones. The start wins ties.
    """
    chosen_measure, default, query_count = measure_named(measure), trial.searcher.default_scheme, len(trial.queries)
    if folds < 2 or query_count < 2:
        raise InputError("Cross-validation needs at least two folds and two judged queries.", "Give more of them.")
    named = [FAMILY if each.lower() == FAMILY else parse_scheme(each).name for each in schemes]
    starts = ["lnc.ltc" if name == FAMILY else name for name in named] or [default, *_USUAL]
    groups = [sweeps(name) for name in named or _USUAL if name != FAMILY]
    names = starts + [name for group in groups for sweep in group for name in sweep.schemes]
    names = list(dict.fromkeys(names + (smart_family() if FAMILY in named else [])))
    if len(names) == 1:
        raise InputError(
            f"{names[0]} has no normalizer, and so no slope to tune.", "Try -s lnc.ltc, -s bm25 or -s smart."
        )

    values: dict[str, Floats] = {}
    measured = list(dict.fromkeys([*names, default]))
    for name in measured:
        values[name] = chosen_measure.of(trial.found(name, chosen_measure.depth))
        if progress:
            progress(len(values), len(measured))
    held_out, reports = _cross_validate({name: values[name] for name in names}, min(folds, query_count))
    means = {name: float(values[name].mean()) for name in names}
    candidates = dict(sorted(means.items(), key=lambda item: -round(item[1], 12)))

    curves = []
    for group in filter(None, groups):
        sweep = max(group, key=lambda each: max(means[name] for name in each.schemes))
        curves.append(Curve(*sweep, [means[name] for name in sweep.schemes]))
    baselines = [
        Baseline(name, float(values[name].mean()), paired(held_out, values[name]))
        for name in dict.fromkeys([starts[0], default])
    ]
    best = next(iter(candidates))
    return Tuning(chosen_measure.name, best, float(held_out.mean()), baselines, reports, candidates, curves)


def _cross_validate(values: dict[str, Floats], folds: int) -> tuple[Floats, list[Fold]]:
    names, table = list(values), np.array(list(values.values()))
    held_out, reports = np.zeros(table.shape[1]), []
    for fold in range(folds):
        tested = np.arange(table.shape[1]) % folds == fold
        choice = int(table[:, ~tested].mean(axis=1).round(12).argmax())
        held_out[tested] = table[choice, tested]
        score, baseline = table[[choice, 0]][:, tested].mean(axis=1).tolist()
        reports.append(Fold(names[choice], int(tested.sum()), score, baseline))
    return held_out, reports
