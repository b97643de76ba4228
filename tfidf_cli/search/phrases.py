"""Finding phrases without stored positions: the sketches rule out most chunks, and the text settles the rest."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.document import ASIDE_END, ASIDE_START
from tfidf_cli.query.query import Phrase
from tfidf_cli.search.wording import Wording
from tfidf_cli.segment import schema
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.store.snapshot import Snapshot

_GAP = 1 << 11  # sketches that lie closer than this are read as one run
_RUN = 1 << 18
_ASIDE = b"%b[^\n]*%b(?![^\n])" % (ASIDE_START, ASIDE_END)


class PhraseFinder:
    """One phrase in some documents. A chunk holds it if an occurrence lies at least partly in that chunk."""

    def __init__(self, snapshot: Snapshot, analyzer: Analyzer, phrase: Phrase, keys: set[int], among: bytes) -> None:
        """`keys` are those of its terms, and `among` has a byte for each document that has them all."""
        self._snapshot = snapshot
        self._analyzer = analyzer
        self._wording = Wording(phrase.atoms)
        self._codes = bytes([word.code for word in phrase.atoms])
        self._possible: dict[int, dict[int, None]] = {}  # by document, its chunks that the sketches leave open
        if not keys or 1 not in among:
            return
        # Every occurrence passes through a chunk that has the rarest term.
        numbering, rarest = (
            snapshot.numbering,
            min(map(snapshot.postings, keys), key=lambda postings: postings.doc_freq),
        )
        anchors = rarest.chunks_in(among)
        for segment, base in zip(snapshot.segments, numbering.chunk_bases, strict=False):
            own = anchors[bisect_left(anchors, base) : bisect_left(anchors, base + segment.chunk_count)]
            for chunk in self._by_sketch(segment, [chunk - base for chunk in own]) if own else ():
                if among[document := numbering.document_of(base + chunk)]:
                    self._possible.setdefault(document, {})[base + chunk] = None
        for document, rows in numbering.split_documents.items():
            if among[document] and len(self._codes) > 1:
                self._possible.setdefault(document, {}).update(dict.fromkeys(self._at_seams(rows)))

    def possible_documents(self) -> bytearray:
        mask = bytearray(self._snapshot.numbering.row_slots)
        for document in self._possible:
            mask[document] = 1
        return mask

    def is_in_document(self, document: int) -> bool:
        return any(map(self.is_in, self._possible.get(document, ())))

    def is_in(self, chunk: int) -> bool:
        return (
            chunk in self._possible.get(self._snapshot.numbering.document_of(chunk), ()) and self.start_in(chunk) >= 0
        )

    def start_in(self, chunk: int) -> int:
        """The byte of the chunk's text at which the first occurrence starts, 0 if it starts before it, or -1."""
        snapshot, margin = self._snapshot, len(self._codes) - 1
        for skips_asides in (False, True):
            own, starts = self._atoms(chunk, skips_asides)
            if (at := own.find(self._wording.forms)) >= 0:
                return starts[at]
            if not (own and margin):
                continue
            chunks = snapshot.chunks_of(snapshot.numbering.document_of(chunk))
            place, before, after = chunks.index(chunk), b"", b""
            for other in reversed(chunks[:place]) if own[0] else ():
                if len(before := self._atoms(other, skips_asides)[0] + before) >= margin:
                    break
            for other in chunks[place + 1 :] if own[-1] else ():
                if len(after := after + self._atoms(other, skips_asides)[0]) >= margin:
                    break
            before = before[-margin:]
            if (at := (before + own + after[:margin]).find(self._wording.forms)) >= 0:
                return starts[at - len(before)] if at >= len(before) else 0
            if not any(snapshot.value(schema.CHUNK_HAS_ASIDE, each) for each in chunks[max(place - 1, 0) : place + 2]):
                break
        return -1

    def _atoms(self, chunk: int, skips_asides: bool) -> tuple[bytes, Sequence[int]]:
        text = self._snapshot.text(chunk)
        if skips_asides:
            text = re.sub(_ASIDE, lambda aside: b" " * len(aside[0]), text)
        reading = self._wording.read(self._analyzer.tokenizer(), text)
        return bytes(reading.forms), reading.atom_starts

    def _by_sketch(self, segment: SegmentReader, anchors: list[int]) -> Iterator[int]:
        sketches, codes = segment.strings(schema.CHUNK_SKETCH), self._codes
        offsets, margin = sketches.offsets, len(codes) - 1
        for first, last in _runs(anchors, offsets):
            start = max(offsets[first] - margin, 0)
            sketch, at = sketches.between(start, min(offsets[last + 1] + margin, offsets[-1])), 0
            while (at := sketch.find(codes, at)) >= 0:
                final = bisect_right(offsets, start + at + margin) - 1
                yield from range(bisect_right(offsets, start + at) - 1, final + 1)
                at = max(at + 1, offsets[final + 1] - margin - start)
        if margin and segment.file.has(schema.CHUNK_HAS_ASIDE.name):
            has_aside = segment.column(schema.CHUNK_HAS_ASIDE)
            for anchor in anchors:
                if any(has_aside[max(anchor - 1, 0) : anchor + 2]) and self._may_pass_an_aside(sketches[anchor]):
                    yield anchor

    def _may_pass_an_aside(self, sketch: bytes) -> bool:
        """An occurrence that an aside interrupts still has its codes in order, unless it runs into another chunk."""
        remaining = iter(sketch)
        at_edge = not set(self._codes).isdisjoint(sketch[:1] + sketch[-1:])
        return at_edge or all(code in remaining for code in self._codes)

    def _at_seams(self, rows: list[int]) -> Iterator[int]:
        """The chunks near the ends of a large document's pieces, whose sketches don't follow one another."""
        snapshot, firsts = self._snapshot, self._snapshot.numbering.first_chunks
        for row in rows:
            for chunks in (range(firsts[row], firsts[row + 1]), range(firsts[row + 1] - 1, firsts[row] - 1, -1)):
                atoms = 0
                for chunk in chunks:
                    sketch = snapshot.string(schema.CHUNK_SKETCH, chunk)
                    if sketch and sketch[0 if chunks.step > 0 else -1] not in self._codes:
                        break
                    yield chunk
                    if (atoms := atoms + len(sketch)) >= len(self._codes) - 1:
                        break


def _runs(chunks: list[int], offsets: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each run of ascending chunks whose sketches lie close together."""
    first = last = chunks[0]
    for chunk in chunks:
        if offsets[chunk] - offsets[last + 1] > _GAP or offsets[chunk] - offsets[first] > _RUN:
            yield first, last
            first = chunk
        last = chunk
    yield first, last
