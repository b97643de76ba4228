"""How well each of several schemes and runs ranks, and how it differs from the first."""

from collections.abc import Sequence
from typing import NamedTuple

from tfidf_cli.evaluation.measures import MEASURES, measure_named
from tfidf_cli.evaluation.runs import Run
from tfidf_cli.evaluation.significance import Difference, mean, paired
from tfidf_cli.evaluation.trial import Progress, Trial
from tfidf_cli.scoring.scheme import parse_scheme


class Effectiveness(NamedTuple):
    """Each field but the first is by the name of a measure."""

    scheme: str  # or the name of a run
    means: dict[str, float]
    per_query: dict[str, list[float]]  # in the order of `Trial.queries`
    differences: dict[str, Difference]  # from the first, for which it is empty


def evaluate(
    trial: Trial, schemes: Sequence[str | Run] = (), progress: Progress | None = None, measures: Sequence[str] = ()
) -> list[Effectiveness]:
    """With no schemes or runs, the index's default is measured. `measures` are reported beside the usual five."""
    systems = [each if isinstance(each, Run) else parse_scheme(each).name for each in schemes or [trial.default_scheme]]
    wanted = list(dict.fromkeys([*MEASURES, *map(measure_named, measures)]))
    results: list[Effectiveness] = []
    for system in systems:
        values = trial.measured(system, wanted)
        means = {name: mean(each) for name, each in values.items()}
        differences = {name: paired(values[name], results[0].per_query[name]) for name in values if results}
        results.append(Effectiveness(system.name if isinstance(system, Run) else system, means, values, differences))
        if progress:
            progress(len(results), len(systems))
    return results
