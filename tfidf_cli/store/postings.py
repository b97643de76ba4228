"""One term's postings in all the segments of a snapshot, read in place."""

from tfidf_cli.buffers import Ints, zeros
from tfidf_cli.segment.postings import FieldReader
from tfidf_cli.segment.schema import WINDOW_BITS
from tfidf_cli.store.numbering import Numbering

_NO_RUNS = zeros("I", 0)
_LOW_HALF = 0xFFFFFFFF


class Postings:
    """The postings are cut into runs, one for each window that has any. Those of deleted chunks stay in the runs.

    `runs` has four numbers for each: its segment, its window, and where it starts and stops in that segment's field.
    `doc_freq` counts the live chunks that hold the term, and `occurrences` sums its tf over them.
    """

    def __init__(self, numbering: Numbering, readers: list[FieldReader], key: int) -> None:
        self.numbering = numbering
        self.readers = readers
        self.key = key
        self.doc_freq = self.occurrences = self.run_count = 0
        self._read(key)

    def tf_at(self, chunk: int) -> int:
        """The term's count in a chunk, or 0."""
        return self.tf_between(chunk, chunk + 1)

    def tf_between(self, first: int, stop: int) -> int:
        """The term's count in the chunks from `first` up to `stop`."""
        numbering, run, high, total = self.numbering, 0, self.run_count, 0
        while run < high:
            middle = (run + high) >> 1
            if numbering.window_starts[self.runs[4 * middle + 1] + 1] <= first:
                run = middle + 1
            else:
                high = middle
        while run < self.run_count and (base := numbering.window_starts[self.runs[4 * run + 1]]) < stop:
            reader = self.reader_of(run)
            place, high = self.runs[4 * run + 2], self.runs[4 * run + 3]
            while place + 16 < high and base + (reader.chunks[place + 16] & ((1 << WINDOW_BITS) - 1)) <= first:
                place += 16
            while place < high and (chunk := base + (reader.chunks[place] & ((1 << WINDOW_BITS) - 1))) < stop:
                total += reader.tf(place) if chunk >= first else 0
                place += 1
            run += 1
        return total

    def reader_of(self, run: int) -> FieldReader:
        return self.readers[self.runs[4 * run]]

    def arrays(self) -> tuple[Ints, Ints]:
        """The live chunks that hold the term, ascending, and its tf in each."""
        chunks, tfs, count, numbering = zeros("I", self.doc_freq), zeros("I", self.doc_freq), 0, self.numbering
        for run in range(self.run_count):
            reader, base = self.reader_of(run), numbering.window_starts[self.runs[4 * run + 1]]
            for place in range(self.runs[4 * run + 2], self.runs[4 * run + 3]):
                chunk = base + (reader.chunks[place] & ((1 << WINDOW_BITS) - 1))
                if numbering.live[numbering.rows[chunk]]:
                    chunks[count], tfs[count] = chunk, reader.tf(place)
                    count += 1
        return memoryview(chunks), memoryview(tfs)

    def chunks_in(self, documents: bytes) -> list[int]:
        """The live chunks that hold the term, of the documents whose byte is set."""
        numbering, mask, chunks, found = self.numbering, documents, self.arrays()[0], []
        if len(documents) != numbering.row_slots:
            raise IndexError("The mask is not of this snapshot.")
        for i in range(len(chunks)):
            if mask[numbering.documents[numbering.rows[chunks[i]]]]:
                found.append(chunks[i])
        return found

    def mark_documents(self, mask: bytearray) -> None:
        """Set the byte of each live document that holds the term. `mask` has one for each row."""
        numbering, marks = self.numbering, memoryview(mask)
        if len(marks) != numbering.row_slots:
            raise IndexError("The mask is not of this snapshot.")
        for run in range(self.run_count):
            reader, base = self.reader_of(run), numbering.window_starts[self.runs[4 * run + 1]]
            for place in range(self.runs[4 * run + 2], self.runs[4 * run + 3]):
                row = numbering.rows[base + (reader.chunks[place] & ((1 << WINDOW_BITS) - 1))]
                marks[numbering.documents[row]] |= numbering.live[row]

    def _read(self, key: int) -> None:
        found, most_runs = [], 0
        for reader in self.readers:
            packed = reader.find(key)
            found.append(packed)
            most_runs += min(packed & _LOW_HALF, ((reader.chunk_count - 1) >> WINDOW_BITS) + 1)
        self.runs: Ints = zeros("I", 4 * most_runs) if most_runs else _NO_RUNS
        for segment in range(len(found) if most_runs else 0):
            packed = found[segment]
            if packed:
                self._add_segment(segment, packed >> 32, (packed >> 32) + (packed & _LOW_HALF))

    def _add_segment(self, segment: int, start: int, stop: int) -> None:
        numbering, reader = self.numbering, self.readers[segment]
        reader.validate(start, stop)
        occurrences = large = 0
        for place in range(start, stop):
            occurrences += reader.tfs[place]
            large |= reader.tfs[place] + 1
        self.doc_freq += stop - start
        self.occurrences += occurrences
        if large >> 8 or numbering.has_deletions[segment]:
            base = numbering.chunk_bases[segment]
            for place in range(start, stop):
                is_live = numbering.live[numbering.rows[base + reader.chunks[place]]]
                self.doc_freq -= not is_live
                self.occurrences += is_live * reader.tf(place) - reader.tfs[place]

        first_window, place = numbering.window_bases[segment], start
        while place < stop:
            window, at = reader.chunks[place] >> WINDOW_BITS, 4 * self.run_count
            self.runs[at], self.runs[at + 1], self.runs[at + 2] = segment, first_window + window, place
            while place + 16 < stop and reader.chunks[place + 16] >> WINDOW_BITS == window:
                place += 16
            while place < stop and reader.chunks[place] >> WINDOW_BITS == window:
                place += 1
            self.runs[at + 3] = place
            self.run_count += 1
