"""Going through the terms of a snapshot with all their postings, and the loops that the workbench runs over them.

A unit is what has a vector: a chunk, or a whole document with the counts that it would have unchunked. A loop holds
one term's postings at a time, so its memory does not grow with the size of a document.
"""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from tfidf_cli.analysis.tokenizer import Tokenizer
from tfidf_cli.buffers import Floats, Ints, zeros
from tfidf_cli.scoring.letters import Weighting, reciprocal
from tfidf_cli.scoring.similarity import Scorer, Similarity
from tfidf_cli.search.collector import rounded
from tfidf_cli.segment.schema import BODY
from tfidf_cli.store.numbering import Numbering

if TYPE_CHECKING:
    from tfidf_cli.store.snapshot import Snapshot

_END = 1 << 62  # above every key
_TABLED = 256  # counts below this have their factors worked out beforehand


class TermCursor:
    """Visits the live terms in the order of their keys: all of them, or those of `keys`. It can be used once.

    After `advance`, the first `doc_freq` items of `units` and `tfs` are the term's postings.
    """

    def __init__(self, snapshot: "Snapshot", by_document: bool, keys: Collection[int] | None = None) -> None:
        numbering, self._readers = snapshot.numbering, snapshot.readers(BODY)
        self.slots = numbering.row_slots if by_document else numbering.chunk_slots
        self.key = self.doc_freq = self.chunk_freq = self.occurrences = 0
        self.units: Ints = zeros("I", self.slots + 1)
        self.tfs: Ints = zeros("q", self.slots + 1)
        # The postings of a document in several pieces need not be neighbours, so they are summed here by unit.
        self._split_tfs: Ints = zeros("q", self.slots)
        self._split_units: Ints = zeros("I", self.slots + 1)
        self._split_count = 0
        self._number_units(numbering, by_document)
        self._wanted = None if keys is None else sorted(keys, reverse=True)
        if keys is None:
            self._read_dictionaries()

    def advance(self) -> bool:
        self.doc_freq = self.chunk_freq = self.occurrences = 0
        while not self.chunk_freq:
            if self._wanted is None and self._tree[1] < _END:
                self._gather_next()
            elif self._wanted:
                self._gather_key(self._wanted.pop())
            else:
                return False
        for i in range(self._split_count):
            unit = self._split_units[i]
            self.units[self.doc_freq], self.tfs[self.doc_freq], self._split_tfs[unit] = unit, self._split_tfs[unit], 0
            self.doc_freq += 1
        self._split_count = 0
        return True

    def place_of(self, unit: int) -> int:
        """Return the place of a unit among the postings, or -1."""
        for i in range(self.doc_freq):
            if self.units[i] == unit:
                return i
        return -1

    def _number_units(self, numbering: Numbering, by_document: bool) -> None:
        self._bases: Ints = zeros("q", len(self._readers))
        for segment in range(len(self._readers)):
            self._bases[segment] = numbering.chunk_bases[segment]
        # A chunk's unit, plus `slots` if that is in pieces. A deleted chunk has twice `slots`.
        self._unit_of: Ints = zeros("I", numbering.chunk_slots)
        for chunk in range(numbering.chunk_slots):
            unit = numbering.documents[numbering.rows[chunk]] if by_document else chunk
            self._unit_of[chunk] = unit if numbering.live[numbering.rows[chunk]] else 2 * self.slots
        for pieces in numbering.split_documents.values() if by_document else ():
            for row in pieces:
                for chunk in range(numbering.first_chunks[row], numbering.first_chunks[row + 1]):
                    self._unit_of[chunk] = self.slots + numbering.documents[row]
        # For each segment, the units of its next postings and the places at which those start and stop. Looking up many
        # at once spares most misses in the processor's cache.
        self._ahead: Ints = zeros("I", numbering.chunk_slots)
        self._spans: Ints = zeros("q", 2 * len(self._readers))

    def _read_dictionaries(self) -> None:
        """The dictionaries are merged by a tournament. A node has the least key below it, and that key's segment."""
        size = sum([each.term_count + 1 for each in self._readers])
        self._keys: Ints = zeros("Q", size)  # each segment's, followed by _END
        self._starts: Ints = zeros("I", size)
        self._entries: Ints = zeros("q", len(self._readers))  # each segment's next
        self._first_leaf = 1 << len(self._readers).bit_length()
        self._tree: Ints = zeros("Q", 2 * self._first_leaf)
        self._owners: Ints = zeros("q", 2 * self._first_leaf)
        for node in range(len(self._tree)):
            self._tree[node] = _END
        entry = 0
        for segment in range(len(self._readers)):
            keys, starts = self._readers[segment].dictionary()
            self._keys[entry : entry + len(keys)], self._keys[entry + len(keys)] = keys, _END
            self._starts[entry : entry + len(starts)] = starts
            self._enter(segment, entry)
            entry += len(starts)

    def _enter(self, segment: int, entry: int) -> None:
        self._entries[segment], key, node = entry, self._keys[entry], self._first_leaf + segment
        while node:
            self._tree[node], self._owners[node] = key, segment
            segment += (self._tree[node ^ 1] < key) * (self._owners[node ^ 1] - segment)  # spares a branch
            key = min(key, self._tree[node ^ 1])
            node >>= 1

    def _gather_next(self) -> None:
        self.key = self._tree[1]
        while self._tree[1] == self.key:
            segment = self._owners[1]
            entry = self._entries[segment]
            self._enter(segment, entry + 1)
            self._gather(segment, self._starts[entry], self._starts[entry + 1])

    def _gather_key(self, key: int) -> None:
        self.key = key
        for segment in range(len(self._readers)):
            reader = self._readers[segment]
            if packed := reader.find(key):
                start, stop = packed >> 32, (packed >> 32) + packed - (packed >> 32 << 32)
                reader.validate(start, stop)
                self._gather(segment, start, stop)

    def _gather(self, segment: int, start: int, stop: int) -> None:
        reader, count, previous, summed, chunks, total = self._readers[segment], self.doc_freq, -1, 0, 0, 0
        if start < self._spans[2 * segment] or stop > self._spans[2 * segment + 1]:
            self._look_ahead(segment, start, stop if self._wanted is not None else start + reader.chunk_count)
        offset = self._bases[segment] - self._spans[2 * segment]
        for place in range(start, stop):
            unit, tf = self._ahead[offset + place], reader.tfs[place]
            if tf == 255:
                tf = reader.tf(place)
            if unit < self.slots:
                count += unit != previous  # a branch here would be mispredicted
                summed = summed * (unit == previous) + tf
                self.units[count - 1], self.tfs[count - 1], previous = unit, summed, unit
            elif unit < 2 * self.slots:
                self._split_units[self._split_count] = unit - self.slots
                self._split_count += self._split_tfs[unit - self.slots] == 0
                self._split_tfs[unit - self.slots] += tf
            else:
                continue
            chunks += 1
            total += tf
        self.doc_freq = count
        self.chunk_freq += chunks
        self.occurrences += total

    def _look_ahead(self, segment: int, start: int, stop: int) -> None:
        reader, base = self._readers[segment], self._bases[segment]
        stop, last = min(stop, len(reader.chunks)), reader.chunk_count - 1
        self._spans[2 * segment], self._spans[2 * segment + 1] = start, stop
        for i in range(stop - start):
            self._ahead[base + i] = self._unit_of[base + min(reader.chunks[start + i], last)]


class Weigher:
    """Gives the weights of a cursor's postings under a model whose N is `unit_count`."""

    def __init__(self, similarity: Similarity, unit_count: int) -> None:
        self._similarity = similarity
        self._scorers = [similarity.scorer(occurrences) for occurrences in range(_TABLED)]
        self._df_factors: Floats = zeros("d", min(unit_count + 1, _TABLED))
        for doc_freq in range(1, len(self._df_factors)):
            self._df_factors[doc_freq] = similarity.df_factor(doc_freq)

    def scorer(self, cursor: TermCursor) -> Scorer:
        if cursor.occurrences < _TABLED:
            return self._scorers[cursor.occurrences]
        return self._similarity.scorer(cursor.occurrences)

    def df_factor(self, cursor: TermCursor) -> float:
        if cursor.doc_freq < len(self._df_factors):
            return self._df_factors[cursor.doc_freq]
        return self._similarity.df_factor(cursor.doc_freq)


class UnitWeights(Scorer):
    """A SMART tf factor times its unit's scale. `L` divides a whole vector by one number, which the scale takes in."""

    def __init__(self, weighting: Weighting, max_tfs: Floats) -> None:
        self._weighting, self._max_tfs = weighting, max_tfs
        self.scales: Floats = zeros("d", len(max_tfs))
        self._numerators: Floats = zeros("d", 0 if weighting.letters[0] == "a" else _TABLED)
        for tf in range(1, len(self._numerators)):
            self._numerators[tf] = weighting.tf_numerator(tf, 1)

    def weight(self, tf: float, chunk: int) -> float:
        count = int(tf)
        return self._numerator(count, chunk) * self.scales[chunk]

    def measure(self, cursor: TermCursor, weigher: Weigher, census: "Census | None") -> Floats:
        """Return the scales that give each vector the length 1. A census rides along, which spares it a pass."""
        squares = zeros("d", cursor.slots)
        while cursor.advance():
            df_factor = weigher.df_factor(cursor)
            for i in range(cursor.doc_freq):
                weight = df_factor * self._numerator(cursor.tfs[i], cursor.units[i])
                squares[cursor.units[i]] += weight * weight
            if census is not None:
                census.add(cursor)
        for i in range(cursor.slots):
            squares[i] = reciprocal(math.sqrt(squares[i]))
        return memoryview(squares)

    def _numerator(self, tf: int, unit: int) -> float:
        if tf < len(self._numerators):
            return self._numerators[tf]
        return self._weighting.tf_numerator(tf, self._max_tfs[unit])


class Top:
    """The `limit` terms with the highest values. Of equal ones it keeps those that were offered first."""

    def __init__(self, limit: int) -> None:
        self.threshold, self.offered, self._limit = -float("inf"), 0, limit
        self._kept: list[tuple[float, int, int]] = []

    def offer(self, value: float, key: int, unit: int) -> None:
        self.offered += 1
        if value > self.threshold and rounded(value) > self.threshold:
            self._kept.append((-rounded(value), key, unit))
            if len(self._kept) >> 1 >= self._limit:
                self._kept = sorted(self._kept)[: self._limit]
                self.threshold = -self._kept[self._limit - 1][0]

    def best(self) -> list[tuple[float, int, int]]:
        """Return the value, key and unit of each, the highest first."""
        return [(-value, key, unit) for value, key, unit in sorted(self._kept)[: self._limit]]


def max_tfs(cursor: TermCursor) -> Floats:
    highest = zeros("d", cursor.slots)
    while cursor.advance():
        for i in range(cursor.doc_freq):
            highest[cursor.units[i]] = max(highest[cursor.units[i]], 1.0 * cursor.tfs[i])
    return memoryview(highest)


def distinct_terms(cursor: TermCursor) -> Ints:
    counts = zeros("I", cursor.slots)
    while cursor.advance():
        for i in range(cursor.doc_freq):
            counts[cursor.units[i]] += 1
    return memoryview(counts)


class Census:
    """Finds the commonest terms, and keeps the counts of those that could be distinctive."""

    def __init__(self, snapshot: "Snapshot", limit: int) -> None:
        self.commonest, self._unit_count, self._limit = Top(limit), max(snapshot.numbering.document_count, 1), limit
        most = sum([reader.term_count for reader in snapshot.readers(BODY)])
        self._counts: Ints = zeros("Q", 3 * most)  # for each term its key, df and occurrences
        self._size = 0

    def add(self, cursor: TermCursor) -> None:
        self.commonest.offer(cursor.chunk_freq, cursor.key, 0)
        # A term that no unit repeats scores below 0, and is only of use to fill the list of a small corpus.
        if cursor.occurrences > cursor.doc_freq or self._size // 3 - _TABLED < self._limit:
            self._counts[self._size], self._counts[self._size + 1] = cursor.key, cursor.doc_freq
            self._counts[self._size + 2] = cursor.occurrences
            self._size += 3

    def keys_between(self, low: float, high: float) -> list[int]:
        """Return the terms whose upper bounds on `distinctiveness` are above `low`, and not above `high`."""
        keys = []
        for i in range(0, self._size, 3):
            doc_freq, occurrences = self._counts[i + 1], self._counts[i + 2]
            # No weight is above 1. The first test is a looser bound that needs no logarithm.
            if occurrences - doc_freq > low and low < max(doc_freq * self._ridf(doc_freq, occurrences), 0.0) <= high:
                keys.append(self._counts[i])
        return keys

    def distinctiveness(self, cursor: TermCursor, weigher: Weigher, top: Top) -> None:
        """Offer each term's summed weights times its residual idf (Church and Gale, 1995).

        That is the log of how many units would hold it if it fell at random, over how many do. It is near 0 for
        function words, and the sum is small for what is in just a few units.
        """
        while cursor.advance():
            scorer, total = weigher.scorer(cursor), 0.0
            for i in range(cursor.doc_freq):
                total += scorer.weight(cursor.tfs[i], cursor.units[i])
            top.offer(
                total * weigher.df_factor(cursor) * self._ridf(cursor.doc_freq, cursor.occurrences), cursor.key, 0
            )

    def _ridf(self, doc_freq: float, occurrences: float) -> float:
        return math.log(-self._unit_count * math.expm1(-occurrences / self._unit_count) / doc_freq)


def dot_products(cursor: TermCursor, unit: int, own: Weigher, others: Weigher, listed: dict[int, Top]) -> Floats:
    """Return one unit's dot product with each, or only with the `listed` ones, to which its terms are then offered."""
    sums, is_listed, wants_all = zeros("d", cursor.slots), zeros("B", cursor.slots), not listed
    for other in listed:
        is_listed[other] = 1
    while cursor.advance():
        if cursor.doc_freq > 1 and (place := cursor.place_of(unit)) >= 0:
            factor = own.df_factor(cursor) * own.scorer(cursor).weight(cursor.tfs[place], unit)
            scorer, factor = others.scorer(cursor), factor * others.df_factor(cursor)
            for i in range(cursor.doc_freq):
                other = cursor.units[i]
                if wants_all or is_listed[other]:
                    product = factor * scorer.weight(cursor.tfs[i], other)
                    sums[other] += product
                    if not wants_all and product > 0:
                        top = listed[other]
                        top.offer(product, cursor.key, 0)
    return memoryview(sums)


def heaviest(cursor: TermCursor, weigher: Weigher, units: Collection[int], top: Top) -> None:
    """Offer each term of some units, at the one of them in which it weighs most."""
    places = zeros("I", cursor.slots)  # counted from 1
    for place, unit in enumerate(units, 1):
        places[unit] = place
    while cursor.advance():
        most, best = -1.0, 0
        for i in range(cursor.doc_freq):
            unit = cursor.units[i]
            if places[unit]:
                weight = weigher.scorer(cursor).weight(cursor.tfs[i], unit)
                if weight > most or (weight == most and places[unit] < places[best]):
                    most, best = weight, unit
        if most >= 0:
            top.offer(most * weigher.df_factor(cursor), cursor.key, best)


def rows(snapshot: "Snapshot", by_document: bool, weigher: Weigher, least_doc_freq: int) -> tuple[Any, ...]:
    """Return the vectors as compressed sparse rows (offsets, columns and weights), and each column's key and df."""
    cursor, column = TermCursor(snapshot, by_document), 0
    offsets = zeros("q", cursor.slots + 2)  # one place late, where filling the rows moves each to its own
    while cursor.advance():
        if cursor.doc_freq >= least_doc_freq:
            column += 1
            for i in range(cursor.doc_freq):
                offsets[cursor.units[i] + 2] += 1
    for i in range(2, len(offsets)):
        offsets[i] += offsets[i - 1]
    columns, weights = zeros("I", offsets[cursor.slots + 1]), zeros("d", offsets[cursor.slots + 1])
    keys, doc_freqs = zeros("Q", column), zeros("I", column)
    cursor, column = TermCursor(snapshot, by_document), 0
    while cursor.advance():
        if cursor.doc_freq >= least_doc_freq:
            scorer, df_factor = weigher.scorer(cursor), weigher.df_factor(cursor)
            for i in range(cursor.doc_freq):
                place = offsets[cursor.units[i] + 1]
                columns[place], weights[place] = column, df_factor * scorer.weight(cursor.tfs[i], cursor.units[i])
                offsets[cursor.units[i] + 1] = place + 1
            keys[column], doc_freqs[column] = cursor.key, cursor.doc_freq
            column += 1
    row_offsets = memoryview(offsets)[: cursor.slots + 1]
    return row_offsets, memoryview(columns), memoryview(weights), memoryview(keys), memoryview(doc_freqs)


def words_with(tokenizer: Tokenizer, text: bytes, keys: set[int]) -> dict[int, int]:
    """Return how often a text has each word, by its entry, that has one of these terms."""
    counts: dict[int, int] = {}
    for i in range(tokenizer.scan(text, 0, len(text))):
        word = tokenizer.tokens[i] >> 2
        if tokenizer.keys[tokenizer.terms[word]] in keys or tokenizer.keys[tokenizer.second_terms[word]] in keys:
            counts[word] = counts.get(word, 0) + 1
    return counts
