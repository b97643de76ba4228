"""Finding a document by the name that a user gives it, and reading its text as it was indexed."""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from tfidf_cli.analysis.analyzer import Analyzer, Token
from tfidf_cli.errors import UNFORESEEN, InputError
from tfidf_cli.store.blame import blame
from tfidf_cli.store.snapshot import Snapshot


class Target(NamedTuple):
    document: int
    first_line: int | None = None
    last_line: int | None = None


class Line(NamedTuple):
    number: int
    text: str
    page: int | None


def split_lines_suffix(doc: str) -> tuple[str, int | None, int | None]:
    """`PATH:START-END` as its three parts."""
    name, _, lines = doc.rpartition(":")
    first, dash, last = lines.partition("-")
    if name and first.isdecimal() and len(lines) < 40 and (last.isdecimal() or not dash):
        return name, int(first), int(last) if dash else None
    return doc, None, None


def find(snapshot: Snapshot, doc: str) -> Target | None:
    """`doc` is a path from the current folder or an id, maybe with `:LINE` or `:START-END`. Nothing is opened."""
    for name, first, last in dict.fromkeys([(doc, None, None), split_lines_suffix(doc)]):
        if not name or "\0" in name:
            continue
        for found in (
            snapshot.find_file(name),
            snapshot.find_record(name),
            snapshot.find_file(os.path.join(snapshot.home.root, name)),
        ):
            if found is not None:
                return Target(found, first, last)
        # A hit in a records file is printed as that file and the record's line.
        if first and (found := snapshot.find_record_at(name, first)) is not None:
            return Target(found)
    return None


def chunk_at(snapshot: Snapshot, document: int, line: int) -> int:
    chunks = snapshot.chunks_of(document)
    first_lines = snapshot.column("chunk.line")[chunks].tolist()
    last_line = first_lines[-1] + snapshot.text(int(chunks[-1])).rstrip(b"\n").count(b"\n")
    if not 1 <= line <= last_line:
        raise InputError(f"{snapshot.id_of(document)} has no line {line}.", f"Its lines are 1 to {last_line}.")
    return int(chunks[max(bisect_right(first_lines, line) - 1, 0)])


def lines(snapshot: Snapshot, target: Target) -> Iterator[Line]:
    """The lines from `first_line` to `last_line`, or from the start or to the end where one is None."""
    first, last = target.first_line or 1, target.last_line
    if last is not None and last < first:
        raise InputError(f"The range {first}-{last} ends before it starts.", "Write it as START-END.")
    if target.first_line is not None:
        chunk_at(snapshot, target.document, target.first_line)
    chunks = snapshot.chunks_of(target.document)
    starts = snapshot.column("chunk.line")[chunks]
    # A long line can be spread over several chunks.
    wanted = slice(
        max(int(starts.searchsorted(first)) - 1, 0), None if last is None else starts.searchsorted(last, "right")
    )
    return _between(snapshot, chunks[wanted].tolist(), first, last)


def _between(snapshot: Snapshot, chunks: list[int], first: int, last: int | None) -> Iterator[Line]:
    try:
        yield from (line for line in _lines_of(snapshot, chunks) if first <= line.number <= (last or line.number))
    except UNFORESEEN:
        blame(snapshot.segments)
        raise


def _lines_of(snapshot: Snapshot, chunks: list[int]) -> Iterator[Line]:
    held: list[str] = []  # the start of a line that the next chunk may continue
    number, page = 0, None
    for chunk in chunks:
        start = snapshot.value("chunk.line", chunk)
        if start != number and any(held):
            yield Line(number, "".join(held), page)
            held = []
        page = snapshot.value("chunk.page", chunk) or None
        *whole, rest = snapshot.text(chunk).decode().split("\n")
        for number, text in enumerate(whole, start):
            yield Line(number, "".join([*held, text]), page)
            held = []
        number = start + len(whole)
        held.append(rest)
    if any(held):
        yield Line(number, "".join(held), page)


def token_counts(snapshot: Snapshot, analyzer: Analyzer, chunks: Iterable[int]) -> Counter[Token]:
    """In order of appearance."""
    spans = chain.from_iterable(map(analyzer.spans, map(snapshot.text, chunks)))
    return Counter(chain.from_iterable(map(attrgetter("tokens"), spans)))
