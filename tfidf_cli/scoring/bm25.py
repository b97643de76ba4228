"""BM25 in Lucene's form: no (k1 + 1) factor, and an idf that stays positive."""

from math import log1p
from typing import TYPE_CHECKING

from tfidf_cli.buffers import Ints
from tfidf_cli.scoring.explanation import Factor, Inputs
from tfidf_cli.scoring.similarity import Scorer, Similarity

if TYPE_CHECKING:
    from tfidf_cli.store.snapshot import Snapshot

KEYS = {"k1": (0, 1e6), "b": (0, 1)}
IDF_FORMULA = "ln(1 + (N - df + 0.5) / (df + 0.5))"
TF_FORMULA = "tf / (tf + k1 * (1 - b + b * dl / avgdl))"


def idf(chunk_count: int, doc_freq: int) -> float:
    return log1p((chunk_count - doc_freq + 0.5) / (doc_freq + 0.5))


class Saturation(Scorer):
    """Rises with tf towards 1, more slowly in a long text. `lengths` may also be those of documents or titles."""

    def __init__(self, k1: float, b: float, lengths: Ints, mean_length: float) -> None:
        self._lengths = lengths
        self._per_term = k1 * b / (mean_length or 1.0)
        self._least = k1 * (1 - b)
        self.constants = (("avgdl", mean_length), ("k1", k1), ("b", b))

    def score(self, tf: float, chunk: int) -> float:
        return tf / (tf + self._least + self._per_term * self._lengths[chunk])

    def explain(self, tf: int, chunk: int) -> tuple[tuple[Factor, ...], Inputs]:
        value = self.weight(tf, chunk) if tf else 0.0
        return (Factor("tf", TF_FORMULA, value),), (("dl", memoryview(self._lengths)[chunk]),)


class Model(Similarity):
    def __init__(self, snapshot: "Snapshot", whole: "Snapshot", k1: float = 1.2, b: float = 0.75) -> None:
        self._chunk_count = whole.numbering.chunk_count
        mean_length = whole.numbering.total_length / max(self._chunk_count, 1)
        self._scorer = Saturation(k1, b, snapshot.numbering.lengths, mean_length)

    def df_factor(self, doc_freq: int) -> float:
        return idf(self._chunk_count, doc_freq)

    def df_formula(self) -> str:
        return IDF_FORMULA

    def scorer(self, occurrences: int) -> Scorer:
        return self._scorer

    def constants(self) -> dict[str, float | str]:
        return {"N": self._chunk_count, **dict(self._scorer.constants)}
