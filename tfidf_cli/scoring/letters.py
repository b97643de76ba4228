"""The SMART weighting letters (Manning, Raghavan and Schütze, Introduction to Information Retrieval, section 6.4).

A weight is the tf factor times the df factor, divided by the normalizer.
"""

import math
from collections.abc import Sequence

from tfidf_cli.scoring import bm25

LOGS = ("10", "e", "2")
TF_LETTERS = {
    "n": "tf",
    "l": "1 + log tf",
    "a": "a + (1 - a) * tf / max tf",
    "b": "1",
    "L": "(1 + log tf) / (1 + log mean tf)",
}
IDF_VARIANTS = {
    "plain": "log(N / df)",
    "smooth": "log((N + 1) / (df + 1)) + 1",
    "plus-one": "log(1 + N / df)",
    "odds": "max(0, log((N - df + 0.5) / (df + 0.5)))",
    "bm25": bm25.IDF_FORMULA,
}
DF_LETTERS = {"n": "1", "t": IDF_VARIANTS["plain"], "p": "max(0, log((N - df) / df))"}
NORMALIZERS = {
    "n": "1",
    "c": "the length of the weighted vector",
    "u": "the number of distinct terms",
    "b": "(size in bytes) ^ alpha",
}
PIVOTED_FORMULA = "(1 - slope) * pivot + slope * x"


class Weighting:
    """One side of a SMART scheme, such as `ltc`, with the scheme's parameters. It takes plain numbers."""

    def __init__(self, letters: str, log: str = "10", a: float = 0.5, alpha: float = 0.5, idf: str = "plain") -> None:
        self.letters, self.log, self.a, self.alpha, self.idf = letters, log, a, alpha, idf
        self._tf_letter, self._normalizer_letter, self._base = ord(letters[0]), ord(letters[2]), LOGS.index(log)
        self.tf_formula, self.normalizer_formula = TF_LETTERS[letters[0]], NORMALIZERS[letters[2]]
        self.df_formula = IDF_VARIANTS[idf] if letters[1] == "t" else DF_LETTERS[letters[1]]

    def __repr__(self) -> str:
        return f"Weighting{self.letters, self.log, self.a, self.alpha, self.idf}"

    def logarithm(self, x: float) -> float:
        return math.log10(x) if self._base == 0 else math.log(x) if self._base == 1 else math.log2(x)

    def tf_factor(self, tf: float, max_tf: float, mean_tf: float) -> float:
        return self.tf_numerator(tf, max_tf) / self.tf_divisor(mean_tf)

    def tf_numerator(self, tf: float, max_tf: float) -> float:
        if self._tf_letter == ord("n"):
            return tf
        if self._tf_letter == ord("a"):
            return self.a + (1 - self.a) * tf / max_tf
        return 1.0 if self._tf_letter == ord("b") else 1 + self.logarithm(tf)

    def tf_divisor(self, mean_tf: float) -> float:
        """The share of the tf factor that is the same for a whole vector."""
        return 1 + self.logarithm(mean_tf) if self._tf_letter == ord("L") else 1.0

    def df_factor(self, n: float, df: float) -> float:
        if self.letters[1] != "t":
            return self.logarithm(max((n - df) / df, 1.0)) if self.letters[1] == "p" else 1.0
        if self.idf == "smooth":
            return self.logarithm((n + 1) / (df + 1)) + 1
        if self.idf == "odds":
            return self.logarithm(max((n - df + 0.5) / (df + 0.5), 1.0))
        if self.idf == "bm25":
            return bm25.idf(n, df)  # type: ignore[arg-type]
        return self.logarithm(n / df + (self.idf == "plus-one"))

    def normalizer(self, euclidean: float, distinct: float, size: float) -> float:
        """Before any pivoting."""
        if self._normalizer_letter == ord("b"):
            return math.pow(size, self.alpha)
        return (
            euclidean
            if self._normalizer_letter == ord("c")
            else distinct
            if self._normalizer_letter == ord("u")
            else 1.0
        )

    def vector(
        self, tfs: Sequence[int], doc_freqs: Sequence[int], chunk_count: int, size: int
    ) -> tuple[list[float], list[float], float]:
        """The tf factors, df factors and normalizer of a whole vector, such as a query's."""
        max_tf, mean_tf = max(tfs), sum(tfs) / len(tfs)
        tf_factors = [self.tf_factor(tf, max_tf, mean_tf) for tf in tfs]
        df_factors = [self.df_factor(chunk_count, df) for df in doc_freqs]
        squares = sum([(tf * df) * (tf * df) for tf, df in zip(tf_factors, df_factors, strict=True)])
        return tf_factors, df_factors, self.normalizer(math.sqrt(squares), len(tfs), size)


def pivoted(normalizer: float, pivot: float, slope: float) -> float:
    """Singhal, Buckley and Mitra's tilt of the normalizer around the pivot."""
    return (1 - slope) * pivot + slope * normalizer


def reciprocal(normalizer: float) -> float:
    """A vector whose weights are all 0 has the normalizer 0, and stays 0 rather than NaN."""
    return 1 / normalizer if normalizer > 0 else 0.0
