"""The parts of `blend` that come from counts in the index: bounded for every document, and exact for a chosen few."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask, is_among, joined, ranges, run_offsets
from tfidf_cli.ranking.blend.query import WeightedTerm
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring import blend
from tfidf_cli.scoring.bm25 import BM25, saturation
from tfidf_cli.store.posting_list import PostingList
from tfidf_cli.store.postings import DEFINES, HEADING, TITLE
from tfidf_cli.store.snapshot import Snapshot

_TERMS_AT_ONCE = 16  # shares the cost of each numpy call, yet bounds the memory of a long query


class Saturation(NamedTuple):
    """BM25's weight of a count in a chunk, a document or a title, by its number."""

    model: BM25
    lengths: Ints
    mean_length: float

    def __call__(self, counts: Ints, numbers: Ints) -> Floats:
        return saturation(counts, self.model.half_point(self.lengths.take(numbers), self.mean_length or 1.0))


class _Found(NamedTuple):
    """Some terms' postings among the chosen chunks, a term after another."""

    terms: Ints  # positions among those that were asked for
    chunks: Ints
    slots: Ints  # positions among the chosen chunks
    counts: Ints


class _Chosen:
    """Some documents, and all their chunks."""

    def __init__(self, snapshot: Snapshot, documents: Ints, rows: Ints) -> None:
        starts, stops = snapshot.row_chunks.take(rows), snapshot.row_chunks.take(rows + 1)
        self.chunks, offsets = ranges(starts, stops - starts)
        self.owners = documents.searchsorted(snapshot.row_documents.take(rows)).repeat(stops - starts)
        self._edges = np.stack([starts, stops], 1).ravel()
        self._shifts = offsets[:-1] - starts

    def find(self, lists: list[PostingList]) -> _Found:
        arrays = [postings.arrays() for postings in lists]
        cuts = np.array([chunks.searchsorted(self._edges) for chunks, _ in arrays])
        sizes = cuts[:, 1::2] - cuts[:, ::2]
        places, offsets = ranges(cuts[:, ::2].ravel(), sizes.ravel())
        ends = offsets[:: len(self._shifts)]
        own = [places[start:stop] for start, stop in zip(ends.tolist(), ends[1:].tolist(), strict=False)]
        chunks = joined([chunks.take(each) for (chunks, _), each in zip(arrays, own, strict=True)])
        counts = joined([counts.take(each) for (_, counts), each in zip(arrays, own, strict=True)], np.float64)
        slots = chunks + np.concatenate([self._shifts] * len(lists)).repeat(sizes.ravel())
        return _Found(np.arange(len(lists)).repeat(ends[1:] - ends[:-1]), chunks, slots, counts)


class Counts:
    """Of one snapshot, with lengths that are judged against those of the whole collection."""

    def __init__(self, model: blend.Blend, snapshot: Snapshot, statistics: Statistics) -> None:
        self._model = model
        self._snapshot = snapshot
        self._statistics = statistics

    @cached_property
    def text(self) -> Saturation:
        mean = self._statistics.total("chunk.length") / max(self._statistics.chunk_count, 1)
        return Saturation(blend.TEXT, self._snapshot.column("chunk.length"), mean)

    @cached_property
    def document(self) -> Saturation:
        snapshot = self._snapshot
        by_row = np.add.reduceat(snapshot.column("chunk.length"), snapshot.row_chunks[:-1], dtype=np.int64)
        lengths = np.bincount(snapshot.row_documents, by_row, snapshot.row_slots)
        return Saturation(blend.DOCUMENT, lengths, self._mean_by_document("chunk.length"))

    @cached_property
    def title(self) -> Saturation:
        """By the number of a document's first chunk."""
        lengths = self._snapshot.column("chunk.title_length")
        return Saturation(blend.TITLE, lengths, self._mean_by_document("chunk.title_length"))

    def rows_of(self, documents: Ints) -> Ints:
        later, owners = self._later_rows
        return np.concatenate([documents, later[is_among(owners, documents)]])

    def bounds(self, terms: list[WeightedTerm]) -> Floats:
        """For each document a score that none of its chunks passes. It is 0 if no term is in it."""
        snapshot = self._snapshot
        bounds = np.zeros(snapshot.row_slots)
        for each in terms:
            documents, ceilings = self._ceilings(each.term.key)
            np.add.at(bounds, documents, ceilings * each.weight)
            if each.name_share:
                documents = snapshot.chunk_documents.take(snapshot.postings(each.name_key, DEFINES).arrays()[0])
                bounds[documents] += each.weight * each.name_share * self._model.defines
        return bounds

    def scores(self, terms: list[WeightedTerm], documents: Ints) -> tuple[Ints, Floats]:
        """The chunks of these ascending documents that hold a term, and their scores.

        Every sum is taken in an order that the query alone decides.
        """
        model, postings = self._model, self._snapshot.postings
        chosen = _Chosen(self._snapshot, documents, self.rows_of(documents))
        own, shared = np.zeros(len(chosen.chunks)), np.zeros(len(documents))
        is_held: Mask = np.zeros(len(own), bool)
        for start in range(0, len(terms), _TERMS_AT_ONCE):
            batch = terms[start : start + _TERMS_AT_ONCE]
            weights = np.array([each.weight for each in batch])

            found = chosen.find([postings(each.term.key) for each in batch])
            is_held[found.slots] = True
            np.add.at(own, found.slots, weights.take(found.terms) * self.text(found.counts, found.chunks))
            cells = found.terms * len(documents) + chosen.owners.take(found.slots)
            totals = np.bincount(cells, found.counts, len(batch) * len(documents)).reshape(len(batch), -1)
            for row in self.document(totals, documents) * (model.document * weights)[:, None]:
                shared += row

            found = chosen.find([postings(each.term.key, TITLE) for each in batch])
            in_title = model.title * weights.take(found.terms) * self.title(found.counts, found.chunks)
            np.add.at(shared, chosen.owners.take(found.slots), in_title)

            labels = [(postings(each.term.key, HEADING), each.weight * model.heading) for each in batch]
            labels += [
                (postings(each.name_key, DEFINES), each.weight * each.name_share * model.defines)
                for each in batch
                if each.name_share
            ]
            if labels := [label for label in labels if label[0].doc_freq]:
                found = chosen.find([posted for posted, _ in labels])
                np.add.at(own, found.slots, np.array([weight for _, weight in labels]).take(found.terms))
        own += shared.take(chosen.owners)
        return chosen.chunks[is_held], own[is_held]

    @cached_property
    def _later_rows(self) -> tuple[Ints, Ints]:
        """The rows that continue a large document, and their documents."""
        owners = self._snapshot.row_documents
        later = (owners != np.arange(len(owners))).nonzero()[0]
        return later, owners.take(later)

    def _ceilings(self, key: int) -> tuple[Ints, Floats]:
        """Documents, which may repeat, and numbers that add up to no less than the term's parts in any one chunk.

        A document whose rows lie apart is counted a run at a time, which can only overstate a saturating weight.
        """
        snapshot, model = self._snapshot, self._model
        postings = snapshot.postings(key)
        found: tuple[Ints, Floats] | None = postings.derived.get(self)
        if found is None:
            chunks, counts = postings.arrays()
            documents, starts = self._runs(chunks)
            ceilings = model.document * self.document(np.add.reduceat(counts, starts, dtype=np.int64), documents)
            ceilings += np.maximum.reduceat(self.text(counts, chunks), starts)
            firsts, counts = snapshot.postings(key, TITLE).arrays()
            headed, _ = self._runs(snapshot.postings(key, HEADING).arrays()[0])
            found = postings.derived[self] = (
                joined([documents, snapshot.chunk_documents.take(firsts), headed]),
                np.concatenate(
                    [ceilings, model.title * self.title(counts, firsts), np.full(len(headed), model.heading)]
                ),
            )
            snapshot.charge(found[0].nbytes + found[1].nbytes)
        return found

    def _runs(self, chunks: Ints) -> tuple[Ints, Ints]:
        """The document of each run of chunks, and where the run starts."""
        documents = self._snapshot.chunk_documents.take(chunks)
        starts = run_offsets(documents)[:-1]
        return documents.take(starts), starts

    def _mean_by_document(self, column: str) -> float:
        return self._statistics.total(column) / max(self._statistics.document_count, 1)
