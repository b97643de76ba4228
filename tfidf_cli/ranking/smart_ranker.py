"""Ranking by a SMART scheme."""

from functools import cached_property

import numpy as np

from tfidf_cli.arrays import Floats, Ints
from tfidf_cli.ranking.lengths import ChunkVectors, count_parts, tf_factors
from tfidf_cli.ranking.plan import Plan
from tfidf_cli.ranking.ranker import SumOfTerms
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring.factor import Factor, Part
from tfidf_cli.scoring.smart import PIVOTED_FORMULA, Smart, TermCounts, pivoted, reciprocal
from tfidf_cli.store.snapshot import Snapshot


class SmartRanker(SumOfTerms):
    def __init__(self, model: Smart, snapshot: Snapshot, statistics: Statistics) -> None:
        super().__init__(snapshot, statistics)
        self.model = model

    @cached_property
    def _unpivoted(self) -> Floats:
        normalizers: Floats = self.model.document.normalizer(self._vectors(slice(None)))
        return normalizers

    @cached_property
    def pivot(self) -> float:
        if self.model.pivot is not None:
            return self.model.pivot
        whole = self.statistics.snapshot
        ranker = self if whole is self.snapshot else SmartRanker(self.model, whole, self.statistics)
        return self.statistics.mean(ranker._unpivoted)

    @cached_property
    def normalizers(self) -> Floats:
        slope = self.model.effective_slope
        return self._unpivoted if slope == 1 else pivoted(self._unpivoted, self.pivot, slope)

    @cached_property
    def _reciprocals(self) -> Floats:
        """Of all that a chunk's weights are divided by."""
        side = self.model.document
        reciprocals: Floats = reciprocal(self.normalizers * side.tf_letter.divisor(side, self._vectors(slice(None))))
        return reciprocals

    def df_factors(self, doc_freqs: float | Ints) -> Floats:
        factors: Floats = self.model.document.df_factor(self.statistics.chunk_count, np.asarray(doc_freqs, float)[()])
        return factors

    def query_weights(self, plan: Plan) -> tuple[list[float], float]:
        query = self._query(plan)
        return query.products.tolist(), 1 / (query.normalizer or 1.0)  # it is 0 only if the products all are

    def weigh(self, counts: Ints, chunks: Ints) -> Floats:
        weights = count_parts(self.model.document, counts, self._vectors(chunks))
        weights *= self._reciprocals.take(chunks)
        return weights

    def parts(self, plan: Plan, chunk: int, counts: list[int]) -> list[Part]:
        side, query = self.model.document, self._query(plan)
        tf_values = tf_factors(side, np.array(counts), self._vectors(np.full(len(counts), chunk))).tolist()
        df_values = self.df_factors(np.array([term.doc_freq for term in plan.terms])).tolist()
        normalizer, inputs = self._normalizer_of(chunk)
        parts = []
        for position, weight in enumerate(self.weights_in(chunk, counts)):
            query_factors = (
                Factor("tf", self.model.query.tf_letter.formula, float(query.tf_factors[position])),
                Factor("idf", self.model.query.df_letter.formula, float(query.df_factors[position])),
                Factor("normalizer", self.model.query.normalizer_letter.formula, query.normalizer),
            )
            factors = (
                Factor("tf", side.tf_letter.formula, tf_values[position]),
                Factor("idf", side.df_letter.formula, df_values[position]),
                normalizer,
            )
            query_weight, weight = float(query.weights[position]), df_values[position] * weight
            parts.append(Part("text", query_weight * weight, query_weight, weight, query_factors, factors, inputs))
        return parts

    def constants(self) -> dict[str, float | str]:
        side = self.model.document
        letters = side.letters + self.model.query.letters
        constants: dict[str, float | str] = {"N": self.statistics.chunk_count, "log base": side.log}
        if "a" in letters[0::3]:
            constants["a"] = side.a
        if "b" in letters[2::3]:
            constants["alpha"] = side.alpha
        if self.model.effective_slope != 1:
            constants |= {"slope": self.model.effective_slope, "pivot": self.pivot}
        return constants

    def _normalizer_of(self, chunk: int) -> tuple[Factor, tuple[tuple[str, float], ...]]:
        """The factor, and the chunk's values for the symbols that its letters use."""
        side, vector = self.model.document, self._vectors(np.array([chunk]))
        formula = side.normalizer_letter.formula
        symbols = {"max tf": vector.max_tf, "mean tf": vector.length / vector.distinct, "size in bytes": vector.size}
        inputs = [
            (name, float(value[0])) for name, value in symbols.items() if name in side.tf_letter.formula + formula
        ]
        if self.model.effective_slope != 1:
            formula = f"{PIVOTED_FORMULA}, where x is {formula}"
            inputs.append(("x", float(self._unpivoted[chunk])))
        return Factor("normalizer", formula, float(self.normalizers[chunk])), tuple(inputs)

    def _query(self, plan: Plan) -> TermCounts:
        counts, doc_freqs = [term.times for term in plan.terms], [term.doc_freq for term in plan.terms]
        size = len(plan.text.replace("\r\n", "\n").encode(errors="replace"))
        return TermCounts(self.model.query, counts, doc_freqs, self.statistics.chunk_count, size)

    def _vectors(self, chunks: Ints | slice) -> ChunkVectors:
        return ChunkVectors(self.model.document, self.snapshot, self.statistics, chunks)
