"""The documents nearest to one, by exact cosine, and the terms that make them so."""

from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, joined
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


class _Products(NamedTuple):
    """For some terms, the given unit's weight times that of each unit that has the term."""

    keys: Ints
    ends: Ints  # of each term's entries
    units: Ints
    values: Floats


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
    written = token_counts(snapshot, searcher.analyzer, own_chunks)
    words = {token.key: token.word for token, _ in reversed(written.most_common())}
    if not words:
        return []

    blocks = _products(
        UnitVectors(units, model.query),
        UnitVectors(units, model.document),
        int(units.of_chunk[own_chunks[0]]),
        np.sort(np.fromiter(words, np.uint64)),
    )
    sums = np.zeros(units.slots)
    for block in blocks:
        np.add.at(sums, block.units, block.values)
    found = sums.nonzero()[0]
    cosines = np.minimum(sums[found], 1.0)
    chunks = snapshot.row_chunks[found] if units.whole_documents else found
    elsewhere = snapshot.chunk_documents[chunks] != target.document
    ranked = best(snapshot, chunks[elsewhere], cosines[elsewhere], limit, 1) if elsewhere.any() else []

    keys, others, products = _listed(blocks, units.of_chunk[[chunk for _, chunk in ranked]], units.slots)
    neighbours = []
    for rank, (score, chunk) in enumerate(ranked, 1):
        start, stop = others.searchsorted(units.of_chunk[chunk] + np.arange(2)).tolist()
        terms = [SharedTerm(words[keys.item(at)], products.item(at)) for at in range(start, stop)[:_LISTED_TERMS]]
        neighbours.append(Neighbour(rank, *place_of(snapshot, chunk), score, terms, stop - start))
    return neighbours


def _products(given: UnitVectors, compared: UnitVectors, unit: int, keys: Ints) -> list[_Products]:
    """Every term of every dot product with `unit`."""
    found = []
    for block in compared.units.blocks(keys):
        weights, ends = compared.weights(block), block.doc_freqs.cumsum()
        own_weights = weights if given.weighting == compared.weighting else given.weights(block)
        at = (block.units == unit).nonzero()[0]
        weights *= np.bincount(ends.searchsorted(at, "right"), own_weights[at], len(ends)).repeat(block.doc_freqs)
        found.append(_Products(block.keys, ends, block.units.astype(np.int32), weights))
    return found


def _listed(blocks: list[_Products], wanted: Ints, slots: int) -> tuple[Ints, Ints, Floats]:
    """The key, unit and value of each of these units' products that is above 0: by unit, and then the largest first."""
    is_wanted = np.zeros(slots, bool)
    is_wanted[wanted] = True
    each_keys, each_units, each_values = [], [], []
    for block in blocks:
        at = is_wanted.take(block.units).nonzero()[0]
        at = at[block.values[at] > 0]
        each_keys.append(block.keys[block.ends.searchsorted(at, "right")])
        each_units.append(block.units[at])
        each_values.append(block.values[at])
    units, values = joined(each_units), joined(each_values, np.float64)
    order = np.lexsort((-rounded(values), units))
    return joined(each_keys, np.uint64)[order], units[order], values[order]
