"""Query likelihood with Dirichlet smoothing (Zhai and Lafferty, 2001), in Lucene's form."""

import math
from typing import TYPE_CHECKING

from tfidf_cli.buffers import Ints
from tfidf_cli.scoring.explanation import Factor, Inputs
from tfidf_cli.scoring.similarity import Scorer, Similarity

if TYPE_CHECKING:
    from tfidf_cli.store.snapshot import Snapshot

KEYS = {"mu": (1e-6, 1e9)}
FORMULA = "max(0, ln(1 + tf / (mu * p)) + ln(mu / (dl + mu)))"


class Dirichlet(Scorer):
    """`share` is the term's share of all the terms in the collection."""

    def __init__(self, mu: float, share: float, lengths: Ints) -> None:
        self._mu, self._share, self._lengths = mu, share, lengths

    def score(self, tf: float, chunk: int) -> float:
        ratio = (self._mu + tf / self._share) / (self._lengths[chunk] + self._mu)
        return math.log(ratio) if ratio > 1 else 0.0

    def explain(self, tf: int, chunk: int) -> tuple[tuple[Factor, ...], Inputs]:
        inputs = (("dl", memoryview(self._lengths)[chunk]), ("p", self._share))
        return (Factor("tf", FORMULA, self.weight(tf, chunk)),), inputs


class Model(Similarity):
    def __init__(self, snapshot: "Snapshot", whole: "Snapshot", mu: float = 1000.0) -> None:
        self._mu, self._lengths, self._whole = mu, snapshot.numbering.lengths, whole.numbering

    def scorer(self, occurrences: int) -> Scorer:
        return Dirichlet(self._mu, max(occurrences, 1) / max(self._whole.total_length, 1), self._lengths)

    def constants(self) -> dict[str, float | str]:
        return {"N": self._whole.chunk_count, "mu": self._mu}
