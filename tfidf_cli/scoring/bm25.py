"""BM25 in Lucene's form: no (k1 + 1) factor, and an idf that stays positive."""

from typing import Any, NamedTuple

import numpy as np

from tfidf_cli.scoring.factor import Numbers

IDF_FORMULA = "ln(1 + (N - df + 0.5) / (df + 0.5))"
TF_FORMULA = "tf / (tf + k1 * (1 - b + b * dl / avgdl))"


def idf(chunk_count: int, doc_freq: Any) -> Any:
    """Of a number, or of each in an array."""
    return np.log1p((chunk_count - doc_freq + 0.5) / (doc_freq + 0.5))


def saturation(tf: Numbers, half_point: Numbers) -> Numbers:
    """Rises with tf towards 1, and is one half at `half_point`."""
    return tf / (tf + half_point)


class BM25(NamedTuple):
    k1: float = 1.2
    b: float = 0.75

    def half_point(self, length: Numbers, mean_length: float) -> Numbers:
        return length * (self.k1 * self.b / mean_length) + self.k1 * (1 - self.b)
