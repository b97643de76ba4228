"""The vectors of chunks, kept beside the segment that holds their text and deleted with it.

A file holds some of one segment's vectors from one model, and its name says which. All of them can be worked out
again, so they need no lock and no sync, and a damaged file is dropped.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from tfidf_cli.errors import TfidfError
from tfidf_cli.segment import columns, schema
from tfidf_cli.segment.reader import SegmentReader
from tfidf_cli.store.directory import Directory, holds_vectors, new_name

Ints = NDArray[Any]
MAX_PASSAGE = 8192  # bytes; more than a small model reads
_MAX_CAPTION = 300  # bytes, so that a long title can't crowd out the text


class Vectors(NamedTuple):
    chunks: Ints  # numbers in one segment
    keys: Ints  # of their passages
    values: Ints  # a row of int8 for each

    @classmethod
    def joined(cls, parts: "list[Vectors]") -> "Vectors":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class VectorFile(NamedTuple):
    name: str
    segment: str  # the name of its file
    model: str  # its fingerprint


def passages(segment: SegmentReader, chunks: Ints) -> Iterator[bytes]:
    """What a model reads for each chunk: its document's title and its headings, then its text."""
    rows = np.searchsorted(segment.column(schema.ROW_FIRST_CHUNK), chunks, "right") - 1
    texts, outlines = segment.strings(schema.CHUNK_TEXT), segment.strings(schema.CHUNK_OUTLINE)
    for row, places in groupby(zip(rows.tolist(), chunks.tolist(), strict=True), lambda place: place[0]):
        title = segment.stored(row).title.encode()
        for _, chunk in places:
            start, stop = texts.offsets[chunk : chunk + 2]
            passage = texts.between(start, min(stop, start + MAX_PASSAGE))
            for caption in (outlines[chunk].partition(b"\0")[0], title):
                if not passage.startswith(caption):
                    passage = caption[:_MAX_CAPTION] + b"\n" + passage
            yield passage


def keys_of(texts: Iterator[bytes] | list[bytes]) -> Ints:
    return np.fromiter(map(xxh3_64_intdigest, texts), np.uint64)


def marker_of(model: str) -> str:
    """The empty file that says that every chunk should have a vector from this model."""
    return f"{model}.embedded"


def vector_files(names: list[str]) -> list[VectorFile]:
    found = [(name, *name.split("-")) for name in names if name.endswith(".vectors") and holds_vectors(name)]
    return [VectorFile(name, f"{segment}.segment", model) for name, segment, model, _ in found]


def read(directory: Directory, name: str) -> Vectors | None:
    """None if the file is gone or damaged."""
    try:
        file = columns.ColumnFile(directory.map(name), "vectors", name)
        chunks, keys = np.asarray(file.array("chunks", "H")), np.asarray(file.array("keys", "Q"))
        values = np.frombuffer(file.array("values"), np.int8).reshape(len(chunks), -1)
        return Vectors(chunks, keys.reshape(chunks.shape), values)
    except OSError:
        return None
    except (TfidfError, ValueError):
        discard(directory, name)
        return None


def save(directory: Directory, segment: SegmentReader, model: str, vectors: Vectors) -> None:
    """Add vectors. Files no larger than the new one are folded into it, so there are few. Raises OSError."""
    names = [file.name for file in vector_files(directory.names()) if file[1:] == (segment.name, model)]
    stored = {name: old for name in names if (old := read(directory, name))}
    replaced = []
    for name, old in sorted(stored.items(), key=lambda item: len(item[1].chunks)):
        if old.values.shape[1] != vectors.values.shape[1]:
            replaced.append(name)
        elif len(old.chunks) <= 2 * len(vectors.chunks):
            kept = ~np.isin(old.chunks, vectors.chunks)
            vectors = Vectors.joined([Vectors(*(column[kept] for column in old)), vectors])
            replaced.append(name)
    name, pending = f"{segment.name.removesuffix('.segment')}-{model}-{new_name('vectors')}", new_name("tmp")
    content = {
        "chunks": vectors.chunks.astype(np.uint16),
        "keys": memoryview(vectors.keys.tobytes()).cast("Q"),
        "values": vectors.values.tobytes(),
    }
    try:
        directory.write(pending, columns.encode("vectors", {}, content))
        directory.replace(pending, name)
    finally:
        discard(directory, pending)
    # A commit deletes a segment before it lists these files, so either it sees this file or this test sees no segment.
    if not os.path.exists(directory.path_of(segment.name)):
        replaced = [name]
    for name in replaced:
        discard(directory, name)


def follow_commit(directory: Directory, segments: list[SegmentReader], earlier: Collection[str]) -> None:
    """Give the segments that are not among the `earlier` files the vectors of any text that had one.

    Then delete the vectors of segments that are gone, and with them those of deleted text.
    """
    files, kept = vector_files(directory.names()), {segment.name for segment in segments}
    inherit(directory, [segment for segment in segments if segment.name not in earlier], [directory])
    for file in files:
        if file.segment not in kept:
            discard(directory, file.name)


def inherit(directory: Directory, segments: list[SegmentReader], donors: list[Directory]) -> None:
    """Give segments the vectors that these folders have for any of their text."""
    by_model: dict[str, list[Vectors]] = {}
    for donor in donors if segments else ():
        for file in vector_files(donor.names()):
            if old := read(donor, file.name):
                by_model.setdefault(file.model, []).append(old)
    for segment in segments if by_model else ():
        keys = keys_of(passages(segment, np.arange(segment.chunk_count)))
        for model, stored in by_model.items():
            with suppress(OSError, ValueError):
                if len((found := _with_keys(stored, keys)).chunks):
                    save(directory, segment, model, found)


def _with_keys(stored: list[Vectors], keys: Ints) -> Vectors:
    """The stored vector for each of the keys that has one, numbered by its place among them."""
    # numpy 2.0 overflows on large keys unless it is told to sort.
    wanted = [np.isin(old.keys, keys, kind="sort") for old in stored]
    found = Vectors.joined(
        [Vectors(*(column[rows] for column in old)) for old, rows in zip(stored, wanted, strict=True)]
    )
    chunks = np.isin(keys, found.keys, kind="sort").nonzero()[0]
    order = found.keys.argsort()
    return Vectors(chunks, keys[chunks], found.values[order[found.keys[order].searchsorted(keys[chunks])]])


def discard(directory: Directory, name: str) -> None:
    with suppress(OSError):
        directory.delete(name)
