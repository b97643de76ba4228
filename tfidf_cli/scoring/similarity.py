"""What every model that sums over terms provides, in the manner of Lucene's Similarity."""

from collections.abc import Sequence

from tfidf_cli.scoring.explanation import Factor, Inputs


class Scorer:
    """The weight of a term's count in a chunk. Ranking, its upper bounds and `explain` all call the same `score`."""

    def score(self, tf: float, chunk: int) -> float:
        """Never negative. A subclass that is not compiled overrides it all the same, through this look-up."""
        return getattr(self, "score")(tf, chunk)  # type: ignore[no-any-return]  # noqa: B009

    def weight(self, tf: float, chunk: int) -> float:
        """`score` for Python callers, to whom the compiled method is not visible."""
        return self.score(tf, chunk)

    def explain(self, tf: int, chunk: int) -> tuple[tuple[Factor, ...], Inputs]:
        """The factors of a weight, and the values in their formulas. The count may be 0."""
        return (), ()


class Presence(Scorer):
    """Every count weighs 1."""

    def score(self, tf: float, chunk: int) -> float:
        return 1.0


class Similarity:
    """A model bound to a snapshot. A term adds its query weight times its df factor times its scorer's weight.

    Subclasses take the model, the snapshot to be ranked, and the snapshot whose statistics count.
    """

    def query_weights(self, tfs: Sequence[int], doc_freqs: Sequence[int], size: int) -> Sequence[float]:
        """The weight of each term of a query of `size` bytes."""
        return tfs

    def query_factors(self, tfs: Sequence[int], doc_freqs: Sequence[int], size: int) -> list[tuple[Factor, ...]]:
        return [(Factor("tf", "the times that it was typed", tf),) for tf in tfs]

    def df_factor(self, doc_freq: int) -> float:
        return 1.0

    def df_formula(self) -> str:
        return "1"

    def scorer(self, occurrences: int) -> Scorer:
        """The scorer of a term that occurs so many times in the collection."""
        raise NotImplementedError

    def constants(self) -> dict[str, float | str]:
        """The values of the symbols in its formulas that are the same for every chunk."""
        raise NotImplementedError
