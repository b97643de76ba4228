"""The measures, as trec_eval defines them, from the rank of every relevant document."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask
from tfidf_cli.errors import InputError


class Found(NamedTuple):
    """One entry for each relevant pair of a query and a document, in order of query."""

    queries: Ints  # positions
    grades: Floats
    ranks: Floats  # from 1; infinite where the document was not retrieved
    query_count: int

    def per_query(self, values: Floats | Mask) -> Floats:
        return np.bincount(self.queries, values, self.query_count).astype(np.float64)

    def places_by(self, values: Floats) -> Floats:
        """Each entry's place, from 1, among those of its query when they are sorted by `values`."""
        places = np.empty(len(values))
        places[np.lexsort((values, self.queries))] = np.arange(len(values)) - self.queries.searchsorted(self.queries)
        return places + 1

    def mean_over_relevant(self, values: Floats | Mask) -> Floats:
        return self.per_query(values) / np.maximum(np.bincount(self.queries, minlength=self.query_count), 1)


def _ndcg(found: Found, depth: int) -> Floats:
    def gain(ranks: Floats) -> Floats:
        return found.per_query(found.grades / np.log2(ranks + 1) * (ranks <= depth))

    ideal = gain(found.places_by(-found.grades))
    return gain(found.ranks) / np.where(ideal > 0, ideal, 1)


def _average_precision(found: Found, depth: int) -> Floats:
    return found.mean_over_relevant(found.places_by(found.ranks) / found.ranks * (found.ranks <= depth))


def _reciprocal_rank(found: Found, depth: int) -> Floats:
    return found.per_query((found.places_by(found.ranks) == 1) / found.ranks * (found.ranks <= depth))


def _precision(found: Found, depth: int) -> Floats:
    return found.per_query(found.ranks <= depth) / depth


def _recall(found: Found, depth: int) -> Floats:
    return found.mean_over_relevant(found.ranks <= depth)


class Measure(NamedTuple):
    name: str
    depth: int
    formula: Callable[[Found, int], Floats]

    def of(self, found: Found) -> Floats:
        """Its value for each query: 0 for one with no results, or with nothing relevant."""
        return self.formula(found, self.depth)


MEASURES = (
    Measure("nDCG@10", 10, _ndcg),
    Measure("MAP", 1000, _average_precision),
    Measure("MRR@10", 10, _reciprocal_rank),
    Measure("P@10", 10, _precision),
    Measure("recall@100", 100, _recall),
)
DEPTH = max(measure.depth for measure in MEASURES)


def measure_named(name: str) -> Measure:
    """In any case, and with or without its cut-off."""
    for measure in MEASURES:
        if name.lower() in (measure.name.lower(), measure.name.lower().partition("@")[0]):
            return measure
    raise InputError(f"There is no measure {name!r}.", f"Use one of {', '.join(each.name for each in MEASURES)}.")
