"""Searching one snapshot: query to plan, plan to ranking, ranking to hits."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.errors import InputError
from tfidf_cli.ranking.ordering import Ranked, best
from tfidf_cli.ranking.plan import Options, Phrase, Plan
from tfidf_cli.ranking.ranker import Ranker
from tfidf_cli.ranking.rankers import ranker_for
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring.scheme import Scheme, parse_scheme
from tfidf_cli.search.filters import allowed_chunks
from tfidf_cli.search.hits import Context, Hit, Results
from tfidf_cli.search.query import QueryReader
from tfidf_cli.search.vocabulary import Vocabulary
from tfidf_cli.store.snapshot import Snapshot

if TYPE_CHECKING:
    from tfidf_cli.search.meaning import Candidates
    from tfidf_cli.semantic.embeddings import Embeddings

_REMEMBERED_RANKERS = 16
_ANALYZED_AHEAD = 1000  # characters of each query


class Searcher:
    """Safe to share between threads. By default the statistics are those of the snapshot itself."""

    def __init__(
        self, snapshot: Snapshot, analyzer: Analyzer, default_scheme: str, statistics: Statistics | None = None
    ) -> None:
        self.snapshot = snapshot
        self.analyzer = analyzer
        self.default_scheme = default_scheme
        self.statistics = statistics or Statistics(snapshot)
        self.vocabulary = Vocabulary(snapshot, analyzer)
        self._rankers: dict[str, Ranker] = {}
        self._embeddings: dict[str | None, Embeddings] = {}

    def search(self, query: str, scheme: str | None, options: Options) -> Results:
        return self.ranking(self.context(query, scheme, options), options)

    def search_many(self, queries: list[str], scheme: str | None, options: Options) -> list[Results]:
        """Each step is taken for all the queries before the next, while its code is in the processor's cache."""
        self.analyzer.spans(" ".join([query[:_ANALYZED_AHEAD] for query in queries]).encode(errors="replace"))
        contexts = [self.context(query, scheme, options) for query in queries]
        return [self.ranking(context, options) for context in contexts]

    def ranking(self, context: Context, options: Options) -> Results:
        if options.semantic and (context.plan.terms or context.plan.unknown_terms):
            return self.meaning(context, options).results(options)
        return self._by_words(context, options)

    def meaning(self, context: Context, options: Options) -> "Candidates":
        from tfidf_cli.search.meaning import Candidates

        return Candidates(self.embeddings(options.model), context, options, partial(self._by_words, context))

    def embeddings(self, model: str | None) -> "Embeddings":
        """The model is downloaded if it never was."""
        from tfidf_cli.semantic.embeddings import Embeddings
        from tfidf_cli.semantic.locating import obtain
        from tfidf_cli.semantic.model import load

        if model not in self._embeddings:
            self._embeddings[model] = Embeddings(self.snapshot, load(obtain(model)))
        return self._embeddings[model]

    def context(self, query: str, scheme: str | None, options: Options) -> Context:
        if options.limit < 1 or options.per_document < 1:
            raise InputError("The limit and the chunks per document must be at least 1.", "Give a larger number.")
        parsed = parse_scheme(scheme or self.default_scheme)
        reader = QueryReader(self.analyzer, self.statistics, self.vocabulary, self._occurs)
        return self.bind(reader.read(query, options.plain, options.require_all), parsed)

    def bind(self, plan: Plan, scheme: Scheme) -> Context:
        ranker = self._rankers.get(scheme.name)
        if ranker is None:
            if len(self._rankers) >= _REMEMBERED_RANKERS:
                self._rankers = {}
                self.snapshot.drop_caches()  # which would keep the rankers, and their arrays
            ranker = self._rankers[scheme.name] = ranker_for(scheme, self.snapshot, self.statistics, self.analyzer)
        return Context(plan, scheme, ranker, self.analyzer)

    def candidates(self, context: Context, options: Options) -> Ranked:
        """The best chunks that pass the filters, before any rescoring: as many as the limit or the pool needs."""
        plan, _, ranker, _ = context
        if not plan.terms:
            return []
        limit = min(max(options.limit, ranker.pool), self.snapshot.chunk_slots + 1)
        allowed = allowed_chunks(self.snapshot, self.analyzer, plan, options)
        if not plan.phrases or allowed is None:
            return ranker.rank(plan, allowed, limit, options.per_document)
        from tfidf_cli.search.phrases import PhraseFinder, rank_with_phrases

        finders = [PhraseFinder(self.snapshot, phrase) for phrase in plan.phrases]
        return rank_with_phrases(
            self.snapshot, finders, partial(ranker.rank, plan), allowed, limit, options.per_document
        )

    def results(self, context: Context, ranked: Ranked, limit: int) -> Results:
        pool = ranked[: context.ranker.pool]
        if pool:
            scores = np.array(context.ranker.rescore(context.plan, pool))
            chunks = np.array([chunk for _, chunk in pool])
            ranked = best(self.snapshot, chunks, scores, len(pool), len(pool)) + ranked[len(pool) :]
        results = Results(
            [
                Hit(context, rank, score, chunk, rank <= len(pool))
                for rank, (score, chunk) in enumerate(ranked[:limit], 1)
            ]
        )
        results.context = context
        return results

    def _by_words(self, context: Context, options: Options) -> Results:
        return self.results(context, self.candidates(context, options), options.limit)

    def _occurs(self, phrase: Phrase) -> bool:
        from tfidf_cli.search.phrases import PhraseFinder

        return PhraseFinder(self.snapshot, phrase).occurs()
