"""From words to terms: case, accents, stems and stop words. The tokenizer asks it about each new word."""

import re
import threading
from collections.abc import Iterable
from typing import Any

import Stemmer

from tfidf_cli.analysis import characters
from tfidf_cli.analysis.tokenizer import KINDS, Tokenizer, is_own_term, key_of
from tfidf_cli.errors import InputError

# Raise this with any change that gives some text other terms, chunks or sketches: indexes are then analyzed again.
ANALYZER_VERSION = 2
STEMMER_VERSION: str = Stemmer.version()

MAX_WORD = 128  # characters
_REMEMBERED_WORDS = 200_000
# People write Wi-Fi and 1,275 either way. A dash between digits is kept, since 1-2 is not 12.
_OPTIONAL_JOINERS = r"(?<!\d)-|-(?!\d)|,"


class Word:
    """What the analyzer makes of one word. `term` is "" for a word that is left out of the index."""

    def __init__(self, tokenizer: Tokenizer, entry: int) -> None:
        self.written = characters.lower(tokenizer.text_of(entry))  # in lower case, with its accents
        self.form = tokenizer.text_of(tokenizer.forms[entry])  # without them
        self.term = tokenizer.text_of(tokenizer.terms[entry])
        self.second_term = tokenizer.text_of(tokenizer.second_terms[entry])  # that of its form, if that is another
        self.form_key, self.key, self.second_key = (
            key_of(text.encode()) for text in (self.form, self.term, self.second_term)
        )
        # Every way of writing the word, with or without accents, has this one.
        self.plain_key = self.second_key if self.second_term else self.key if self.term else self.form_key
        self.code = tokenizer.codes[entry]  # in a sketch

    def __getstate__(self) -> tuple[Any, ...]:
        """A query is pickled to reach a cluster's workers, and a compiled class doesn't do that by itself."""
        keys = self.form_key, self.key, self.second_key, self.plain_key
        return self.written, self.form, self.term, self.second_term, self.code, keys

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.written, self.form, self.term, self.second_term, self.code, keys = state
        self.form_key, self.key, self.second_key, self.plain_key = keys

    def __repr__(self) -> str:
        return f"Word({self.written!r}, term={self.term!r})"


# A word, its kind (one of `tokenizer.KINDS`), and the bytes at which it starts and stops.
Token = tuple[Word, str, int, int]


class _PerThread(threading.local):
    """Tokenizers and stemmers keep state between calls."""

    def __init__(self) -> None:
        self.tokenizer: Tokenizer | None = None
        self.words: dict[int, Word] = {}  # by the tokenizer's entry
        self.stemmers: dict[str, Stemmer.Stemmer | None] = {}


class Analyzer:
    """Turns text into terms. Safe to share between threads."""

    def __init__(self, language: str | None = "english", stopwords: Iterable[str] = ()) -> None:
        if language is not None and language not in Stemmer.algorithms():
            known = ", ".join(sorted(Stemmer.algorithms()))
            raise InputError(f"There is no stemmer for {language!r}.", f"Use none, or one of: {known}.")
        self.language = language
        self.stopwords = frozenset(stopwords)
        self._local = _PerThread()

    def new_tokenizer(self) -> Tokenizer:
        return Tokenizer(self.analyze, bool(self.stopwords))

    def tokenizer(self) -> Tokenizer:
        """This thread's own tokenizer. What a scan leaves in it holds until the next call."""
        local = self._local
        if local.tokenizer is None or local.tokenizer.entry_count > _REMEMBERED_WORDS:
            local.tokenizer, local.words = self.new_tokenizer(), {}
        return local.tokenizer

    def tokens(self, text: bytes) -> list[Token]:
        """The tokens of some UTF-8 text."""
        tokenizer = self.tokenizer()
        words, tokens = self._local.words, []
        for i in range(tokenizer.scan(text, 0, len(text))):
            entry = tokenizer.tokens[i] >> 2
            word = words.get(entry)
            if word is None:
                word = words[entry] = Word(tokenizer, entry)
            tokens.append((word, KINDS[tokenizer.tokens[i] & 3], tokenizer.starts[i], tokenizer.stops[i]))
        return tokens

    def term_counts(self, text: bytes) -> dict[int, tuple[Word, int]]:
        """By the key of each term of some text, the first word that has it, and its count."""
        counts: dict[int, tuple[Word, int]] = {}
        for token in self.tokens(text):
            word = token[0]
            for second in range(2 if word.second_term else 1 if word.term else 0):
                key = word.second_key if second else word.key
                earlier = counts.get(key)
                counts[key] = (word, 1) if earlier is None else (earlier[0], earlier[1] + 1)
        return counts

    def terms(self, text: str) -> list[str]:
        """Every term that a document with this text has, each as often as it counts."""
        words = [token[0] for token in self.tokens(text.encode("utf-8", "replace"))]
        return [term for word in words for term in (word.term, word.second_term) if term]

    def analyze(self, word: str) -> tuple[str, str, str]:
        """A word's folded form, its term, and the term of its folded form if that is another.

        The stemmer sees the accents. With the second term, the word is also found by typing it without them.
        """
        if word.isascii():
            written = form = word.lower()
        elif min(word) >= "\u3400" and max(word) <= "\u9fff" and word not in self.stopwords:
            return word, word, ""  # a Chinese text has a great many pairs of characters, and none of them folds
        else:
            written = characters.fold_case(word)
            form = characters.unaccent(written) or written
        if not 0 < len(form) <= MAX_WORD or form in self.stopwords:
            return form, "", ""
        term = self._term(written)
        if form == written:
            return form, term, ""
        second_term = self._term(form)
        return form, term, "" if second_term == term else second_term

    def _term(self, word: str) -> str:
        if not word.isalpha():
            if "_" in word or is_own_term(word.encode()):
                return word
            if not word[1::2].strip(".") and word[::2].isalpha():  # an acronym such as U.S.A.
                word = word[::2]
            elif "-" in word or "," in word:
                word = re.sub(_OPTIONAL_JOINERS, "", word)
            if "." in word or any(map(str.isdigit, word)):
                return word
        script = "latin" if word.isascii() else characters.script_of(word)
        stemmers = self._local.stemmers
        if script not in stemmers:
            name = self._stemmer_name(script)
            stemmers[script] = Stemmer.Stemmer(name, 0) if name else None  # the tokenizer is cache enough
        stemmer = stemmers[script]
        return (stemmer.stemWord(word) if stemmer else word) or word

    def _stemmer_name(self, script: str) -> str | None:
        if self.language is None:
            return None
        its_script = characters.STANDS_IN_FOR.get(self.language, "latin")
        # Serbian is written in both scripts.
        if script == its_script or (script, self.language) == ("latin", "serbian"):
            return self.language
        return {"latin": "english", "other": None}.get(script, script)
