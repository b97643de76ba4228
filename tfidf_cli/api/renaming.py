"""Seeing an index's files under their names from a folder above its own parent.

`blend` counts the words of a file's path. `a/.tfidf` knows the file `notes.md`, which beside `b/.tfidf` is
`a/notes.md`, so the words of `a` are added to what it has stored.
"""

import os
from collections import Counter
from functools import cached_property

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.arrays import Ints
from tfidf_cli.store.home import Home
from tfidf_cli.store.postings import TITLE, Postings
from tfidf_cli.store.segment import FILE, Segment
from tfidf_cli.store.snapshot import Member


def named_from(home: Home, member: Member, analyzer: Analyzer) -> Member:
    if member.home.root == home.root:
        return member
    words = Counter(token.key for token in analyzer.tokens(home.name_of(member.home.root)))
    return member._replace(segment=_WithLongerPaths(member.segment, words))


class _WithLongerPaths(Segment):
    def __init__(self, segment: Segment, words: Counter[int]) -> None:
        vars(self).update(vars(segment))  # the same mapping, which outlives the file
        self._added = words

    @cached_property
    def _renamed(self) -> Ints:
        """The first chunk of each file that is named from the index's parent folder."""
        rows = self.rows_from([FILE])
        firsts = rows[self.array("row.part")[rows] == 0].tolist()
        chunks: Ints = self.array("row.chunks")[[row for row in firsts if not os.path.isabs(self.name_of(row))]]
        return chunks

    def array(self, name: str) -> Ints:
        values = super().array(name)
        if name == "chunk.title_length":
            values = values.astype(np.uint32)
            values[self._renamed] += self._added.total()
        return values

    def postings(self, field: str) -> Postings:
        stored = super().postings(field)
        return _WithWordsAdded(stored, self._added, self._renamed, self.chunk_count) if field == TITLE else stored


class _WithWordsAdded(Postings):
    def __init__(self, stored: Postings, words: Counter[int], chunks: Ints, chunk_count: int) -> None:
        vars(self).update(vars(stored))
        self._added = words
        self._added_to = chunks
        self._chunk_count = chunk_count

    def read(self, key: int) -> tuple[Ints, Ints] | None:
        stored = super().read(key)
        if key not in self._added or not len(self._added_to):
            return stored
        counts = np.zeros(self._chunk_count, np.uint32)
        if stored:
            counts[stored[0]] = stored[1]
        counts[self._added_to] += self._added[key]
        chunks = counts.nonzero()[0]
        return chunks.astype(np.uint16), counts[chunks]
