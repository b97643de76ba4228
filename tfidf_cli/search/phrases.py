"""Finding phrases without stored positions: the sketches rule out most chunks, and the text settles the rest."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, reduce
from itertools import groupby, starmap
from operator import or_

import numpy as np

from tfidf_cli.analysis.analyzer import folded_atoms
from tfidf_cli.analysis.sketch import sketch
from tfidf_cli.analysis.spans import atoms_of
from tfidf_cli.arrays import Ints, Mask, joined, ranges
from tfidf_cli.ranking.ordering import Ranked
from tfidf_cli.ranking.plan import Phrase
from tfidf_cli.search.filters import documents_with_all
from tfidf_cli.store.segment import Segment
from tfidf_cli.store.snapshot import Snapshot

_FIRST_LOOK = 30  # chunks for each result wanted; a common phrase is found among these without a full scan
_FIRST_SCAN = 20_000  # chunks, when the question is only whether a phrase occurs
_GAP = 1 << 13  # sketches that lie closer than this are read as one run
_RUN = 1 << 19


class PhraseFinder:
    """One phrase in one snapshot. A chunk holds it if an occurrence lies at least partly in that chunk."""

    def __init__(self, snapshot: Snapshot, phrase: Phrase) -> None:
        self.phrase = phrase
        self._snapshot = snapshot
        self._codes = sketch(phrase.atoms)
        self._possible = np.zeros(snapshot.chunk_slots, bool)
        self._in_document: dict[int, bool] = {}
        self._chunks_of = cache(snapshot.chunks_of)
        self._has_all_terms = documents_with_all(snapshot, phrase.keys)  # by document
        self._unscanned = self._near_all_terms() & self._has_all_terms.take(snapshot.chunk_documents)
        if len(self._codes) > 1 and snapshot.column("row.part").any():
            self._possible[self._across_seams()] = True

    def candidates(self) -> Mask:
        """The chunks that have not been ruled out so far."""
        return (self._unscanned | self._possible) & self._snapshot.live

    def occurs(self) -> bool:
        return any(map(self._is_in_any, np.split(self.candidates().nonzero()[0], [_FIRST_SCAN])))

    def is_in_document(self, document: int) -> bool:
        if document not in self._in_document:
            self._in_document[document] = self._is_in_any(self._chunks_of(document))
        return self._in_document[document]

    def possible(self, chunks: Ints) -> Mask:
        """False for those that certainly don't hold it."""
        snapshot = self._snapshot
        unscanned = np.sort(chunks[self._unscanned[chunks]], kind="stable")  # most often they ascend already
        bounds = unscanned.searchsorted([*snapshot.chunk_bases, snapshot.chunk_slots]).tolist()
        shares = zip(snapshot.members, snapshot.chunk_bases, bounds, bounds[1:], strict=False)
        scans = [
            (each.segment, base, unscanned[start:stop] - base) for each, base, start, stop in shares if start < stop
        ]
        if len(unscanned) > _FIRST_SCAN:
            from concurrent.futures import ThreadPoolExecutor

            from tfidf_cli.children import default_count

            # Nearly all the time goes to unpacking and comparing, which other threads can do meanwhile.
            with ThreadPoolExecutor(default_count()) as threads:
                list(threads.map(self._scan, *zip(*scans, strict=True)))
        else:
            for scan in scans:
                self._scan(*scan)
        self._unscanned[unscanned] = False
        return self._possible[chunks]

    def is_in(self, chunk: int) -> bool:
        margin = len(self.phrase.atoms) - 1
        own = self._atoms(chunk)
        if not own:
            return False
        wanted = " ".join(["", *self.phrase.atoms, ""])
        if wanted in " ".join(["", *own, ""]):
            return True
        if not margin:
            return False
        chunks = self._chunks_of(int(self._snapshot.chunk_documents[chunk]))
        place = int((chunks == chunk).argmax())
        before: list[str] = []
        after: list[str] = []
        for other in map(int, chunks[:place][::-1]):
            if len(before := self._atoms(other) + before) >= margin:
                break
        for other in map(int, chunks[place + 1 :]):
            if len(after := after + self._atoms(other)) >= margin:
                break
        return wanted in " ".join(["", *before[-margin:], *own, *after[:margin], ""])

    def _is_in_any(self, chunks: Ints) -> bool:
        return any(map(self.is_in, chunks[self.possible(chunks)].tolist()))

    def _atoms(self, chunk: int) -> list[str]:
        """Without the stems and keys, which would be most of the analyzer's work."""
        return folded_atoms(atoms_of(self._snapshot.text(chunk)).decode())

    def _near_all_terms(self) -> Mask:
        """False for the chunks that no occurrence within a row can touch.

        An occurrence lies within two neighbours, which then have all its terms, or else covers a chunk shorter than it.
        """
        snapshot = self._snapshot
        in_pair = np.ones(snapshot.chunk_slots + 1, bool)  # of each chunk and the one before it
        has_term = np.empty(snapshot.chunk_slots + 2, bool)
        for key in self.phrase.keys:
            has_term.fill(False)
            has_term[1:][snapshot.postings(key).arrays()[0]] = True
            in_pair &= has_term[:-1] | has_term[1:]
        for member, base in zip(snapshot.members, snapshot.chunk_bases, strict=True):
            short = base + (np.diff(member.segment.sketches.offsets.whole()) < len(self._codes) - 1).nonzero()[0]
            in_pair[short] = in_pair[short + 1] = True
        return in_pair[:-1] | in_pair[1:]

    def _scan(self, segment: Segment, base: int, chunks: Ints) -> None:
        """Mark the chunks that a match of the sketch touches, among these and maybe others."""
        offsets = segment.sketches.offsets.whole().astype(np.intp)
        margin = len(self._codes) - 1
        found = []
        for runs in _runs(
            np.maximum(offsets[chunks] - margin, 0), np.minimum(offsets[chunks + 1] + margin, offsets[-1])
        ):
            # No code is 0, so no match goes from one run into the next.
            data = b"\0".join(starmap(segment.sketches.between, runs))
            if len(places := _matches(np.frombuffer(data, np.uint8), self._codes)):
                run_starts, run_stops = np.array(runs).T
                ends = (run_stops - run_starts + 1).cumsum()
                found.append(places + (run_stops + 1 - ends).take(ends.searchsorted(places, "right")))
        starts = joined(found)
        firsts = offsets.searchsorted(starts, "right") - 1
        self._possible[base + ranges(firsts, offsets.searchsorted(starts + margin, "right") - firsts)[0]] = True

    def _across_seams(self) -> Ints:
        """The rows of a large document need not lie side by side, so their ends are put together and scanned too."""
        snapshot, margin = self._snapshot, len(self._codes) - 1
        documents = snapshot.row_documents
        rows = ((np.bincount(documents)[documents] > 1) & self._has_all_terms[documents]).nonzero()[0]
        codes, owners = [], []
        for row in rows[np.lexsort((snapshot.column("row.part")[rows], documents[rows]))].tolist():
            first, stop = snapshot.row_chunks[row : row + 2].tolist()
            segment, local = snapshot.locate(first)
            offsets = segment.sketches.offsets.slice(local, local + stop - first + 1).astype(np.intp)
            start, end = int(offsets[0]), int(offsets[-1])
            head_end = min(start + margin, end)
            for low, high in ((start, head_end), (max(end - margin, head_end), end)):
                codes.append(segment.sketches.between(low, high))
                owners.append(first + offsets.searchsorted(np.arange(low, high), "right") - 1)
        starts = _matches(np.frombuffer(b"".join(codes), np.uint8), self._codes)
        return joined(owners)[ranges(starts, np.full(len(starts), margin + 1))[0]]


def _runs(starts: Ints, stops: Ints) -> Iterator[list[tuple[int, int]]]:
    """The ascending ranges, joined where they are close, in lists that fit the processor's cache."""
    breaks = (starts[1:] - stops[:-1] > _GAP) | (starts[1:] // _RUN != starts[:-1] // _RUN)
    runs = zip(starts[np.append(True, breaks)].tolist(), stops[np.append(breaks, True)].tolist(), strict=True)
    return (list(group) for _, group in groupby(runs, lambda run: run[0] // _RUN))


def _matches(data: Ints, codes: bytes) -> Ints:
    """Where `codes` start in `data`."""
    room = len(data) - len(codes) + 1
    if room <= 0:
        return np.zeros(0, np.intp)
    same = data[:room] == codes[0]
    if len(codes) > 1:
        same &= data[1 : room + 1] == codes[1]
    starts: Ints = same.nonzero()[0]
    for shift, code in enumerate(codes[2:], 2):
        if not len(starts):
            break
        starts = starts[data[starts + shift] == code]
    return starts


def rank_with_phrases(
    snapshot: Snapshot,
    finders: list[PhraseFinder],
    rank: Callable[[Mask, int, int], Ranked],
    allowed: Mask,
    limit: int,
    per_document: int,
) -> Ranked:
    """The best chunks that hold one of the phrases, in documents that hold them all."""
    depth, is_narrowed = _FIRST_LOOK * limit, False
    verdicts: dict[int, bool] = {}
    allowed = allowed & reduce(or_, [finder.candidates() for finder in finders])
    while True:
        ranked = rank(allowed, depth, depth)
        chunks = np.array([chunk for _, chunk in ranked], np.intp)
        possible = [finder.possible(chunks).tolist() for finder in finders]
        kept: Ranked = []
        shown: Counter[int] = Counter()
        for (score, chunk), *maybe in zip(ranked, *possible, strict=True):
            document = int(snapshot.chunk_documents[chunk])
            if not any(maybe) or shown[document] == per_document:
                continue
            if chunk not in verdicts:
                here = [may and finder.is_in(chunk) for finder, may in zip(finders, maybe, strict=True)]
                elsewhere = (
                    finder.is_in_document(document) for finder, found in zip(finders, here, strict=True) if not found
                )
                verdicts[chunk] = any(here) and all(elsewhere)
            if verdicts[chunk]:
                kept.append((score, chunk))
                shown[document] += 1
                if len(kept) == limit:
                    return kept
        if len(ranked) < depth:
            return kept
        if is_narrowed:
            depth *= 8
        else:
            allowed, is_narrowed = _narrowed(snapshot, finders, allowed), True


def _narrowed(snapshot: Snapshot, finders: list[PhraseFinder], allowed: Mask) -> Mask:
    chunks = (allowed & snapshot.live).nonzero()[0]
    in_any = np.zeros(snapshot.chunk_slots, bool)
    for finder in finders:
        possible = chunks[finder.possible(chunks)]
        in_any[possible] = True
        documents = np.zeros(snapshot.row_slots, bool)
        documents[snapshot.chunk_documents[possible]] = True
        allowed = allowed & documents[snapshot.chunk_documents]
    return allowed & in_any
