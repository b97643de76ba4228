"""Ranking by BM25."""

from functools import cached_property

import numpy as np

from tfidf_cli.arrays import Floats, Ints
from tfidf_cli.ranking.plan import Plan
from tfidf_cli.ranking.ranker import SumOfTerms
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring import bm25
from tfidf_cli.scoring.factor import Factor, Part
from tfidf_cli.store.snapshot import Snapshot

_TINY = 1e-300  # with k1 = 0, an absent term would otherwise weigh 0 / 0


class BM25Ranker(SumOfTerms):
    def __init__(self, model: bm25.BM25, snapshot: Snapshot, statistics: Statistics) -> None:
        super().__init__(snapshot, statistics)
        self._model = model
        self._mean_length = statistics.total("chunk.length") / max(statistics.chunk_count, 1)

    @cached_property
    def _half_points(self) -> Floats:
        half_points = self._model.half_point(self.snapshot.column("chunk.length"), self._mean_length or 1)
        return np.maximum(half_points, _TINY, out=half_points)

    def df_factors(self, doc_freqs: float | Ints) -> Floats:
        idf: Floats = bm25.idf(self.statistics.chunk_count, doc_freqs)
        return idf

    def query_weights(self, plan: Plan) -> tuple[list[int], float]:
        return [term.times for term in plan.terms], 1.0

    def weigh(self, counts: Ints, chunks: Ints) -> Floats:
        return bm25.saturation(counts.astype(np.float64), self._half_points.take(chunks))

    def parts(self, plan: Plan, chunk: int, counts: list[int]) -> list[Part]:
        inputs = (("dl", self.snapshot.value("chunk.length", chunk)),)
        parts = []
        idfs = self.df_factors(np.array([term.doc_freq for term in plan.terms])).tolist()
        for term, idf, weight in zip(plan.terms, idfs, self.weights_in(chunk, counts), strict=True):
            factors = (Factor("idf", bm25.IDF_FORMULA, idf), Factor("tf", bm25.TF_FORMULA, weight))
            typed = (Factor("tf", "the times that it was typed", term.times),)
            parts.append(Part("text", idf * term.times * weight, term.times, idf * weight, typed, factors, inputs))
        return parts

    def constants(self) -> dict[str, float | str]:
        return {"N": self.statistics.chunk_count, "avgdl": self._mean_length, **self._model._asdict()}
