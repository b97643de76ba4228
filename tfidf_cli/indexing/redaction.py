"""Wiping deleted rows out of a segment without building it again.

The copy keeps every row and chunk in its place, so only the blocks that held deleted text are compressed anew.
"""

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer, key_of
from tfidf_cli.analysis.spans import spans_of
from tfidf_cli.arrays import Ints, Mask, is_among, ranges
from tfidf_cli.store import columns
from tfidf_cli.store.postings import BODY, FIELDS, Inverted, posting_columns
from tfidf_cli.store.segment import Segment
from tfidf_cli.store.strings import CompressedStrings
from tfidf_cli.store.words import WordsWriter

_CHUNK_COUNTS = ("length", "distinct", "max_tf", "title_length", "heading_length")


def redacted(segment: Segment, rows: Ints, analyzer: Analyzer) -> list[bytes | memoryview]:
    """The parts of a file like the segment's, with nothing of these rows but their sizes."""
    file = segment.file
    dead = np.zeros(segment.chunk_count, bool)
    dead[ranges(segment.array("row.chunks")[rows], segment.chunks_per_row[rows])[0]] = True
    content: dict[str, Ints | bytes] = {name: file.array(name) for name in file.column_names}

    for name in _CHUNK_COUNTS:
        content[f"chunk.{name}"] = _zeroed(segment.array(f"chunk.{name}"), dead)
    content["row.key"] = _zeroed(segment.array("row.key"), rows)
    offsets = segment.array("row.name.offsets").astype(np.intp)
    content["row.name"] = _zeroed(segment.array("row.name"), ranges(offsets[rows], np.diff(offsets)[rows])[0])
    for name in ("chunk.text", "chunk.sketch", "chunk.heading"):
        content |= CompressedStrings(file, name).blanked(dead.nonzero()[0])
    content |= CompressedStrings(file, "row.layout").blanked(rows)

    for field in FIELDS:
        inverted = _without(segment.postings(field).whole(), dead)
        content |= posting_columns(field, inverted)
        if field == BODY:
            content |= _live_words(
                segment, inverted, (dead & (segment.array("chunk.length") > 0)).nonzero()[0], analyzer
            ).columns()

    used = set(np.delete(segment.array("row.origin"), rows).tolist())
    # The name of a records file goes with its last record. No origin of a live row is empty.
    origins = [origin if number in used else "" for number, origin in enumerate(segment.origins)]
    return columns.encode("segment", file.meta | {"origins": origins, "redacted": len(rows)}, content)


def _zeroed(values: Ints, places: Ints | Mask) -> Ints:
    copy = values.copy()
    copy[places] = 0
    return copy


def _without(inverted: Inverted, dead: Mask) -> Inverted:
    keys, offsets, chunks, counts = inverted
    is_dropped = dead[chunks]
    dropped = is_dropped.nonzero()[0]
    new_offsets = offsets - dropped.searchsorted(offsets)
    doc_freqs = np.diff(new_offsets)
    kept_offsets = np.append(new_offsets[:-1][doc_freqs > 0], new_offsets[-1])
    return Inverted(keys[doc_freqs > 0], kept_offsets, chunks[~is_dropped], counts[~is_dropped])


def _live_words(segment: Segment, live: Inverted, newly_dead: Ints, analyzer: Analyzer) -> WordsWriter:
    """A compound goes with its term. A plain word may share its term with others, so the text says if it is left."""
    plain, others = segment.words.by_kind()
    writer = WordsWriter()
    kept = is_among(np.fromiter(map(key_of, others), np.uint64, len(others)), live.keys)
    writer.add_compounds(list(map(others.__getitem__, kept.nonzero()[0].tolist())))

    dead_text = b" ".join(map(segment.texts.__getitem__, newly_dead.tolist()))
    in_doubt = {
        token.word: token.key for span in analyzer.spans(b" ".join(set(spans_of(dead_text)))) for token in span.tokens
    }
    text = _Text(segment, analyzer)

    def is_left(word: str) -> bool:
        term = int(live.keys.searchsorted(np.uint64(in_doubt[word])))
        if term == len(live.keys) or live.keys[term] != in_doubt[word]:
            return False
        return any(text.holds(chunk, word) for chunk in live.chunks[live.offsets[term] : live.offsets[term + 1]].data)

    writer.add_words(word for word in plain if word not in in_doubt or is_left(word))
    return writer


class _Text:
    """A segment's text, unpacked a chunk at a time."""

    def __init__(self, segment: Segment, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._texts = segment.texts
        self._chunks: dict[int, tuple[bytes, bytes]] = {}

    def holds(self, chunk: int, word: str) -> bool:
        if chunk not in self._chunks:
            text = self._texts[chunk]
            self._chunks[chunk] = (text, text.lower())
        text, lowered = self._chunks[chunk]
        wanted = word.encode()
        if wanted not in lowered and text.isascii():
            return False
        # Outside ASCII a word need not be spelled as it is listed.
        spans = [span for span in set(spans_of(text)) if not span.isascii() or wanted in span.lower()]
        return any(token.word == word for span in self._analyzer.spans(b" ".join(spans)) for token in span.tokens)
