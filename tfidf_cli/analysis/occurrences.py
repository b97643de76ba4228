"""Where some terms occur in a text. Only the words that could hold one are analyzed, and each of those once."""

from collections.abc import Collection
from itertools import count
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, Span, Token
from tfidf_cli.analysis.spans import CONNECTORS, SPAN_BYTES
from tfidf_cli.arrays import Ints, offsets_of, ranges

_SPANS = SPAN_BYTES.lower()
_WORDS = _SPANS.translate(bytes.maketrans(CONNECTORS.encode(), b" " * len(CONNECTORS)))
_MOST_PROBES = 64  # past this, a pass over the text for each costs more than analyzing all of it
# Endings that the English stemmer may write rather than keep: possibility, dying, hoping, happy, skies.
_REWRITTEN = (("ble", 2), ("bl", 1), ("ie", 2), ("e", 1), ("i", 1), ("y", 1))


class Occurrences(NamedTuple):
    """The arrays have an entry for each occurrence, in no particular order."""

    tokens: list[Token]
    which: Ints  # its position in `tokens`
    starts: Ints  # its byte offset, or that of its word if it is not written as it is folded


class _Runs:
    """The runs of bytes that a table doesn't turn into spaces."""

    def __init__(self, text: bytes, table: bytes) -> None:
        self.lowered = text.translate(table)
        inside = np.frombuffer(b" " + self.lowered + b" ", np.uint8) != ord(" ")
        edges = (inside[1:] != inside[:-1]).nonzero()[0]
        self.starts, self.stops = edges[::2].copy(), edges[1::2].copy()

    def with_any(self, probes: set[bytes]) -> Ints:
        """The numbers of those that contain a probe or are not ASCII."""
        lowered = self.lowered
        wanted = np.zeros(len(self.starts), bool)
        if not lowered.isascii():
            is_wide = np.frombuffer(b" " + lowered, np.uint8) > 127
            wanted[self.stops.searchsorted((is_wide[1:] > is_wide[:-1]).nonzero()[0])] = True
        for probe in probes:
            gaps = np.fromiter(map(len, lowered.split(probe)), np.intp)[:-1]
            wanted[self.stops.searchsorted((gaps + len(probe)).cumsum())] = True
        return wanted.nonzero()[0]


class Words:
    """A text as numbered runs of letters and digits. An identifier such as `wait_for` is several."""

    def __init__(self, text: bytes, analyzer: Analyzer) -> None:
        self.text = text
        self._analyzer = analyzer
        self._runs = _Runs(text, _WORDS)
        self.starts, self.stops = self._runs.starts, self._runs.stops

    def numbers_at(self, offsets: Ints) -> Ints:
        numbers: Ints = self.stops.searchsorted(offsets, "right")
        return numbers

    def analyzed(self, first: int, stop: int) -> list[Span]:
        """One for each word from number `first` up to `stop`."""
        return self._analyzer.spans(b" ".join(self._written(self.starts[first:stop], self.stops[first:stop])))

    def occurrences(self, terms: Collection[str]) -> Occurrences:
        joining = {term for term in terms if any(map(term.__contains__, CONNECTORS))}
        found = self._among(self._runs, set(terms) - joining)
        if not joining:
            return found
        # Far fewer words are distinct than spans are, so only these terms are looked for in whole spans.
        more = self._among(_Runs(self.text, _SPANS), joining)
        which = np.concatenate([found.which, more.which + len(found.tokens)])
        return Occurrences(found.tokens + more.tokens, which, np.concatenate([found.starts, more.starts]))

    def _among(self, runs: _Runs, terms: set[str]) -> Occurrences:
        starts, stops = runs.starts, runs.stops
        if self._analyzer.language in ("english", None) and len(terms) <= _MOST_PROBES:
            numbers = runs.with_any({_probe(term) for term in terms if term.isascii()})
            starts, stops = starts.take(numbers), stops.take(numbers)
        written = self._written(starts, stops)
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
        return Occurrences(tokens, which, starts.repeat(repeats) + np.array(shifts, np.intp).take(which))

    def _written(self, starts: Ints, stops: Ints) -> list[bytes]:
        return list(map(self.text.__getitem__, map(slice, starts.tolist(), stops.tolist())))


def _probe(term: str) -> bytes:
    """What every ASCII word with this term contains, in lower case."""
    cut = next((length for ending, length in _REWRITTEN if term.endswith(ending)), 0) if term.isalpha() else 0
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
