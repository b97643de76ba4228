"""Records as a JSON array, or as indented objects one after another. Each is parsed alone, so the file streams."""

import re
from collections.abc import Iterator

from tfidf_cli.sources.records.json_lines import parse_leniently
from tfidf_cli.sources.records.record import Parsed

_UP_TO_A_BRACE = rb'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+([{}])'
_NOT_PUNCTUATION = rb"(?<![`a-z])[^\s,\[\]`\xef\xbb\xbf]"  # nor a Markdown fence, nor a byte-order mark


def records_end(data: bytes, header: bytes) -> int:
    return max((end for _, end in _objects(data)), default=0)


def parse(first_line: int, data: bytes, header: bytes) -> Parsed:
    line, done = first_line, 0
    for start, end in [*_objects(data), (len(data), len(data))]:
        if stray := re.compile(_NOT_PUNCTUATION).search(data, done, start):
            reason = "not valid JSON: an object never ends" if stray[0] == b"{" else "a record must be an object"
            yield line + data.count(b"\n", done, stray.start()), reason
        line += data.count(b"\n", done, start)
        if start < end:
            yield line, parse_leniently(data[start:end].decode())
        line += data.count(b"\n", start, end)
        done = end


def _objects(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each outermost object."""
    next_brace = re.compile(_UP_TO_A_BRACE).match
    start = at = depth = 0
    while brace := next_brace(data, at):
        at = brace.end()
        if brace[1] == b"{":
            start, depth = start if depth else at - 1, depth + 1
        elif depth and not (depth := depth - 1):
            yield start, at
