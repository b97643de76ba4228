"""One query bound to a scheme and a snapshot. This object owns all the state of that query.

Its steps are: match the filters, collect the best chunks, and rerank the first of them by their wording.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from tfidf_cli.query.options import Options
from tfidf_cli.query.query import Query
from tfidf_cli.scoring.explanation import TermScore
from tfidf_cli.scoring.scheme import Scheme
from tfidf_cli.search.collector import Ranked, in_order
from tfidf_cli.segment import schema

if TYPE_CHECKING:
    from tfidf_cli.search.narrowing import Narrowing
    from tfidf_cli.search.searcher import Searcher
    from tfidf_cli.search.snippets import Snippets
    from tfidf_cli.search.wording import Alignment, Reading, Wording

POOL_PER_DOCUMENT = 5  # chunks of one document among those that are reranked
_REMEMBERED_READINGS = 128


class Search:
    def __init__(self, searcher: "Searcher", query: Query, scheme: Scheme, options: Options) -> None:
        self.searcher = searcher
        self.snapshot = searcher.snapshot
        self.query = query
        self.scheme = scheme
        self.options = options
        self.ranker = searcher.ranker(scheme)
        self.weight = self.ranker.weight(query)
        self.is_narrowed = bool(query.phrases or query.prefixes) or options.narrows
        self._readings: dict[int, Reading] = {}

    @cached_property
    def narrowing(self) -> "Narrowing":
        from tfidf_cli.search.narrowing import Narrowing

        return Narrowing(self)

    @cached_property
    def total(self) -> int:
        """The number of documents that match."""
        return self.narrowing.total() if self.is_narrowed else self.documents_with_terms().count(1)

    def documents_with_terms(self) -> bytearray:
        """A byte for each row, which is 1 for a document that matches if no filter applies."""
        mask = bytearray(self.snapshot.numbering.row_slots)
        for clause, _, matches in self.weight.clauses:
            if matches:
                clause.postings.mark_documents(mask)
        return mask

    def listing(self, limit: int) -> Ranked:
        """The first results, in the order that the options ask for."""
        if self.options.sort in ("date", "path") or not self.query.text:
            return self.in_sorted_order(limit, self.options.per_document)
        return self.ranking(limit, self.options.per_document)

    def ranking(self, limit: int, per_document: int, among: bytes | None = None) -> Ranked:
        """The best chunks by their whole scores. `among` has a byte for each document that may be listed."""
        ranked = self._by_words(limit, per_document, among)
        if self.query.only_ranks and len(ranked) < limit:
            numbering = self.snapshot.numbering
            listed = {numbering.document_of(chunk) for _, chunk in ranked}
            others = (each for each in self.narrowing.sorted_documents("path") if among is None or among[each])
            firsts = (numbering.first_chunks[each] for each in others if each not in listed)
            ranked += [(0.0, chunk) for chunk in islice(firsts, limit - len(ranked))]
        return ranked

    def _by_words(self, limit: int, per_document: int, among: bytes | None) -> Ranked:
        depth = self.weight.rerank_depth
        if not depth:
            return self.collect(limit, per_document, among)
        from tfidf_cli.search.rerank import reranked

        document_of, pool = self.snapshot.numbering.document_of, self.pool
        if among is not None:
            pool = {chunk: score for chunk, score in pool.items() if among[document_of(chunk)]}
        scored = reranked(self, pool, limit, per_document)
        ranked = in_order(self.snapshot, scored, limit, per_document)
        # A bonus is never negative, so no other chunk passes one of the pool unless its document had too many for it.
        if (len(ranked) < limit and len(self.pool) == depth) or per_document > POOL_PER_DOCUMENT:
            others = self.collect(limit + depth, per_document + POOL_PER_DOCUMENT * (per_document > 1), among)
            ranked = in_order(
                self.snapshot, scored + [each for each in others if each[1] not in self.pool], limit, per_document
            )
        return ranked

    def collect(self, limit: int, per_document: int, among: bytes | None = None) -> Ranked:
        """The best chunks that pass the filters, by their scores before reranking."""
        confirm: Callable[[int], bool] | None = None
        if self.is_narrowed:
            among, confirm = self.narrowing.allowed(among), self.narrowing.confirm_chunk()
        if not self.weight.clauses:
            return []
        limit = min(limit, self.snapshot.numbering.chunk_slots + 1)
        found = self.searcher.collect(self.weight, limit, per_document, among, confirm)
        return in_order(self.snapshot, found, limit, per_document)

    @cached_property
    def pool(self) -> dict[int, float]:
        """The chunks that are reranked, with their scores before that. They don't depend on the limit."""
        depth = self.weight.rerank_depth
        return {chunk: score for score, chunk in self.collect(depth, POOL_PER_DOCUMENT)} if depth else {}

    def breakdown(self, chunk: int) -> list[TermScore]:
        """Every term that is scored, whether or not the chunk has it. Their contributions add up to its score."""
        return self.weight.breakdown(self, chunk, chunk in self.pool) if self.weight.terms else []

    def holder_of(self, chunk: int) -> "tuple[Search, int]":
        """The search by whose statistics a chunk is scored, and the chunk's number in it."""
        return self, chunk

    def in_sorted_order(self, limit: int, per_document: int) -> Ranked:
        """The first documents by date or path, each at its best chunks, or at its first if there is no query."""
        documents = list(islice(self.narrowing.sorted_documents(self.options.sort or "date"), limit))
        if not self.query.text:
            return [(0.0, self.snapshot.numbering.first_chunks[document]) for document in documents]
        among, places = bytearray(self.snapshot.numbering.row_slots), {}
        for place, document in enumerate(documents):
            among[document], places[document] = 1, place
        ranked = self.ranking(
            min(len(documents) * per_document, self.snapshot.numbering.chunk_slots) or 1, per_document, bytes(among)
        )
        return sorted(ranked, key=lambda each: places[self.snapshot.numbering.document_of(each[1])])[:limit]

    @cached_property
    def wording(self) -> "Wording":
        from tfidf_cli.search.wording import Wording

        atoms = self.query.atoms
        return getattr(self.weight, "wording", None) or Wording(atoms, [term.key for term in self.weight.terms])

    def reading(self, chunk: int) -> "Reading":
        """Reranking and the snippet share one reading of a chunk's text."""
        found = self._readings.get(chunk)
        if found is None:
            if len(self._readings) > _REMEMBERED_READINGS:
                self._readings = {}
            text = self.snapshot.string(schema.CHUNK_TEXT, chunk)
            found = self._readings[chunk] = self.wording.read(self.searcher.analyzer.tokenizer(), text)
        return found

    def text(self, chunk: int) -> bytes:
        reading = self._readings.get(chunk)
        return reading.text if reading else self.snapshot.text(chunk)

    @cached_property
    def snippets(self) -> "Snippets":
        from tfidf_cli.search.snippets import Snippets

        return Snippets(self)

    def alignment(self, chunk: int) -> "Alignment":
        return self.wording.alignment(self.reading(chunk))
