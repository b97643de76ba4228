"""Evaluating the query tree: which documents meet a condition.

A set of documents is an integer with one byte for each row, so AND, OR and NOT are single operations. What only the
text can settle is left open, and confirmed for the few documents that are asked about (Lucene's two-phase iteration).
"""

import os
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.analysis.characters import fold
from tfidf_cli.buffers import Floats, Ints, zeros
from tfidf_cli.errors import InputError, damaged
from tfidf_cli.query.query import Phrase, Prefix
from tfidf_cli.query.tree import And, Glob, Node, Not, Or, Range, Term, Type, Value, Within
from tfidf_cli.search import masks
from tfidf_cli.search.phrases import PhraseFinder
from tfidf_cli.segment import schema
from tfidf_cli.segment.values import folded
from tfidf_cli.store.home import relative_path
from tfidf_cli.store.snapshot import Leaf, Snapshot


class Matches(NamedTuple):
    possible: int
    certain: int
    confirm: Callable[[int], bool] = bool  # says whether a document that is possible but not certain matches

    def tester(self, matcher: "Matcher") -> Callable[[int], bool]:
        """A test of any document."""
        possible, certain, confirm = matcher.as_mask(self.possible), matcher.as_mask(self.certain), cache(self.confirm)
        return lambda document: bool(certain[document] or (possible[document] and confirm(document)))


class Matcher:
    """For one search."""

    def __init__(self, snapshot: Snapshot, analyzer: Analyzer) -> None:
        self._snapshot = snapshot
        self.analyzer = analyzer
        self._size = snapshot.numbering.row_slots
        self.everything = as_set(snapshot.numbering.live_documents())
        self.phrases: dict[Phrase, PhraseFinder] = {}

    def as_mask(self, documents: int) -> bytes:
        return documents.to_bytes(self._size, "little")

    def documents_in(self, documents: int) -> Iterator[int]:
        mask, document = self.as_mask(documents), -1
        while (document := mask.find(1, document + 1)) >= 0:
            yield document

    def count(self, matches: Matches) -> int:
        return matches.certain.bit_count() + sum(
            map(matches.confirm, self.documents_in(matches.possible ^ matches.certain))
        )

    def match(self, node: Node, among: int) -> Matches:
        """Those of the documents `among` that meet a condition."""
        if isinstance(node, Not):
            inner = self.match(node.child, among)
            return Matches(among ^ inner.certain, among ^ inner.possible, lambda document: not inner.confirm(document))
        if isinstance(node, And | Or):
            return self._combined(node, among)
        if isinstance(node, Phrase):
            return self._phrase(node, among)
        if isinstance(node, Prefix):
            return self.prefix(node, among, (schema.BODY,))
        mask = bytearray(self._size)
        if isinstance(node, Term):
            self._snapshot.postings(node.key, node.field).mark_documents(mask)
        else:
            for leaf, base in zip(self._snapshot.leaves, self._snapshot.numbering.row_bases, strict=False):
                _mark(self._snapshot, node, leaf, base, memoryview(mask)[base : base + leaf.segment.row_count])
            if isinstance(node, Within) and 1 not in mask and not os.path.exists(node.path):
                raise InputError(
                    f"There is no folder or file {relative_path(node.path)}.", "Check the path after --in."
                )
        return Matches(found := as_set(mask) & among, found)

    def with_terms(self, keys: list[int], fields: tuple[str, ...]) -> int:
        mask = bytearray(self._size)
        for key in keys:
            for field in fields:
                self._snapshot.postings(key, field).mark_documents(mask)
        return as_set(mask)

    def prefix(self, prefix: Prefix, among: int, fields: tuple[str, ...]) -> Matches:
        certain = self.with_terms([key for key in prefix.keys if key not in prefix.doubtful], fields) & among
        possible = certain | self.with_terms(list(prefix.doubtful), fields) & among
        chunks_of = self._snapshot.chunks_of
        return Matches(
            possible,
            certain,
            lambda document: any(self.has_prefix(prefix, each, fields) for each in chunks_of(document)),
        )

    def has_prefix(self, prefix: Prefix, chunk: int, fields: tuple[str, ...]) -> bool:
        """Whether a chunk has one of the prefix's doubtful terms through a word that starts so."""
        snapshot = self._snapshot
        for field in fields:
            if any(snapshot.postings(key, field).tf_at(chunk) for key in prefix.doubtful):
                text = snapshot.text(chunk) if field == schema.BODY else snapshot.label(snapshot.numbering.rows[chunk])
                may_have = not text.isascii() or prefix.text.encode() in text.lower()
                if may_have and any(token[0].form.startswith(prefix.text) for token in self.analyzer.tokens(text)):
                    return True
        return False

    def _combined(self, node: And | Or, among: int) -> Matches:
        is_and = isinstance(node, And)
        possible = certain = among if is_and else 0
        children = []
        for child in node.children:
            children.append(matches := self.match(child, possible if is_and else among ^ certain))
            possible = possible & matches.possible if is_and else possible | matches.possible
            certain = certain & matches.certain if is_and else certain | matches.certain
        if possible == certain:
            return Matches(possible, certain)
        # A document that is still open has passed every settled child of an AND, and failed every one of an OR.
        tests = [each.tester(self) for each in children if each.possible != each.certain]
        return Matches(possible, certain, lambda document: (all if is_and else any)(test(document) for test in tests))

    def _phrase(self, phrase: Phrase, among: int) -> Matches:
        keys = {word.plain_key for word in phrase.atoms if word.term}
        for key in keys:
            among &= self.with_terms([key], (schema.BODY,))
        finder = self.phrases[phrase] = PhraseFinder(self._snapshot, self.analyzer, phrase, keys, self.as_mask(among))
        return Matches(as_set(finder.possible_documents()), 0, finder.is_in_document)


def as_set(mask: bytes | bytearray) -> int:
    return int.from_bytes(mask, "little")


def dates_of(leaf: Leaf) -> Floats:
    """Each row's own date, or else its file's modification time, or else 0."""
    dates: Floats = zeros("d", leaf.segment.row_count)
    dates[:] = leaf.segment.column(schema.ROW_MODIFIED)
    for row, modified in (leaf.touched or {}).items():
        dates[row] = modified
    masks.fill_dates(leaf.segment.column(schema.ROW_DATE), dates)
    return dates


def _mark(snapshot: Snapshot, node: Value | Range | Within | Glob | Type, leaf: Leaf, base: int, mask: Ints) -> None:
    segment = leaf.segment
    if isinstance(node, Type):
        _mark_type(node.name, leaf, mask)
    elif isinstance(node, Within):
        _mark_within(node.path, leaf, mask)
    elif isinstance(node, Glob):
        from tfidf_cli.sources.glob_search import glob_mask

        ids, sizes = segment.strings(schema.ROW_ID), segment.column(schema.ROW_MEMBER_SIZE)
        has_absolute_names = not snapshot.has_final_ids(leaf)
        if not has_absolute_names or (leaf.home.root == snapshot.home.root and segment.origins == (schema.FILE,)):
            paths = masks.path_list(ids.data, ids.offsets, sizes).decode("utf-8", "surrogatepass")
            paths = leaf.home.ids_of(paths) if has_absolute_names else paths
        else:
            documents = map(snapshot.document, range(base, base + len(mask)))
            paths = "".join(
                "\0" + "/".join(each.id.rsplit(f"#{each.member}", bool(each.member))) + each.member
                for each in documents
            )
        mask[:] = glob_mask(node.patterns, paths, snapshot.home.root, node.folder or snapshot.home.root)
    elif isinstance(node, Range) and node.field == "date":
        masks.mark_dates(dates_of(leaf), node.low, node.high, mask)
    elif node.field in segment.fields:
        start, stop = segment.fields[node.field]
        rows = segment.column(schema.VALUE_ROW)[start:stop]
        if start < 0 or len(rows) != stop - start:
            raise damaged(segment.file.path, f"lacks the values of the field {node.field}")
        strings = segment.strings(schema.VALUE_TEXT)
        offsets = strings.offsets[start : stop + 1]
        texts = strings.between(offsets[0], offsets[-1])
        if isinstance(node, Range):
            numbers = segment.column(schema.VALUE_NUMBER)[start:stop]
            masks.mark_numbers(texts, offsets, rows, numbers, node.low, node.high, node.of_dates, mask)
        elif node.contains and not (texts.isascii() and node.text.isascii()):
            wanted, first = fold(node.text), offsets[0]
            contains = cache(lambda value: wanted in fold(value.decode(errors="replace")))
            for row, (low, high) in zip(rows, pairwise(offsets), strict=True):
                mask[row] |= contains(texts[low - first : high - first])
        else:
            masks.mark_values(texts, offsets, rows, folded(node.text), node.contains, mask)


def _mark_type(name: str, leaf: Leaf, mask: Ints) -> None:
    from tfidf_cli.analysis.syntax import TYPE_ALIASES

    types = [TYPE_ALIASES.get(each, each) for each in leaf.segment.types]
    tables = (
        {schema.ROW_ROLE: schema.ROLES}
        if name in schema.ROLES
        else dict.fromkeys((schema.ROW_TYPE, schema.ROW_FORMAT), types)
    )
    found = 0
    for column, names in tables.items():
        found |= as_set(
            bytes(leaf.segment.column(column)).translate(
                bytes([each == name for each in names[:256]]).ljust(256, b"\0")
            )
        )
    mask[:] = found.to_bytes(len(mask), "little")


def _mark_within(path: str, leaf: Leaf, mask: Ints) -> None:
    """A file is named from the index's parent folder if it lies inside it, and otherwise by its absolute path."""
    segment, home = leaf.segment, leaf.home
    name, absolute = home.name_of(path), path.replace(os.sep, "/")
    holds_root = name == "." or os.path.join(home.root, "").startswith(os.path.join(path, ""))

    def is_within(stored: str) -> bool:
        if holds_root and not os.path.isabs(stored):
            return True
        return any(stored == each or stored.startswith(each.rstrip("/") + "/") for each in (name, absolute))

    ids, sizes = segment.strings(schema.ROW_ID), segment.column(schema.ROW_MEMBER_SIZE)
    if holds_root and segment.has_absolute_names():
        mask[:] = bytes([is_within(segment.name_and_member(row)[0]) for row in range(len(mask))])
    elif holds_root:
        mask[:] = b"\1" * len(mask)
    else:
        for each in {name, absolute}:
            masks.mark_paths(ids.data, ids.offsets, sizes, schema.encode_name(each), mask)
    if segment.origins != (schema.FILE,):  # a record is where its file is
        passes = [origin != schema.LIBRARY and is_within(origin) for origin in segment.origins]
        for row, origin in enumerate(segment.column(schema.ROW_ORIGIN)):
            if segment.origins[origin] != schema.FILE:
                mask[row] = passes[origin]
