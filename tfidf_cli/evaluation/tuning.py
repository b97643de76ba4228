"""Choosing a scheme on judged queries, and estimating by cross-validation what the choice is worth on new ones."""

import time
from collections.abc import Sequence
from itertools import groupby
from math import fsum
from operator import itemgetter
from typing import NamedTuple

from tfidf_cli.errors import InputError
from tfidf_cli.evaluation.candidates import smart_family, sweeps, without_query_tf
from tfidf_cli.evaluation.measures import Measure, measure_named
from tfidf_cli.evaluation.significance import Difference, mean, paired
from tfidf_cli.evaluation.trial import Progress, Trial
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.sync.forking import in_shares

FAMILY = "smart"  # stands for every combination of SMART letters

_USUAL = ("bm25", "lnc.ltc")
_BATCH_SECONDS = 5  # batches of schemes grow until they take this long: enough to share, yet progress shows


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
    trial: Trial,
    schemes: Sequence[str] = (),
    measure: str = "MAP",
    folds: int = 5,
    progress: Progress | None = None,
    jobs: int | None = None,
) -> Tuning:
    """Search the parameters of these schemes. With none, search bm25's and lnc.ltc's, against the index's default.

    The queries are dealt to the folds in turn, so two folds are the odd and the even ones. The start wins ties.
    """
    chosen_measure, default, query_count = measure_named(measure), trial.default_scheme, len(trial.queries)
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

    values = _measure_all(trial, list(dict.fromkeys([*names, default])), chosen_measure, progress, jobs)
    held_out, reports = _cross_validate({name: values[name] for name in names}, min(folds, query_count))
    means = {name: mean(values[name]) for name in names}
    candidates = dict(sorted(means.items(), key=lambda item: -round(item[1], 12)))

    curves = []
    for group in filter(None, groups):
        sweep = max(group, key=lambda each: max(means[name] for name in each.schemes))
        curves.append(Curve(*sweep, [means[name] for name in sweep.schemes]))
    baselines = [
        Baseline(name, mean(values[name]), paired(held_out, values[name]))
        for name in dict.fromkeys([starts[0], default])
    ]
    best = next(iter(candidates))
    return Tuning(chosen_measure.name, best, mean(held_out), baselines, reports, candidates, curves)


def _measure_all(
    trial: Trial, names: list[str], measure: Measure, progress: Progress | None, jobs: int | None
) -> dict[str, list[float]]:
    """Each scheme's value for each query. The cores share the work, and what must rank alike is ranked once."""

    def work(pairs: list[tuple[str, str]]) -> list[float]:
        groups = [(name, [query for _, query in group]) for name, group in groupby(pairs, itemgetter(0))]
        return [value for name, queries in groups for value in trial.measured(name, [measure], queries)[measure.name]]

    repeating = {query for query, each in trial.parsed("bm25").items() if any(term.query_tf > 1 for term in each.terms)}
    known: dict[tuple[str, str], float] = {}
    values: dict[str, list[float]] = {}
    step = 1
    while (start := len(values)) < len(names):
        deadline = time.monotonic() + _BATCH_SECONDS
        wanted = {
            name: [(name if query in repeating else without_query_tf(name), query) for query in trial.queries]
            for name in names[start : start + step]
        }
        pairs = sorted({pair for each in wanted.values() for pair in each} - known.keys())
        known.update(zip(pairs, in_shares(work, pairs, "d", jobs), strict=True))
        values |= {name: [known[pair] for pair in each] for name, each in wanted.items()}
        step *= 2 if time.monotonic() < deadline else 1
        if progress:
            progress(len(values), len(names))
    return values


def _cross_validate(values: dict[str, list[float]], folds: int) -> tuple[list[float], list[Fold]]:
    baseline = next(iter(values.values()))
    held_out, reports = baseline.copy(), []
    for fold in range(folds):
        trained = {name: round(fsum(each) - fsum(each[fold::folds]), 10) for name, each in values.items()}
        choice = max(trained, key=trained.__getitem__)
        tested = held_out[fold::folds] = values[choice][fold::folds]
        reports.append(Fold(choice, len(tested), mean(tested), mean(baseline[fold::folds])))
    return held_out, reports
