"""A term's postings by document, worked out from those by chunk."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, run_offsets
from tfidf_cli.scoring import blend
from tfidf_cli.scoring.bm25 import saturation
from tfidf_cli.search.statistics import Statistics
from tfidf_cli.store.postings import TITLE
from tfidf_cli.store.snapshot import Snapshot

_CACHE_BYTES = 128 << 20
_ENTRY_BYTES = 800


class DocumentPostings(NamedTuple):
    documents: Ints  # ascending
    counts: Ints
    best_in_chunk: Floats  # the highest saturated count among each document's chunks


class Documents:
    """The documents of one snapshot, with lengths that are judged against those of the whole collection."""

    def __init__(self, snapshot: Snapshot, statistics: Statistics) -> None:
        self._snapshot = snapshot
        documents, chunks = max(statistics.document_count, 1), max(statistics.chunk_count, 1)
        self.mean_chunk_length = statistics.total("chunk.length") / chunks or 1.0
        self.mean_length = statistics.total("chunk.length") / documents or 1.0
        self.mean_title_length = statistics.total("chunk.title_length") / documents or 1.0
        self._postings: dict[int, DocumentPostings] = {}
        self._cached_bytes = 0

    @cached_property
    def lengths(self) -> Floats:
        snapshot = self._snapshot
        by_row = np.add.reduceat(snapshot.column("chunk.length"), snapshot.row_chunks[:-1], dtype=np.int64)
        return np.bincount(snapshot.row_documents, by_row, snapshot.row_slots).astype(np.float64)

    @cached_property
    def _half_points(self) -> Floats:
        return blend.DOCUMENT.half_point(self.lengths, self.mean_length)

    def weigh(self, counts: Ints, documents: Ints) -> Floats:
        return saturation(counts, self._half_points.take(documents))

    def weigh_chunks(self, counts: Ints, chunks: Ints) -> Floats:
        lengths = self._snapshot.column("chunk.length").take(chunks)
        return saturation(counts, blend.CHUNK.half_point(lengths, self.mean_chunk_length))

    def weigh_titles(self, counts: Ints, first_chunks: Ints) -> Floats:
        lengths = self._snapshot.column("chunk.title_length").take(first_chunks)
        return saturation(counts, blend.TITLE.half_point(lengths, self.mean_title_length))

    def titles(self, key: int) -> tuple[Ints, Floats]:
        """The documents with a term in their path or title, and its saturated count there."""
        chunks, counts = self._snapshot.postings(key, TITLE).arrays()
        return self._snapshot.chunk_documents.take(chunks), self.weigh_titles(counts, chunks)

    def postings(self, key: int) -> DocumentPostings:
        found = self._postings.get(key)
        if found is None:
            found = self._gather(key)
            self._cached_bytes += _ENTRY_BYTES + sum(array.nbytes for array in found)
            if self._cached_bytes > _CACHE_BYTES:
                self._postings, self._cached_bytes = {}, 0
            self._postings[key] = found
        return found

    def _gather(self, key: int) -> DocumentPostings:
        chunks, counts = self._snapshot.postings(key).arrays()
        found = _merged(self._snapshot.chunk_documents.take(chunks), counts, self.weigh_chunks(counts, chunks))
        if (found.documents[1:] < found.documents[:-1]).any():  # the rows of a large document may lie apart
            order = found.documents.argsort(kind="stable")
            found = _merged(*(array.take(order) for array in found))
        return found


def _merged(documents: Ints, counts: Ints, weights: Floats) -> DocumentPostings:
    """One posting for each run of the same document."""
    starts = run_offsets(documents)[:-1]
    return DocumentPostings(
        documents.take(starts).astype(np.intp),
        np.add.reduceat(counts, starts, dtype=np.uint32),
        np.maximum.reduceat(weights, starts),
    )
