"""Where some terms occur in a text. Only the spans that could hold one are analyzed, and each of those once."""

from collections.abc import Collection
from itertools import count
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, Span, Token
from tfidf_cli.analysis.spans import SPAN_BYTES
from tfidf_cli.arrays import Ints, offsets_of, ranges

_LOWER_SPAN_BYTES = SPAN_BYTES.lower()
_MOST_PROBES = 64  # past this, a pass over the text for each costs more than analyzing all of it
# Endings that the English stemmer may write rather than keep: possibility, dying, hoping, happy, skies.
_REWRITTEN = (("ble", 2), ("bl", 1), ("ie", 2), ("e", 1), ("i", 1), ("y", 1))


class Occurrences(NamedTuple):
    """The arrays have an entry for each occurrence, span after span."""

    tokens: list[Token]
    which: Ints  # its position in `tokens`
    spans: Ints  # the number of its span
    starts: Ints  # its byte offset, or that of its span if it is not written as it is folded


class SpannedText:
    def __init__(self, text: bytes, analyzer: Analyzer) -> None:
        self.text = text
        self._analyzer = analyzer
        self._lowered = text.translate(_LOWER_SPAN_BYTES)
        inside = np.frombuffer(b" " + self._lowered + b" ", np.uint8) != ord(" ")
        edges = (inside[1:] != inside[:-1]).nonzero()[0]
        self.starts, self.stops = edges[::2], edges[1::2]  # of each span

    def spans(self, first: int, stop: int) -> list[Span]:
        return self._analyzer.spans(self.text[self.starts[first] : self.stops[:stop][-1]])

    def occurrences(self, terms: Collection[str]) -> Occurrences:
        numbers = self._candidates(terms)
        starts = self.starts.take(numbers)
        written = list(map(self.text.__getitem__, map(slice, starts.tolist(), self.stops.take(numbers).tolist())))
        kinds = dict(zip(dict.fromkeys(written), count()))
        tokens: list[Token] = []
        shifts: list[int] = []
        sizes = []
        for raw, span in zip(kinds, self._analyzer.spans(b" ".join(kinds)), strict=True):
            found = [token for token in span.tokens if token.term in terms]
            tokens += found
            shifts += _offsets_in(raw, found) if len(span.atoms) > 1 and found else [0] * len(found)
            sizes.append(len(found))
        kind = np.fromiter(map(kinds.__getitem__, written), np.intp, len(written))
        repeats = np.array(sizes, np.intp).take(kind)
        which = ranges(offsets_of(sizes).take(kind), repeats)[0]
        starts = starts.repeat(repeats) + np.array(shifts, np.intp).take(which)
        return Occurrences(tokens, which, numbers.repeat(repeats), starts)

    def _candidates(self, terms: Collection[str]) -> Ints:
        """The numbers of all the spans that have one of the terms, and of some that don't."""
        lowered = self._lowered
        if self._analyzer.language not in ("english", None) or len(terms) > _MOST_PROBES:
            return np.arange(len(self.starts))
        if lowered.isascii():
            wanted = np.zeros(len(self.starts), bool)
        else:
            wanted = np.maximum.reduceat(np.frombuffer(lowered, np.uint8), self.starts) > 127
        for probe in {_probe(term) for term in terms if term.isascii()}:
            gaps = np.fromiter(map(len, lowered.split(probe)), np.intp)[:-1]
            wanted[self.stops.searchsorted((gaps + len(probe)).cumsum())] = True
        return wanted.nonzero()[0]


def _probe(term: str) -> bytes:
    """What every ASCII word with this term contains, in lower case."""
    cut = next((length for ending, length in _REWRITTEN if term.endswith(ending)), 0)
    return term[: max(len(term) - cut, 1)].encode()


def _offsets_in(span: bytes, tokens: list[Token]) -> list[int]:
    """Where each token starts. A span may be a whole paragraph, in a script without spaces."""
    lowered = span.lower()
    latest: dict[str, int] = {}
    offsets = []
    for word, _, _ in tokens:
        offset = lowered.find(word.encode(), latest.get(word, -1) + 1)
        latest[word] = len(span) if offset < 0 else offset
        offsets.append(max(offset, 0))
    return offsets
