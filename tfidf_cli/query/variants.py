"""The other ways in which the index has a query's words, where the tokenizer can't tell that they are the same."""

import re
from collections.abc import Callable
from itertools import pairwise

from tfidf_cli.analysis.analyzer import Analyzer, Token
from tfidf_cli.query.query import Phrase, Query

_MOST_TOKENS = 64


def with_variants(
    query: Query, analyzer: Analyzer, doc_freq: Callable[[int], int], occurs: Callable[[Phrase], bool]
) -> Query:
    """Add `pdf` to `pdfs`, `covid19` to `covid 19`, and `covid` and `19` to `covid19`, each as a token of kind "part".

    Splitting every name with a number at indexing time would swell an index of code, so it is done here, and only if
    the two halves occur side by side.
    """
    source, added = query.source, list[Token]()

    def parts(text: bytes, start: int, stop: int) -> list[Token]:
        return [(word, "part", start, stop) for word, kind, _, _ in analyzer.tokens(text) if kind == "atom"]

    atoms = [token for token in query.tokens[:_MOST_TOKENS] if token[1] == "atom"]
    for word, _, start, stop in atoms:
        typed = source[start:stop]
        # A stemmer leaves the s on a word that doesn't sound like one.
        if word.term == word.form and re.fullmatch(rb"[^\WaeioA-Z]{2}[^\WaeioA-Z]+(?<!s)s", typed):
            singular = parts(typed[:-1], start, stop - 1)
            added += singular * (doc_freq(singular[0][0].key) >= max(doc_freq(word.key), 1))
        elif halves := re.fullmatch(rb"([A-Z]?[a-z]{3,}|[A-Z]{3,})(\d{1,4})", typed):
            cut = start + halves.end(1)
            pair = parts(halves[1], start, cut) + parts(halves[2], cut, stop)
            added += pair * occurs(Phrase("", tuple(token[0] for token in pair)))
    for (_, _, start, _), (_, _, _, stop) in pairwise(atoms):
        if re.fullmatch(rb"[A-Za-z]{3,} \d{1,4}", source[start:stop]):
            joined = parts(source[start:stop].replace(b" ", b""), start, stop)
            added += joined * bool(doc_freq(joined[0][0].key))
    return query._replace(tokens=query.tokens + added) if added else query
