"""The vectors of one snapshot's chunks from one model: making, keeping and comparing them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from tfidf_cli.segment.schema import CHUNK_TEXT
from tfidf_cli.semantic.locating import obtain
from tfidf_cli.semantic.model import Model, load
from tfidf_cli.store import vectors
from tfidf_cli.store.snapshot import Leaf, Snapshot
from tfidf_cli.store.vectors import Ints, Vectors

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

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

    def __init__(self, snapshot: Snapshot, model: str | None) -> None:
        """The model is downloaded if it never was."""
        self.snapshot = snapshot
        self.model: Model = load(obtain(model))
        numbering = snapshot.numbering
        self._bases = numbering.chunk_bases[:-1]
        self._live: Mask = (np.asarray(numbering.live)[np.asarray(numbering.rows)] > 0) & (
            np.asarray(numbering.lengths) > 0
        )
        self._opened: dict[str, Vectors] = {}
        self._unsaved: dict[str, Vectors] = {}  # by segment, where the index can't be written
        self._lock = threading.Lock()

    def embedded_chunks(self) -> Mask:
        """The live chunks of those indexes that were asked to keep a vector for each."""
        snapshot, marker = self.snapshot, vectors.marker_of(self.model.fingerprint)
        listings = self._listings()
        marked = np.array([marker in listings[leaf.directory.path] for leaf in snapshot.leaves], bool)
        embedded: Mask = self._live & marked.repeat([leaf.segment.chunk_count for leaf in snapshot.leaves])
        return embedded

    def similarities(self, query: str, needed: Ints, optional: Mask) -> Floats:
        """For every chunk its cosine with the query, or NaN.

        Those that are `needed` are embedded now if they never were. `optional` ones count only if they have a vector.
        """
        target = self.model.query_vector(query)
        found = np.full(len(self._live), np.nan)
        wanted = optional.copy()
        wanted[needed] = True
        for chunks, values in self._stored(len(target)):
            rows = wanted[chunks].nonzero()[0]
            for start in range(0, len(rows), _BLOCK):
                block = rows[start : start + _BLOCK]
                found[chunks[block]] = cosines(values[block], target)
        for leaf, base, made in self._embed(np.sort(needed[np.isnan(found[needed])])):
            found[base + made.chunks] = cosines(made.values, target)
            self._keep(leaf, made)
        return found

    def fill(
        self, save: Callable[[Leaf, Vectors], None], progress: Callable[[int, int], None], jobs: int | None
    ) -> None:
        """Embed every live chunk that has no vector, and hand them to `save` in batches. Progress is in bytes."""
        lacking = self._live.copy()
        for chunks, _ in self._stored(len(self.model.query_vector(""))):
            lacking[chunks] = False
        if not len(chunks := lacking.nonzero()[0]):
            return
        sizes = np.concatenate([np.diff(segment.strings(CHUNK_TEXT).offsets) for segment in self.snapshot.segments])
        done, total = 0, int(sizes[chunks].sum())
        for start in range(0, len(chunks), _BATCH):
            for leaf, base, made in self._embed(chunks[start : start + _BATCH], jobs):
                save(leaf, made)
                done += int(sizes[base + made.chunks].sum())
                progress(done, total)

    def _embed(self, chunks: Ints, threads: int | None = None) -> Iterator[tuple[Leaf, int, Vectors]]:
        """New vectors for these ascending chunks, by segment, each with the segment's first chunk."""
        if not len(chunks):
            return
        snapshot = self.snapshot
        cuts = chunks.searchsorted(self._bases[1:])
        shares = [
            (leaf, base, share - base)
            for leaf, base, share in zip(snapshot.leaves, self._bases, np.split(chunks, cuts), strict=True)
        ]
        texts = [text for leaf, _, local in shares for text in vectors.passages(leaf.segment, local)]
        keys, values = vectors.keys_of(texts), self.model.passage_vectors(texts, threads)
        for (leaf, base, local), *made in zip(shares, np.split(keys, cuts), np.split(values, cuts), strict=True):
            if len(local):
                yield leaf, base, Vectors(local, *made)

    def _keep(self, leaf: Leaf, made: Vectors) -> None:
        try:
            vectors.save(leaf.directory, leaf.segment, self.model.fingerprint, made)
        except OSError:
            with self._lock:
                earlier = self._unsaved.get(leaf.segment.name)
                self._unsaved[leaf.segment.name] = Vectors.joined([earlier, made]) if earlier else made

    def _listings(self) -> dict[str, list[str]]:
        directories = {leaf.directory.path: leaf.directory for leaf in self.snapshot.leaves}
        listings: dict[str, list[str]] = {path: [] for path in directories}
        for path, directory in directories.items():
            with suppress(OSError):
                listings[path] = directory.names()
        return listings

    def _stored(self, width: int) -> list[tuple[Ints, Ints]]:
        """Runs of chunks, by their numbers in the snapshot, with their vectors."""
        files = {path: vectors.vector_files(names) for path, names in self._listings().items()}
        opened, runs = {}, []
        for leaf, base in zip(self.snapshot.leaves, self._bases, strict=True):
            segment, directory = leaf.segment, leaf.directory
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
