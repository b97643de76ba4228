"""The parts of `blend` that come from counts in the index: bounded for every document, and exact for a chosen few."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, cast

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask, is_among, ranges
from tfidf_cli.ranking.blend.query import WeightedTerm
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring import blend
from tfidf_cli.scoring.bm25 import BM25, saturation
from tfidf_cli.store.posting_list import PostingList
from tfidf_cli.store.postings import BODY, DEFINES, HEADING, TITLE
from tfidf_cli.store.snapshot import Snapshot

_TERMS_AT_ONCE = 16  # shares the cost of each numpy call, yet bounds the memory of a long query
_POSTINGS_AT_ONCE = 1 << 15  # likewise, and fits the processor's cache
_LONG_LIST = 2000  # postings
_BISECTION_COST = 10  # in postings that could be looked up in that time
_START_AND_STOP = np.arange(2)
_HEADROOM = 1 + 1e-6  # ceilings are kept in single precision

_Ceilings = tuple[Ints, Floats]


class Saturation(NamedTuple):
    """BM25's weight of a count in a chunk, a document or a title, by its number."""

    model: BM25
    lengths: Ints
    mean_length: float

    def __call__(self, counts: Ints, numbers: Ints) -> Floats:
        return saturation(counts, self.model.half_point(self.lengths.take(numbers), self.mean_length or 1.0))


class _Found(NamedTuple):
    """Some lists' postings among the chosen chunks, a list after another."""

    lists: Ints  # positions among those that were asked for
    chunks: Ints
    slots: Ints  # positions among the chosen chunks
    counts: Ints

    def part(self, start: int, stop: int) -> "_Found":
        return _Found(*[column[start:stop] for column in self])


class _Chosen:
    """Some documents, and all their chunks."""

    def __init__(self, snapshot: Snapshot, documents: Ints, rows: Ints) -> None:
        self._edges = snapshot.row_chunks.take(rows[:, None] + _START_AND_STOP)
        sizes = self._edges[:, 1] - self._edges[:, 0]
        self.chunks, _ = ranges(self._edges[:, 0], sizes)
        self.owners = documents.searchsorted(snapshot.row_documents.take(rows)).repeat(sizes)
        # The other entries are left as they come, which spares clearing them. What is read is checked against `chunks`.
        self._slots = np.empty(snapshot.chunk_slots, np.int32)
        self._slots[self.chunks] = np.arange(len(self.chunks))

    def find(self, lists: Sequence[PostingList]) -> _Found:
        each_chunks, each_counts = zip(*map(self._shortened, lists), strict=True)
        chunks = np.concatenate(each_chunks)
        slots = self._slots.take(chunks)
        kept = (self.chunks.take(slots, mode="clip") == chunks).nonzero()[0]
        ends = kept.searchsorted(list(accumulate(map(len, each_chunks), initial=0)))
        return _Found(
            np.arange(len(lists)).repeat(ends[1:] - ends[:-1]),
            chunks.take(kept),
            slots.take(kept).astype(np.intp),
            np.concatenate(each_counts).take(kept).astype(np.float64),
        )

    def _shortened(self, postings: PostingList) -> tuple[Ints, Ints]:
        """A long list is cut down to the chosen rows, by bisection."""
        chunks, counts = postings.arrays()
        if len(chunks) < _LONG_LIST + _BISECTION_COST * self._edges.size:
            return chunks, counts
        starts, stops = chunks.searchsorted(self._edges).T
        places, _ = ranges(starts, stops - starts)
        return chunks.take(places), counts.take(places)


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

    @cached_property
    def unbounded(self) -> Floats:
        """Bounds that hold for any terms."""
        return np.where(self._snapshot.row_documents == np.arange(self._snapshot.row_slots), np.inf, 0)

    def rows_of(self, documents: Ints) -> Ints:
        later, owners = self._later_rows
        return np.concatenate([documents, later[is_among(owners, documents)]])

    def bounds(self, terms: list[WeightedTerm]) -> Floats:
        """For each document a score that none of its chunks passes. It is 0 if no term is in it."""
        snapshot = self._snapshot
        bounds = np.zeros(snapshot.row_slots)
        for batch in _batches(terms):
            for each, (documents, ceilings) in zip(batch, self._ceilings(batch), strict=True):
                np.add.at(bounds, documents, np.multiply(ceilings, each.weight * _HEADROOM, dtype=np.float64))
                if each.name_share and (defined := snapshot.postings(each.name_key, DEFINES)).doc_freq:
                    documents = snapshot.chunk_documents.take(defined.arrays()[0])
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
            texts = [(postings(each.term.key), each.weight) for each in batch]
            titles = _held((postings(each.term.key, TITLE), model.title * each.weight) for each in batch)
            labels = _held((postings(each.term.key, HEADING), each.weight * model.heading) for each in batch)
            labels += _held(
                (postings(each.name_key, DEFINES), each.weight * each.name_share * model.defines)
                for each in batch
                if each.name_share
            )
            lists, list_weights = zip(*texts, *titles, *labels, strict=True)
            found, weights = chosen.find(lists), np.array(list_weights)
            texts_end, titles_end = found.lists.searchsorted([len(texts), len(texts) + len(titles)]).tolist()

            text = found.part(0, texts_end)
            is_held[text.slots] = True
            np.add.at(own, text.slots, weights.take(text.lists) * self.text(text.counts, text.chunks))
            totals = np.bincount(text.lists * len(documents) + chosen.owners.take(text.slots), text.counts)
            cells = (totals > 0).nonzero()[0]
            which, owners = np.divmod(cells, len(documents))
            in_document = self.document(totals.take(cells), documents.take(owners))
            np.add.at(shared, owners, in_document * (model.document * weights).take(which))

            if texts_end < titles_end:
                title = found.part(texts_end, titles_end)
                in_title = weights.take(title.lists) * self.title(title.counts, title.chunks)
                np.add.at(shared, chosen.owners.take(title.slots), in_title)
            np.add.at(own, found.slots[titles_end:], weights.take(found.lists[titles_end:]))
        own += shared.take(chosen.owners)
        held = is_held.nonzero()[0]
        return chosen.chunks.take(held), own.take(held)

    @cached_property
    def _later_rows(self) -> tuple[Ints, Ints]:
        """The rows that continue a large document, and their documents."""
        owners = self._snapshot.row_documents
        later = (owners != np.arange(len(owners))).nonzero()[0]
        return later, owners.take(later)

    def _ceilings(self, terms: list[WeightedTerm]) -> list[_Ceilings]:
        """For each term some documents, which may repeat, and numbers that add up to no less than its parts in any of
        their chunks."""
        lists = [self._snapshot.postings(each.term.key) for each in terms]
        found = [postings.derived.get(self) for postings in lists]
        if missing := [position for position, known in enumerate(found) if known is None]:
            keys = [terms[position].term.key for position in missing]
            fields = self._in_texts(keys), self._in_titles(keys), self._in_headings(keys)
            for position, *parts in zip(missing, *fields, strict=True):
                documents, ceilings = zip(*parts, strict=True)
                found[position] = lists[position].derived[self] = kept = (
                    np.concatenate(documents),
                    np.concatenate(ceilings, dtype=np.float32),
                )
                self._snapshot.charge(kept[0].nbytes + kept[1].nbytes)
        return cast("list[_Ceilings]", found)

    def _in_texts(self, keys: list[int]) -> list[_Ceilings]:
        """A document whose rows lie apart is counted a run at a time, which can only overstate a saturating weight."""
        chunks, counts, offsets = self._joined(keys, BODY)
        documents, starts = self._runs(chunks, offsets)
        totals = np.add.reduceat(counts, starts, dtype=np.int64)
        ceilings = self._model.document * self.document(totals, documents)
        ceilings += np.maximum.reduceat(self.text(counts, chunks), starts)
        return _split(documents, ceilings, starts.searchsorted(offsets).tolist())

    def _in_titles(self, keys: list[int]) -> list[_Ceilings]:
        firsts, counts, offsets = self._joined(keys, TITLE)
        ceilings = self._model.title * self.title(counts, firsts)
        return _split(self._snapshot.chunk_documents.take(firsts), ceilings, offsets)

    def _in_headings(self, keys: list[int]) -> list[_Ceilings]:
        chunks, _, offsets = self._joined(keys, HEADING)
        documents, starts = self._runs(chunks, offsets)
        return _split(documents, np.full(len(starts), self._model.heading), starts.searchsorted(offsets).tolist())

    def _joined(self, keys: list[int], field: str) -> tuple[Ints, Ints, list[int]]:
        """The chunks and counts of one term after another, and the offsets of each term's."""
        chunks, counts = zip(*[self._snapshot.postings(key, field).arrays() for key in keys], strict=True)
        return np.concatenate(chunks), np.concatenate(counts), list(accumulate(map(len, chunks), initial=0))

    def _runs(self, chunks: Ints, offsets: list[int]) -> tuple[Ints, Ints]:
        """The document of each run of one term's chunks, and where the run starts."""
        documents = self._snapshot.chunk_documents.take(chunks)
        is_start = np.empty(len(chunks) + 1, bool)
        np.not_equal(documents[1:], documents[:-1], out=is_start[1:-1])
        is_start[offsets] = True
        starts = is_start[:-1].nonzero()[0]
        return documents.take(starts), starts

    def _mean_by_document(self, column: str) -> float:
        return self._statistics.total(column) / max(self._statistics.document_count, 1)


def _batches(terms: list[WeightedTerm]) -> Iterator[list[WeightedTerm]]:
    """A long list is a batch by itself."""
    batch: list[WeightedTerm] = []
    size = 0
    for each in terms:
        if (size := size + each.term.doc_freq) > _POSTINGS_AT_ONCE and batch:
            yield batch
            batch, size = [], each.term.doc_freq
        batch.append(each)
    yield batch


def _held(weighted: Iterable[tuple[PostingList, float]]) -> list[tuple[PostingList, float]]:
    return [each for each in weighted if each[0].doc_freq]


def _split(documents: Ints, ceilings: Floats, offsets: list[int]) -> list[_Ceilings]:
    return [(documents[start:stop], ceilings[start:stop]) for start, stop in pairwise(offsets)]
