"""Why a document has its weights, and its place for a query. The numbers come from the code that search runs."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Token
from tfidf_cli.ranking.plan import Options, Plan, QueryTerm
from tfidf_cli.ranking.ranker import SumOfTerms
from tfidf_cli.scoring.factor import TermScore
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.search.documents import Target, chunk_at, token_counts
from tfidf_cli.search.filters import failed_tests
from tfidf_cli.search.hits import Context, Hit, Results
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.home import relative_path

_FEW_TERMS = 5000  # past this it is quicker to work out the df of the whole vocabulary
_UNSTABLE_DOC_FREQ = 2


class Explanation(NamedTuple):
    """One document's standing for a query."""

    id: str
    scheme: str
    query: str
    rank: int | None  # None if a search would not list it
    score: float
    terms: list[TermScore]  # every term that is scored; their contributions add up to the score
    constants: dict[str, float | str]  # N, the log base and the scheme's parameters
    hit: Hit  # the chunk that is explained
    results: Results  # the ranking, down to this document at least
    lacks: list[str]  # the query's words that are nowhere in the document
    why_not: str | None  # if it has no rank; follows the document's name
    notes: list[str]


class WeightedTerm(NamedTuple):
    score: TermScore  # its single part has the weight and its factors
    line: int  # where the chunk starts in which the term weighs most

    @property
    def weight(self) -> float:
        return self.score.parts[0].weight


class Profile(NamedTuple):
    """A document's heaviest terms."""

    id: str
    path: str | None  # of a file, from the current folder
    scheme: str  # bm25 stands in for a scheme whose other parts exist only for a query
    terms: list[WeightedTerm]
    constants: dict[str, float | str]
    chunks: int
    distinct_terms: int


def explain_query(searcher: Searcher, target: Target, query: str, scheme: str | None, options: Options) -> Explanation:
    snapshot, document = searcher.snapshot, target.document
    context = searcher.context(query, scheme, options)
    chunk = None if target.first_line is None else chunk_at(snapshot, document, target.first_line)
    plan, ranker = context.plan, context.ranker
    chunks = snapshot.chunks_of(document)
    held, matches = set(), snapshot.live[chunks].astype(np.intp)
    for term in plan.terms:
        if (has_term := snapshot.postings(term.key).counts_at(chunks) > 0).any():
            held.add(term.key)
            matches += has_term
    why_not = _why_not(searcher, context, options, document, held)

    results, hit = _ranking_down_to(searcher, context, options, None if why_not else document)
    if hit is None:
        why_not = why_not or ("lacks the phrase" if plan.phrases else "has none of the query's words")
    elif chunk not in (None, hit.chunk) and options.per_document > 1:
        results, listed = _ranking_down_to(searcher, context, options, document, chunk)
        hit = listed or hit
    if hit is None or chunk not in (None, hit.chunk):
        chunk = int(chunks[matches.argmax()]) if chunk is None else chunk
        rescored = hit is not None and hit.rescored  # as it would be in the place of its document's best chunk
        hit = searcher.meaning(context, options).hit(chunk) if options.semantic else _unranked(context, chunk, rescored)
        if not why_not and not any(term.tf or (not term.stem and term.contribution) for term in hit.breakdown):
            why_not = "has none of the query's words in that chunk"
        if not why_not:
            results, _ = _ranking_down_to(searcher, context, options, None, score=hit.score)
            hit.rank = 1 + sum(other.score > hit.score and other.id != hit.id for other in results)

    lacks = [term.word for term in ranker.terms(plan) if term.key not in held] + list(plan.unknown_terms)
    notes = results.notes + _idf_notes(hit.breakdown, searcher.statistics.chunk_count)
    rank = None if why_not else hit.rank
    return Explanation(
        hit.id,
        results.scheme,
        query,
        rank,
        hit.score,
        hit.breakdown,
        ranker.constants(),
        hit,
        results,
        lacks,
        why_not,
        notes,
    )


def _why_not(searcher: Searcher, context: Context, options: Options, document: int, held: set[int]) -> str | None:
    if not options.semantic and not any(term.key in held for term in context.ranker.terms(context.plan)):
        return "has none of the query's words"
    tests = failed_tests(searcher.snapshot, searcher.analyzer, context.plan, options)
    return next((reason for reason, passing in tests if not passing[document]), None)


def _ranking_down_to(
    searcher: Searcher,
    context: Context,
    options: Options,
    document: int | None,
    chunk: int | None = None,
    score: float = np.inf,
) -> tuple[Results, Hit | None]:
    """Search ever deeper, until the document (at `chunk`, if given) is found or the scores have fallen to `score`."""
    limit = 10
    while True:
        results = searcher.ranking(context, options._replace(limit=limit))
        documents = searcher.snapshot.chunk_documents[[hit.chunk for hit in results]]
        own = [results[position] for position in (documents == document).nonzero()[0]]
        if found := [hit for hit in own if chunk in (None, hit.chunk)]:
            return results, found[0]
        is_past = len(own) == options.per_document or (
            document is None and bool(results) and results[-1].score <= score
        )
        if len(results) < limit or is_past:
            return results, None
        limit *= 8


def _unranked(context: Context, chunk: int, rescored: bool) -> Hit:
    hit = Hit(context, 0, 0.0, chunk, rescored)
    hit.score = float(sum(term.contribution for term in hit.breakdown))
    return hit


def _idf_notes(terms: list[TermScore], chunk_count: int) -> list[str]:
    notes = []
    for term in terms:
        factors = [factor for part in term.parts[:1] for factor in part.factors + part.query_factors]
        idfs = [factor.value for factor in factors if factor.name == "idf" and factor.formula != "1"]
        if 0 in idfs:
            notes.append(
                f"{term.term} is in {term.df:,} of {chunk_count:,} chunks, so its idf is 0 and it adds nothing."
            )
        elif idfs and 0 < term.df <= _UNSTABLE_DOC_FREQ:
            notes.append(
                f"{term.term} has df {term.df}, so its idf is unstable: one more chunk with it would move it a lot."
            )
    return notes


def explain_weights(searcher: Searcher, target: Target, scheme: str | None, limit: int) -> Profile:
    """Chunks are what is weighted, so each term is shown at the chunk where it weighs most."""
    snapshot, statistics = searcher.snapshot, searcher.statistics
    context = searcher.bind(Plan("", ()), parse_scheme(scheme or searcher.default_scheme))
    if not isinstance(context.ranker, SumOfTerms):
        context = searcher.bind(context.plan, parse_scheme("bm25"))
    ranker = context.ranker
    assert isinstance(ranker, SumOfTerms)
    line = target.first_line
    chunks = (
        snapshot.chunks_of(target.document).tolist() if line is None else [chunk_at(snapshot, target.document, line)]
    )

    written: Counter[Token] = Counter()
    postings: Counter[tuple[int, int]] = Counter()
    for chunk in chunks:
        for token, count in token_counts(snapshot, searcher.analyzer, [chunk]).items():
            written[token] += count
            postings[token.key, chunk] += count
    tokens = {token.key: token for token, _ in reversed(written.most_common())}
    many = len(tokens) > _FEW_TERMS
    doc_freqs = (
        statistics.doc_freqs(np.fromiter(tokens, np.uint64)).tolist() if many else map(statistics.doc_freq, tokens)
    )
    doc_freq = dict(zip(tokens, doc_freqs, strict=True))

    heaviest: dict[int, WeightedTerm] = {}
    places = list(postings)
    weights = ranker.weigh(np.fromiter(postings.values(), np.intp), np.array([chunk for _, chunk in places], np.intp))
    weights *= ranker.df_factors(np.array([doc_freq[key] for key, _ in places]))
    for position in (-weights).argsort(kind="stable").tolist():
        key, chunk = places[position]
        if len(heaviest) == limit:
            break
        if key not in heaviest:
            term = QueryTerm(*tokens[key], 1, doc_freq[key])
            (score,) = ranker.breakdown(Plan(term.word, (term,)), chunk, False)
            heaviest[key] = WeightedTerm(score, snapshot.value("chunk.line", chunk))
    document = snapshot.document(target.document)
    path = relative_path(document.path) if document.path and document.is_file else None
    return Profile(
        document.id, path, context.scheme.name, list(heaviest.values()), ranker.constants(), len(chunks), len(tokens)
    )
