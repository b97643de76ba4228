"""Every chunk, or every whole document, as a vector of weights, read a block of terms at a time."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Floats, Ints, distinct, joined, offsets_of, ranges, run_offsets
from tfidf_cli.errors import SchemeError
from tfidf_cli.ranking.statistics import Statistics
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.scoring.smart import Smart, Weighting, reciprocal
from tfidf_cli.store.cache import cached
from tfidf_cli.store.postings import BODY
from tfidf_cli.store.snapshot import Snapshot

DEFAULT_LETTERS = "ltc"

_BLOCK = 1 << 18  # postings
_WORTH_SAVING = 1_000_000  # terms in all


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

    def blocks(self, keys: Ints | None = None) -> Iterator[Block]:
        """The postings of these live terms, whose keys ascend, or of all terms."""
        if keys is None:
            keys, doc_freqs = self.statistics.vocabulary
        else:
            doc_freqs = self.statistics.doc_freqs(keys)
        return (self._block(keys[first:last]) for first, last in batches(doc_freqs, _BLOCK))

    def total(self, of_chunks: Ints) -> Floats:
        """For each unit, the sum of a value over its live chunks."""
        return np.bincount(self.of_chunk, of_chunks * self.snapshot.live, self.slots).astype(np.float64)

    @cached_property
    def max_tf_and_distinct(self) -> tuple[Ints, Ints]:
        max_tf, terms = np.zeros(self.slots, np.int64), np.zeros(self.slots, np.int64)
        for block in self.blocks():
            np.maximum.at(max_tf, block.units, block.counts)
            np.add.at(terms, block.units, 1)
        return max_tf, terms

    def _block(self, keys: Ints) -> Block:
        snapshot, places, counts = self.snapshot, [], []
        for member, base in zip(snapshot.members, snapshot.chunk_bases, strict=True):
            postings = member.segment.postings(BODY)
            held, offsets = postings.dictionary(int(keys[0]), int(keys[-1]))
            first, last = held.searchsorted(keys[0]), held.searchsorted(keys[-1], "right")
            offsets = offsets[first : last + 1]
            terms = keys.searchsorted(held[first:last])
            wanted = (keys[terms] == held[first:last]).nonzero()[0]
            sizes = np.diff(offsets)[wanted]
            positions, _ = ranges(offsets[wanted], sizes)
            chunks = postings.chunks.whole().take(positions).astype(np.intp) + base
            live = snapshot.live.take(chunks)
            places.append((terms[wanted].repeat(sizes) << 32 | self.of_chunk.take(chunks))[live])
            counts.append(postings.counts(int(offsets[0]), int(offsets[-1])).take(positions[live] - offsets[0]))
        packed = joined(places)
        order = packed.argsort(kind="stable")  # merges the segments' sorted runs
        packed = packed[order]
        starts = run_offsets(packed)[:-1]
        packed = packed[starts]
        summed = np.add.reduceat(joined(counts, np.int64)[order], starts)
        return Block(keys, np.bincount(packed >> 32, minlength=len(keys)), packed & 0xFFFFFFFF, summed)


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
        members = self.units.snapshot.members
        if self.units.statistics.total("chunk.length") < _WORTH_SAVING:
            return self._reciprocal_lengths()
        contents = [(member.segment.name, member.deleted.tobytes()) for member in members]
        identity = ["unit vectors", self.units.whole_documents, self.weighting, contents]
        return cached(members[0].directory, identity, self._reciprocal_lengths)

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
