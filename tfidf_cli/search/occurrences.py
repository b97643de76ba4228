"""Where some terms occur in a text. Only the spans that could hold one are analyzed."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, Span
from tfidf_cli.analysis.spans import SPAN_BYTES
from tfidf_cli.arrays import Ints

_LOWER_SPAN_BYTES = SPAN_BYTES.lower()
_MOST_PROBES = 64  # past this, a pass over the text for each costs more than analyzing all of it
# The endings that the English stemmer writes rather than keeps: hoping, happy, skies, dying, possibility.
_REWRITTEN = r"(?<=.)(?:(?<=b)le?|ie|[eiy])$"


class Candidates(NamedTuple):
    """Spans of a text, in order."""

    numbers: Ints  # among all of the text's spans
    starts: Ints  # in bytes
    spans: list[Span]


def candidate_spans(text: bytes, analyzer: Analyzer, terms: Collection[str]) -> Candidates:
    """Every span that has one of the terms, and some that don't."""
    lowered = text.translate(_LOWER_SPAN_BYTES)
    codes = np.frombuffer(b" " + lowered + b" ", np.uint8)
    inside = codes != ord(" ")
    edges = (inside[1:] != inside[:-1]).nonzero()[0]
    starts, stops = edges[::2], edges[1::2]
    wanted = np.ones(len(starts), bool)
    if analyzer.language in ("english", None) and len(terms) <= _MOST_PROBES:
        wanted = np.zeros(len(starts), bool) if text.isascii() else np.maximum.reduceat(codes[1:], starts) > 127
        places = []
        for probe in {re.sub(_REWRITTEN, "", term).encode() for term in terms if term.isascii()}:
            place = lowered.find(probe)
            while place >= 0:
                places.append(place)
                place = lowered.find(probe, place + len(probe))
        wanted[stops.searchsorted(places, "right")] = True
    numbers = wanted.nonzero()[0]
    starts = starts.take(numbers)
    raw = map(text.__getitem__, map(slice, starts.tolist(), stops.take(numbers).tolist()))
    return Candidates(numbers, starts, analyzer.spans(b" ".join(raw)))
