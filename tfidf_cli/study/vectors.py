"""Every chunk, or every whole document, as a vector of weights, read a block of terms at a time."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, distinct, is_among, joined, offsets_of, ranges, run_offsets
from tfidf_cli.errors import SchemeError
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.scoring.smart import Smart, Weighting, reciprocal
from tfidf_cli.store.columns import narrow
from tfidf_cli.store.postings import BODY, Inverted
from tfidf_cli.store.snapshot import Snapshot
from tfidf_cli.study.saving import saved

DEFAULT_LETTERS = "ltc"

_BLOCK = 1 << 17  # postings
_FEW_TERMS = 10_000  # past this it is quicker to go through each segment's whole dictionary


class Block(NamedTuple):
    """All the postings of some terms, ordered by term and then by unit."""

    keys: Ints
    doc_freqs: Ints  # for each key, the units that hold it
    units: Ints
    counts: Ints


def both_sides(scheme: str) -> str:
    """A lone triple such as `ltc:log=e` as a scheme with those letters on both sides. Any other stays as it is."""
    name, colon, parameters = scheme.strip().partition(":")
    return f"{name}.{name}{colon}{parameters}" if len(name) == 3 else scheme


def cosine_model(scheme: str | None) -> tuple[str, Smart]:
    """The name and letters of the scheme that a cosine is taken under."""
    parsed = parse_scheme(both_sides(scheme or DEFAULT_LETTERS))
    if not isinstance(parsed.model, Smart):
        raise SchemeError(f"{parsed} has no vectors to take the cosine of.", "Use SMART letters, such as ltc or ntc.")
    return parsed.name, parsed.model


def batches(sizes: Ints, budget: int) -> Iterator[tuple[int, int]]:
    """Consecutive ranges of `sizes` that each add up to about `budget`, or to one size that is larger."""
    offsets = offsets_of(sizes)
    cuts = offsets.searchsorted(np.arange(0, offsets[-1], budget), "right") - 1
    return pairwise(distinct(np.append(cuts, [0, len(sizes)])).tolist())


def id_ranks(snapshot: Snapshot) -> Ints:
    """Each row's place when they are sorted by id."""
    return np.argsort(np.array(sorted(range(snapshot.row_slots), key=snapshot.ids.__getitem__), np.intp))


def in_tie_order(snapshot: Snapshot) -> Ints:
    """The live chunks by id and then position, which is how a search orders equal scores."""
    chunks = snapshot.live.nonzero()[0]
    parts = snapshot.column("row.part")[snapshot.row_chunks.searchsorted(chunks, "right") - 1]
    return chunks[np.lexsort((parts, id_ranks(snapshot)[snapshot.chunk_documents[chunks]]))]


class Units:
    """What is compared: chunks, or documents. A document's counts, N and df are those it would have unchunked."""

    def __init__(self, statistics: Statistics, whole_documents: bool) -> None:
        self.statistics = statistics
        self.snapshot = snapshot = statistics.snapshot
        self.whole_documents = whole_documents
        self.of_chunk = snapshot.chunk_documents if whole_documents else np.arange(snapshot.chunk_slots)
        self.slots = snapshot.row_slots if whole_documents else snapshot.chunk_slots
        self.count = statistics.document_count if whole_documents else statistics.chunk_count
        self._held: list[Block] | None = None

    def blocks(self, keys: Ints | None = None) -> Iterator[Block]:
        """The postings of those of these terms that are live, or of all. The keys must ascend."""
        if keys is None and self._held is not None:
            return (block._replace(units=block.units.astype(np.intp)) for block in self._held)
        return self._term_by_term(keys) if keys is not None and len(keys) <= _FEW_TERMS else self._by_segment(keys)

    def hold(self) -> None:
        """Keep all the blocks in memory, for one who will go through them several times."""
        self._held = [each._replace(units=narrow(each.units), counts=narrow(each.counts)) for each in self.blocks()]

    def total(self, of_chunks: Ints) -> Floats:
        """For each unit, the sum of a value over its live chunks."""
        return np.bincount(self.of_chunk, of_chunks * self.snapshot.live, self.slots).astype(np.float64)

    @cached_property
    def max_tf_and_distinct(self) -> tuple[Ints, Ints]:
        max_tf, terms = np.zeros(self.slots, np.int64), np.zeros(self.slots, np.int64)
        for block in self.blocks():
            np.maximum.at(max_tf, block.units, block.counts.astype(np.int64, copy=False))
            np.add.at(terms, block.units, 1)
        return max_tf, terms

    def _term_by_term(self, keys: Ints) -> Iterator[Block]:
        lists = [self.snapshot.postings(key) for key in keys.tolist()]
        doc_freqs = np.array([postings.doc_freq for postings in lists], np.intp)
        live = doc_freqs.nonzero()[0]
        for first, last in batches(doc_freqs[live], _BLOCK):
            own = live[first:last]
            chunks, counts = zip(*[lists[term].arrays() for term in own.tolist()], strict=True)
            share = self._share(np.arange(len(own)), doc_freqs[own], np.concatenate(chunks), np.concatenate(counts))
            yield _merged(keys[own], [share])

    def _by_segment(self, wanted: Ints | None) -> Iterator[Block]:
        snapshot, (keys, doc_freqs) = self.snapshot, self.statistics.vocabulary
        if wanted is not None:
            keys, doc_freqs = keys[kept := is_among(keys, wanted)], doc_freqs[kept]
        segments = [member.segment.postings(BODY).whole() for member in snapshot.members]
        for first, last in batches(doc_freqs, _BLOCK):
            shares = []
            for inverted, base, live in zip(segments, snapshot.chunk_bases, snapshot.live_by_member, strict=True):
                terms, sizes, chunks, counts = _postings_of(keys[first:last], inverted)
                if live is not None:
                    counts = counts * live.take(chunks)
                shares.append(self._share(terms, sizes, np.add(chunks, base, dtype=np.intp), counts))
            yield _merged(keys[first:last], shares)

    def _share(self, terms: Ints, sizes: Ints, chunks: Ints, counts: Ints) -> tuple[Ints, Ints]:
        """Each posting's term and unit, packed, and its count. Adding up neighbours now leaves far fewer to sort."""
        places = (terms << 32).repeat(sizes)
        places |= self.of_chunk.take(chunks)
        return _summed(places, counts)


def _postings_of(keys: Ints, inverted: Inverted) -> tuple[Ints, Ints, Ints, Ints]:
    """The positions of those keys that a segment has and their df there, and then their chunks and counts."""
    first, last = inverted.keys.searchsorted(keys[0]), inverted.keys.searchsorted(keys[-1], "right")
    held, offsets = inverted.keys[first:last], inverted.offsets[first : last + 1]
    terms, sizes = keys.searchsorted(held), offsets[1:] - offsets[:-1]
    positions: Ints | slice = slice(offsets[0], offsets[-1])
    if not (is_wanted := keys.take(terms) == held).all():
        terms, sizes = terms[is_wanted], sizes[is_wanted]
        positions, _ = ranges(offsets[:-1][is_wanted], sizes)
    return terms, sizes, inverted.chunks[positions], inverted.counts[positions]


def _summed(places: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Each run of equal places as one, with the sum of its counts."""
    starts = run_offsets(places)
    before = offsets_of(counts).take(starts)
    return places.take(starts[:-1]), before[1:] - before[:-1]


def _merged(keys: Ints, shares: list[tuple[Ints, Ints]]) -> Block:
    """A count of 0 stands for a deleted posting."""
    places, counts = (joined(list(column)) for column in zip(*shares, strict=True))
    order = places.argsort(kind="stable")  # merges the sorted runs
    places, counts = _summed(places.take(order), counts.take(order))
    if not counts.all():
        places, counts = places[counts > 0], counts[counts > 0]
    return Block(keys, np.diff(places.searchsorted(np.arange(len(keys) + 1) << 32)), places & 0xFFFFFFFF, counts)


class UnitVectors:
    """The units under a weighting's tf and df letters, each scaled to length 1."""

    def __init__(self, units: Units, weighting: Weighting) -> None:
        self.units = units
        self.weighting = weighting._replace(letters=weighting.letters[:2] + "c")

    def weights(self, block: Block) -> Floats:
        weights: Floats = self._unscaled(block) * self._scales.take(block.units)
        return weights

    def _unscaled(self, block: Block) -> Floats:
        tf_factors = self.weighting.tf_factor(block.counts.astype(np.float64), _Counted(self.units, block.units))
        df_factors = self.weighting.df_factor(self.units.count, block.doc_freqs.astype(np.float64))
        weights: Floats = tf_factors * df_factors.repeat(block.doc_freqs)
        return weights

    @cached_property
    def _scales(self) -> Floats:
        name = ("unit vectors", self.units.whole_documents, self.weighting)
        return saved(self.units.statistics, name, self._reciprocal_lengths)

    def _reciprocal_lengths(self) -> Floats:
        squares = np.zeros(self.units.slots)
        for block in self.units.blocks():
            np.add.at(squares, block.units, self._unscaled(block) ** 2)
        scales: Floats = reciprocal(np.sqrt(squares))
        return scales


class _Counted:
    """Some units as a `scoring.smart.Vector`, as far as a tf letter asks."""

    size = euclidean = None

    def __init__(self, units: Units, which: Ints) -> None:
        self._units = units
        self._which = which

    @property
    def max_tf(self) -> Ints:
        return self._units.max_tf_and_distinct[0].take(self._which)

    @property
    def distinct(self) -> Ints:
        return self._units.max_tf_and_distinct[1].take(self._which)

    @property
    def length(self) -> Floats:
        return self._units.total(self._units.snapshot.column("chunk.length")).take(self._which)
