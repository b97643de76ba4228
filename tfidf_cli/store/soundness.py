"""Verifying a segment against itself. Checksums don't vouch for one that came with a repository."""

import codecs
from collections.abc import Iterator
from itertools import chain

import numpy as np

from tfidf_cli.arrays import Ints
from tfidf_cli.errors import UNFORESEEN
from tfidf_cli.store.directory import damaged
from tfidf_cli.store.postings import BODY, FIELDS, buckets_of
from tfidf_cli.store.segment import Segment, decode_layout, decode_name
from tfidf_cli.store.strings import CompressedStrings

_STEP = 1 << 22  # bytes


def verify_segment(segment: Segment) -> None:
    segment.file.verify_all()
    try:
        fault = next(chain(_misshapen(segment), _inconsistencies(segment)), None)
    except UNFORESEEN as error:
        fault = f"has columns that don't fit together ({error})"
    if fault:
        raise damaged(segment.file.path, fault)


def _misshapen(segment: Segment) -> Iterator[str]:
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
        yield from _string_faults(CompressedStrings(segment.file, name), name)
    layouts = CompressedStrings(segment.file, "row.layout")
    for row in np.diff(layouts.offsets.whole()).nonzero()[0].tolist():
        decode_layout(layouts[row])


def _string_faults(strings: CompressedStrings, name: str) -> Iterator[str]:
    offsets = strings.offsets.whole()
    size, decoder = int(offsets[-1]), codecs.getincrementaldecoder("utf-8")()
    for start in range(0, size, _STEP):
        stop = min(start + _STEP, size)
        data = strings.between(start, stop)
        if len(data) != stop - start:
            yield f"has less {name} than it lists"
        if name not in ("chunk.sketch", "row.layout"):
            decoder.decode(data, final=stop == size)
            firsts = np.frombuffer(data, np.uint8)[offsets[(start <= offsets) & (offsets < stop)] - start]
            if (firsts >> 6 == 2).any():
                yield f"has {name} that is cut within a character"
