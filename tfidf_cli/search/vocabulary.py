"""The words of the live chunks as they were written: by prefix, by spelling, or all of them."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, Token, is_compound, keys_of
from tfidf_cli.arrays import Ints
from tfidf_cli.store.postings import BODY
from tfidf_cli.store.snapshot import Snapshot

_TWO_SLIPS_FROM = 8  # letters


class Vocabulary:
    def __init__(self, snapshot: Snapshot, analyzer: Analyzer) -> None:
        self._snapshot = snapshot
        self._analyzer = analyzer
        self._by_length: dict[int, tuple[list[str], Ints]] = {}

    def starting_with(self, prefix: str, most: int) -> tuple[list[Token], bool]:
        """A token for each term of the shortest words with this prefix, and whether there are more than `most`."""
        words = {word for member in self._snapshot.members for word in member.segment.words.starting_with(prefix)}
        found: dict[int, Token] = {}
        for token in self._tokens_by_length(words):
            if token.key not in found and self._is_live(token):
                if len(found) == most:
                    return list(found.values()), True
                found[token.key] = token
        return list(found.values()), False

    def nearest(self, word: str) -> str | None:
        """The commonest of the words that are fewest slips away: one, or two for a long word."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        slips = 2 if len(word) >= _TWO_SLIPS_FROM else 1
        letters = _letter_sets([word], len(word))[0]
        candidates: list[str] = []
        for length in range(len(word) - slips, len(word) + slips + 1):
            words, letter_sets = self._of_length(length)
            # A substitution changes the set of letters by at most two, and any other slip by at most one.
            near = np.bitwise_count(letter_sets ^ letters) <= 2 * slips - abs(length - len(word))
            candidates += map(words.__getitem__, near.nonzero()[0].tolist())
        matches = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=slips, limit=None)
        ranked = [
            # Forms of one stem share a df. Of those the longest is the likeliest to be a whole word.
            (distance, -self._snapshot.postings(token.key).doc_freq, -len(token.word), token)
            for (_, distance, _), token in zip(matches, self.tokens([match[0] for match in matches]), strict=True)
        ]
        return next((token.word for *_, token in sorted(ranked) if self._is_live(token)), None)

    def tokens(self, words: list[str]) -> list[Token]:
        """The token of each word as the index lists it."""
        is_simple = [not is_compound(word) for word in words]
        stems = iter(self._analyzer.terms_of(list(compress(words, is_simple))))
        terms = [next(stems) if simple else word for word, simple in zip(words, is_simple, strict=True)]
        return list(map(Token, words, terms, keys_of(terms)))

    def _tokens_by_length(self, words: set[str]) -> Iterator[Token]:
        ordered = sorted(sorted(words), key=len)
        for start in range(0, len(ordered), 1024):
            yield from self.tokens(ordered[start : start + 1024])

    def _of_length(self, length: int) -> tuple[list[str], Ints]:
        if length not in self._by_length:
            words = list({word for member in self._snapshot.members for word in member.segment.words.plain(length)})
            self._by_length[length] = (words, _letter_sets(words, length))
        return self._by_length[length]

    def _is_live(self, token: Token) -> bool:
        """Whether a live chunk has this very word, and not just another with its stem."""
        snapshot = self._snapshot
        postings = snapshot.postings(token.key)
        is_own_term = is_compound(token.word) or (token.word.isascii() and not token.word.isalpha())
        if is_own_term or all(mask is None for mask in snapshot.live_by_member):
            return postings.doc_freq > 0
        for base, chunks, _ in postings.runs:
            segment, _ = snapshot.locate(base)
            if len(chunks) and segment.words.has_plain(token.word):
                with_deleted, _ = segment.postings(BODY).read(token.key) or ((), ())
                if len(chunks) == len(with_deleted) or any(
                    self._holds(segment.texts[each], token) for each in chunks.tolist()
                ):
                    return True
        return False

    def _holds(self, text: bytes, token: Token) -> bool:
        if text.isascii() and token.word.encode() not in text.lower():
            return False
        return any(token in span.tokens for span in self._analyzer.spans(text))


def _letter_sets(words: list[str], length: int) -> Ints:
    """For each word of this length, a bit for each letter that it has. Letters outside a to z share those bits."""
    codes = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32).reshape(len(words), length)
    sets: Ints = np.bitwise_or.reduce(np.uint32(1) << (codes & np.uint32(31)), axis=1)
    return sets
