"""The parts of `blend` that need a chunk's text: whether a term is written as typed, and near its neighbours."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.analysis.occurrences import Words
from tfidf_cli.arrays import Floats, Ints, Mask
from tfidf_cli.ranking.blend.query import WeightedTerm
from tfidf_cli.scoring import blend
from tfidf_cli.store.snapshot import Snapshot

MAX_READ = 1 << 16  # bytes at the start of a chunk; only a document that is kept whole has more
_FAR = blend.WINDOW + 1
_PLACE = 1 << 40  # more than the words of any text
_TO_NEIGHBOURS = np.array([[-_PLACE], [_PLACE]])
NEARNESS = blend.nearness(np.arange(_FAR + 1))  # by distance


class Wording(NamedTuple):
    """Each has a row for each chunk and a column for each term."""

    is_written: Mask  # as it was typed, or with the prefix that found it
    distances: Ints  # the fewest words from it to the query's previous or next word; past the window if there is none

    def scores(self, model: blend.Blend, terms: list[WeightedTerm]) -> Floats:
        written = np.array([written_part(model, each)[1] for each in terms])
        parts = self.is_written * written + model.near * NEARNESS.take(self.distances)
        scores: Floats = (parts * np.array([each.weight for each in terms])).cumsum(axis=1)[:, -1]
        return scores


def written_part(model: blend.Blend, each: WeightedTerm) -> tuple[str, float]:
    """Its name and weight. Where the stem is shorter than the prefix, only the text can tell a true match."""
    return ("exact", model.exact) if each.term.term.startswith(each.prefix) else ("prefix", model.prefix)


def read_wording(snapshot: Snapshot, analyzer: Analyzer, terms: list[WeightedTerm], chunks: list[int]) -> Wording:
    texts = [_start_of(snapshot.text(chunk)) + b" " for chunk in chunks]
    column_of = {each.term.term: column for column, each in enumerate(terms)}
    words = Words(b"".join(texts), analyzer)
    found = words.occurrences(column_of)
    own_columns = [column_of[token.term] for token in found.tokens]
    as_typed = [
        _is_as_typed(token.word, terms[column]) for token, column in zip(found.tokens, own_columns, strict=True)
    ]
    places = [terms[column].place * _PLACE for column in own_columns]
    rows = np.array(list(accumulate(map(len, texts)))).searchsorted(found.starts, "right")
    cells = rows * len(terms) + np.array(own_columns, np.intp).take(found.which)

    is_written = np.zeros((len(chunks), len(terms)), bool)
    is_written.ravel()[cells[np.array(as_typed, bool).take(found.which)]] = True
    distances = np.full(is_written.shape, _FAR)
    # On one line for each word of the query, so that a step of _PLACE leads to the same word on a neighbour's line.
    points = np.array(places, np.int64).take(found.which) + words.numbers_at(found.starts)
    points += rows * _FAR  # keeps the chunks out of each other's window
    ordered = np.sort(points)
    targets = points + _TO_NEIGHBOURS
    after = ordered.searchsorted(targets)
    gaps = np.minimum(
        abs(ordered.take(after - 1, mode="clip") - targets), abs(ordered.take(after, mode="clip") - targets)
    )
    np.minimum.at(distances.ravel(), cells, np.maximum(np.minimum(*gaps), 1))
    return Wording(is_written, distances)


def _is_as_typed(word: str, each: WeightedTerm) -> bool:
    return word.startswith(each.prefix) if each.prefix else word == each.term.word


def _start_of(text: bytes) -> bytes:
    return text if len(text) <= MAX_READ else text[:MAX_READ].decode(errors="ignore").encode()
