"""The exact top k of a sum over terms.

Adding the terms' levels, which are mostly single bytes, bounds every chunk's score. Only the chunks with the highest
bounds are then scored, and more of them if the k-th score doesn't rule out the rest.
"""

from operator import attrgetter

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask, distinct
from tfidf_cli.ranking.levels import TOP_LEVEL, ScoredTerm, Weigh, type_for
from tfidf_cli.ranking.ordering import SLACK, Ranked, best
from tfidf_cli.store.snapshot import Snapshot

_FEW_POSTINGS = 400  # scoring so many costs less than bounding them
_FEWEST_COLUMNS = 1 << 12
_MOST_COUNTS = 1 << 20  # that are looked up at once
_HIGHEST = attrgetter("highest")


def top(
    snapshot: Snapshot,
    terms: list[ScoredTerm],
    weigh: Weigh,
    factor: float,
    step: float,
    allowed: Mask | None,
    limit: int,
    per_document: int,
) -> Ranked:
    """A score is `factor` times the sum of the terms' scaled weights, taken in the order of `terms`."""
    if sum([term.postings.doc_freq for term in terms]) <= _FEW_POSTINGS:
        chunks = distinct(np.concatenate([term.postings.arrays()[0] for term in terms]))
        chunks = chunks if allowed is None else chunks[allowed.take(chunks)]
        return best(snapshot, chunks, _scores(terms, weigh, factor, chunks), limit, per_document)
    for term in terms:
        if not term.highest:
            term.find_levels(weigh, step)
    wanted = (2 if snapshot.is_unchunked else 5) * limit + 4
    grid = _bounds(terms, snapshot.chunk_slots, allowed, wanted)
    # The highest of each column lead to the highest of all, with no second pass over the grid.
    peaks = np.maximum.reduce(grid)
    floor = _reached_by(peaks, wanted)
    while True:
        chunks = _at_least(grid, peaks, floor)
        ranked = best(snapshot, chunks, _scores(terms, weigh, factor, chunks), limit, per_document)
        # A chunk below the floor scores less than `floor - 1` steps.
        needed = int(min(ranked[-1][0] * SLACK / factor / step, TOP_LEVEL)) + 1 if len(ranked) == limit else 1
        if floor <= needed:
            return ranked
        wanted *= 16
        floor = max(needed, _reached_by(peaks, wanted))


def _bounds(terms: list[ScoredTerm], slots: int, allowed: Mask | None, wanted: int) -> Ints:
    """The sum of each chunk's levels, in rows of equal length. It is 0 for a chunk that doesn't match."""
    columns = 1 << (min(max(_FEWEST_COLUMNS, 8 * wanted), slots) - 1).bit_length()
    sums, highest = np.zeros(slots + -slots % columns, np.uint8), 0
    # Lowest first, so that the long lists are added while the sums still fit in a byte.
    for term in sorted(terms, key=_HIGHEST):
        highest += term.highest
        if highest > 255:
            sums = sums.astype(type_for(highest), copy=False)
        chunks = term.postings.compact_chunks
        if chunks is None:
            part = sums[:slots]
            part += term.levels
        else:
            np.add.at(sums, chunks, term.levels.astype(sums.dtype, copy=False))
    if allowed is not None:
        sums[:slots] *= allowed
    return sums.reshape(-1, columns)


def _reached_by(peaks: Ints, count: int) -> int:
    """A bound that so many chunks reach, or 1 if that can't be told."""
    columns = 1 << (8 * count - 1).bit_length()
    fewer = np.maximum.reduce(peaks.reshape(-1, min(columns, len(peaks))))
    fewer.sort(kind="stable")  # by radix; partitioning is slow among so many equal values
    return fewer.item(-count) or 1 if count < len(fewer) else 1


def _at_least(grid: Ints, peaks: Ints, floor: int) -> Ints:
    columns = (peaks >= floor).nonzero()[0]
    chunks, places = np.divmod((grid.take(columns, 1).ravel() >= floor).nonzero()[0], len(columns) or 1)
    chunks *= len(peaks)
    chunks += columns.take(places)
    return chunks


def _scores(terms: list[ScoredTerm], weigh: Weigh, factor: float, chunks: Ints) -> Floats:
    if len(chunks) * len(terms) > _MOST_COUNTS and len(chunks) > 1:
        return np.concatenate([_scores(terms, weigh, factor, half) for half in np.array_split(chunks, 2)])
    sought = chunks.astype(np.int32)
    weights = weigh(np.array([term.postings.counts_at(sought) for term in terms]), chunks)
    weights *= np.array([term.scale * factor for term in terms])[:, None]
    # Unlike a sum, it adds in the same order however many chunks there are.
    scores: Floats = np.add.accumulate(weights)[-1]
    return scores
