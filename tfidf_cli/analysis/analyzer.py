"""Text to terms. The indexer and the query go through the same steps: spans, atoms, words, terms."""

import re
import threading
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import Stemmer
from xxhash import xxh3_64_intdigest

from tfidf_cli.analysis import scripts
from tfidf_cli.analysis.spans import MAX_WORD, dissect, lacks_connectors, spans_of
from tfidf_cli.errors import InputError

# Raise this with any change that gives some text other terms, chunks or sketches: indexes are then re-analyzed.
ANALYZER_VERSION = 1
STEMMER_VERSION: str = Stemmer.version()

# German's stemmer drops umlauts itself, and most Turkish words have a mark: an accented form would count them twice.
_WITHOUT_ACCENTED_FORMS = ("german", "turkish")
_CACHED_SPANS = 50_000
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Token(NamedTuple):
    word: str  # as written, in lower case
    term: str
    key: int


class Span(NamedTuple):
    text: str
    atoms: tuple[str, ...]  # folded, in order: what a phrase is matched against
    tokens: tuple[Token, ...]


key_of = xxh3_64_intdigest  # the 64-bit number by which the index knows a term, given in UTF-8


def keys_of(terms: Iterable[str]) -> Iterator[int]:
    return map(key_of, map(str.encode, terms))


def name_key(name: bytes) -> int:
    """The key of a defined name. It is compared whole and unstemmed."""
    return key_of(name.strip(b".-+#").lower())


def is_compound(word: str) -> bool:
    """Whether a word is its own term because it joins several atoms."""
    return not lacks_connectors(word) or (len(word) > 1 and scripts.is_unspaced(word))


def whole_tokens(span: Span) -> list[Token]:
    """The tokens that stand for the span as it was typed, rather than for its parts."""
    if span.text.isascii() and span.tokens:
        first = span.tokens[0]
        if len(span.atoms) == 1 or is_compound(first.word):
            return [first]
    return [token for token in span.tokens if is_compound(token.word)] or atom_tokens(span)


def atom_tokens(span: Span) -> list[Token]:
    atoms = set(span.atoms)
    return [token for token in span.tokens if token.word in atoms]


def languages() -> list[str]:
    return sorted(Stemmer.algorithms())


def words_of(atoms: list[str]) -> list[str]:
    """For each atom its words, separated by spaces: first the atom folded, then its accented form and its humps."""
    return [
        atom.lower()
        if atom.isascii() and (atom.islower() or atom.isupper() or atom.istitle() or atom[0] <= "9")
        else _mixed_words(atom)
        for atom in atoms
    ]


def folded_atoms(atoms: str) -> list[str]:
    """The first of the words of each of these space-separated atoms."""
    if atoms.isascii():
        return atoms.lower().split()
    return [words.partition(" ")[0] for words in words_of(atoms.split())]


def _mixed_words(atom: str) -> str:
    lowered = scripts.fold_case(atom)
    words = [scripts.unaccent(lowered) or lowered]
    # The second word lets a query typed with accents prefer them, and lets the stemmer see them.
    if words[0] != lowered and scripts.script_of(lowered) == "latin":
        words.append(lowered)
    if len(atom) <= MAX_WORD and len(humps := _CAMEL_HUMP.split(atom)) > 1:
        words += map(scripts.fold, humps)
    return " ".join(words)


class Analyzer:
    """Turns text into terms. Safe to share between threads."""

    def __init__(self, language: str | None = "english", stopwords: Iterable[str] = ()) -> None:
        if language is not None and language not in Stemmer.algorithms():
            raise InputError(
                f"There is no stemmer for {language!r}.", f"Use none, or one of: {', '.join(languages())}."
            )
        self.language = language
        self.stopwords = frozenset(stopwords)
        self._stemmers: dict[str, Stemmer.Stemmer | None] = {}
        self._stemming = threading.Lock()  # a stemmer keeps state between calls
        self._spans: dict[bytes, Span] = {}

    def terms_of(self, words: list[str]) -> list[str]:
        """The term of each word that is not a compound, or "" if the word is left out of the index."""
        with self._stemming:
            latin = self._stemmer("latin")
            stem = latin.stemWord if latin else str
            terms = [
                (stem(word) or word if word.isalpha() else word) if word.isascii() else self._stem_by_script(word)
                for word in words
            ]
        stopwords = self.stopwords
        return [
            "" if len(word) > MAX_WORD or word in stopwords else term for word, term in zip(words, terms, strict=True)
        ]

    def spans(self, text: bytes) -> list[Span]:
        """The spans of UTF-8 text, analyzed."""
        raw = spans_of(text)
        if len(self._spans) > _CACHED_SPANS:
            self._spans = {}
        known = self._spans
        if unseen := list(set(raw).difference(known)):
            known.update(zip(unseen, self._analyze([span.decode() for span in unseen]), strict=True))
        return [known[span] for span in raw]

    def tokens(self, text: str) -> list[Token]:
        return [token for span in self.spans(text.encode(errors="replace")) for token in span.tokens]

    def _analyze(self, spans: list[str]) -> Iterator[Span]:
        atom_lines, compound_lines = (lines.decode().split("\n") for lines in dissect(spans))
        for text, atom_line, compound_line in zip(spans, atom_lines, compound_lines, strict=True):
            word_lines = words_of(atom_line.split())
            words = " ".join(word_lines).split()
            whole = compound_line.split()
            terms = whole + self.terms_of(words)
            tokens = [token for token in map(Token, whole + words, terms, keys_of(terms)) if token.term]
            yield Span(text, tuple([line.partition(" ")[0] for line in word_lines]), tuple(tokens))

    def _stem_by_script(self, word: str) -> str:
        script = scripts.script_of(word)
        if script == "latin" and self.language in _WITHOUT_ACCENTED_FORMS and scripts.unaccent(word) != word:
            return ""
        stemmer = self._stemmer(script)
        return stemmer.stemWord(word) or word if stemmer else word

    def _stemmer(self, script: str) -> Stemmer.Stemmer | None:
        if script not in self._stemmers:
            name = self._stemmer_name(script)
            # Each distinct word is stemmed once, so the stemmer's own cache would only cost time.
            self._stemmers[script] = Stemmer.Stemmer(name, 0) if name else None
        return self._stemmers[script]

    def _stemmer_name(self, script: str) -> str | None:
        if self.language is None:
            return None
        its_script = scripts.STANDS_IN_FOR.get(self.language, "latin")
        # Serbian is written in both scripts.
        if script == its_script or (script, self.language) == ("latin", "serbian"):
            return self.language
        return {"latin": "english", "other": None}.get(script, script)
