"""Pseudo-relevance feedback: expanding a query with the heaviest terms of its own first results."""

from heapq import heapify, heappop
from math import hypot, log10

from tfidf_cli.analysis.analyzer import Word
from tfidf_cli.analysis.languages import LANGUAGES, stop_words
from tfidf_cli.query.query import Query, QueryTerm
from tfidf_cli.search.collector import rounded
from tfidf_cli.search.search import Search

_COMMON_FROM = 100  # chunks in the index; above that, a term that over a tenth of them have is left out


def expanded(search: Search, feedback: str, fb_docs: int = 10, fb_terms: int = 10, fb_weight: float = 0.5) -> Query:
    """RM3 weighs a term by the sum of score * tf / dl over the chunks, and Rocchio by its mean weight under ltc."""
    snapshot, whole, analyzer = search.snapshot, search.searcher.whole, search.searcher.analyzer
    chunk_count = whole.numbering.chunk_count
    weights: dict[int, float] = {}
    vector: list[float]
    sources = []
    for score, chunk in search.ranking(fb_docs, fb_docs):
        counts = analyzer.term_counts(snapshot.text(chunk))
        if feedback == "rm3":
            vector, scale = [tf for _, tf in counts.values()], score / max(snapshot.numbering.lengths[chunk], 1)
        else:
            vector = [(1 + log10(tf)) * log10(chunk_count / whole.doc_freq(key)) for key, (_, tf) in counts.items()]
            scale = 1 / (hypot(*vector) or 1.0)
        for key, weight in zip(counts, vector, strict=True):
            weights[key] = weights.get(key, 0.0) + weight * scale
        sources.append((snapshot.id_at(chunk), counts))

    stopped = stop_words(analyzer.language if analyzer.language in LANGUAGES else "english")
    most = chunk_count / 10 if chunk_count > _COMMON_FROM else chunk_count
    best: dict[int, Word] = {}
    heapify(heaviest := [(-rounded(weight), key) for key, weight in weights.items() if weight])
    while heaviest and len(best) < fb_terms:
        tied = [heappop(heaviest)]
        while heaviest and heaviest[0][0] == tied[0][0]:
            tied.append(heappop(heaviest))
        words = [(next(counts[key][0] for _, counts in sources if key in counts), key) for _, key in tied]
        for word, key in sorted(words, key=lambda each: (each[0].term, each[1])):
            if len(best) < fb_terms and word.written not in stopped and whole.doc_freq(key) <= most:
                best[key] = word
    if not best:
        return search.query

    own_scale = (1 - fb_weight) / (sum(search.weight.own_weights()) or 1.0)
    scale = fb_weight / sum(weights[key] for key in best)
    terms = {term.key: term._replace(boost=term.boost * own_scale) for term in search.query.terms}
    for key, word in best.items() if scale else ():
        postings, term = whole.postings(key), word.term if key == word.key else word.second_term
        typed = terms.get(key) or QueryTerm(word.written, term, key, 0, postings.doc_freq, postings.occurrences)
        ids = {name: None for name, counts in sources if key in counts}
        terms[key] = typed._replace(feedback=weights[key] * scale, sources=tuple(ids))
    return search.query._replace(terms=list(terms.values()))
