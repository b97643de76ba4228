"""How well each of several schemes ranks, and how it differs from the first."""

from collections.abc import Sequence
from typing import NamedTuple

from tfidf_cli.arrays import Floats
from tfidf_cli.evaluation.measures import DEPTH, MEASURES
from tfidf_cli.evaluation.significance import Difference, paired
from tfidf_cli.evaluation.trial import Progress, Trial
from tfidf_cli.scoring.scheme import parse_scheme


class Effectiveness(NamedTuple):
    """Each field but the first is by the name of a measure."""

    scheme: str
    means: dict[str, float]
    per_query: dict[str, Floats]  # in the order of `Trial.queries`
    differences: dict[str, Difference]  # from the first scheme, for which it is empty


def evaluate(trial: Trial, schemes: Sequence[str] = (), progress: Progress | None = None) -> list[Effectiveness]:
    """With no schemes, the index's default is measured."""
    names = [parse_scheme(scheme).name for scheme in schemes or [trial.searcher.default_scheme]]
    results: list[Effectiveness] = []
    for name in names:
        found = trial.found(name, DEPTH)
        values = {measure.name: measure.of(found) for measure in MEASURES}
        means = {measure: float(each.mean()) for measure, each in values.items()}
        differences = {measure: paired(values[measure], results[0].per_query[measure]) for measure in values if results}
        results.append(Effectiveness(name, means, values, differences))
        if progress:
            progress(len(results), len(names))
    return results
