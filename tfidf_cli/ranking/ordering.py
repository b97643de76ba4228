"""The order of results: by score, then id, then position, with so many chunks for each document at most."""

from itertools import groupby

import numpy as np

from tfidf_cli.arrays import Floats, Ints, run_offsets
from tfidf_cli.store.snapshot import Snapshot

Ranked = list[tuple[float, int]]  # score and chunk, best first

# Pruning keeps whatever comes this close to the threshold, so that rounding errors can't cost a tie.
SLACK = 1 - 1e-9
_DROPPED_BITS = 12
_MANY_TIES = 30  # with a tie among one row in this many, it pays to decode every id


def rounded(scores: Floats) -> Floats:
    """To 40 bits, so that scores that are equal on paper tie although they were summed differently."""
    bits = scores.view(np.int64) + (1 << _DROPPED_BITS - 1)
    bits &= -1 << _DROPPED_BITS
    return bits.view(np.float64)


def cutoff(snapshot: Snapshot, chunks: Ints, scores: Floats, limit: int) -> float:
    """The best score of the `limit`-th best document among these chunks, or 0 if there are fewer documents."""
    if len(scores) < limit:
        return 0.0
    if snapshot.is_unchunked:
        ordered = scores.copy()
        ordered.partition(-limit)
        return float(ordered[-limit])
    sample = 8 * limit
    while True:
        best = scores.argpartition(-sample)[-sample:] if sample < len(scores) else np.arange(len(scores))
        best = best[scores[best].argsort()]
        # Later entries overwrite earlier ones, so each document keeps its best score.
        by_document = dict(
            zip(snapshot.chunk_documents.take(chunks[best]).tolist(), scores[best].tolist(), strict=True)
        )
        if len(by_document) >= limit:
            return float(sorted(by_document.values())[-limit])
        if sample >= len(scores):
            return 0.0
        sample *= 16


def best(snapshot: Snapshot, chunks: Ints, scores: Floats, limit: int, per_document: int) -> Ranked:
    """The first `limit` of these distinct chunks, in the order of results."""
    if len(scores) > 4 * limit:
        kept = (scores >= cutoff(snapshot, chunks, scores, limit) * SLACK).nonzero()[0]
        chunks, scores = chunks[kept], scores[kept]
    scores = rounded(scores)
    if snapshot.is_unchunked or per_document >= limit:
        order = (-scores).argsort()
    else:
        order = _best_of_each_document(snapshot, chunks, scores, per_document)
        order = order[(-scores[order]).argsort()]
    values = scores.take(order).tolist()
    ranked: Ranked = list(zip(values, chunks.take(order).tolist(), strict=True))
    if len(set(values[: limit + 1])) < len(values[: limit + 1]):
        start = 0
        for _, group in groupby(values):
            stop = start + len(list(group))
            if stop - start > 1:
                ranked[start:stop] = _by_place(snapshot, ranked[start:stop])
            if (start := stop) >= limit:
                break
    return ranked[:limit]


def _best_of_each_document(snapshot: Snapshot, chunks: Ints, scores: Floats, per_document: int) -> Ints:
    documents = snapshot.chunk_documents.take(chunks)
    parts = snapshot.column("row.part").take(snapshot.row_chunks.searchsorted(chunks, "right") - 1)
    order = np.lexsort((chunks, parts, -scores, documents))
    starts = run_offsets(documents[order])
    place_in_document = np.arange(len(order)) - starts[:-1].repeat(starts[1:] - starts[:-1])
    kept: Ints = order[place_in_document < per_document]
    return kept


def _by_place(snapshot: Snapshot, tied: Ranked) -> Ranked:
    id_of = snapshot.ids.__getitem__ if len(tied) * _MANY_TIES > snapshot.row_slots else snapshot.id_of
    if snapshot.is_unchunked:
        return sorted(tied, key=lambda scored: id_of(scored[1]))
    parts = snapshot.column("row.part").data

    def place(scored: tuple[float, int]) -> tuple[str, int, int]:
        row = snapshot.row_of(scored[1])
        return id_of(row), parts[row], scored[1]

    return sorted(tied, key=place)
