"""What `blend` makes of a query: which terms count, how much each weighs, and which may be the name of something."""

import re
from functools import lru_cache
from typing import NamedTuple

from tfidf_cli.analysis import stopwords
from tfidf_cli.analysis.analyzer import Analyzer, Span, is_compound, name_key, whole_tokens
from tfidf_cli.ranking.plan import Plan, QueryTerm
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring import blend, bm25

_CODE = r"^--|_|\.|[a-z][A-Z][a-z]"  # what sets an identifier apart from a word


class WeightedTerm(NamedTuple):
    term: QueryTerm
    weight: float  # typed * idf * burstiness * piece
    idf: float
    piece: float  # below 1 for a piece of an identifier
    occurrences: int  # in the whole collection
    place: int  # of its word among the query's words that count
    prefix: str  # that it was found by, if any
    name_share: float  # how much a definition of it counts, from 0 to 1

    @property
    def name_key(self) -> int:
        return name_key(self.term.word.encode())


@lru_cache(maxsize=2)  # each hit's snippet asks again
def content_terms(plan: Plan, analyzer: Analyzer) -> tuple[QueryTerm, ...]:
    """The terms that are not stop words, or all if they all are.

    A stop word stays if it is written as code (`--all`, `NOT`), or if a phrase has nothing else to be found by.
    """
    stopped = {term.key for term in plan.terms if term.word in stopwords.ENGLISH}
    if not stopped or analyzer.language not in ("english", None):
        return plan.terms
    kept = {key for phrase in plan.phrases if stopped.issuperset(phrase.keys) for key in phrase.keys}
    has_lower_case = not plan.text.isupper()
    for span in _each_once(_typed_spans(plan, analyzer)):
        is_shouted = has_lower_case and len(span.text.strip(".")) > 1 and span.text.isupper()
        if len(span.atoms) == 1 and (is_shouted or span.text.startswith("-")):
            kept.update(token.key for token in span.tokens)
    stopped -= kept
    return tuple(term for term in plan.terms if term.key not in stopped) or plan.terms


@lru_cache(maxsize=2)
def name_shares(plan: Plan, analyzer: Analyzer) -> dict[int, float]:
    """By key, for each term that was typed as a whole name, how much its definition counts.

    In `os.path.join` each link is a name too, but `join` is none in `path_join` or `pathJoin`.
    """
    keys = {term.key for term in content_terms(plan, analyzer)}
    spans = [span for span in _typed_spans(plan, analyzer) if any(token.key in keys for token in span.tokens)]
    words = sum(span.text.strip(".").count(".") + 1 for span in spans)
    shares: dict[int, float] = {}
    for span in _each_once(spans):
        written = span.text.strip(".")
        names = {name.strip("-+#").lower(): name for name in [*written.split("."), written]}
        for word, _, key in span.tokens:
            if key in keys and (name := names.get(word)):
                share = (
                    1.0 if re.search(_CODE, name) or (words == 1 and name.isupper()) else blend.plain_name_share(words)
                )
                shares[key] = max(share, shares.get(key, 0.0))
    return shares


def _pieces(plan: Plan, spans: list[Span]) -> set[int]:
    """The keys of the terms that were typed only as pieces of an identifier that the index has."""
    known = {term.key for term in plan.terms}
    pieces: set[int] = set()
    wholes: set[int] = set()
    for span in spans:
        own = {token.key for token in span.tokens}
        if len(own) > 1 and span.text.isascii() and known.issuperset(whole := {t.key for t in whole_tokens(span)}):
            pieces |= own
            own = whole
        wholes |= own
    return pieces - wholes


def weighted_terms(model: blend.Blend, plan: Plan, analyzer: Analyzer, statistics: Statistics) -> list[WeightedTerm]:
    terms = content_terms(plan, analyzer)
    shares = name_shares(plan, analyzer)
    prefixes = [next(filter(term.word.startswith, plan.prefixes), "") for term in terms]
    # A prefix is one word of the query, so the rare words that it finds weigh no more than the commonest.
    commonest: dict[str, int] = {}
    for term, prefix in zip(terms, prefixes, strict=True):
        commonest[prefix] = max(term.doc_freq, commonest.get(prefix, 0))
    spans = _each_once(_typed_spans(plan, analyzer))
    pieces = _pieces(plan, spans)
    words = {token.key: span.text for span in reversed(spans) for token in span.tokens}
    places: dict[str, int] = {}
    weighted = []
    for term, prefix in zip(terms, prefixes, strict=True):
        idf = float(bm25.idf(statistics.chunk_count, commonest[prefix] if prefix else term.doc_freq))
        occurrences = statistics.occurrences(term.key)
        piece = model.pieces if term.key in pieces else 1.0
        weight = blend.typed(term.times) * idf * model.burstiness(occurrences, term.doc_freq) * piece
        place = places.setdefault(prefix or words.get(term.key, term.word), len(places))
        share = float(is_compound(prefix)) if prefix else shares.get(term.key, 0.0)
        weighted.append(WeightedTerm(term, weight, idf, piece, occurrences, place, prefix, share))
    return weighted


def _each_once(spans: list[Span]) -> list[Span]:
    return list({span.text: span for span in spans}.values())


@lru_cache(maxsize=2)
def _typed_spans(plan: Plan, analyzer: Analyzer) -> list[Span]:
    return analyzer.spans(plan.text.encode(errors="replace"))
