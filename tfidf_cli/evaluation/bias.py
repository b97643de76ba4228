"""Whether a scheme retrieves documents of each length as often as they are relevant.

Singhal, Buckley and Mitra, "Pivoted Document Length Normalization", SIGIR 1996.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from statistics import median
from typing import NamedTuple

from tfidf_cli.errors import InputError
from tfidf_cli.evaluation.candidates import length_sweep
from tfidf_cli.evaluation.trial import Progress, Trial
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.study.cursor import TermCursor, distinct_terms

LENGTHS = {"terms": "distinct terms", "bytes": "bytes"}

_KOLMOGOROV_95 = 1.36


class Bin(NamedTuple):
    documents: int
    shortest: int
    median: float
    longest: int
    relevant: float  # its share of the relevant pairs


class Suggestion(NamedTuple):
    """The slope, BM25's b or ql's mu with which the retrieved lengths come nearest to the relevant ones."""

    parameter: str
    value: float
    scheme: str
    gap: float


class SchemeBias(NamedTuple):
    scheme: str
    retrieved: list[float]  # each bin's share of the top results
    gap: float  # the most by which the two shares differ over all documents up to some length
    favours: str | None  # "short" or "long"; None if the gap is within noise
    crossing: float | None  # the length at that point, where too many turns into too few or the reverse
    suggestion: Suggestion | None  # None if the scheme has no parameter for length


class Bias(NamedTuple):
    length: str  # its unit
    top: int
    bins: list[Bin]
    schemes: list[SchemeBias]


def length_bias(
    trial: Trial,
    schemes: Sequence[str] = (),
    by: str = "terms",
    bins: int = 10,
    top: int = 10,
    progress: Progress | None = None,
) -> Bias:
    """Bins hold equal numbers of documents. One counts once for each query that it is relevant to or retrieved for."""
    if by not in LENGTHS or bins < 2 or top < 1:
        raise InputError("Those settings make no bins.", "Bin by terms or bytes, with at least 2 bins and 1 result.")
    names = [parse_scheme(scheme).name for scheme in schemes or [trial.default_scheme]]
    lengths = _lengths(trial, by)
    ordered = sorted(lengths, key=lambda name: (lengths[name], name))
    size, larger = divmod(len(ordered), bins := min(bins, len(ordered)))
    groups = [ordered[start:stop] for start, stop in pairwise(at * size + min(at, larger) for at in range(bins + 1))]
    bin_of = {name: number for number, group in enumerate(groups) for name in group}

    def shares(found: Iterable[str]) -> list[float]:
        counts = Counter(map(bin_of.__getitem__, found))
        return [counts[number] / max(counts.total(), 1) for number in range(bins)]

    known = [name for grades in trial.relevant.values() for name in grades if name in bin_of]
    relevant, medians = shares(known), [float(median(map(lengths.__getitem__, group))) for group in groups]
    sweeps = [length_sweep(name) for name in names]
    wanted = dict.fromkeys(names + [name for sweep in sweeps if sweep for name in sweep.schemes])
    retrieved, excess = {}, {}
    for done, name in enumerate(wanted, 1):
        retrieved[name] = shares(chain.from_iterable(trial.rankings(name, top)))
        excess[name] = [got - due for got, due in zip(retrieved[name], relevant, strict=True)]
        if progress:
            progress(done, len(wanted))

    results = []
    for name, sweep in zip(names, sweeps, strict=True):
        if not any(retrieved[name]):
            raise InputError("No query has any results.", "Check that the queries belong to this corpus.")
        suggestion = None
        if sweep:
            gaps = [list(map(abs, accumulate(excess[each]))) for each in sweep.schemes]
            at = min(range(len(gaps)), key=lambda at: round(sum(gaps[at]), 12))
            suggestion = Suggestion(sweep.parameter, sweep.values[at], sweep.schemes[at], max(gaps[at]))
        results.append(SchemeBias(name, retrieved[name], *_lean(excess[name], medians, len(known)), suggestion))
    described = [
        Bin(len(group), lengths[group[0]], middle, lengths[group[-1]], share)
        for group, middle, share in zip(groups, medians, relevant, strict=True)
    ]
    return Bias(LENGTHS[by], top, described, results)


def _lengths(trial: Trial, by: str) -> dict[str, int]:
    snapshot, documents = trial.searcher.snapshot, trial.documents.items()
    if by == "bytes":
        return {name: sum(len(snapshot.text(chunk)) for chunk in snapshot.chunks_of(each)) for name, each in documents}
    counts = distinct_terms(TermCursor(snapshot, True))
    return {name: counts[each] for name, each in documents}


def _lean(excess: list[float], medians: list[float], relevant_count: int) -> tuple[float, str | None, float | None]:
    """Noisy curves cross often. The crossing that matters is the one where the running excess peaks."""
    running = [round(each, 12) for each in accumulate(excess)]
    at = running.index(max(running, key=abs))
    if not (gap := abs(running[at])):
        return 0.0, None, None
    crossing = medians[at] + (medians[at + 1] - medians[at]) * excess[at] / (excess[at] - excess[at + 1])
    is_noise = gap < _KOLMOGOROV_95 / relevant_count**0.5
    return gap, None if is_noise else "short" if running[at] > 0 else "long", crossing
