"""Finding a document by the name that a user gives it, and reading its text as it was indexed."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tfidf_cli.errors import InputError, UnknownDocumentError
from tfidf_cli.segment.schema import CHUNK_PAGE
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
        found = _find_file(snapshot, name)
        found = snapshot.find_record(name) if found is None else found
        found = _find_file(snapshot, os.path.join(snapshot.home.root, name)) if found is None else found
        if found is not None:
            return Target(found, first, last)
        # A hit in a records file is printed as that file and the record's line.
        if first and (found := snapshot.find_record_at(name, first)) is not None:
            return Target(found)
    return None


def _find_file(snapshot: Snapshot, name: str) -> int | None:
    """A file, or a member named `PATH#MEMBER`. A container with one member stands for it."""
    for cut in [len(name), *[at for at, char in enumerate(name[:4096]) if char == "#" and at]]:
        members = {}
        for document in snapshot.find_file(name[:cut]):
            leaf, row = snapshot.locate_row(document)
            members[member := leaf.segment.name_and_member(row)[1]] = document
            if member == name[cut + 1 :]:
                return document
        if cut == len(name) and len(members) > 1:
            example = f"{name}#{next(iter(members))}"
            raise UnknownDocumentError(f"{name} holds {len(members):,} documents.", f"Name one, such as {example}.")
        if cut == len(name) and members:
            return members.popitem()[1]
    return None


def absent(name: str, why_absent: Callable[[str], str | None]) -> UnknownDocumentError:
    """The error for a name that `find` doesn't find."""
    path = name if os.path.lexists(name) else split_lines_suffix(name)[0]
    if os.path.isdir(path):
        return UnknownDocumentError(f"{path} is a folder.", "Name one document, as `tfidf search` prints it.")
    if path and "\0" not in path and (reason := why_absent(path)):
        advice = "`tfidf status --skipped` lists all such files." if "skipped" in reason else ""
        return UnknownDocumentError(f"{path} {reason}.", advice or "Change that, or name a document that is indexed.")
    advice = "Give a path or id as `tfidf search` prints it, or add it with `tfidf index PATH`."
    return UnknownDocumentError(f"{name} is not in the index.", advice)


def chunk_at(snapshot: Snapshot, document: int, line: int) -> int:
    chunks = snapshot.chunks_of(document)
    last_line = snapshot.first_line(chunks[-1]) + snapshot.text(chunks[-1]).rstrip(b"\n").count(b"\n")
    if not 1 <= line <= last_line:
        raise InputError(f"{snapshot.id_of(document)} has no line {line}.", f"Its lines are 1 to {last_line}.")
    return chunks[max(bisect_right(chunks, line, key=snapshot.first_line) - 1, 0)]


def shown_lines(snapshot: Snapshot, target: Target, context: int, page: int | None) -> Iterator[Line]:
    """The lines of a page, of a range, or around one line."""
    if page is not None:
        return _page_lines(snapshot, target.document, page)
    if target.first_line is not None and target.last_line is None:
        chunk_at(snapshot, target.document, target.first_line)
        target = target._replace(first_line=max(target.first_line - context, 1), last_line=target.first_line + context)
    return lines(snapshot, target)


def _page_lines(snapshot: Snapshot, document: int, page: int) -> Iterator[Line]:
    chunks = snapshot.chunks_of(document)
    pages = [snapshot.value(CHUNK_PAGE, chunk) for chunk in chunks]
    if page not in pages or not page:
        advice = (
            f"Its text is on pages {min(filter(None, pages))} to {max(pages)}." if any(pages) else "It has no pages."
        )
        raise InputError(f"{snapshot.id_of(document)} has no text on page {page}.", advice)
    return lines_of(snapshot, [chunk for chunk, number in zip(chunks, pages, strict=True) if number == page])


def lines(snapshot: Snapshot, target: Target) -> Iterator[Line]:
    """The lines from `first_line` to `last_line`, or from the start or to the end where one is None."""
    first, last = target.first_line or 1, target.last_line
    if last is not None and last < first:
        raise InputError(f"The range {first}-{last} ends before it starts.", "Write it as START-END.")
    if target.first_line is not None:
        chunk_at(snapshot, target.document, target.first_line)
    chunks = snapshot.chunks_of(target.document)
    # A long line can be spread over several chunks.
    start = max(bisect_left(chunks, first, key=snapshot.first_line) - 1, 0)
    stop = None if last is None else bisect_right(chunks, last, key=snapshot.first_line)
    return (line for line in lines_of(snapshot, chunks[start:stop]) if first <= line.number <= (last or line.number))


def lines_of(snapshot: Snapshot, chunks: Sequence[int]) -> Iterator[Line]:
    """The lines of consecutive chunks."""
    held: list[str] = []  # the start of a line that the next chunk may continue
    number, page = 0, None
    for chunk in chunks:
        start = snapshot.first_line(chunk)
        if start != number and any(held):
            yield Line(number, "".join(held), page)
            held = []
        page = snapshot.value(CHUNK_PAGE, chunk) or None
        *whole, rest = snapshot.text(chunk).decode().split("\n")
        for number, text in enumerate(whole, start):
            yield Line(number, "".join([*held, text]), page)
            held = []
        number = start + len(whole)
        held.append(rest)
    if any(held):
        yield Line(number, "".join(held), page)
