"""The SMART weighting letters (Manning, Raghavan and Schütze, Introduction to Information Retrieval, section 6.4).

A weight is the tf factor times the df factor, divided by the normalizer. A new letter is one entry in a table here.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from tfidf_cli.scoring import bm25

Values = Any  # a number, or an array with one for each posting

LOGS: dict[str, Callable[[Values], Values]] = {"10": np.log10, "e": np.log, "2": np.log2}


class Vector(Protocol):
    """What a letter may know of the chunk or query that it weights. Only what it asks for is worked out."""

    @property
    def max_tf(self) -> Values: ...
    @property
    def length(self) -> Values: ...
    @property
    def distinct(self) -> Values: ...
    @property
    def size(self) -> Values: ...
    @property
    def euclidean(self) -> Values: ...


class Letter(NamedTuple):
    formula: str
    apply: Callable[..., Values]


class TfLetter(NamedTuple):
    """The factor is `of_count` over `divisor`. They are apart because search works each out only once where it can."""

    formula: str
    of_count: Callable[..., Values]
    divisor: Callable[..., Values] = lambda s, vector: 1.0
    count_needs_vector: bool = False


TF_LETTERS = {
    "n": TfLetter("tf", lambda s, tf, vector: tf),
    "l": TfLetter("1 + log tf", lambda s, tf, vector: 1 + s.logarithm(tf)),
    "a": TfLetter(
        "a + (1 - a) * tf / max tf", lambda s, tf, vector: s.a + (1 - s.a) * tf / vector.max_tf, count_needs_vector=True
    ),
    "b": TfLetter("1", lambda s, tf, vector: np.ones_like(tf)),
    "L": TfLetter(
        "(1 + log tf) / (1 + log mean tf)",
        lambda s, tf, vector: 1 + s.logarithm(tf),
        lambda s, vector: 1 + s.logarithm(vector.length / vector.distinct),
    ),
}
IDF_VARIANTS = {
    "plain": Letter("log(N / df)", lambda s, n, df: s.logarithm(n / df)),
    "smooth": Letter("log((N + 1) / (df + 1)) + 1", lambda s, n, df: s.logarithm((n + 1) / (df + 1)) + 1),
    "plus-one": Letter("log(1 + N / df)", lambda s, n, df: s.logarithm(1 + n / df)),
    "odds": Letter(
        "max(0, log((N - df + 0.5) / (df + 0.5)))",
        lambda s, n, df: s.logarithm(np.maximum((n - df + 0.5) / (df + 0.5), 1)),
    ),
    "bm25": Letter(bm25.IDF_FORMULA, lambda s, n, df: bm25.idf(n, df)),
}
DF_LETTERS = {
    "n": Letter("1", lambda s, n, df: np.ones_like(df)),
    "t": IDF_VARIANTS["plain"],
    "p": Letter("max(0, log((N - df) / df))", lambda s, n, df: s.logarithm(np.maximum((n - df) / df, 1))),
}
NORMALIZERS = {
    "n": Letter("1", lambda s, vector: np.ones_like(vector.length)),
    "c": Letter("the length of the weighted vector", lambda s, vector: vector.euclidean),
    "u": Letter("the number of distinct terms", lambda s, vector: vector.distinct),
    "b": Letter("(size in bytes) ^ alpha", lambda s, vector: vector.size**s.alpha),
}
PIVOTED_FORMULA = "(1 - slope) * pivot + slope * x"
_DEFAULT_SLOPES = {"u": 0.2}


class Weighting(NamedTuple):
    """One side of a SMART scheme, such as `ltc`, with the scheme's parameters."""

    letters: str
    log: str = "10"
    a: float = 0.5
    alpha: float = 0.5
    idf: str = "plain"

    @property
    def tf_letter(self) -> TfLetter:
        return TF_LETTERS[self.letters[0]]

    @property
    def df_letter(self) -> Letter:
        return IDF_VARIANTS[self.idf] if self.letters[1] == "t" else DF_LETTERS[self.letters[1]]

    @property
    def normalizer_letter(self) -> Letter:
        return NORMALIZERS[self.letters[2]]

    def logarithm(self, values: Values) -> Values:
        return LOGS[self.log](values)

    def tf_factor(self, tf: Values, vector: Vector) -> Values:
        """`tf` is of floats, and at least 1."""
        return self.tf_letter.of_count(self, tf, vector) / self.tf_letter.divisor(self, vector)

    def df_factor(self, chunk_count: int, doc_freq: Values) -> Values:
        """`doc_freq` is of floats, and at least 1."""
        return self.df_letter.apply(self, chunk_count, doc_freq)

    def normalizer(self, vector: Vector) -> Values:
        """Before any pivoting."""
        return self.normalizer_letter.apply(self, vector)


class Smart(NamedTuple):
    document: Weighting
    query: Weighting
    slope: float | None = None
    pivot: float | None = None  # None stands for the mean normalizer of the live chunks

    @property
    def effective_slope(self) -> float:
        letter = self.document.letters[2]
        return 1.0 if letter == "n" else _DEFAULT_SLOPES.get(letter, 1.0) if self.slope is None else self.slope


def pivoted(normalizer: Values, pivot: float, slope: float) -> Values:
    """Singhal, Buckley and Mitra's tilt of the normalizer around the pivot."""
    return (1 - slope) * pivot + slope * normalizer


def reciprocal(normalizer: Values) -> Values:
    """1 / normalizer. A vector whose weights are all 0 has normalizer 0, and stays 0 rather than NaN."""
    return 1 / np.where(normalizer > 0, normalizer, np.inf)


class TermCounts:
    """A whole vector given as plain numbers, such as a query, weighted."""

    def __init__(self, weighting: Weighting, tf: list[int], doc_freq: list[int], chunk_count: int, size: int) -> None:
        self.max_tf, self.length, self.distinct, self.size = max(tf), float(sum(tf)), len(tf), float(size)
        self.tf_factors = weighting.tf_factor(np.array(tf, float), self)
        self.df_factors = weighting.df_factor(chunk_count, np.array(doc_freq, float))
        self.products = self.tf_factors * self.df_factors
        self.normalizer = float(weighting.normalizer(self))
        self.weights = self.products * reciprocal(self.normalizer)

    @property
    def euclidean(self) -> float:
        return float(np.sqrt(self.products @ self.products))
