"""The documents nearest to one, by exact cosine, and the terms that make them so."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Token
from tfidf_cli.arrays import Floats, Ints, distinct, is_among, joined
from tfidf_cli.errors import InputError
from tfidf_cli.ranking.ordering import best, rounded
from tfidf_cli.search.documents import Target, chunk_at, token_counts
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.home import relative_path
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.study.vectors import Units, UnitVectors, cosine_model

_LISTED_TERMS = 10


class SharedTerm(NamedTuple):
    term: str  # as the given document mostly writes it
    contribution: float  # to the cosine


class Place(NamedTuple):
    id: str
    path: str | None  # from the current folder; for a record, that of its JSON Lines file
    line: int  # where the chunk or record starts; 1 for a whole file
    is_file: bool


class Neighbour(NamedTuple):
    """Its place, as in `Place`, and how near it is."""

    rank: int
    id: str
    path: str | None
    line: int
    is_file: bool
    score: float  # the cosine
    terms: list[SharedTerm]  # the ten that add most
    shared: int  # how many terms add anything


def place_of(snapshot: Snapshot, chunk: int) -> Place:
    name, path, is_file, line = snapshot.document(snapshot.row_of(chunk))
    return Place(name, path and relative_path(path), line or snapshot.value("chunk.line", chunk), is_file)


def similar(searcher: Searcher, target: Target, scheme: str | None, limit: int) -> list[Neighbour]:
    """A whole document is compared with whole documents, and one chunk with the chunks of the others."""
    if limit < 1:
        raise InputError("The limit must be at least 1.", "Give a larger number.")
    snapshot, (_, model) = searcher.snapshot, cosine_model(scheme)
    units = Units(searcher.statistics, whole_documents=target.first_line is None)
    own_chunks = snapshot.chunks_of(target.document).tolist()
    if target.first_line is not None:
        own_chunks = [chunk_at(snapshot, target.document, target.first_line)]
    written: Counter[Token] = Counter()
    for chunk in own_chunks:
        written.update(token_counts(snapshot, searcher.analyzer, chunk))
    words = {token.key: token.word for token, _ in reversed(written.most_common())}
    if not words:
        return []

    keys, others, products = _products(
        UnitVectors(units, model.query),
        UnitVectors(units, model.document),
        int(units.of_chunk[own_chunks[0]]),
        np.sort(np.fromiter(words, np.uint64)),
    )
    found = distinct(others)
    cosines = np.minimum(np.bincount(others, products)[found], 1.0)
    chunks = snapshot.row_chunks[found] if units.whole_documents else found
    elsewhere = snapshot.chunk_documents[chunks] != target.document
    ranked = best(snapshot, chunks[elsewhere], cosines[elsewhere], limit, 1) if elsewhere.any() else []

    listed = is_among(others, units.of_chunk[[chunk for _, chunk in ranked]]).nonzero()[0]
    listed = listed[np.lexsort((-rounded(products[listed]), others[listed]))]
    listed_units = others[listed]
    neighbours = []
    for rank, (score, chunk) in enumerate(ranked, 1):
        start, stop = listed_units.searchsorted(units.of_chunk[chunk] + np.arange(2))
        terms = [SharedTerm(words[int(keys[at])], float(products[at])) for at in listed[start:stop][:_LISTED_TERMS]]
        neighbours.append(Neighbour(rank, *place_of(snapshot, chunk), score, terms, int(stop - start)))
    return neighbours


def _products(given: UnitVectors, compared: UnitVectors, unit: int, keys: Ints) -> tuple[Ints, Ints, Floats]:
    """Every term of every dot product with `unit` that is above 0: its key, the other unit and its value."""
    given = compared if given.weighting == compared.weighting else given
    terms, others, products = [], [], []
    for block in compared.units.blocks(keys):
        term_of = np.arange(len(block.keys)).repeat(block.doc_freqs)
        is_own = block.units == unit
        own = np.bincount(term_of[is_own], given.weights(block)[is_own], len(block.keys))
        product = compared.weights(block) * own[term_of]
        kept = product.nonzero()[0]
        terms.append(block.keys[term_of[kept]])
        others.append(block.units[kept])
        products.append(product[kept])
    return joined(terms, np.uint64), joined(others), joined(products, np.float64)
