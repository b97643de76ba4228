"""Finding the indexed words that are one edit from a word, by looking up every string that is."""

from tfidf_cli.analysis.tokenizer import key_between
from tfidf_cli.buffers import Ints
from tfidf_cli.segment.postings import FieldReader, bloom_bits

_LATIN = [letter.encode() for letter in "abcdefghijklmnopqrstuvwxyz"]


def one_edit_away(word: str, readers: list[FieldReader], bloom: Ints) -> set[str]:
    """The terms that lack, add, change or swap one character. Digits are left alone.

    A string is looked up only if its key's bits in `bloom` are set.
    """
    letters, chars = _LATIN + [b"_"] * ("_" in word), [char.encode() for char in word]
    if not word.isascii():  # the letters of a script lie within one block of 128
        block = ord(max(word)) // 128 * 128
        letters = [
            each.encode() for each in map(chr, range(block, block + 128)) if each.isalpha() and not each.isupper()
        ]
    edits, start = _Edits(word.encode(), readers, bloom), 0
    for position in range(len(chars) + 1):
        for letter in letters:
            edits.look_up(start, start, letter)
        if position < len(chars):
            char = chars[position]
            stop = start + len(char)
            if not char.isdigit():
                edits.look_up(start, stop, b"")
                for letter in letters:
                    edits.look_up(start, stop, letter)
                if position + 1 < len(chars):
                    edits.look_up(start, stop + len(chars[position + 1]), chars[position + 1] + char)
            start = stop
    return edits.found - {word}


class _Edits:
    def __init__(self, word: bytes, readers: list[FieldReader], bloom: Ints) -> None:
        self._bloom = bloom
        self.found: set[str] = set()
        self._word = word
        self._readers = readers
        self._edited = bytearray(len(word) + 8)

    def look_up(self, start: int, stop: int, replacement: bytes) -> None:
        """Look up the word with the bytes from `start` to `stop` replaced."""
        word, new, edited, size = self._word, replacement, self._edited, 0
        for i in range(start):
            edited[i] = word[i]
        for i in range(len(replacement)):
            edited[start + i] = new[i]
        size = start + len(replacement)
        for i in range(stop, len(self._word)):
            edited[size] = word[i]
            size += 1
        key = key_between(edited, 0, size)  # type: ignore[arg-type]
        if bloom_bits(key) & ~self._bloom[key & (len(self._bloom) - 1)]:
            return
        for reader in self._readers:
            if reader.find(key):
                self.found.add(self._edited[:size].decode())
                return
