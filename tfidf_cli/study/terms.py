"""Terms with their df and idf: those of a text, and the corpus's commonest and most distinctive."""

from collections import Counter
from itertools import islice, pairwise
from typing import NamedTuple

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.analysis.tokenizer import key_of
from tfidf_cli.query.parser import as_source
from tfidf_cli.scoring import bm25, smart
from tfidf_cli.scoring.letters import Weighting
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.segment.schema import ROW_KEY
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.study.cursor import Census, TermCursor, Top
from tfidf_cli.study.vectors import DEFAULT_LETTERS, both_sides, unit_vectors, weightings
from tfidf_cli.study.words import SAMPLED_CHUNKS, spellings


class Term(NamedTuple):
    word: str  # as written, in lower case
    term: str | None  # None for a word that the index leaves out
    tf: int  # in the text, or in the whole corpus
    df: int
    idf: float | None  # None if no chunk has it


class Terms(NamedTuple):
    chunks: int  # N
    idf_formula: str
    terms: list[Term]  # of the text in order of appearance, or else the corpus's commonest
    distinctive: list[Term]  # without a text: those that weigh much, and bunch up in some documents


def terms(searcher: Searcher, text: str | None, scheme: str | None, limit: int) -> Terms:
    snapshot, weighting = searcher.snapshot, _idf_weighting(scheme)
    chunk_count, formula = snapshot.numbering.chunk_count, weighting.df_formula
    if formula != bm25.IDF_FORMULA:
        formula = formula.replace("log", "ln" if weighting.log == "e" else f"log{weighting.log}")

    def described(word: str, term: str, tf: int) -> Term:
        df = snapshot.doc_freq(key_of(term.encode())) if term else 0
        return Term(word, term or None, tf, df, weighting.df_factor(chunk_count, df) if df else None)

    if text is not None:
        counts = Counter(_words(searcher.analyzer, text))
        return Terms(chunk_count, formula, [described(*word, tf) for word, tf in counts.items()], [])
    lists = _top_keys(snapshot, limit)
    keys = {*lists[0], *lists[1]}
    words = spellings(searcher, keys, _sample(snapshot, keys))
    found = [[described(*words[key], snapshot.postings(key).occurrences) for key in each] for each in lists]
    return Terms(chunk_count, formula, *found)


def _idf_weighting(scheme: str | None) -> Weighting:
    if (parsed := both_sides(scheme)).model is not smart.Model:
        return Weighting("ntn", idf="bm25")
    document, query = weightings(parsed._replace(feedback={}))
    return document if query.letters[1] == "n" else query


def _words(analyzer: Analyzer, text: str) -> list[tuple[str, str]]:
    """Return each word with each of its terms, and a stop word with an empty one."""
    words = [token[0] for token in Analyzer(analyzer.language).tokens(as_source(text)) if token[0].term]
    return [
        (word.written, term)
        for word in words
        for term in ([""] if word.form in analyzer.stopwords else filter(None, (word.term, word.second_term)))
    ]


def _top_keys(snapshot: Snapshot, limit: int) -> list[list[int]]:
    """Return the commonest terms and the most distinctive. Only those with a high enough bound are weighed."""
    count = snapshot.numbering.document_count
    census, top = Census(snapshot, limit), Top(limit)
    weigher = unit_vectors(snapshot, True, Weighting(DEFAULT_LETTERS), census)
    for high, low in pairwise([float("inf"), *[count / 8**power for power in range(1, 8)], 0, -1]):
        if (low := max(low, top.threshold)) >= high:
            break
        census.distinctiveness(TermCursor(snapshot, True, census.keys_between(low, high)), weigher, top)
    return [[key for _, key, _ in each.best()] for each in (census.commonest, top)]


def _sample(snapshot: Snapshot, keys: set[int]) -> list[int]:
    """Return a few chunks with each term. They go by the hash of their documents' names, and not by the segments."""
    numbering, sample = snapshot.numbering, list[int]()
    documents = sorted(range(numbering.row_slots), key=snapshot.column(ROW_KEY).__getitem__)
    for key in keys:
        postings, holders, chosen = snapshot.postings(key), bytearray(len(documents)), bytearray(len(documents))
        postings.mark_documents(holders)
        for document in islice(filter(holders.__getitem__, documents), SAMPLED_CHUNKS):
            chosen[document] = 1
        chunks = sorted(postings.chunks_in(bytes(chosen)), key=snapshot.first_line)
        sample += {numbering.document_of(chunk): chunk for chunk in reversed(chunks)}.values()
    return sample
