"""The words of a segment as they were written, for prefixes, spelling and readable term lists.

Plain words, which are all letters, are shelved by length, since spelling looks among those of nearly the same length.
The many others (identifiers and numbers) are shelved by their first byte, since only a prefix looks among them.
"""

from collections.abc import Iterable
from itertools import pairwise
from operator import itemgetter

import numpy as np

from tfidf_cli.arrays import Ints, run_offsets
from tfidf_cli.store.columns import ColumnFile
from tfidf_cli.store.strings import CompressedStrings, compressed_columns

_SHELVES = 128


class WordsWriter:
    """Shelves each batch of words as it comes, while they are still in the processor's cache."""

    def __init__(self) -> None:
        self._plain: set[str] = set()
        self._other: list[list[bytes]] = [[b""] for _ in range(_SHELVES)]

    def add_words(self, words: Iterable[str]) -> None:
        others = []
        for word in set(words):
            # Vowel signs are not letters to `isalpha`, so any word outside ASCII counts as plain.
            if word.isalpha() or not word.isascii():
                self._plain.add(word)
            else:
                others.append(word)
        self.add_compounds("\n".join(sorted(others)).encode().split())

    def add_compounds(self, compounds: list[bytes]) -> None:
        shelves = np.frombuffer(bytes(map(itemgetter(0), compounds)), np.uint8) % _SHELVES
        order = shelves.argsort(kind="stable")
        ordered = list(map(compounds.__getitem__, order.tolist()))
        shelves = shelves.take(order)
        for start, stop in pairwise(run_offsets(shelves).tolist()):
            self._other[shelves[start]].append(b"\n".join(ordered[start:stop]))

    def columns(self) -> dict[str, Ints | bytes]:
        plain = [[""] for _ in range(_SHELVES)]
        for word in sorted(self._plain):
            plain[len(word) % _SHELVES].append(word)
        columns = compressed_columns("words.plain", ["\n".join(shelf).encode() for shelf in plain])
        return columns | compressed_columns("words.other", [b"\n".join(shelf) for shelf in self._other])


class Words:
    """May hold words that only deleted chunks have, and some words twice."""

    def __init__(self, file: ColumnFile) -> None:
        self._plain = CompressedStrings(file, "words.plain")
        self._other = CompressedStrings(file, "words.other")

    def are_shelved(self) -> bool:
        return len(self._plain.offsets) == len(self._other.offsets) == _SHELVES + 1 and all(
            len(word) % _SHELVES == length
            for length in range(_SHELVES)
            for word in self._plain[length].decode().split()
        )

    def by_kind(self) -> tuple[list[str], list[bytes]]:
        """The plain words, and the others in UTF-8."""
        return self._plain.joined(0, _SHELVES).decode().split(), self._other.joined(0, _SHELVES).split()

    def all(self) -> list[str]:
        return (self._plain.joined(0, _SHELVES) + self._other.joined(0, _SHELVES)).decode().split()

    def plain(self, length: int) -> list[str]:
        return self._plain[length].decode().split() if 0 < length < _SHELVES else []

    def has_plain(self, word: str) -> bool:
        return f"\n{word}\n".encode() in self._plain[len(word) % _SHELVES] + b"\n"

    def starting_with(self, prefix: str) -> list[str]:
        shelves = self._plain.joined(0, _SHELVES) + self._other[prefix.encode()[0] % _SHELVES]
        return [prefix + rest.partition(b"\n")[0].decode() for rest in shelves.split(b"\n" + prefix.encode())[1:]]
