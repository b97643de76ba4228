"""The default scheme: each query term's weight times a sum of named parts. docs/blend.md says what each is worth."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints
from tfidf_cli.scoring.bm25 import BM25

# How a term's count saturates in a chunk, in a whole document, and in a path and title.
TEXT = BM25(1.0, 0.6)
DOCUMENT = BM25(3.0, 0.6)
TITLE = BM25(1.0, 0.6)

MAX_BURST = 4  # occurrences for each chunk; one table that repeats a word must not make it weighty
WINDOW = 8  # words

TYPED_FORMULA = "sqrt(tf)"
BURST_FORMULA = f"min(cf / df, {MAX_BURST})^burst"
SHARE_FORMULA = "for an identifier 1, else 1 / (6 * words in the query)"
NEARNESS_FORMULA = "1 / distance"


class Blend(NamedTuple):
    """The weight of each part, beside 1 for the chunk's own text, and then two settings for the query's weights."""

    document: float = 2.0
    title: float = 1.5
    heading: float = 0.2
    defines: float = 6.0
    near: float = 0.3
    exact: float = 0.2
    prefix: float = 5.0  # outweighs what the stem alone can add in the text, the document and the title
    burst: float = 0.5
    pieces: float = 0.5  # what the pieces of an identifier weigh when the index has it whole

    def burstiness(self, occurrences: int, doc_freq: int) -> float:
        """Of two words that are equally rare, the one that writers repeat is more likely to be their subject."""
        return float(min(occurrences / doc_freq, MAX_BURST) ** self.burst)


def typed(times: int) -> float:
    return sqrt(times)


def plain_name_share(words: int) -> float:
    """How much the definition of a plain word counts beside an identifier's, in a query of so many words."""
    return 1 / (6 * words)


def nearness(distances: Ints) -> Floats:
    """1 for words that are side by side, falling to 0 past the window."""
    return np.where(distances <= WINDOW, 1 / np.maximum(distances, 1), 0.0)
