"""Binding a query to a scheme, as Lucene's Weight does: its clauses, and the arithmetic of any chunk's score."""

from typing import TYPE_CHECKING

from tfidf_cli.query.query import Query, QueryTerm
from tfidf_cli.scoring.explanation import Factor, Part, TermScore
from tfidf_cli.scoring.similarity import Scorer, Similarity
from tfidf_cli.search.clauses import Clause
from tfidf_cli.search.collector import Boosted
from tfidf_cli.segment.schema import BODY
from tfidf_cli.store.snapshot import Snapshot

if TYPE_CHECKING:
    from tfidf_cli.search.search import Search
    from tfidf_cli.search.wording import Alignment

_REMEMBERED_POSTINGS = 20_000_000  # of the clauses that are kept; a clause counts for 200 more


class Weight:
    """One query under one scheme."""

    terms: list[QueryTerm]  # those that are scored
    clauses: list[Boosted]
    role_factors: dict[int, float] = {}  # noqa: RUF012 - it is never changed
    rerank_depth = 0  # how many of the best chunks get a `bonus`

    def own_weights(self) -> list[float]:
        """The weight of each term before feedback."""
        raise NotImplementedError

    def content_terms(self, search: "Search") -> list[QueryTerm]:
        """The terms that are no stop words."""
        from tfidf_cli.search.intent import content_terms

        return content_terms(search.query, search.searcher.analyzer.language)

    def bonus(self, found: "Alignment", chunk: int) -> float:
        """What a chunk's wording adds to its score. It never falls as the alignment gains atoms or links."""
        return 0.0

    def parts(self, search: "Search", chunk: int, reranked: bool) -> list[list[Part]]:
        """The parts of each term's contribution. The first is `text`, even if it is 0."""
        raise NotImplementedError

    def breakdown(self, search: "Search", chunk: int, reranked: bool) -> list[TermScore]:
        scores = []
        for term, parts in zip(self.terms, self.parts(search, chunk, reranked), strict=True):
            tf, value = search.snapshot.postings(term.key).tf_at(chunk), sum([part.value for part in parts])
            scores.append(
                TermScore(
                    term.word,
                    term.term,
                    tf,
                    term.doc_freq,
                    value,
                    tuple(parts),
                    term.query_tf,
                    term.feedback,
                    term.sources,
                )
            )
        return scores


class Ranker:
    """One scheme on one snapshot, with the statistics of `whole`. It keeps the clauses that queries share."""

    searches_names = False  # whether a word of a path or title makes a match

    def __init__(self, snapshot: Snapshot, whole: Snapshot) -> None:
        self.snapshot = snapshot
        self.whole = whole
        self._clauses: dict[tuple[str, int], Clause] = {}
        self._remembered = 0

    def weight(self, query: Query) -> Weight:
        raise NotImplementedError

    def constants(self) -> dict[str, float | str]:
        raise NotImplementedError

    def clause(self, part: str, key: int, field: str, scorer: Scorer, kind: type[Clause] = Clause) -> Clause:
        found = self._clauses.get((part, key))
        if found is None:
            if self._remembered > _REMEMBERED_POSTINGS:
                self._clauses, self._remembered = {}, 0
            found = self._clauses[part, key] = kind(self.snapshot.postings(key, field), scorer)
            self._remembered += 200 + (found.run_count if kind is Clause else found.postings.doc_freq)
        return found


class TermRanker(Ranker):
    """For a scheme whose score is a sum over the terms in a chunk: BM25, query likelihood and SMART."""

    def __init__(self, snapshot: Snapshot, whole: Snapshot, similarity: Similarity) -> None:
        super().__init__(snapshot, whole)
        self.similarity = similarity

    def weight(self, query: Query) -> Weight:
        return _TermWeight(self, query)

    def constants(self) -> dict[str, float | str]:
        return self.similarity.constants()


class _TermWeight(Weight):
    def __init__(self, ranker: TermRanker, query: Query) -> None:
        self._similarity = similarity = ranker.similarity
        self._size = len(query.text.replace("\r\n", "\n").encode("utf-8", "replace"))
        self.terms, self.clauses = query.terms, []
        for term, weight in zip(self.terms, self.own_weights(), strict=True):
            clause = ranker.clause("text", term.key, BODY, similarity.scorer(term.occurrences))
            self.clauses.append((clause, (weight + term.feedback) * similarity.df_factor(term.doc_freq), True))

    def own_weights(self) -> list[float]:
        tfs, doc_freqs = self._typed()
        weights = iter(self._similarity.query_weights(tfs, doc_freqs, self._size) if tfs else ())
        return [next(weights) * term.boost if term.query_tf else 0.0 for term in self.terms]

    def parts(self, search: "Search", chunk: int, reranked: bool) -> list[list[Part]]:
        similarity, (tfs, doc_freqs), parts = self._similarity, self._typed(), []
        typed_factors = iter(similarity.query_factors(tfs, doc_freqs, self._size) if tfs else ())
        for term, own, (clause, _, _) in zip(self.terms, self.own_weights(), self.clauses, strict=True):
            factors, inputs = clause.scorer.explain(clause.count_at(chunk)[0], chunk)
            idf = Factor("idf", similarity.df_formula(), similarity.df_factor(term.doc_freq))
            weight, query_weight = idf.value * clause.weight_at(chunk), own + term.feedback
            query_factors = adjusted(next(typed_factors) if term.query_tf else (), term, own)
            parts.append(
                [Part("text", query_weight * weight, query_weight, weight, query_factors, (idf, *factors), inputs)]
            )
        return parts

    def _typed(self) -> tuple[list[int], list[int]]:
        typed = [term for term in self.terms if term.query_tf]
        return [term.query_tf for term in typed], [term.doc_freq for term in typed]


def adjusted(factors: tuple[Factor, ...], term: QueryTerm, own: float) -> tuple[Factor, ...]:
    """The factors of a term's own query weight, with its boost, or their sum with what feedback adds."""
    if term.feedback or not factors:
        return (Factor("weight", "its own weight + what feedback adds", own + term.feedback),)
    return factors if term.boost == 1 else (*factors, Factor("boost", "as given, or as feedback scales it", term.boost))
