"""Terms with their df and idf: those of a text, and the corpus's commonest and most distinctive."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, Token
from tfidf_cli.arrays import Floats, Ints, joined
from tfidf_cli.errors import InputError
from tfidf_cli.ranking.ordering import rounded
from tfidf_cli.scoring import bm25
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.scoring.smart import Smart, Weighting
from tfidf_cli.search.documents import token_counts
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.sources.text import clean_text
from tfidf_cli.store.directory import damaged
from tfidf_cli.study.vectors import DEFAULT_LETTERS, Units, UnitVectors, both_sides

_SAMPLED_CHUNKS = 5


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
    if limit < 1:
        raise InputError("The limit must be at least 1.", "Give a larger number.")
    statistics = searcher.statistics
    weighting = _idf_weighting(scheme or DEFAULT_LETTERS)

    def described(token: Token, count: int) -> Term:
        df = statistics.doc_freq(token.key) if token.term else 0
        idf = float(weighting.df_factor(statistics.chunk_count, np.float64(df))) if df else None
        return Term(token.word, token.term or None, count, df, idf)

    def top(values: Ints | Floats) -> list[Term]:
        high = (values >= (np.sort(values)[-limit] if limit < len(values) else -np.inf)).nonzero()[0]
        keys = statistics.vocabulary[0][high[(-values[high]).argsort(kind="stable")[:limit]]].tolist()
        totals = [int(searcher.snapshot.postings(key).arrays()[1].sum()) for key in keys]
        return [described(_usual_token(searcher, key), total) for key, total in zip(keys, totals, strict=True)]

    formula = weighting.df_letter.formula
    if formula != bm25.IDF_FORMULA:
        formula = formula.replace("log", "ln" if weighting.log == "e" else f"log{weighting.log}")
    if text is None:
        return Terms(statistics.chunk_count, formula, top(statistics.vocabulary[1]), top(_distinctiveness(searcher)))
    counts = Counter(_tokens_and_stop_words(searcher.analyzer, text))
    return Terms(statistics.chunk_count, formula, [described(*item) for item in counts.items()], [])


def _idf_weighting(scheme: str) -> Weighting:
    model = parse_scheme(both_sides(scheme)).model
    if not isinstance(model, Smart):
        return Weighting("ntn", idf="bm25")
    return model.document if model.query.letters[1] == "n" else model.query


def _tokens_and_stop_words(analyzer: Analyzer, text: str) -> list[Token]:
    spans = Analyzer(analyzer.language).spans(clean_text(text))
    indexed = set(analyzer.tokens(clean_text(text).decode()))
    return [token if token in indexed else token._replace(term="") for span in spans for token in span.tokens]


def _distinctiveness(searcher: Searcher) -> Floats:
    """Each term's ltc weights summed over the documents, times its residual idf (Church and Gale, 1995).

    That is the log of how many documents would hold it if it fell at random, over how many do. It is near 0 for
    function words, and the sum is small for what is in just a few documents.
    """
    units = Units(searcher.statistics, whole_documents=True)
    units.hold()
    vectors, scores = UnitVectors(units, Weighting(DEFAULT_LETTERS)), []
    for block in units.blocks():
        starts = block.doc_freqs.cumsum() - block.doc_freqs
        by_chance = -units.count * np.expm1(-np.add.reduceat(block.counts, starts, dtype=np.int64) / units.count)
        scores.append(np.add.reduceat(vectors.weights(block), starts) * np.log(by_chance / block.doc_freqs))
    return rounded(joined(scores, np.float64))


def _usual_token(searcher: Searcher, key: int) -> Token:
    """The index keeps only a term's key, so its spelling is read from a few of the chunks that have it."""
    snapshot = searcher.snapshot
    chunks, _ = snapshot.postings(key).arrays()
    # By the hash of the document's name, so that the sample is spread out and doesn't depend on the segments.
    order = np.lexsort(
        (snapshot.column("chunk.line")[chunks], snapshot.column("row.key")[snapshot.chunk_documents[chunks]])
    )
    sample = chunks[order[:: len(chunks) // _SAMPLED_CHUNKS + 1]].tolist()
    written = token_counts(snapshot, searcher.analyzer, sample)
    if not (forms := [token for token in written if token.key == key]):
        folder = snapshot.members[0].home.path
        raise damaged(snapshot.locate(sample[0])[0].file.path if sample else folder, "lists a term that its text lacks")
    return min(forms, key=lambda token: (-written[token], token.word))
