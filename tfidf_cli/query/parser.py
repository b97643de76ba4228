"""Reading a query. Any text is one; the only syntax is "a phrase" and prefix*."""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from tfidf_cli.analysis import characters
from tfidf_cli.analysis.analyzer import Analyzer, Token, Word
from tfidf_cli.errors import QueryError
from tfidf_cli.query.query import Phrase, Prefix, Query, QueryTerm, is_identifier, names_in, outermost
from tfidf_cli.segment.schema import TITLE
from tfidf_cli.store.snapshot import Snapshot

if TYPE_CHECKING:
    from tfidf_cli.query.lexicon import Lexicon

MAX_QUERY_BYTES = 1_000_000
MAX_PREFIXES = 20
MAX_PHRASES = 10
MAX_CORRECTIONS = 20
_PASTED_FROM = 5  # words outside the quotes
_SHORTEST_CORRECTED = 5
_LONGEST_SHOWN = 80  # characters of a phrase in a note

# An opening quote doesn't follow a letter or digit, which would make it an inch mark or the end of something else.
_PHRASE = '(?s)(?<![0-9A-Za-z])(?:"|“|„)((?:(?!"|“|”|„).)*+)(?:"|”|“)'.encode()
# `a*b`, `**bold**`, `*stressed*` and `char*)` are not prefixes.
_PREFIX = rb'(?<![^\s(])[^\s*"()]*[^\s*"()/]\*(?!\S)'
_MAY_VARY = rb"[A-Za-z] ?\d|\b[^\Waeio]{3,}s\b"  # what `with_variants` may add to


def as_source(text: str) -> bytes:
    """A query's text, cleaned as a document's is."""
    if text.isascii() and text.isprintable() and len(text) < 160:
        return text.encode()
    from tfidf_cli.sources.text import clean_text

    return clean_text(text)


def phrase_of(text: bytes, tokens: list[Token]) -> Phrase:
    return Phrase(" ".join(text.decode().split()), tuple([token[0] for token in tokens if token[1] == "atom"]))


class QueryParser:
    """Reads one query against a snapshot. With `with_names`, a word that is only in a path or title is known too."""

    def __init__(self, snapshot: Snapshot, analyzer: Analyzer, with_names: bool) -> None:
        self._snapshot = snapshot
        self._analyzer = analyzer
        self._with_names = with_names
        self._terms: dict[int, QueryTerm] = {}
        self._unknown: dict[str, None] = {}
        self._notes: list[str] = []

    @property
    def lexicon(self) -> "Lexicon":
        from tfidf_cli.query.lexicon import Lexicon

        return Lexicon(self._snapshot, self._analyzer, self._with_names)

    def parse(self, text: str, plain: bool, occurs: Callable[[Phrase], bool], corrects: bool = True) -> Query:
        source = as_source(text) if len(text) <= MAX_QUERY_BYTES else b""
        if max(len(text), len(source)) > MAX_QUERY_BYTES:
            raise QueryError(f"The query is over {MAX_QUERY_BYTES:,} bytes.", "Search for a part of it.")
        tokens = self._analyzer.tokens(source)
        query = Query(text, source, tokens, [])
        if not plain:
            quoted: list[tuple[int, int]] = []
            if '"' in text or not text.isascii():
                query, quoted = self._with_phrases(query, occurs)
            if "*" in text:
                query = self._with_prefixes(query, quoted)
            if self._with_names and corrects and re.search(_MAY_VARY, source):
                from tfidf_cli.query.variants import with_variants

                query = with_variants(query, self._analyzer, lambda key: self._snapshot.postings(key).doc_freq, occurs)
            for token in query.tokens if corrects else ():
                if not self.is_known(token[0].key):
                    query = self._corrected(query, quoted)
                    break
        expanded, self._terms = self._terms, {}
        for token in query.tokens:
            self._add(token[0])
        query.terms.extend((self._terms | expanded | self._terms).values() if expanded else self._terms.values())
        if self._unknown or self._notes:
            return query._replace(unknown_terms=tuple(self._unknown), notes=tuple(self._notes))
        return query

    def parse_weighted(self, weights: Mapping[str, float]) -> Query:
        """Each word counts as typed once, and its weight multiplies that which the scheme gives it."""
        boosts: dict[int, float] = {}
        for text, weight in weights.items():
            for token in self._analyzer.tokens(as_source(text)):
                boosts[token[0].key] = boosts.get(token[0].key, 0.0) + weight
        query = self.parse(" ".join(weights), True, bool)
        return query._replace(
            terms=[
                term._replace(query_tf=min(term.query_tf, 1), boost=boosts.get(term.key, 1.0)) for term in query.terms
            ]
        )

    def is_known(self, key: int) -> bool:
        postings = self._snapshot.postings
        return postings(key).doc_freq > 0 or (self._with_names and postings(key, TITLE).doc_freq > 0)

    def _add(self, word: Word) -> None:
        """A word that was typed with accents counts as such. Without them it still matches, but adds no weight."""
        is_known = self._add_term(word.written, word.term, word.key, 1)
        if word.second_term:
            is_known |= self._add_term(
                word.form if is_known else word.written, word.second_term, word.second_key, 1 - is_known
            )
        # Many pairs in a script without spaces are no words at all.
        if not is_known and word.term and not (len(word.form) == 2 and characters.is_unspaced(word.form)):
            self._unknown[word.written] = None

    def _add_term(self, word: str, term: str, key: int, query_tf: int, prefix: str = "") -> bool:
        earlier = self._terms.get(key)
        if earlier is not None:
            self._terms[key] = earlier._replace(query_tf=earlier.query_tf + query_tf)
            return True
        postings = self._snapshot.postings(key)
        if not postings.doc_freq and not self.is_known(key):
            return False
        self._terms[key] = QueryTerm(word, term, key, query_tf, postings.doc_freq, postings.occurrences, prefix)
        return True

    def _with_phrases(self, query: Query, occurs: Callable[[Phrase], bool]) -> tuple[Query, list[tuple[int, int]]]:
        """People paste quotes, so they are text in a long query, and an absent phrase doesn't empty a short one."""
        quoted = [match.span(1) for match in re.finditer(_PHRASE, query.source)]
        if not quoted:
            return query, quoted
        outside = re.sub(_PHRASE, b" ", query.source).decode().split()
        words_outside = sum([any(map(str.isalnum, word)) for word in outside])
        if words_outside >= _PASTED_FROM:
            self._notes.append("The query has five or more words outside its quotes, so the quotes were taken as text.")
            return query, quoted[:MAX_PHRASES]
        places = {query.source[start:stop]: (start, stop) for start, stop in quoted}
        if len(places) > MAX_PHRASES:
            self._notes.append(f"The query has more than {MAX_PHRASES} phrases, so they were ranked as plain words.")
            return query, [(0, len(query.source))]
        phrases = [phrase_of(text, _within(query.tokens, [place])) for text, place in places.items()]
        phrases = [phrase for phrase in phrases if phrase.atoms]
        kept = phrases if len(phrases) == 1 and not words_outside else list(filter(occurs, phrases))
        for phrase in phrases:
            if phrase not in kept:
                shown = phrase.text if len(phrase.text) <= _LONGEST_SHOWN else f"{phrase.text[:_LONGEST_SHOWN]}…"
                self._notes.append(f'The phrase "{shown}" occurs nowhere, so it was ranked as plain words.')
        return query._replace(phrases=tuple(kept)), list(places.values())

    def _with_prefixes(self, query: Query, quoted: list[tuple[int, int]]) -> Query:
        prefixes: dict[str, Prefix] = {}
        last_tokens = {group[0][3]: group for group in outermost(query.tokens)}
        taken: set[int] = set()
        for match in re.finditer(_PREFIX, query.source):
            star = match.end() - 1
            group = last_tokens.get(len(query.source[:star].rstrip(b".-")))
            if not group or _within([group[0]], quoted) or characters.is_unspaced(group[0][0].form):
                continue
            text = characters.fold(query.source[group[0][2] : star].decode()).rstrip(".")  # `error.*` means `error*`
            if text not in prefixes:
                if len(prefixes) == MAX_PREFIXES:
                    self._notes.append(
                        f"Only the first {MAX_PREFIXES} prefixes were expanded; the rest are plain words."
                    )
                    break
                prefixes[text] = self._expand(text)
            taken.update(map(id, [group[0], *group[1]]))
        tokens = [token for token in query.tokens if id(token) not in taken]
        return query._replace(tokens=tokens, prefixes=tuple(prefixes.values()))

    def _expand(self, text: str) -> Prefix:
        prefix, terms, is_cut = self.lexicon.expand(text)
        for word, term, key in terms:
            if key not in self._terms:
                self._add_term(word, term, key, 1, text)
        if not terms:
            self._unknown[f"{text}*"] = None
        if is_cut:
            self._notes.append(f"{text}* matches too many words, so only the {len(terms)} shortest were searched.")
        return prefix

    def _corrected(self, query: Query, quoted: list[tuple[int, int]]) -> Query:
        """Put the nearest indexed word in the place of each unknown one, unless that is likely a name or an acronym."""
        tried: dict[str, str | None] = {}
        corrections: dict[str, str] = {}
        doubtful: dict[str, None] = {}
        replaced: dict[tuple[int, int], list[Token]] = {}
        lexicon, known_wholes = self.lexicon, self._known_compounds(query.tokens)
        for token, _ in names_in(query.tokens):
            word, _, start, stop = token
            if len(word.form) < _SHORTEST_CORRECTED or not word.term or self._is_indexed(word):
                continue
            typed = query.source[start:stop].decode()
            is_name = is_identifier(typed) and not typed[0].isdigit()
            if (not is_name and any(map(str.isdigit, typed))) or _within([token], quoted + known_wholes):
                continue
            if word.form not in tried and len(tried) < MAX_CORRECTIONS and (is_name or typed == typed.lower()):
                tried[word.form] = lexicon.nearest(word.form)
            if right := (tried.get(word.form) if is_name or typed == typed.lower() else None):
                corrections[word.written] = right
                replaced[start, stop] = [
                    (new, kind, start, stop) for new, kind, _, _ in self._analyzer.tokens(right.encode())
                ]
            elif len(doubtful) < MAX_CORRECTIONS:
                doubtful[word.written] = None
        tokens = query.tokens
        for (start, stop), new in replaced.items():
            before = [token for token in tokens if token[3] <= start]
            tokens = before + new + [token for token in tokens if token[2] >= stop]
        return query._replace(tokens=tokens, corrections=tuple(corrections.items()), doubtful_words=tuple(doubtful))

    def _known_compounds(self, tokens: list[Token]) -> list[tuple[int, int]]:
        """Where the index has `data-base` as `database`, its halves are no typos."""
        return [token[2:] for token in tokens if "-" in token[0].form and self.is_known(token[0].key)][:MAX_CORRECTIONS]

    def _is_indexed(self, word: Word) -> bool:
        postings = self._snapshot.postings
        keys = (word.key, word.second_key) if word.second_term else (word.key,)
        return any([postings(key).doc_freq or postings(key, TITLE).doc_freq for key in keys])  # noqa: C419


def _within(tokens: list[Token], spans: list[tuple[int, int]]) -> list[Token]:
    return [token for start, stop in spans for token in tokens if start <= token[2] and token[3] <= stop]
