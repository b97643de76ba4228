"""The default scheme: a weighted sum of BM25 over the chunk, its document and its labels. See docs/blend.md."""

from typing import NamedTuple

from tfidf_cli.scoring.bm25 import BM25

CHUNK = BM25(1.2, 0.75)
DOCUMENT = BM25(3.0, 0.75)
TITLE = BM25(1.2, 0.75)


class Blend(NamedTuple):
    """The weight of each part. The chunk's own text weighs 1."""

    document: float = 1.0
    title: float = 0.5
    heading: float = 0.1
    defines: float = 0.5
    exact: float = 0.1
