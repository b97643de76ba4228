"""Choosing the lines of a chunk that best answer a query, and marking the matches in them."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tfidf_cli.analysis import scripts
from tfidf_cli.analysis.analyzer import Analyzer, name_key
from tfidf_cli.analysis.occurrences import Words, probes_for
from tfidf_cli.arrays import Floats, Ints, distinct
from tfidf_cli.ranking.blend.query import content_terms, name_shares
from tfidf_cli.ranking.plan import Phrase, Plan, QueryTerm
from tfidf_cli.ranking.ranker import Ranker
from tfidf_cli.scoring.blend import plain_name_share
from tfidf_cli.scoring.bm25 import idf
from tfidf_cli.store.postings import DEFINES
from tfidf_cli.store.snapshot import Snapshot

MAX_SNIPPET = 240  # characters
_MAX_LINES = 3
_LEAD = 60  # characters kept before the first match of a long line
_SURROUNDINGS = 3000  # bytes either side that say whether a passage is on the subject
_MOST_TERMS = 32  # of those in the chunk, the rarest decide
_BLOCK = 512  # words that are searched for a phrase at a time
_NAMED = plain_name_share(2)  # in a longer query, a plain word isn't taken for a name
_MOST_BYTES = 4 * MAX_SNIPPET
# A span. The class is negated because that compiles far faster.
_RUN = r"[^\x00-\x22\x24-\x2a,/:-@\[-^`{-\x7f\ud800-\udfff]+"


class Snippet(NamedTuple):
    text: str  # on one line, with runs of white space as one space
    line: int  # of the chunk, from 0
    marks: tuple[tuple[int, int], ...]  # where each match starts and stops in `text`


class _Matches(NamedTuple):
    """Of one term."""

    weight: float
    starts: Ints  # ascending


class _Sought:
    """What the snippets of one query share. `scored` are the terms that its scheme scores."""

    def __init__(self, plan: Plan, scored: tuple[QueryTerm, ...], analyzer: Analyzer) -> None:
        self.content = {term.term: term for term in content_terms(plan, analyzer)}
        self.scored = {term.term: term for term in scored}
        self.marked = {term.key for term in scored}.union(*(phrase.keys for phrase in plan.phrases))
        # A phrase's word that is not among the plan's terms is in no chunk.
        marked_terms = frozenset(term.term for term in plan.terms if term.key in self.marked)
        self.probes = probes_for(marked_terms, analyzer.language)
        shares = name_shares(plan, analyzer)
        names = sorted((term.doc_freq, term.word) for term in plan.terms if shares.get(term.key, 0) >= _NAMED)
        self.name_keys = [name_key(word.encode()) for _, word in names]


_sought = lru_cache(maxsize=2)(_Sought)


def snippet(ranker: Ranker, analyzer: Analyzer, plan: Plan, chunk: int) -> Snippet:
    """It opens at a phrase of the query, else at the definition of a name in it, else where its words are densest."""
    text, sought = Words(ranker.snapshot.text(chunk), analyzer), _sought(plan, ranker.terms(plan), analyzer)
    matches = _matches(text, sought.content, ranker) or _matches(text, sought.scored, ranker)
    anchors = np.array(
        [start for phrase in plan.phrases for start in _phrase_starts(text, phrase, matches)]
        or _definition_starts(ranker.snapshot, sought.name_keys, plan, chunk, text.text),
        np.intp,
    )
    if not len(anchors) and matches:
        anchors = distinct(np.concatenate([each.starts for each in matches.values()]))
    if len(anchors):
        anchor = anchors.item(_worth(text.text, anchors, list(matches.values())).argmax() if len(anchors) > 1 else 0)
    else:
        anchor = int(text.starts[0]) if len(text.starts) else 0
    shown = _shown(text.text, anchor)
    return Snippet(shown, text.text.count(b"\n", 0, anchor), marks_in(shown, analyzer, sought.marked, sought.probes))


def _matches(text: Words, by_term: dict[str, QueryTerm], ranker: Ranker) -> dict[int, _Matches]:
    """By key, for the rarest of the terms that the text has."""
    found = text.occurrences(by_term)
    rarest = sorted({(by_term[token.term].doc_freq, token.key) for token in found.tokens})[:_MOST_TERMS]
    keys = np.array([token.key for token in found.tokens], np.uint64).take(found.which)
    matches = {}
    for doc_freq, key in rarest:
        own = keys == np.uint64(key)
        weight = float(idf(ranker.statistics.chunk_count, doc_freq))
        matches[key] = _Matches(weight, np.sort(found.starts[own]))
    return matches


def _worth(text: bytes, anchors: Ints, matches: list[_Matches]) -> Floats:
    """A term counts once if it is on the anchor's line, once if it is in the snippet, and up to twice if nearby."""
    sample = text[:_MOST_BYTES]
    reach = anchors + (MAX_SNIPPET - _LEAD) * len(sample) // max(len(sample.decode(errors="ignore")), 1)
    line_ends = (np.frombuffer(text + b"\n", np.uint8) == ord("\n")).nonzero()[0]
    lines = line_ends.searchsorted(anchors)
    ends = np.minimum(line_ends.take(np.array([lines, lines + _MAX_LINES - 1]), mode="clip"), reach)
    edges = np.array([anchors, *ends, anchors - _SURROUNDINGS, anchors + _SURROUNDINGS])
    worth = np.zeros(len(anchors))
    for weight, starts in matches:
        first, line_end, snippet_end, before, after = starts.searchsorted(edges)
        nearby = after - before
        worth += weight * (1.0 * (line_end > first) + (snippet_end > first) + 2 * nearby / (nearby + 2))
    return worth


def _phrase_starts(text: Words, phrase: Phrase, matches: dict[int, _Matches]) -> list[int]:
    """Where it starts, within the first block of the text that has it."""
    known = [matches[key].starts for key in phrase.keys if key in matches]
    places = text.numbers_at(min(known, key=len)) if known else np.arange(0, len(text.starts), _BLOCK)
    wanted = " ".join(["", *phrase.atoms, ""])
    margin = 2 * len(phrase.atoms) + 8  # a sign that is not ASCII is a word without atoms
    for block in distinct(places // _BLOCK).tolist():
        first = max(block * _BLOCK - margin, 0)
        pieces = [" ".join(["", *span.atoms]) for span in text.analyzed(first, (block + 1) * _BLOCK + margin)]
        ends = np.fromiter(accumulate(map(len, pieces)), np.intp)
        gaps = np.fromiter(map(len, ("".join(pieces) + " ").split(wanted)), np.intp)[:-1]
        numbers = first + distinct(ends.searchsorted((gaps + len(wanted)).cumsum() - len(wanted), "right"))
        if len(numbers):
            # In a script without spaces, the phrase may start far into its word.
            opening = phrase.text.split()[0].encode()
            spans = zip(text.starts.take(numbers).tolist(), text.stops.take(numbers).tolist(), strict=True)
            return [max(text.text.find(opening, start, stop), start) for start, stop in spans]
    return []


def _definition_starts(snapshot: Snapshot, name_keys: list[int], plan: Plan, chunk: int, text: bytes) -> list[int]:
    """Of the first of these names that the chunk defines."""
    for key in name_keys:
        if snapshot.postings(key, DEFINES).count_at(chunk):
            from tfidf_cli.analysis.chunker import definitions

            found = definitions(text, snapshot.id_of(snapshot.row_of(chunk)))
            named = [(start, name) for start, name in found if name_key(name) == key]
            return [start for start, name in named if name.decode(errors="ignore") in plan.text] or [
                start for start, _ in named
            ]
    return []


def _shown(text: bytes, anchor: int) -> str:
    """The anchor's line and the next few, or as much of them around the anchor as fits."""
    line_start = text.rfind(b"\n", 0, anchor) + 1
    start = max(line_start, anchor - _MOST_BYTES)
    before = _squeezed(text[start:anchor]).lstrip()
    lines = text[anchor : anchor + 4 * _MOST_BYTES].split(b"\n", _MAX_LINES)
    after = _squeezed(b" ".join(lines[:_MAX_LINES])).rstrip()
    room = max(_LEAD, MAX_SNIPPET - len(_squeezed(lines[0])))
    if len(before) > room or start > line_start:
        before = before[1 - room :]
        before = "…" + (before.partition(" ")[2] or before)
    shown = before + after
    if len(shown) > MAX_SNIPPET or (len(lines) <= _MAX_LINES and len(text) > anchor + 4 * _MOST_BYTES):
        shown = shown[: MAX_SNIPPET - 1]
        space = shown.rfind(" ", MAX_SNIPPET - _LEAD // 2)
        shown = (shown[:space] if space > 0 else shown) + "…"
    return shown


def _squeezed(text: bytes) -> str:
    return " ".join(f".{text.decode(errors='ignore')}.".split())[1:-1]


def marks_in(
    text: str, analyzer: Analyzer, keys: set[int], probes: Collection[bytes] | None = None
) -> tuple[tuple[int, int], ...]:
    """Where the words that have these terms start and stop, in order and apart. Their `probes` save time."""
    runs = list(re.finditer(_RUN, text))
    if probes is not None:
        present = list(filter(text.encode(errors="replace").lower().__contains__, probes))
        runs = [run for run in runs if not run[0].isascii() or any(map(run[0].encode().lower().__contains__, present))]
    marks: list[tuple[int, int]] = []
    for run, span in zip(runs, analyzer.spans(" ".join([run[0] for run in runs]).encode()), strict=True):
        if words := {token.word for token in span.tokens if token.key in keys}:
            marks += [(run.start() + start, run.start() + stop) for start, stop in _places(run[0], words)]
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(marks):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
        else:
            merged.append((start, stop))
    return tuple(merged)


def _places(run: str, words: set[str]) -> list[tuple[int, int]]:
    """Folding can change a run's length, so each folded character remembers the one that it came from."""
    folded = list(map(_folded, run))
    origins = [position for position, chars in enumerate(folded) for _ in chars] + [len(run)]
    whole, places = "".join(folded), []
    for word in filter(None, map(scripts.fold, words)):
        start = -1
        while (start := whole.find(word, start + 1)) >= 0:
            places.append((origins[start], origins[start + len(word)]))
    return places or [(0, len(run))]


@lru_cache(maxsize=4096)
def _folded(char: str) -> str:
    return scripts.fold(scripts.normalize(char))
