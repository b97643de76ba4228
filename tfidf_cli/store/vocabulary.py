"""The df of every term in a snapshot, for what needs them all: cosine lengths, the number of terms, term lists."""

from tfidf_cli.buffers import Ints, zeros
from tfidf_cli.segment.postings import FieldReader
from tfidf_cli.store.numbering import Numbering


class Vocabulary:
    """A hash table on the keys' top bits. Each dictionary is sorted by key, so it passes through the table in order."""

    def __init__(self, numbering: Numbering, readers: list[FieldReader]) -> None:
        most = sum([reader.term_count for reader in readers])
        self._shift = 56 - int(most + most // 4).bit_length()
        self.keys: Ints = zeros("Q", 1 << (56 - self._shift))
        self.doc_freqs: Ints = zeros("I", len(self.keys))  # 0 in a free slot
        self.term_count = 0
        for segment, reader in enumerate(readers):
            self._add(numbering, reader, numbering.chunk_bases[segment], numbering.has_deletions[segment])

    def doc_freq(self, key: int) -> int:
        return self.doc_freqs[self._slot(key)]

    def doc_freqs_of(self, keys: Ints) -> Ints:
        found = zeros("I", len(keys))
        for i in range(len(keys)):
            found[i] = self.doc_freqs[self._slot(keys[i])]
        return memoryview(found)

    def _slot(self, key: int) -> int:
        mask = len(self.keys) - 1
        slot = (key >> self._shift) & mask
        while self.doc_freqs[slot] and self.keys[slot] != key:
            slot = (slot + 1) & mask
        return slot

    def _add(self, numbering: Numbering, reader: FieldReader, base: int, has_deletions: bool) -> None:
        keys, starts = reader.dictionary()
        for i in range(len(keys)):
            doc_freq = starts[i + 1] - starts[i]
            if has_deletions:
                for place in range(starts[i], starts[i + 1]):
                    doc_freq -= not numbering.live[numbering.rows[base + reader.chunks[place]]]
            if doc_freq:
                slot = self._slot(keys[i])
                self.term_count += self.doc_freqs[slot] == 0
                self.keys[slot] = keys[i]
                self.doc_freqs[slot] += doc_freq
