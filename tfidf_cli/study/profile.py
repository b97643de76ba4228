"""A document's heaviest terms, and how each weight arises."""

from typing import NamedTuple

from tfidf_cli.query.options import Options
from tfidf_cli.query.query import Query, QueryTerm
from tfidf_cli.scoring.explanation import TermScore
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.search.documents import Target
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.search.weights import TermRanker
from tfidf_cli.store.home import relative_path
from tfidf_cli.study.cursor import TermCursor, Top, Weigher, heaviest
from tfidf_cli.study.words import chunks_of, keys_in, spellings_in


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


def profile(searcher: Searcher, target: Target, scheme: str | None, limit: int) -> Profile:
    """Chunks are what is weighted, so each term is shown at the chunk where it weighs most."""
    searcher, target = searcher.holder_of(target)
    snapshot, parsed = searcher.snapshot, parse_scheme(scheme or searcher.default_scheme)
    if not isinstance(searcher.ranker(parsed), TermRanker):
        parsed = parse_scheme("bm25")
    ranker = searcher.ranker(parsed)
    assert isinstance(ranker, TermRanker)

    chunks, top = chunks_of(snapshot, target), Top(limit)
    weigher = Weigher(ranker.similarity, snapshot.numbering.chunk_count)
    heaviest(TermCursor(snapshot, False, keys_in(searcher, chunks)), weigher, chunks, top)
    words, terms = spellings_in(searcher, {key for _, key, _ in top.best()}, target.document, chunks), []
    for _, key, chunk in sorted(top.best(), key=lambda each: (-each[0], words[each[1]])):
        postings = snapshot.postings(key)
        term = QueryTerm(*words[key], key, 1, postings.doc_freq, postings.occurrences)
        (score,) = searcher.bound(Query(term.word, b"", [], [term]), parsed, Options()).breakdown(chunk)
        terms.append(WeightedTerm(score, snapshot.first_line(chunk)))
    document = snapshot.document(target.document)
    path = relative_path(document.path) if document.path and document.is_file else None
    return Profile(document.id, path, parsed.name, terms, ranker.constants(), len(chunks), top.offered)
