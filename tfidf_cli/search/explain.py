"""Why a document has its place for a query. The numbers come from the code that search runs."""

from typing import NamedTuple

from tfidf_cli.scoring.explanation import TermScore
from tfidf_cli.search.documents import Target, chunk_at
from tfidf_cli.search.hits import Hit, Results
from tfidf_cli.search.search import Search

_UNSTABLE_DOC_FREQ = 2
_MOST_TRIED = 10_000  # chunks, in search of the one that best stands for a document that is not listed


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


def explain_query(search: Search, target: Target) -> Explanation:
    snapshot, document, options = search.snapshot, target.document, search.options
    chunk = None if target.first_line is None else chunk_at(snapshot, document, target.first_line)
    firsts = snapshot.numbering.first_chunks
    spans = [(firsts[row], firsts[row + 1]) for row in snapshot.rows_of(document)]
    matching = [clause.postings for clause, _, matches in search.weight.clauses if matches]
    held = {each.key for each in matching if any(each.tf_between(*span) for span in spans)}
    why_not = "has none of the query's words" if not held and not options.semantic else None
    why_not = why_not or (search.narrowing.failure(document) if search.is_narrowed else None)

    results, hit = _ranking_down_to(search, None if why_not else document)
    if hit is None:
        why_not = why_not or ("lacks the phrase" if search.query.phrases else "has none of the query's words")
    elif chunk not in (None, hit.chunk) and options.per_document > 1:
        results, listed = _ranking_down_to(search, document, chunk)
        hit = listed or hit
    if hit is None or chunk not in (None, hit.chunk):
        if chunk is None:
            chunk = max(
                snapshot.chunks_of(document)[:_MOST_TRIED],
                key=lambda each: sum(bool(term.tf_at(each)) for term in matching),
            )
        hit = search.searcher.unranked_hit(search, chunk)
        if not why_not and not any(term.tf or (not term.stem and term.contribution) for term in hit.breakdown):
            why_not = "has none of the query's words in that chunk"
        if not why_not:
            results, _ = _ranking_down_to(search, None, score=hit.score)
            hit.rank = 1 + sum(other.score > hit.score and other.id != hit.id for other in results)

    scored = [term for term in search.weight.terms if term.query_tf and term.key not in held]
    lacks = [term.word for term in scored if not any(snapshot.postings(term.key).tf_between(*span) for span in spans)]
    holder, _ = search.holder_of(hit.chunk)
    notes = results.notes + _idf_notes(hit.breakdown, holder.ranker.whole.numbering.chunk_count)
    return Explanation(
        id=hit.id,
        scheme=results.scheme,
        query=search.query.text,
        rank=None if why_not else hit.rank,
        score=hit.score,
        terms=hit.breakdown,
        constants=holder.ranker.constants(),
        hit=hit,
        results=results,
        lacks=lacks + list(search.query.unknown_terms),
        why_not=why_not,
        notes=notes,
    )


def _ranking_down_to(
    search: Search, document: int | None, chunk: int | None = None, score: float = float("inf")
) -> tuple[Results, Hit | None]:
    """Search ever deeper, until the document (at `chunk`, if given) is found or the scores have fallen to `score`."""
    limit, document_of = 10, search.snapshot.numbering.document_of
    while True:
        results = search.searcher.results(search, limit)
        own = [hit for hit in results if document_of(hit.chunk) == document]
        if found := [hit for hit in own if chunk in (None, hit.chunk)]:
            return results, found[0]
        is_past = document is None and bool(results) and results[-1].score <= score
        if len(results) < limit or len(own) == search.options.per_document or is_past:
            return results, None
        limit *= 8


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
