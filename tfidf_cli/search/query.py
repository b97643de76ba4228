"""Reading a query. Any text is one; the only syntax is "a phrase" and prefix*."""

import re
from collections.abc import Callable

from tfidf_cli.analysis import scripts
from tfidf_cli.analysis.analyzer import Analyzer, Span, Token, is_compound
from tfidf_cli.errors import QueryError
from tfidf_cli.search.plan import Phrase, Plan, QueryTerm
from tfidf_cli.search.statistics import Statistics
from tfidf_cli.search.vocabulary import Vocabulary
from tfidf_cli.sources.text import clean_text

MAX_QUERY_BYTES = 1_000_000
MAX_EXPANSION = 500  # words for one prefix
MAX_PREFIXES = 20
MAX_CORRECTIONS = 20
_SHORTEST_CORRECTED = 5

# An opening quote doesn't follow a letter or digit, which would make it an inch mark or the end of something else.
_PHRASE = r'(?<![0-9A-Za-z])["“„]([^"“”„]*)["”“]'
# `a*b`, `**bold**`, `*stressed*` and `char*)` are not prefixes.
_PREFIX = r"(?<![^\s(])([^\s*\"“”()]*[^\s*\"“”()/])\*(?!\S)"


def whole_tokens(span: Span) -> list[Token]:
    """The tokens that stand for the span as it was typed, rather than for its parts."""
    if span.text.isascii() and span.tokens:
        first = span.tokens[0]
        if len(span.atoms) == 1 or is_compound(first.word):
            return [first]
    return [token for token in span.tokens if is_compound(token.word)] or _atom_tokens(span)


def _atom_tokens(span: Span) -> list[Token]:
    return [token for token in span.tokens if token.word in span.atoms]


class QueryReader:
    """Makes the plan of one query."""

    def __init__(
        self, analyzer: Analyzer, statistics: Statistics, vocabulary: Vocabulary, occurs: Callable[[Phrase], bool]
    ) -> None:
        self._analyzer = analyzer
        self._doc_freq = statistics.doc_freq
        self._vocabulary = vocabulary
        self._occurs = occurs
        self._terms: dict[int, QueryTerm] = {}
        self._words: list[tuple[int, ...]] = []
        self._prefixes: list[str] = []
        self._unknown: dict[str, None] = {}
        self._corrections: dict[str, str] = {}
        self._tried: dict[str, str | None] = {}
        self._notes: list[str] = []

    def read(self, query: str, plain: bool, require_all: bool) -> Plan:
        if not query or query.isspace():
            raise QueryError("The query is empty.", "Give some words to look for, as in: tfidf search login timeout")
        if len(query) > MAX_QUERY_BYTES // 4 and len(query.encode(errors="replace")) > MAX_QUERY_BYTES:
            raise QueryError(f"The query is over {MAX_QUERY_BYTES:,} bytes.", "Search for a part of it.")
        text = clean_text(query).decode()
        has_quotes = not plain and ('"' in text or "“" in text or "„" in text)
        phrases: list[Phrase] = []
        has_loose_words = False
        for position, part in enumerate(re.split(_PHRASE, text) if has_quotes else [text]):
            if position % 2:
                phrases += self._phrase(part)
            else:
                has_loose_words |= self._loose_text(part, plain, require_all)
        kept = self._those_to_enforce(list(dict.fromkeys(phrases)), has_loose_words) if phrases else ()
        return Plan(
            query,
            tuple(self._terms.values()),
            kept,
            tuple(self._words),
            tuple(self._prefixes),
            tuple(self._unknown),
            tuple(self._corrections.items()),
            tuple(self._notes),
        )

    def _loose_text(self, text: str, plain: bool, require_all: bool) -> bool:
        """Returns whether it has any words."""
        has_words = False
        for position, part in enumerate(re.split(_PREFIX, text) if "*" in text and not plain else [text]):
            spans = self._analyzer.spans(part.encode())
            has_words = has_words or any(span.atoms for span in spans)
            if position % 2 and spans and spans[-1].atoms and not scripts.is_unspaced(spans[-1].atoms[-1]):
                *spans, last = spans
                self._prefix(scripts.fold(scripts.normalize(last.text).split()[-1].lstrip(".-+#")))
            for span in spans:
                if not self._add(span.tokens) and not plain and (corrected := self._corrected(span)):
                    self._add((span := corrected).tokens)
                if require_all:
                    self._require(span)
        return has_words

    def _add(self, tokens: tuple[Token, ...] | list[Token]) -> bool:
        """Returns whether the index has any of them."""
        any_known = False
        for word, term, key in tokens:
            if known := self._terms.get(key):
                self._terms[key] = known._replace(times=known.times + 1)
            elif doc_freq := self._doc_freq(key):
                self._terms[key] = QueryTerm(word, term, key, 1, doc_freq)
            else:
                # Many pairs of neighbours in an unspaced script are no words at all.
                if not (len(word) == 2 and scripts.is_unspaced(word)):
                    self._unknown[word] = None
                continue
            any_known = True
        return any_known

    def _require(self, span: Span) -> None:
        whole = whole_tokens(span)
        tokens = whole if all(token.key in self._terms for token in whole) else _atom_tokens(span)
        self._words += [(token.key,) for token in tokens]

    def _corrected(self, span: Span) -> Span | None:
        typed = span.text.strip(".")
        is_plain = len(span.atoms) == 1 and (typed.islower() or typed.istitle() or not typed.isascii())
        if not (is_plain and span.tokens and len(word := span.atoms[0]) >= _SHORTEST_CORRECTED):
            return None
        if any(char.isdigit() or char in "_-+#" for char in typed) or any(char.isupper() for char in typed[1:]):
            return None
        if word not in self._tried:
            if len(self._tried) == MAX_CORRECTIONS:
                return None
            self._tried[word] = self._vocabulary.nearest(word)
        if (right := self._tried[word]) is None:
            return None
        self._corrections[span.tokens[-1].word] = right
        for token in span.tokens:
            self._unknown.pop(token.word, None)
        return self._analyzer.spans(right.encode())[0]

    def _prefix(self, prefix: str) -> None:
        if prefix in self._prefixes:
            return
        if len(self._prefixes) == MAX_PREFIXES:
            raise QueryError(
                f"The query has more than {MAX_PREFIXES} prefixes.", "Use --plain if the stars are just text."
            )
        self._prefixes.append(prefix)
        tokens, is_cut = self._vocabulary.starting_with(prefix, MAX_EXPANSION)
        self._add([token for token in tokens if token.key not in self._terms])
        self._words.append(tuple(token.key for token in tokens))
        if not tokens:
            self._unknown[f"{prefix}*"] = None
        if is_cut:
            self._notes.append(f"{prefix}* matches too many words, so only the {MAX_EXPANSION} shortest were searched.")

    def _phrase(self, text: str) -> list[Phrase]:
        spans = self._analyzer.spans(text.encode())
        for span in spans:
            self._add(span.tokens)
        atoms = tuple(atom for span in spans for atom in span.atoms)
        keys = tuple({token.key: None for span in spans for token in _atom_tokens(span)})
        return [Phrase(" ".join(text.split()), atoms, keys)] if atoms else []

    def _those_to_enforce(self, phrases: list[Phrase], has_loose_words: bool) -> tuple[Phrase, ...]:
        """People paste quotes, so a phrase that occurs nowhere doesn't empty a query that has other words."""
        if len(phrases) == 1 and not has_loose_words:
            return tuple(phrases)
        kept = [phrase for phrase in phrases if self._occurs(phrase)]
        for phrase in phrases:
            if phrase not in kept:
                self._words += [(key,) for key in phrase.keys]
                self._notes.append(f'The phrase "{phrase.text}" occurs nowhere, so it was ranked as plain words.')
        return tuple(kept)
