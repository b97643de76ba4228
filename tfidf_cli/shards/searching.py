"""Ranking shard by shard and merging the rankings, for local statistics and for a cluster.

The query is always read against the whole. A shard's chunks and rows are consecutive in the whole, so their numbers
differ by a base.
"""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from tfidf_cli.query.options import Options
from tfidf_cli.query.query import Query
from tfidf_cli.scoring.explanation import TermScore
from tfidf_cli.scoring.scheme import Scheme, parse_scheme
from tfidf_cli.search.collector import Ranked, in_order
from tfidf_cli.search.documents import Target
from tfidf_cli.search.hits import Results
from tfidf_cli.search.search import Search
from tfidf_cli.search.searcher import QueryText, Searcher
from tfidf_cli.search.weights import Ranker
from tfidf_cli.segment.schema import TITLE
from tfidf_cli.store.snapshot import Snapshot


class Request(NamedTuple):
    """What each shard is asked. It is plain data, and so can be sent to a worker."""

    query: Query
    scheme: str
    options: Options
    limit: int
    per_document: int
    among: bytes | None  # a byte for each row of the whole


class ShardedSearcher(Searcher):
    """`sizes` has the number of segments in each shard. With `is_local`, each is scored by its own statistics."""

    def __init__(self, plain: Searcher, sizes: tuple[int, ...], is_local: bool) -> None:
        super().__init__(plain.snapshot, plain.analyzer, plain.default_scheme, blame=plain.blame)
        self.sizes, self.is_local = sizes, is_local
        self._firsts = list(accumulate(sizes, initial=0))
        self.chunk_bases = [self.snapshot.numbering.chunk_bases[first] for first in self._firsts]
        self.row_bases = [self.snapshot.numbering.row_bases[first] for first in self._firsts]

    @cached_property
    def shards(self) -> list[Searcher]:
        whole = self.snapshot
        parts = [Snapshot(whole.leaves[first:stop], whole.home) for first, stop in pairwise(self._firsts)]
        kind = _ByItself if self.is_local else Searcher
        return [kind(part, self.analyzer, self.default_scheme, whole) for part in parts]

    def bound(self, query: Query, scheme: Scheme, options: Options) -> Search:
        return (_LocalSearch if self.is_local else _GlobalSearch)(self, query, scheme, options)

    def search_many(
        self, texts: list[QueryText], scheme: str | None, options: Options, jobs: int | None
    ) -> list[Results]:
        return super().search_many(texts, scheme, options, 1)  # a child process would know nothing of shards

    def holder_of(self, target: Target) -> tuple[Searcher, Target]:
        if not self.is_local:
            return self, target
        shard = bisect_right(self.row_bases, target.document) - 1
        return self.shards[shard], target._replace(document=target.document - self.row_bases[shard])

    def in_shard(self, shard: int, query: Query, scheme: Scheme, options: Options) -> Search:
        """Bind a query to one shard. Under local statistics it has that shard's df, and no term that it lacks."""
        searcher = self.shards[shard]
        if self.is_local:
            postings, with_names, terms = searcher.snapshot.postings, searcher.ranker(scheme).searches_names, []
            for term in query.terms:
                if (own := postings(term.key)).doc_freq or (with_names and postings(term.key, TITLE).doc_freq):
                    terms.append(term._replace(doc_freq=own.doc_freq, occurrences=own.occurrences))
            query = query._replace(terms=terms)
        return searcher.bound(query, scheme, options)

    def answer(self, shards: range, request: Request) -> Ranked:
        """Return the best chunks of each of some shards. With global statistics they are not yet reranked."""
        query, scheme, options, limit, per_document, among = request
        found = []
        for shard in filter(self.sizes.__getitem__, shards):
            search = self.in_shard(shard, query, parse_scheme(scheme), options)
            own = among and among[self.row_bases[shard] : self.row_bases[shard + 1]]
            ranked = (search.ranking if self.is_local else search.collect)(limit, per_document, own)
            found += [(score, self.chunk_bases[shard] + chunk) for score, chunk in ranked]
        return found

    def ask_all(self, request: Request) -> Ranked:
        return self.answer(range(len(self.sizes)), request)


class _ByItself(Searcher):
    """Scores by the statistics of its own shard. Filters are still read against the whole, which has all the fields."""

    def ranker(self, scheme: Scheme) -> Ranker:
        return self._alone.ranker(scheme)

    @cached_property
    def _alone(self) -> Searcher:
        return Searcher(self.snapshot, self.analyzer, self.default_scheme)


class _ShardedSearch(Search):
    searcher: ShardedSearcher

    def _merged(self, query: Query, limit: int, per_document: int, among: bytes | None) -> Ranked:
        """Each shard gives as many as the whole needs, since all of them might be its own."""
        if not self.weight.clauses:
            return []
        limit = min(limit, self.snapshot.numbering.chunk_slots + 1)
        found = self.searcher.ask_all(Request(query, self.scheme.name, self.options, limit, per_document, among))
        return in_order(self.snapshot, found, limit, per_document)


class _GlobalSearch(_ShardedSearch):
    """The shards collect, and the pool that is reranked is that of the whole."""

    def collect(self, limit: int, per_document: int, among: bytes | None = None) -> Ranked:
        return self._merged(self.query, limit, per_document, among)


class _LocalSearch(_ShardedSearch):
    """Each shard gives whole scores, and reranks a pool of its own."""

    def ranking(self, limit: int, per_document: int, among: bytes | None = None) -> Ranked:
        # The whole decides what matches. A shard that lacks an identifier would list documents for its pieces.
        matching = self.documents_with_terms()
        among = bytes(matching if among is None else map(min, matching, among))
        return self._merged(self._scored_query, limit, per_document, among)

    def breakdown(self, chunk: int) -> list[TermScore]:
        search, own = self.holder_of(chunk)
        return search.breakdown(own)

    def holder_of(self, chunk: int) -> tuple[Search, int]:
        shard = bisect_right(self.searcher.chunk_bases, chunk) - 1
        if shard not in self._holders:
            self._holders[shard] = self.searcher.in_shard(shard, self._scored_query, self.scheme, self.options)
        return self._holders[shard], chunk - self.searcher.chunk_bases[shard]

    @cached_property
    def _holders(self) -> dict[int, Search]:
        return {}

    @cached_property
    def _scored_query(self) -> Query:
        """Otherwise a shard that has none of the other words would fall back on the query's stop words."""
        return self.query._replace(terms=self.weight.terms)
