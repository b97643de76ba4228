"""The weights that searches use, as a SciPy sparse array."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import keys_of
from tfidf_cli.arrays import Ints, is_among, joined
from tfidf_cli.errors import SchemeError, missing_extra
from tfidf_cli.ranking.plan import Plan
from tfidf_cli.ranking.ranker import SumOfTerms
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.directory import damaged
from tfidf_cli.study.vectors import Units, both_sides, in_tie_order

_WORDS_AT_ONCE = 256  # millions of tokens at once would keep the garbage collector busy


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
    terms, column_of = _columns(searcher, keys)

    rows, weights = [], []
    for block in Units(statistics, whole_documents=False).blocks():
        rows.append(row_of[block.units])
        weights.append(
            ranker.weigh(block.counts, block.units) * ranker.df_factors(block.doc_freqs).repeat(block.doc_freqs)
        )
    places = (joined(rows), column_of.repeat(doc_freqs))
    array = csr_array((joined(weights, np.float64), places), shape=(len(chunks), len(terms)))
    array.eliminate_zeros()
    return Matrix(array, terms, [snapshot.ids[row] for row in snapshot.chunk_documents[chunks].tolist()])


def _columns(searcher: Searcher, keys: Ints) -> tuple[list[str], Ints]:
    """The terms of these keys in sorted order, and each key's place among them."""
    words = list({word for member in searcher.snapshot.members for word in member.segment.words.all()})
    batches = (words[start : start + _WORDS_AT_ONCE] for start in range(0, len(words), _WORDS_AT_ONCE))
    terms = sorted({token.term for batch in batches for token in searcher.vocabulary.tokens(batch)})
    their_keys = np.fromiter(keys_of(terms), np.uint64, len(terms))
    order = their_keys.argsort()
    order = order[is_among(their_keys[order], keys)]
    if len(order) != len(keys):
        raise damaged(searcher.snapshot.home.path, "has terms that its word lists lack")
    is_live = np.zeros(len(terms), bool)
    is_live[order] = True
    return list(compress(terms, is_live.tolist())), is_live.cumsum()[order] - 1
