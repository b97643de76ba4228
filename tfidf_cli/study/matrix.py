"""The weights that searches use, as a SciPy sparse array."""

from typing import Any, NamedTuple

import numpy as np

from tfidf_cli.arrays import joined
from tfidf_cli.errors import SchemeError, missing_extra
from tfidf_cli.ranking.plan import Plan
from tfidf_cli.ranking.ranker import SumOfTerms
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.study.vectors import Units, both_sides, in_tie_order


class Matrix(NamedTuple):
    weights: Any  # a `scipy.sparse.csr_array` with a row for each chunk and a column for each term
    vocabulary: list[str]  # each column's term, in sorted order
    ids: list[str]  # each row's document, in sorted order; the chunks of one follow in reading order


def matrix(searcher: Searcher, scheme: str) -> Matrix:
    try:
        from scipy.sparse import csr_array
    except ImportError:
        raise missing_extra("matrix") from None
    snapshot, statistics = searcher.snapshot, searcher.statistics
    ranker = searcher.bind(Plan("", ()), parse_scheme(both_sides(scheme))).ranker
    if not isinstance(ranker, SumOfTerms):
        raise SchemeError(f"{scheme} is not one weight for each term and chunk.", "Use SMART letters or bm25.")

    chunks = in_tie_order(snapshot)
    row_of = np.zeros(snapshot.chunk_slots, np.intp)
    row_of[chunks] = np.arange(len(chunks))
    keys, doc_freqs = statistics.vocabulary
    terms = [searcher.vocabulary.by_key[key].term for key in keys.tolist()]
    column_of = np.argsort(sorted(range(len(terms)), key=terms.__getitem__))

    rows, weights = [], []
    for block in Units(statistics, whole_documents=False).blocks():
        rows.append(row_of[block.units])
        weights.append(
            ranker.weigh(block.counts, block.units) * ranker.df_factors(block.doc_freqs).repeat(block.doc_freqs)
        )
    places = (joined(rows), column_of.repeat(doc_freqs))
    array = csr_array((joined(weights, np.float64), places), shape=(len(chunks), len(terms)))
    array.eliminate_zeros()
    return Matrix(array, sorted(terms), [snapshot.ids[row] for row in snapshot.chunk_documents[chunks].tolist()])
