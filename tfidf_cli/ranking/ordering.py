"""The order of results: by score, then id, then position, with so many chunks for each document at most."""

from itertools import pairwise

import numpy as np

from tfidf_cli.arrays import Floats, Ints, run_offsets
from tfidf_cli.store.snapshot import Snapshot

Ranked = list[tuple[float, int]]  # score and chunk, best first

# Pruning keeps whatever comes this close to the threshold, so that rounding errors can't cost a tie.
SLACK = 1 - 1e-9
_SPLITTER = np.array(2.0**12 + 1)
_MANY_TIES = 30  # with a tie among one row in this many, it pays to decode every id


def rounded(scores: Floats) -> Floats:
    """To 40 bits, so that scores that are equal on paper tie although they were summed differently."""
    spread = scores * _SPLITTER  # Veltkamp's splitting
    high: Floats = spread - (spread - scores)
    return high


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
    if len(scores) > 16 * limit:
        kept = (scores >= cutoff(snapshot, chunks, scores, limit) * SLACK).nonzero()[0]
        chunks, scores = chunks[kept], scores[kept]
    scores = rounded(scores)
    if not snapshot.is_unchunked and per_document < limit:
        kept = _best_of_each_document(snapshot, chunks, scores, per_document)
        chunks, scores = chunks.take(kept), scores.take(kept)
    order = scores.argsort()[::-1]
    ordered = scores.take(order)
    values, numbers = ordered[: limit + 1].tolist(), chunks.take(order).tolist()
    if len(set(values)) < len(values):
        for start, stop in pairwise(run_offsets(ordered).tolist()):
            if start >= limit:
                break
            if stop - start > 1:
                numbers[start:stop] = _by_place(snapshot, numbers[start:stop])
    return list(zip(values[:limit], numbers, strict=False))


def _best_of_each_document(snapshot: Snapshot, chunks: Ints, scores: Floats, per_document: int) -> Ints:
    documents = snapshot.chunk_documents.take(chunks)
    parts = snapshot.column("row.part").take(snapshot.row_chunks.searchsorted(chunks, "right") - 1)
    order = np.lexsort((chunks, parts, -scores, documents))
    starts = run_offsets(documents[order])
    place_in_document = np.arange(len(order)) - starts[:-1].repeat(starts[1:] - starts[:-1])
    kept: Ints = order[place_in_document < per_document]
    return kept


def _by_place(snapshot: Snapshot, tied: list[int]) -> list[int]:
    id_of = snapshot.ids.__getitem__ if len(tied) * _MANY_TIES > snapshot.row_slots else snapshot.id_of
    if snapshot.is_unchunked:
        return sorted(tied, key=id_of)
    parts = snapshot.column("row.part").data

    def place(chunk: int) -> tuple[str, int, int]:
        row = snapshot.row_of(chunk)
        return id_of(row), parts[row], chunk

    return sorted(tied, key=place)
