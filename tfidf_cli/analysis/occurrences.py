"""Where some terms occur in a text. Only the words that could hold one are analyzed, and each of those once."""

from collections.abc import Collection
from functools import lru_cache
from itertools import accumulate, chain, filterfalse
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, Span, Token
from tfidf_cli.analysis.spans import ATOM_BYTES, SPAN_BYTES, lacks_connectors
from tfidf_cli.arrays import Ints

_SPANS = SPAN_BYTES.lower()
_WORDS = _SPANS.translate(ATOM_BYTES)
_FEW_PROBES = 16  # more are cut short, so that those that start alike become one
_SHORTEST_CUT = 3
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

    def with_any(self, probes: Collection[bytes]) -> Ints:
        """The numbers of those that contain a probe or are not ASCII."""
        lowered = self.lowered
        wanted = np.zeros(len(self.starts), bool)
        if not lowered.isascii():
            is_wide = np.frombuffer(b" " + lowered, np.uint8) > 127
            wanted[self.stops.searchsorted((is_wide[1:] > is_wide[:-1]).nonzero()[0])] = True
        ends = (accumulate(map(len(probe).__add__, map(len, lowered.split(probe)[:-1]))) for probe in probes)
        wanted[self.stops.searchsorted(np.fromiter(chain.from_iterable(ends), np.intp))] = True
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
        plain, joining = _by_kind(frozenset(terms))
        found = self._among(self._runs, plain)
        if not joining:
            return found
        # Far fewer words are distinct than spans are, so only these terms are looked for in whole spans.
        more = self._among(_Runs(self.text, _SPANS), joining)
        which = np.concatenate([found.which, more.which + len(found.tokens)])
        return Occurrences(found.tokens + more.tokens, which, np.concatenate([found.starts, more.starts]))

    def _among(self, runs: _Runs, terms: frozenset[str]) -> Occurrences:
        starts, stops = runs.starts, runs.stops
        if (probes := probes_for(terms, self._analyzer.language)) is not None:
            numbers = runs.with_any(probes)
            starts, stops = starts.take(numbers), stops.take(numbers)
        written = self._written(starts, stops)
        kinds = dict.fromkeys(written, range(0))  # the positions of its tokens
        tokens: list[Token] = []
        shifts: list[int] = []
        for raw, span in zip(kinds, self._analyzer.spans(b" ".join(kinds)), strict=True):
            if found := [token for token in span.tokens if token.term in terms]:
                kinds[raw] = range(len(tokens), len(tokens) + len(found))
                tokens += found
                shifts += _offsets_in(raw, found) if len(span.atoms) > 1 else [0] * len(found)
        positions = list(map(kinds.__getitem__, written))
        which = np.fromiter(chain.from_iterable(positions), np.intp)
        starts = starts.repeat(np.fromiter(map(len, positions), np.intp))
        return Occurrences(tokens, which, starts + np.array(shifts, np.intp).take(which))

    def _written(self, starts: Ints, stops: Ints) -> list[bytes]:
        return list(map(self.text.__getitem__, map(slice, starts.tolist(), stops.tolist())))


@lru_cache(maxsize=4)  # each hit asks again
def _by_kind(terms: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    """Those that lie within a word, and those that join several."""
    joining = frozenset(filterfalse(lacks_connectors, terms))
    return terms - joining, joining


@lru_cache(maxsize=8)
def probes_for(terms: frozenset[str], language: str | None) -> set[bytes] | None:
    """An ASCII span with one of the terms contains one of these, in lower case. None if no few would do."""
    if language not in ("english", None):
        return None
    probes = {_probe(term) for term in terms if term.isascii()}
    for length in range(2 * _SHORTEST_CUT, _SHORTEST_CUT - 1, -1):
        if len(probes) > _FEW_PROBES:
            probes = {probe[:length] for probe in probes}
    return probes if len(probes) <= _MOST_PROBES else None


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
