"""The words of a segment as they were written, for prefixes, spelling and readable term lists.

Plain words, which are all letters, are shelved by length, since spelling looks among those of nearly the same length.
The many others (identifiers and numbers) are shelved by their first character, since only a prefix looks among them.
"""

from collections.abc import Callable, Iterable
from itertools import filterfalse, groupby
from operator import itemgetter
from typing import Any

from tfidf_cli.arrays import Ints
from tfidf_cli.store.columns import ColumnFile
from tfidf_cli.store.strings import CompressedStrings, compressed_columns

_SHELVES = 128


def word_columns(words: set[str], compounds: list[str]) -> dict[str, Ints | bytes]:
    # Vowel signs are not letters to `isalpha`, so any word outside ASCII counts as plain.
    plain = {word for word in words if word.isalpha() or not word.isascii()}
    others = [*filterfalse(plain.__contains__, words), *compounds]
    return _shelved("words.plain", sorted(plain), len, int) | _shelved("words.other", others, itemgetter(0), ord)


def _shelved(
    name: str, words: Iterable[str], key: Callable[[str], Any], number: Callable[[Any], int]
) -> dict[str, Ints | bytes]:
    shelves = [[""] for _ in range(_SHELVES)]
    for value, group in groupby(sorted(words, key=key), key):
        shelves[number(value) % _SHELVES] += group
    return compressed_columns(name, ["\n".join(shelf).encode() for shelf in shelves])


class Words:
    """May hold words that only deleted chunks have."""

    def __init__(self, file: ColumnFile) -> None:
        self._plain = CompressedStrings(file, "words.plain")
        self._other = CompressedStrings(file, "words.other")

    def all(self) -> list[str]:
        return (self._plain.joined(0, _SHELVES) + self._other.joined(0, _SHELVES)).decode().split()

    def plain(self, length: int) -> list[str]:
        return self._plain[length].decode().split() if 0 < length < _SHELVES else []

    def has_plain(self, word: str) -> bool:
        return f"\n{word}\n".encode() in self._plain[len(word) % _SHELVES] + b"\n"

    def starting_with(self, prefix: str) -> list[str]:
        shelves = self._plain.joined(0, _SHELVES) + self._other[ord(prefix[0]) % _SHELVES]
        return [prefix + rest.partition(b"\n")[0].decode() for rest in shelves.split(b"\n" + prefix.encode())[1:]]
