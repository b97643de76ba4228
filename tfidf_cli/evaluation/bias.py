"""Whether a scheme retrieves documents of each length as often as they are relevant.

Singhal, Buckley and Mitra, "Pivoted Document Length Normalization", SIGIR 1996.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, joined
from tfidf_cli.errors import InputError
from tfidf_cli.evaluation.candidates import length_sweep
from tfidf_cli.evaluation.trial import Progress, Trial
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.study.vectors import Units, id_ranks

LENGTHS = {"terms": "distinct terms", "bytes": "bytes"}

_KOLMOGOROV_95 = 1.36


class Bin(NamedTuple):
    documents: int
    shortest: int
    median: float
    longest: int
    relevant: float  # its share of the relevant pairs


class Suggestion(NamedTuple):
    """The slope, or BM25's b, with which the retrieved lengths come nearest to the relevant ones."""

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
    names = [parse_scheme(scheme).name for scheme in schemes or [trial.searcher.default_scheme]]
    snapshot, units = trial.searcher.snapshot, Units(trial.searcher.statistics, whole_documents=True)
    lengths = units.max_tf_and_distinct[1] if by == "terms" else units.total(snapshot.chunk_sizes).astype(np.int64)
    documents = snapshot.live_documents
    documents = documents[np.lexsort((id_ranks(snapshot)[documents], lengths[documents]))]
    groups = np.array_split(documents, min(bins, len(documents)))
    bin_of = np.zeros(snapshot.row_slots, np.intp)
    bin_of[documents] = np.arange(len(groups)).repeat([len(group) for group in groups])

    def shares(found: Ints) -> Floats:
        return np.bincount(bin_of[found], minlength=len(groups)) / max(len(found), 1)

    known = trial.relevant[trial.relevant >= 0]
    relevant, medians = shares(known), np.array([np.median(lengths[group]) for group in groups])
    sweeps = [length_sweep(name) for name in names]
    wanted = dict.fromkeys(names + [name for sweep in sweeps if sweep for name in sweep.schemes])
    retrieved = {}
    for done, name in enumerate(wanted, 1):
        retrieved[name] = shares(joined(list(trial.rankings(name, top))))
        if progress:
            progress(done, len(wanted))

    results = []
    for name, sweep in zip(names, sweeps, strict=True):
        if not retrieved[name].any():
            raise InputError("No query has any results.", "Check that the queries belong to this corpus.")
        excess, suggestion = retrieved[name] - relevant, None
        if sweep:
            gaps = abs(np.array([retrieved[each] - relevant for each in sweep.schemes]).cumsum(axis=1))
            at = int(gaps.sum(axis=1).round(12).argmin())
            suggestion = Suggestion(sweep.parameter, sweep.values[at], sweep.schemes[at], float(gaps[at].max()))
        results.append(SchemeBias(name, retrieved[name].tolist(), *_lean(excess, medians, len(known)), suggestion))
    described = [
        Bin(len(group), int(lengths[group[0]]), median, int(lengths[group[-1]]), share)
        for group, median, share in zip(groups, medians.tolist(), relevant.tolist(), strict=True)
    ]
    return Bias(LENGTHS[by], top, described, results)


def _lean(excess: Floats, medians: Floats, relevant_count: int) -> tuple[float, str | None, float | None]:
    """Noisy curves cross often. The crossing that matters is the one where the running excess peaks."""
    running = excess.cumsum().round(12)
    at = int(abs(running).argmax())
    gap = abs(float(running[at]))
    if not gap:
        return 0.0, None, None
    crossing = medians[at] + (medians[at + 1] - medians[at]) * excess[at] / (excess[at] - excess[at + 1])
    is_noise = gap < _KOLMOGOROV_95 / relevant_count**0.5
    return gap, None if is_noise else "short" if running[at] > 0 else "long", float(crossing)
