"""Reading a query. Any text is one; the only syntax is "a phrase" and prefix*."""

import re
from collections.abc import Callable, Sequence

from tfidf_cli.analysis import scripts
from tfidf_cli.analysis.analyzer import Analyzer, Span, Token, atom_tokens, whole_tokens
from tfidf_cli.analysis.spans import CONNECTORS
from tfidf_cli.errors import QueryError
from tfidf_cli.ranking.plan import Phrase, Plan, QueryTerm
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.search.vocabulary import Vocabulary
from tfidf_cli.sources.text import clean_text

MAX_QUERY_BYTES = 1_000_000
MAX_EXPANSION = 500  # words for one prefix
MAX_PREFIXES = 20
MAX_PHRASES = 10
MAX_CORRECTIONS = 20
_SHORTEST_CORRECTED = 5
_LONGEST_SHOWN = 80  # characters of a phrase in a note

# An opening quote doesn't follow a letter or digit, which would make it an inch mark or the end of something else.
_PHRASE = r'(?<![0-9A-Za-z])["“„]([^"“”„]*)["”“]'
# `a*b`, `**bold**`, `*stressed*` and `char*)` are not prefixes.
_PREFIX = r"(?<![^\s(])([^\s*\"“”()]*[^\s*\"“”()/])\*(?!\S)"


def _written_forms(text: str) -> dict[str, str]:
    """Each word that folding changes, merely in lower case, by its folded form."""
    words = re.split(r"[ _.+#-]", scripts.normalize(text).replace("İ", "i").lower())
    return {folded: word for word in words if (folded := scripts.fold(word)) != word}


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
        self._notes: dict[str, None] = {}

    def read(self, query: str, plain: bool, require_all: bool) -> Plan:
        if not query or query.isspace():
            raise QueryError("The query is empty.", "Give some words to look for, as in: tfidf search login timeout")
        if len(query) > MAX_QUERY_BYTES // 4 and len(query.encode(errors="replace")) > MAX_QUERY_BYTES:
            raise QueryError(f"The query is over {MAX_QUERY_BYTES:,} bytes.", "Search for a part of it.")
        text = clean_text(query).decode()
        has_quotes = not plain and ('"' in text or "“" in text or "„" in text)
        parts = re.split(_PHRASE, text) if has_quotes else [text]
        has_phrases = len(set(parts[1::2])) <= MAX_PHRASES
        if not has_phrases:
            self._notes[f"The query has more than {MAX_PHRASES} phrases, so they were ranked as plain words."] = None
        phrases: list[Phrase] = []
        has_loose_words = False
        for position, part in enumerate(parts):
            if position % 2 and has_phrases:
                phrases += self._phrase(part)
            else:
                has_loose_words |= self._loose_text(part, plain or position % 2 == 1, require_all)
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
            spans = self._analyzer.spans((self._take_prefix(part) if position % 2 else part).encode())
            has_words = has_words or bool(position % 2) or any(span.atoms for span in spans)
            for span in spans:
                if (
                    not self._add(span.tokens, span.text)
                    and not (plain or position % 2)
                    and (right := self._corrected(span))
                ):
                    self._add((span := right).tokens)
                if require_all:
                    self._require(span)
        return has_words

    def _add(self, tokens: Sequence[Token], written: str = "") -> bool:
        """Returns whether the index has any of them."""
        any_known = False
        forms = {} if written.isascii() else _written_forms(written)
        words = {token.word for token in tokens} if forms else ()
        for word, term, key in tokens:
            shown = forms.get(word, word)
            if known := self._terms.get(key):
                self._terms[key] = known._replace(times=known.times + 1)
            elif doc_freq := self._doc_freq(key):
                has_own_token = shown != word and word != scripts.fold_case(shown) in words
                self._terms[key] = QueryTerm(word if has_own_token else shown, term, key, 1, doc_freq)
            else:
                # An accented form only adds a preference, and many pairs in an unspaced script are no words at all.
                if not ((forms and word != scripts.unaccent(word)) or (len(word) == 2 and scripts.is_unspaced(word))):
                    self._unknown[shown] = None
                continue
            any_known = True
        return any_known

    def _require(self, span: Span) -> None:
        whole = whole_tokens(span)
        tokens = whole if all(token.key in self._terms for token in whole) else atom_tokens(span)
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
        written = _written_forms(typed).get(word, word)
        self._corrections[written] = right
        self._unknown.pop(written, None)
        return self._analyzer.spans(right.encode())[0]

    def _take_prefix(self, text: str) -> str:
        """Expand the last word of the text before a star. Returns the text that is left to be searched as words."""
        cleaned = scripts.normalize(text)
        last = cleaned.rpartition(" ")[2]
        last = (last if last.isascii() else scripts.unspaced_runs().split(last)[-1]).lstrip(".-+#")
        prefix = scripts.fold(last).rstrip(".")  # `error.*` is how a pattern says `error*`
        if not prefix.strip(CONNECTORS):
            return text
        if prefix not in self._prefixes:
            if len(self._prefixes) == MAX_PREFIXES:
                self._notes[f"Only the first {MAX_PREFIXES} prefixes were expanded; the rest are plain words."] = None
                return text
            self._expand(prefix)
        return cleaned.removesuffix(last)

    def _expand(self, prefix: str) -> None:
        self._prefixes.append(prefix)
        tokens, is_cut = self._vocabulary.starting_with(prefix, MAX_EXPANSION)
        self._add([token for token in tokens if token.key not in self._terms])
        self._words.append(tuple(token.key for token in tokens))
        if not tokens:
            self._unknown[f"{prefix}*"] = None
        if is_cut:
            self._notes[f"{prefix}* matches too many words, so only the {MAX_EXPANSION} shortest were searched."] = None

    def _phrase(self, text: str) -> list[Phrase]:
        spans = self._analyzer.spans(text.encode())
        for span in spans:
            self._add(span.tokens, span.text)
        atoms = tuple(atom for span in spans for atom in span.atoms)
        keys = tuple({token.key: None for span in spans for token in atom_tokens(span)})
        return [Phrase(" ".join(text.split()), atoms, keys)] if atoms else []

    def _those_to_enforce(self, phrases: list[Phrase], has_loose_words: bool) -> tuple[Phrase, ...]:
        """People paste quotes, so a phrase that occurs nowhere doesn't empty a query that has other words."""
        if len(phrases) == 1 and not has_loose_words:
            return tuple(phrases)
        kept = [phrase for phrase in phrases if self._occurs(phrase)]
        for phrase in phrases:
            if phrase not in kept:
                self._words += [(key,) for key in phrase.keys]
                shown = phrase.text if len(phrase.text) <= _LONGEST_SHOWN else f"{phrase.text[:_LONGEST_SHOWN]}…"
                self._notes[f'The phrase "{shown}" occurs nowhere, so it was ranked as plain words.'] = None
        return tuple(kept)
