"""The documents nearest to one, by exact cosine, and the terms that make them so."""

from heapq import nlargest
from itertools import compress
from typing import NamedTuple

from tfidf_cli.buffers import Floats
from tfidf_cli.search.collector import Ranked, in_order, rounded
from tfidf_cli.search.documents import Target
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.home import relative_path
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.study.cursor import TermCursor, Top, dot_products
from tfidf_cli.study.vectors import both_sides, unit_vectors, weightings
from tfidf_cli.study.words import chunks_of, keys_in, spellings_in

_LISTED_TERMS = 10


class SharedTerm(NamedTuple):
    term: str  # as the given document mostly writes it
    contribution: float  # to the cosine


class Place(NamedTuple):
    id: str
    path: str | None  # from the current folder; for a record or a member, that of the file that holds it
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
    name, path, is_file, line, member = snapshot.document(snapshot.numbering.document_of(chunk))
    return Place(name, path and relative_path(path), line or snapshot.first_line(chunk), is_file and not member)


def similar(searcher: Searcher, target: Target, scheme: str | None, limit: int) -> list[Neighbour]:
    """A whole document is compared with whole documents, and one chunk with the chunks of the others."""
    snapshot, by_document = searcher.snapshot, target.first_line is None
    theirs, ours = weightings(both_sides(scheme))
    others = unit_vectors(snapshot, by_document, theirs)
    own = others if ours.letters == theirs.letters else unit_vectors(snapshot, by_document, ours)
    chunks = chunks_of(snapshot, target)
    unit, keys = target.document if by_document else chunks[0], keys_in(searcher, chunks)

    cosines = dot_products(TermCursor(snapshot, by_document, keys), unit, own, others, {})
    for each in [unit] if by_document else snapshot.chunks_of(target.document):
        cosines[each] = 0.0
    if not (ranked := _nearest(snapshot, cosines, by_document, limit)):
        return []
    shared = {
        snapshot.numbering.document_of(chunk) if by_document else chunk: Top(_LISTED_TERMS) for _, chunk in ranked
    }
    dot_products(TermCursor(snapshot, by_document, keys), unit, own, others, shared)
    listed = {key for top in shared.values() for _, key, _ in top.best()}
    words, neighbours = spellings_in(searcher, listed, target.document, chunks), []
    for rank, ((score, chunk), top) in enumerate(zip(ranked, shared.values(), strict=True), 1):
        terms = [SharedTerm(words[key].word, product) for product, key, _ in top.best()]
        neighbours.append(Neighbour(rank, *place_of(snapshot, chunk), score, terms, top.offered))
    return neighbours


def _nearest(snapshot: Snapshot, cosines: Floats, by_document: bool, limit: int) -> Ranked:
    """Many of the nearest chunks may belong to one document, so ever more are tried."""
    firsts, depth = snapshot.numbering.first_chunks, limit
    while True:
        least = max(min(nlargest(depth, cosines), default=0.0) * (1 - 1e-9), 1e-300)
        units = compress(range(len(cosines)), map(least.__le__, cosines))
        scored = [(rounded(min(cosines[unit], 1.0)), firsts[unit] if by_document else unit) for unit in units]
        ranked = in_order(snapshot, scored, limit, 1)
        if len(ranked) == limit or len(scored) < depth:
            return ranked
        depth *= 16
