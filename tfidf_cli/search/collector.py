"""The one collector, which gives the exact top k under every scheme.

Windows are visited in the order of their upper bounds, until the next can't reach the threshold. Within a window this
is MaxScore (Turtle and Flood, 1995): the essential clauses bring in the candidates, and the others only add to them.
"""

from collections.abc import Callable
from operator import itemgetter
from typing import TYPE_CHECKING

from tfidf_cli.buffers import Floats, Ints, grown, zeros
from tfidf_cli.search.clauses import Clause, Window
from tfidf_cli.segment.schema import WINDOW_BITS
from tfidf_cli.store.numbering import Numbering

if TYPE_CHECKING:
    from tfidf_cli.store.snapshot import Snapshot

Ranked = list[tuple[float, int]]  # score and chunk, best first
# A clause, what its weights are multiplied by, and whether a chunk that it adds to thereby matches the query.
Boosted = tuple[Clause, float, bool]

_SLACK = 1 - 1e-9  # whatever comes this close to the threshold is kept, so that rounding errors can't cost a tie
_SPLITTER = 4097.0
_SCORE = itemgetter(0)


def rounded(score: float) -> float:
    """To 40 bits (by Veltkamp's splitting), so that scores that are equal on paper tie however they were summed."""
    spread = score * _SPLITTER
    return spread - (spread - score)


class _Heap:
    """A binary heap of numbers, with the one that has the highest priority on top."""

    def __init__(self, capacity: int) -> None:
        self.size = 0
        self.priorities: Floats = zeros("d", capacity + 1)
        self.values: Ints = zeros("I", capacity + 1)

    def push(self, priority: float, value: int) -> None:
        if self.size == len(self.values):
            self.priorities, self.values = grown(self.priorities, 4 * self.size), grown(self.values, 4 * self.size)
        at = self.size
        while at and self.priorities[(at - 1) >> 1] < priority:
            self.priorities[at], self.values[at] = self.priorities[(at - 1) >> 1], self.values[(at - 1) >> 1]
            at = (at - 1) >> 1
        self.priorities[at], self.values[at] = priority, value
        self.size += 1

    def pop(self) -> int:
        self.size -= 1
        top, priority, value, at = self.values[0], self.priorities[self.size], self.values[self.size], 0
        while (child := 2 * at + 1) < self.size:
            child += self.priorities[child + 1] > self.priorities[child]
            if self.priorities[child] <= priority:
                break
            self.priorities[at], self.values[at] = self.priorities[child], self.values[child]
            at = child
        self.priorities[at], self.values[at] = priority, value
        return top


class Collector:
    """Holds the arrays of one search at a time, and can be used again after one that ended normally."""

    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering
        self._window = Window()
        self._windows, self._finalists, self._best = _Heap(numbering.window_count), _Heap(1 << WINDOW_BITS), _Heap(128)
        # Each window has a linked list of runs, the strongest clause's first. A link is three numbers: the clause, its
        # run, and the next link. `_rests` has the sum of the bounds from that link on. Link 0 ends a list.
        self._heads: Ints = zeros("I", numbering.window_count)
        self._links: Ints = zeros("I", 3 * 256)
        self._rests: Floats = zeros("d", 256)
        self._boosts: Floats = zeros("d", 64)
        self._states: Ints = zeros("B", 64)
        self._factors: Floats = zeros("d", 256)  # by role
        self._found = _Heap(128)
        self._counted: Ints = zeros("I", numbering.row_slots)  # by document, its chunks in `_found`

    def collect(
        self,
        clauses: list[Boosted],
        limit: int,
        per_document: int,
        allowed: bytes | None,
        role_factors: dict[int, float],
        confirm: Callable[[int], bool] | None,
    ) -> Ranked:
        """By score, the matching chunks that are among the first `limit` results or tie with the last of them.

        `allowed` has a byte for each document. `confirm` is asked only about chunks that would be results. A document's
        scores are multiplied by the factor of its role, which is at most 1.
        """
        self._allowed: Ints = self._numbering.live
        if allowed is not None:
            self._allowed = memoryview(allowed)
        if len(self._allowed) != self._numbering.row_slots:
            raise IndexError("The mask is not of this snapshot.")
        self._confirm, self._limit, self._per_document = confirm, limit, per_document
        self._threshold, self._best.size = 0.0, 0
        self._found.size = 0
        for role in range(len(self._factors)):
            self._factors[role] = 1.0
        for role, factor in role_factors.items():
            self._factors[role & 255] = factor
        self._link(clauses)
        while self._windows.size and self._windows.priorities[0] >= self._threshold:
            self._score_window(self._windows.pop())
            self._take_finalists()
        self._confirm = None
        for i in range(self._found.size):
            self._counted[self._numbering.document_of(self._found.values[i])] = 0
        found = []
        while self._found.size and self._found.priorities[0] >= self._threshold:
            score = rounded(self._found.priorities[0])
            found.append((score, self._found.pop()))
        return found

    def _link(self, clauses: list[Boosted]) -> None:
        weakest_first, total = [], 1
        for position, (clause, boost, _) in enumerate(clauses):
            if clause.postings.numbering is not self._numbering:
                raise IndexError("The clause is not of this snapshot.")
            weakest_first.append((boost * clause.upper_bound, position))
            total += clause.run_count
        weakest_first.sort()
        if total > len(self._rests):
            self._links, self._rests = zeros("I", 6 * total), zeros("d", 2 * total)
        if len(clauses) > len(self._boosts):
            self._boosts, self._states = zeros("d", len(clauses)), zeros("B", len(clauses))
        for window in range(len(self._heads)):
            self._heads[window] = 0
        self._clauses = clauses
        link = 0
        for _, position in weakest_first:
            clause, boost, matches = clauses[position]
            self._boosts[position], self._states[position] = boost, 3 if matches else 1
            for run in range(clause.run_count):
                link, window = link + 1, clause.runs[4 * run + 1]
                self._links[3 * link], self._links[3 * link + 1] = position, run
                self._links[3 * link + 2] = self._heads[window]
                self._rests[link] = self._rests[self._heads[window]] + boost * clause.bounds[run]
                self._heads[window] = link
        self._windows.size = 0
        for window in range(len(self._heads)):
            if self._heads[window]:
                self._windows.push(self._rests[self._heads[window]], window)

    def _score_window(self, number: int) -> None:
        window, link = self._window, self._heads[number]
        window.base = self._numbering.window_starts[number]
        while link:
            position, run = self._links[3 * link], self._links[3 * link + 1]
            clause = self._clauses[position][0]
            if self._rests[link] >= self._threshold:
                clause.add(run, self._boosts[position], self._states[position], window)
            else:
                self._drop_candidates_below(self._threshold - self._rests[link])
                if not window.count:
                    return
                clause.add_to_candidates(run, self._boosts[position], self._states[position], window)
            link = self._links[3 * link + 2]

    def _drop_candidates_below(self, least: float) -> None:
        window, kept = self._window, 0
        for i in range(window.count):
            at = window.candidates[i]
            stays = window.scores[at] >= least
            window.candidates[kept] = at
            window.scores[at] *= stays  # multiplying spares a branch that could go either way
            window.states[at] *= stays
            kept += stays
        window.count = kept

    def _take_finalists(self) -> None:
        """Empty the window into the results. Those that need confirming go best first, so that few are asked about."""
        window, numbering, finalists = self._window, self._numbering, self._finalists
        finalists.size = 0
        for i in range(window.count):
            at = window.candidates[i]
            if window.scores[at] >= self._threshold and window.states[at] == 3:
                row = numbering.rows[window.base + at]
                if numbering.live[row] and self._allowed[numbering.documents[row]]:
                    factor = self._factors[numbering.roles[numbering.documents[row]]]
                    if self._confirm is not None:
                        finalists.push(window.scores[at] * factor, window.base + at)
                    elif window.scores[at] * factor >= self._threshold:
                        self._keep(window.scores[at] * factor, window.base + at)
            window.scores[at] = window.states[at] = 0
        window.count = 0
        while finalists.size and finalists.priorities[0] >= self._threshold:
            score = finalists.priorities[0]
            chunk = finalists.pop()
            if self._confirm is None or self._confirm(chunk):
                self._keep(score, chunk)

    def _keep(self, score: float, chunk: int) -> None:
        """Let a result raise the threshold, unless its document has as many as can be listed."""
        self._found.push(score, chunk)
        document = self._numbering.documents[self._numbering.rows[chunk]]
        self._counted[document] += 1
        if self._counted[document] > self._per_document:
            return
        self._best.push(-score, chunk)
        if self._best.size > self._limit:
            self._best.pop()
        if self._best.size == self._limit:
            self._threshold = -self._best.priorities[0] * _SLACK


def in_order(snapshot: "Snapshot", scored: Ranked, limit: int, per_document: int) -> Ranked:
    """The first `limit` of some distinct chunks: by score, then id, then position, and so many for each document."""
    numbering, start = snapshot.numbering, 0
    scored = sorted(scored, key=_SCORE, reverse=True)
    ranked: Ranked = []
    counts: dict[int, int] = {}
    while start < len(scored) and len(ranked) < limit:
        stop, score = start + 1, scored[start][0]
        while stop < len(scored) and scored[stop][0] == score:
            stop += 1
        tied = [scored[start][1]] if stop - start == 1 else _in_tie_order(snapshot, scored[start:stop], per_document)
        for chunk in tied:
            document, count = numbering.document_of(chunk), 1
            if numbering.first_chunks[document + 1] - numbering.first_chunks[document] > 1 or numbering.split_documents:
                count = counts[document] = counts.get(document, 0) + 1
            if count <= per_document:
                ranked.append((score, chunk))
                if len(ranked) == limit:
                    break
        start = stop
    return ranked


def _in_tie_order(snapshot: "Snapshot", tied: Ranked, per_document: int) -> list[int]:
    """Only the first few chunks of a row can be listed. The rest, which in a log may be millions, are left out."""
    numbering, chunks, kept = snapshot.numbering, [each[1] for each in tied], []
    chunks.sort()
    row = count = -1
    for chunk in chunks:
        row, count = numbering.rows[chunk], count + 1 if numbering.rows[chunk] == row else 1
        if count <= per_document:
            kept.append(chunk)
    kept.sort(key=snapshot.tie_key(len(kept)))
    return kept
