"""Searching one snapshot: parse the query, bind it to a scheme, rank, and wrap the ranking in hits."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.errors import QueryError, SchemeError
from tfidf_cli.query.options import Options
from tfidf_cli.query.parser import QueryParser
from tfidf_cli.query.query import Phrase, Query
from tfidf_cli.scoring import blend
from tfidf_cli.scoring.scheme import Scheme, parse_scheme
from tfidf_cli.search.collector import Collector, Ranked
from tfidf_cli.search.hits import Hit, Results
from tfidf_cli.search.search import Search
from tfidf_cli.search.weights import Ranker, TermRanker, Weight
from tfidf_cli.store.snapshot import Snapshot

if TYPE_CHECKING:
    from tfidf_cli.search.documents import Target
    from tfidf_cli.semantic.embeddings import Embeddings

QueryText = str | Mapping[str, float] | None  # text, weighted words, or nothing beside a filter

_REMEMBERED_RANKERS = 16
_LONG_BATCH = 100  # queries, which may be worth sharing among processes, and whose state is not worth keeping


class Searcher:
    """Safe to share between threads. Statistics are those of `whole`, of which the snapshot may be one shard."""

    def __init__(
        self,
        snapshot: Snapshot,
        analyzer: Analyzer,
        default_scheme: str,
        whole: Snapshot | None = None,
        blame: Callable[[], object] = bool,
    ) -> None:
        self.blame = blame  # is called after a failure that nothing foresaw, and raises if a segment is damaged
        self.snapshot = snapshot
        self.whole = whole or snapshot
        self.analyzer = analyzer
        self.default_scheme = default_scheme
        self._embeddings: dict[str | None, Embeddings] = {}  # by model
        self._rankers: dict[str, Ranker] = {}
        self._idle_collectors: list[Collector] = []

    def search(self, text: QueryText, scheme: str | None, options: Options) -> Results:
        return self.results(self.bind(text, scheme, options))

    def search_many(
        self, texts: list[QueryText], scheme: str | None, options: Options, jobs: int | None
    ) -> list[Results]:
        if len(texts) < _LONG_BATCH or options.semantic or set(map(type, texts)) != {str}:
            return [self.search(text, scheme, options) for text in texts]
        from tfidf_cli.search.batch import search_many

        return search_many(self, texts, scheme, options, jobs)

    def bind(self, text: QueryText | Query, scheme: str | None, options: Options) -> Search:
        if not isinstance(scheme, str | None):
            raise SchemeError(f"{scheme!r:.80} is not a scheme.", 'Name one, such as "bm25". The limit comes after it.')
        parsed = parse_scheme(scheme or self.default_scheme)
        search = self.bound(text if isinstance(text, Query) else self.parse(text, parsed, options), parsed, options)
        if parsed.feedback and search.query.terms:
            from tfidf_cli.search.feedback import expanded

            return self.bound(expanded(search, **parsed.feedback), parsed, options)
        return search

    def bound(self, query: Query, scheme: Scheme, options: Options) -> Search:
        return Search(self, query, scheme, options)

    def results(self, search: Search, limit: int | None = None) -> Results:
        options = search.options if limit is None else search.options._replace(limit=limit)
        if options.semantic and search.query.text:
            from tfidf_cli.search.meaning import Candidates

            return Candidates(search).results(options.limit)
        return Results.of(search, search.listing(options.limit))

    def unranked_hit(self, search: Search, chunk: int) -> Hit:
        """Any chunk with its whole score."""
        if search.options.semantic:
            from tfidf_cli.search.meaning import Candidates

            return Candidates(search).hit(chunk)
        hit = Hit(search, 0, 0.0, chunk)
        hit.score = float(sum(term.contribution for term in hit.breakdown))
        return hit

    def embeddings(self, model: str | None) -> "Embeddings":
        from tfidf_cli.semantic.embeddings import Embeddings

        if model not in self._embeddings:
            self._embeddings[model] = Embeddings(self.snapshot, model)
        return self._embeddings[model]

    def holder_of(self, target: "Target") -> "tuple[Searcher, Target]":
        """The searcher by whose statistics a document is weighted, and the document in it."""
        return self, target

    def hit_at(self, target: "Target") -> Hit:
        """A document as a hit of no query, at a line or at its start."""
        from tfidf_cli.search.documents import chunk_at

        snapshot, line = self.snapshot, target.first_line
        chunk = chunk_at(snapshot, target.document, line) if line else snapshot.chunks_of(target.document)[0]
        hit = Hit(self.bound(Query("", b"", [], []), parse_scheme("bm25"), Options()), 0, 0.0, chunk)
        if line:
            hit.open_at(line)
        return hit

    def parse(self, text: QueryText, scheme: Scheme, options: Options) -> Query:
        parser = QueryParser(self.whole, self.analyzer, self.ranker(scheme).searches_names)
        if isinstance(text, str) and text and not text.isspace():
            return parser.parse(text, options.plain, self._occurs)
        if isinstance(text, Mapping) and text:
            if not all(isinstance(word, str) and _is_weight(weight) for word, weight in text.items()):
                raise QueryError(
                    "Weighted words need weights from 0 to 1e12.", 'Write them like {"wing": 3, "lift": 0.5}.'
                )
            return parser.parse_weighted(text)
        if not isinstance(text, str | Mapping | None):
            raise QueryError(
                f"A query is text or a dict of weighted words, not {text!r:.80}.", "For several, use search_many."
            )
        if not (options.narrows or options.sort in ("date", "path")):
            raise QueryError("The query is empty.", "Give some words to look for, as in: tfidf search login timeout")
        words = ""
        if options.match:
            from tfidf_cli.query.boolean import positive_words

            words = positive_words(options.match)
        # Such words only rank. The expression decides what is listed, so their spelling is left as it is.
        return parser.parse(words, False, self._occurs, corrects=False)._replace(only_ranks=True)

    def ranker(self, scheme: Scheme) -> Ranker:
        ranker = self._rankers.get(scheme.name)
        if ranker is None:
            if len(self._rankers) >= _REMEMBERED_RANKERS:
                self._rankers = {}
            if scheme.model is blend.Model:
                from tfidf_cli.search.blend import BlendRanker

                ranker = BlendRanker(self.snapshot, self.whole, self.analyzer, blend.Model(**scheme.parameters))
            else:
                ranker = TermRanker(
                    self.snapshot, self.whole, scheme.model(self.snapshot, self.whole, **scheme.parameters)
                )
            self._rankers[scheme.name] = ranker
        return ranker

    def collect(
        self, weight: Weight, limit: int, per_document: int, among: bytes | None, confirm: Callable[[int], bool] | None
    ) -> Ranked:
        try:
            collector = self._idle_collectors.pop()
        except IndexError:
            collector = Collector(self.snapshot.numbering)
        found = collector.collect(weight.clauses, limit, per_document, among, weight.role_factors, confirm)
        self._idle_collectors.append(collector)
        return found

    def _occurs(self, phrase: Phrase) -> bool:
        from tfidf_cli.search.matching import Matcher

        matcher = Matcher(self.whole, self.analyzer)
        matches = matcher.match(phrase, matcher.everything)
        return any(map(matches.confirm, matcher.documents_in(matches.possible)))


def _is_weight(weight: object) -> bool:
    return hasattr(weight, "__float__") and not isinstance(weight, bool) and 0 <= float(weight) <= 1e12
