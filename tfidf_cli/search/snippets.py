"""Choosing the lines of a chunk that best answer a query, and marking the matches in them."""

import re
from typing import NamedTuple

from tfidf_cli.analysis import scripts
from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.search.plan import Plan
from tfidf_cli.store.snapshot import Snapshot

MAX_SNIPPET = 240  # characters
_LEAD = 40  # characters kept before the first match of a long line


class Snippet(NamedTuple):
    text: str  # on one line, with runs of white space as one space
    line: int  # of the chunk, from 0
    marks: tuple[tuple[int, int], ...]  # where each match starts and stops in `text`


def snippet(snapshot: Snapshot, analyzer: Analyzer, plan: Plan, chunk: int, weights: dict[int, float]) -> Snippet:
    """`weights` says how much each term counts, by its key."""
    lines = snapshot.text(chunk).split(b"\n")
    found = [{token.key for span in analyzer.spans(line) for token in span.tokens} & weights.keys() for line in lines]
    worth = [sum(weights[key] + 1e-9 for key in keys) for keys in found]
    line = worth.index(max(worth))
    text = " ".join(b" ".join(lines[line : line + 3]).decode().split())
    marks = marks_in(text, analyzer, set(weights))
    start = max(marks[0][0] - _LEAD, 0) if marks and marks[0][1] > MAX_SNIPPET // 2 else 0
    text = "…" * (start > 0) + text[start : start + MAX_SNIPPET] + "…" * (len(text) > start + MAX_SNIPPET)
    return Snippet(text, line, marks_in(text, analyzer, set(weights)))


def marks_in(text: str, analyzer: Analyzer, keys: set[int]) -> tuple[tuple[int, int], ...]:
    """Where the words that have these terms start and stop, in order and apart."""
    marks: list[tuple[int, int]] = []
    for run in re.finditer(r"[\w.+#\x80-\U0010ffff-]+", text):
        if words := {token.word for token in analyzer.tokens(run[0]) if token.key in keys}:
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
    folded = [scripts.fold(scripts.normalize(char)) for char in run]
    origins = [position for position, chars in enumerate(folded) for _ in chars] + [len(run)]
    matches = [match for word in words for match in re.finditer(re.escape(scripts.fold(word)), "".join(folded))]
    return [(origins[match.start()], origins[match.end()]) for match in matches] or [(0, len(run))]
