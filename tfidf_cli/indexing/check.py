"""Verifying every file of an index, by its checksums and against itself."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from tfidf_cli.arrays import Ints
from tfidf_cli.errors import DamagedIndexError, IndexVersionError
from tfidf_cli.store.catalog import Catalog, read_catalog
from tfidf_cli.store.columns import ColumnFile
from tfidf_cli.store.directory import MANIFEST, MANIFEST_COPY, Directory, damaged
from tfidf_cli.store.manifest import Manifest, read_manifest
from tfidf_cli.store.postings import BODY, FIELDS, buckets_of
from tfidf_cli.store.segment import Segment, decode_name
from tfidf_cli.store.strings import CompressedStrings


class Checked(NamedTuple):
    files: int
    problems: list[str]
    lost: list[str]  # what a repair could not bring back
    repaired: bool = False


def check(directory: Directory) -> Checked:
    """Readers take no lock, so a file that a writer has just replaced is no fault."""
    while True:
        manifest, faults = manifest_or_copy(directory)
        problems = list((faults | faults_in(directory, manifest)).values())
        if not problems or manifest_or_copy(directory)[0].commit == manifest.commit:
            return Checked(file_count(manifest), problems, [])


def file_count(manifest: Manifest) -> int:
    return 2 + len(manifest.files())


def manifest_or_copy(directory: Directory) -> tuple[Manifest, dict[str, str]]:
    """The manifest, or its copy if it is damaged, and what is wrong with either."""
    sound, faults = [], {}
    for name in (MANIFEST, MANIFEST_COPY):
        try:
            # A writer that is stopped just after its first commit leaves no copy.
            if name == MANIFEST or name in directory.names():
                sound.append(read_manifest(directory, name))
        except DamagedIndexError as error:
            faults[name] = error.cause
        except IndexVersionError:
            if name == MANIFEST:
                raise
            faults[name] = damaged(directory.path_of(name), "has another format version").cause
    if not sound:
        raise DamagedIndexError(
            f"{directory.path_of(MANIFEST)} and its copy are damaged, and they alone list the sources and deletions.",
            f"Delete {directory.path} and run `tfidf index PATH` again.",
        )
    return sound[0], faults


def faults_in(directory: Directory, manifest: Manifest) -> dict[str, str]:
    """What is wrong with each file that is not sound."""
    faults = {}
    for name in sorted(manifest.files()):
        try:
            if name == manifest.catalog:
                verified_catalog(directory, name)
            else:
                _verify_segment(Segment(directory, name))
        except FileNotFoundError:
            faults[name] = damaged(directory.path_of(name), "is missing").cause
        except (DamagedIndexError, IndexVersionError) as error:
            faults[name] = error.cause
    return faults


def verified_catalog(directory: Directory, name: str) -> Catalog:
    file = ColumnFile(directory.map(name), "catalog", directory.path_of(name))
    file.verify_all()
    return read_catalog(file)


def _verify_segment(segment: Segment) -> None:
    segment.file.verify_all()
    try:
        fault = next(chain(_misshapen(segment), _inconsistencies(segment)), None)
    except (IndexError, ValueError, TypeError) as error:
        fault = f"has columns that don't fit together ({error})"
    if fault:
        raise damaged(segment.file.path, fault)


def _misshapen(segment: Segment) -> Iterator[str]:
    """Checksums don't vouch for a segment that came with a repository."""
    lengths = {"chunk": segment.chunk_count, "row": segment.row_count}
    for name in segment.file.column_names:
        values, (owner, _, rest) = segment.array(name), name.partition(".")
        is_bytes = name == "row.name" or name.endswith(".blocks")
        are_bounds = name == "row.chunks" or name.endswith(".offsets")
        width = 1 if is_bytes else 8 if rest in ("key", "terms") else values.itemsize
        if values.dtype != f"u{width}":
            yield f"has {name} of the wrong type"
        if are_bounds and (values[0] or (values[1:] < values[:-1]).any()):
            yield f"has {name} out of order"
        if owner in lengths and not is_bytes and ".blocks" not in name and len(values) != lengths[owner] + are_bounds:
            yield f"has {name} of the wrong length"
    if segment.array("row.origin").max() >= len(segment.origins) or not segment.chunks_per_row.all():
        yield "has a row with no origin or no chunk"
    if segment.array("row.name.offsets")[-1] != len(segment.column("row.name")):
        yield "has less row.name than it lists"
    list(map(decode_name, segment.names.all()))
    if not segment.words.are_shelved():
        yield "has words on the wrong shelves"


def _buckets_agree(segment: Segment, field: str, keys: Ints, offsets: Ints) -> bool:
    return np.array_equal(segment.array(f"{field}.buckets"), buckets_of(keys, offsets))


def _inconsistencies(segment: Segment) -> Iterator[str]:
    count = segment.chunk_count
    for field in FIELDS:
        keys, offsets, chunks, counts = segment.postings(field).whole()
        if (keys[1:] <= keys[:-1]).any() or not _buckets_agree(segment, field, keys, offsets):
            yield f"has its {field} terms out of order"
        if (
            len(offsets) != len(keys) + 1
            or offsets[0]
            or not offsets[-1] == len(chunks) == len(counts)
            or (np.diff(offsets) < 1).any()
        ):
            yield f"has a df that disagrees with the {field} postings"
        rising = chunks[1:] > chunks[:-1]
        rising[offsets[1:-1] - 1] = True
        if not rising.all() or (len(chunks) and (chunks.max() >= count or not counts.all())):
            yield f"has a df that disagrees with the {field} postings"
        if field == BODY:
            most = np.zeros(count, counts.dtype)
            np.maximum.at(most, chunks, counts)
            derived = {
                "length": np.bincount(chunks, counts, count),
                "distinct": np.bincount(chunks, None, count),
                "max_tf": most,
            }
            for name, values in derived.items():
                if not np.array_equal(segment.array(f"chunk.{name}"), values):
                    yield f"has a chunk {name} that disagrees with the postings"
    if len(segment.chunks_per_row) != segment.row_count or segment.chunks_per_row.sum() != count:
        yield "has rows that don't cover its chunks"
    for name in ("chunk.text", "chunk.sketch", "chunk.heading", "row.layout", "words.plain", "words.other"):
        strings = CompressedStrings(segment.file, name)
        size, step = strings.offsets.item(len(strings.offsets) - 1), 1 << 22
        if sum(len(strings.between(start, min(start + step, size))) for start in range(0, size, step)) != size:
            yield f"has less {name} than it lists"
