"""The vectors of one snapshot's chunks from one model: making, keeping and comparing them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from tfidf_cli.arrays import Floats, Ints, Mask
from tfidf_cli.semantic.model import Model
from tfidf_cli.store import vectors
from tfidf_cli.store.snapshot import Member, Snapshot
from tfidf_cli.store.vectors import Vectors

_BLOCK = 1024  # vectors compared at a time, to stay in the processor's cache
_BATCH = 128  # chunks embedded between saves: a few seconds of work


def cosines(values: Ints, query: Ints) -> Floats:
    """Up to 1,040 dimensions these sums are exact in float32, so they don't depend on the order of the rows."""
    rows, unit = values.astype(np.float32), query.astype(np.float32)
    squares = np.einsum("ij,ij->i", rows, rows).astype(np.float64) * float(unit @ unit)
    result: Floats = (rows @ unit) / np.sqrt(np.maximum(squares, 1))
    return result


class Embeddings:
    """Safe to share between threads. It sees the vectors that other processes save meanwhile."""

    def __init__(self, snapshot: Snapshot, model: Model) -> None:
        self.snapshot = snapshot
        self.model = model
        self._opened: dict[str, Vectors] = {}
        self._unsaved: dict[str, Vectors] = {}  # by segment, where the index can't be written
        self._lock = threading.Lock()

    def embedded_chunks(self) -> Mask:
        """The live chunks of those indexes that were asked to keep a vector for each."""
        snapshot, marker = self.snapshot, vectors.marker_of(self.model.fingerprint)
        listings = self._listings()
        marked = np.array([marker in listings[member.directory.path] for member in snapshot.members], bool)
        embedded: Mask = snapshot.live & marked.repeat([member.segment.chunk_count for member in snapshot.members])
        return embedded

    def similarities(self, query: str, needed: Ints, optional: Mask) -> Floats:
        """For every chunk its cosine with the query, or NaN.

        Those that are `needed` are embedded now if they never were. `optional` ones count only if they have a vector.
        """
        target = self.model.query_vector(query)
        found = np.full(self.snapshot.chunk_slots, np.nan)
        wanted = optional.copy()
        wanted[needed] = True
        for chunks, values in self._stored(len(target)):
            rows = wanted[chunks].nonzero()[0]
            for start in range(0, len(rows), _BLOCK):
                block = rows[start : start + _BLOCK]
                found[chunks[block]] = cosines(values[block], target)
        for member, base, made in self._embed(np.sort(needed[np.isnan(found[needed])])):
            found[base + made.chunks] = cosines(made.values, target)
            self._keep(member, made)
        return found

    def fill(
        self, save: Callable[[Member, Vectors], None], progress: Callable[[int, int], None], jobs: int | None
    ) -> None:
        """Embed every live chunk that has no vector, and hand them to `save` in batches. Progress is in bytes."""
        lacking = self.snapshot.live.copy()
        for chunks, _ in self._stored(len(self.model.query_vector(""))):
            lacking[chunks] = False
        chunks, sizes = lacking.nonzero()[0], self.snapshot.chunk_sizes
        done, total = 0, int(sizes[chunks].sum())
        for start in range(0, len(chunks), _BATCH):
            for member, base, made in self._embed(chunks[start : start + _BATCH], jobs):
                save(member, made)
                done += int(sizes[base + made.chunks].sum())
                progress(done, total)

    def _embed(self, chunks: Ints, threads: int | None = None) -> Iterator[tuple[Member, int, Vectors]]:
        """New vectors for these ascending chunks, by segment, each with the segment's first chunk."""
        if not len(chunks):
            return
        snapshot = self.snapshot
        cuts = chunks.searchsorted(snapshot.chunk_bases[1:])
        shares = [
            (member, base, share - base)
            for member, base, share in zip(snapshot.members, snapshot.chunk_bases, np.split(chunks, cuts), strict=True)
        ]
        texts = [text for member, _, local in shares for text in vectors.passages(member.segment, local)]
        keys, values = vectors.keys_of(texts), self.model.passage_vectors(texts, threads)
        for (member, base, local), *made in zip(shares, np.split(keys, cuts), np.split(values, cuts), strict=True):
            if len(local):
                yield member, base, Vectors(local, *made)

    def _keep(self, member: Member, made: Vectors) -> None:
        try:
            vectors.save(member.directory, member.segment, self.model.fingerprint, made)
        except OSError:
            with self._lock:
                earlier = self._unsaved.get(member.segment.name)
                self._unsaved[member.segment.name] = Vectors.joined([earlier, made]) if earlier else made

    def _listings(self) -> dict[str, list[str]]:
        directories = {member.directory.path: member.directory for member in self.snapshot.members}
        listings: dict[str, list[str]] = {path: [] for path in directories}
        for path, directory in directories.items():
            with suppress(OSError):
                listings[path] = directory.names()
        return listings

    def _stored(self, width: int) -> list[tuple[Ints, Ints]]:
        """Runs of chunks, by their numbers in the snapshot, with their vectors."""
        files = {path: vectors.vector_files(names) for path, names in self._listings().items()}
        opened, runs = {}, []
        for member, base in zip(self.snapshot.members, self.snapshot.chunk_bases, strict=True):
            segment, directory = member.segment, member.directory
            parts = [self._unsaved[segment.name]] if segment.name in self._unsaved else []
            names = [name for name, *owner in files[directory.path] if owner == [segment.name, self.model.fingerprint]]
            for name in names:
                part = self._opened.get(name) or vectors.read(directory, name)
                if part and part.values.shape[1] == width and part.chunks.max() < segment.chunk_count:
                    opened[name] = part
                    parts.append(part)
                elif part:
                    vectors.discard(directory, name)
            runs += [(base + part.chunks.astype(np.intp), part.values) for part in parts]
        self._opened = opened
        return runs
