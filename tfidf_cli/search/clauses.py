"""The summands of a score. A clause knows the most that it can add in each window, and adds itself to a window."""

from tfidf_cli.buffers import Floats, Ints, grown, zeros
from tfidf_cli.scoring.similarity import Scorer
from tfidf_cli.segment.postings import FieldReader
from tfidf_cli.segment.schema import WINDOW_BITS
from tfidf_cli.store.postings import Postings

_IN_WINDOW = (1 << WINDOW_BITS) - 1
_SEEK_COST = 64  # in postings that could be scanned in the time of one bisection


def _tf(reader: FieldReader, place: int) -> int:
    """A call into another module can't be inlined, so it is made only for a large tf."""
    return reader.tfs[place] if reader.tfs[place] < 255 else reader.tf(place)


class Window:
    """The scores so far of the chunks from `base` on. Only candidates have a score or a state that is not 0."""

    def __init__(self) -> None:
        self.base = self.count = 0
        self.scores: Floats = zeros("d", _IN_WINDOW + 1)
        self.states: Ints = zeros("B", _IN_WINDOW + 1)  # 1 for a candidate, and 3 for one that matches the query
        self.candidates: Ints = zeros("H", _IN_WINDOW + 2)


class Clause:
    """A term's weight in each chunk that holds it. It doesn't depend on the query, so queries share it.

    `runs` is laid out like that of `Postings`, and `bounds` has the highest weight in each run.
    """

    def __init__(self, postings: Postings, scorer: Scorer) -> None:
        self.postings = postings
        self.scorer = scorer
        self.runs: Ints = self.postings.runs
        self.run_count = postings.run_count
        self.upper_bound = 0.0
        self._measure()

    def count_at(self, chunk: int) -> tuple[int, int]:
        """The term's count for a chunk, and the number by which the scorer knows the text that has it."""
        return self.postings.tf_at(chunk), chunk

    def weight_at(self, chunk: int) -> float:
        tf, number = self.count_at(chunk)
        return self.scorer.weight(tf, number) if tf else 0.0

    def bound_at(self, chunk: int) -> float:
        """The most that the collector expects of the clause in a chunk's window."""
        starts, runs = memoryview(self.postings.numbering.window_starts), memoryview(self.runs)
        windows = [(runs[4 * run + 1], bound) for run, bound in enumerate(memoryview(self.bounds)[: self.run_count])]
        return sum([bound for window, bound in windows if starts[window] <= chunk < starts[window + 1]])

    def add(self, run: int, boost: float, state: int, window: Window) -> None:
        """Add a run to the window, making a candidate of each of its chunks."""
        reader, scorer, count = self.postings.readers[self.runs[4 * run]], self.scorer, window.count
        for place in range(self.runs[4 * run + 2], self.runs[4 * run + 3]):
            at = reader.chunks[place] & _IN_WINDOW
            tf = _tf(reader, place)
            window.scores[at] += boost * scorer.score(tf, window.base + at)
            window.candidates[count] = at
            count += window.states[at] == 0
            window.states[at] |= state
        window.count = count

    def add_to_candidates(self, run: int, boost: float, state: int, window: Window) -> None:
        """Add a run to the chunks that are candidates already, by scanning it or by seeking each of them."""
        reader, start, stop = self.postings.readers[self.runs[4 * run]], self.runs[4 * run + 2], self.runs[4 * run + 3]
        scorer = self.scorer
        if stop - start < _SEEK_COST * window.count:
            for place in range(start, stop):
                at = reader.chunks[place] & _IN_WINDOW
                if window.states[at]:
                    window.scores[at] += boost * scorer.score(_tf(reader, place), window.base + at)
                    window.states[at] |= state
            return
        for i in range(window.count):
            at, place, count = window.candidates[i], start, stop - start
            while count > 1:  # bisection with no branch on the data
                half = count >> 1
                place += half if reader.chunks[place + half] & _IN_WINDOW <= at else 0
                count -= half
            if reader.chunks[place] & _IN_WINDOW == at:
                window.scores[at] += boost * scorer.score(_tf(reader, place), window.base + at)
                window.states[at] |= state

    def _measure(self) -> None:
        scorer, starts = self.scorer, self.postings.numbering.window_starts
        self.bounds: Floats = zeros("d", self.run_count)
        for run in range(self.run_count):
            reader, base, bound = self.postings.readers[self.runs[4 * run]], starts[self.runs[4 * run + 1]], 0.0
            for place in range(self.runs[4 * run + 2], self.runs[4 * run + 3]):
                tf = _tf(reader, place)
                bound = max(bound, scorer.score(tf, base + (reader.chunks[place] & _IN_WINDOW)))
            self.bounds[run] = bound
            self.upper_bound = max(self.upper_bound, bound)


class DocumentClause(Clause):
    """A term's weight in a whole document, which every chunk of that document gets.

    A span is the chunks of one row within one window. Runs list spans, and a window may have several.
    """

    def count_at(self, chunk: int) -> tuple[int, int]:
        document = self.postings.numbering.document_of(chunk)
        if document in self._split_tfs:
            return self._split_tfs[document], document
        first_chunks = self.postings.numbering.first_chunks
        return self.postings.tf_between(first_chunks[document], first_chunks[document + 1]), document

    def add(self, run: int, boost: float, state: int, window: Window) -> None:
        for span in range(self.runs[4 * run + 2], self.runs[4 * run + 3]):
            value = boost * self._weights[span]
            for at in range(self._spans[2 * span], self._spans[2 * span + 1]):
                window.scores[at] += value
                window.candidates[window.count] = at
                window.count += window.states[at] == 0
                window.states[at] |= state

    def add_to_candidates(self, run: int, boost: float, state: int, window: Window) -> None:
        start, stop = self.runs[4 * run + 2], self.runs[4 * run + 3]
        for i in range(window.count):
            at, span, count = window.candidates[i], start, stop - start
            while count > 1:
                half = count >> 1
                span += half if self._spans[2 * (span + half)] <= at else 0
                count -= half
            if self._spans[2 * span] <= at < self._spans[2 * span + 1]:
                window.scores[at] += boost * self._weights[span]
                window.states[at] |= state

    def _measure(self) -> None:
        numbering, (chunks, tfs) = self.postings.numbering, self.postings.arrays()
        self._split_tfs: dict[int, int] = {}
        self._span_count = self.run_count = 0
        self._spans: Ints = zeros("H", 16)  # where each starts and stops in its window
        self._weights: Floats = zeros("d", 8)
        self.runs, self.bounds = zeros("I", 32), zeros("d", 8)
        i = 0
        while i < len(chunks):
            row, tf = numbering.rows[chunks[i]], 0
            while i < len(chunks) and chunks[i] < numbering.first_chunks[row + 1]:
                tf += tfs[i]
                i += 1
            document = numbering.documents[row]
            if numbering.split_documents and document in numbering.split_documents:
                self._split_tfs[document] = self._split_tfs.get(document, 0) + tf
            else:
                self._add_row(row, self.scorer.score(tf, document))
        for document, tf in self._split_tfs.items():
            for row in numbering.split_documents[document]:
                self._add_row(row, self.scorer.score(tf, document))

    def _add_row(self, row: int, weight: float) -> None:
        numbering = self.postings.numbering
        start, stop = numbering.first_chunks[row], numbering.first_chunks[row + 1]
        self.upper_bound = max(self.upper_bound, weight)
        while start < stop:
            span, run = self._span_count, self.run_count - 1
            window = numbering.window_of(start, self.runs[4 * run + 1] if span else 0)
            base, end = numbering.window_starts[window], min(stop, numbering.window_starts[window + 1])
            if span == len(self._weights):
                self._spans, self._weights = grown(self._spans, 16 * span), grown(self._weights, 8 * span)
            if not span or self.runs[4 * run + 1] != window or self._spans[2 * span - 1] > start - base:
                run = self.run_count
                if run == len(self.bounds):
                    self.runs, self.bounds = grown(self.runs, 32 * run), grown(self.bounds, 8 * run)
                self.runs[4 * run + 1], self.runs[4 * run + 2] = window, span
                self.run_count += 1
            self._spans[2 * span], self._spans[2 * span + 1], self._weights[span] = start - base, end - base, weight
            self.runs[4 * run + 3], self.bounds[run] = span + 1, max(self.bounds[run], weight)
            self._span_count, start = span + 1, end
