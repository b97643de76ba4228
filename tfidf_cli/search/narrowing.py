"""The documents that one search may list: those that meet its filters, and of those, the ones that match its words."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby, islice
from typing import TYPE_CHECKING

from tfidf_cli.query.filters import FilterParser
from tfidf_cli.query.tree import And
from tfidf_cli.search.matching import Matcher, Matches, as_set, dates_of
from tfidf_cli.segment.schema import BODY, TITLE

if TYPE_CHECKING:
    from tfidf_cli.search.search import Search
    from tfidf_cli.store.postings import Postings


class Narrowing:
    def __init__(self, search: "Search") -> None:
        searcher, with_names = search.searcher, search.ranker.searches_names
        self._snapshot, self._query, self._weight = search.snapshot, search.query, search.weight
        self._fields = (BODY, TITLE) if with_names else (BODY,)
        self.matcher = Matcher(search.snapshot, searcher.analyzer)
        parser = FilterParser(searcher.whole, searcher.analyzer, with_names)
        self.conditions = list(parser.conditions(search.query, search.options))
        self._passing = self.matcher.match(And(tuple(each.node for each in self.conditions)), self.matcher.everything)
        self._finders = [self.matcher.phrases[phrase] for phrase in search.query.phrases]
        self.passes = self._passing.tester(self.matcher)
        # A prefix has found these terms, but a chunk may have them through words that start otherwise.
        self._doubtful = {key for prefix in search.query.prefixes for key in prefix.doubtful}
        self._doubtful &= {term.key for term in search.weight.terms if term.prefix}

    def allowed(self, among: bytes | None) -> bytes:
        return self.matcher.as_mask(self._passing.possible & (-1 if among is None else as_set(among)))

    def confirm_chunk(self) -> Callable[[int], bool] | None:
        """What the collector must still ask of a chunk that has a term and whose document is allowed, if anything."""
        if self._passing.possible == self._passing.certain and not self._doubtful:
            return None
        return self._is_result

    def total(self) -> int:
        return self.matcher.count(self._matching)

    def has_over(self, count: int) -> bool:
        """Whether more documents than this match, if that is much quicker to find out than their total."""
        matching = self._matching
        if (matching.possible ^ matching.certain).bit_count() <= 2 * count:
            return False
        matches = filter(matching.tester(self.matcher), self.matcher.documents_in(matching.possible))
        return next(islice(matches, count, None), None) is not None

    def phrase_start(self, chunk: int) -> int:
        """Where a phrase of the query starts in a chunk's text, or -1."""
        return next((start for finder in self._finders if (start := finder.start_in(chunk)) >= 0), -1)

    def sorted_documents(self, order: str) -> Iterator[int]:
        """The matching documents by path, or the newest first."""
        ordered = self.in_order(list(self.matcher.documents_in(self._matching.possible)), order)
        return filter(self._matching.tester(self.matcher), ordered)

    def in_order(self, documents: list[int], order: str) -> Iterator[int]:
        snapshot = self._snapshot
        if order == "path":
            return iter(sorted(documents, key=snapshot.id_of))
        dates = [date for leaf in snapshot.leaves for date in dates_of(leaf).tolist()]
        groups = groupby(sorted(documents, key=dates.__getitem__, reverse=True), dates.__getitem__)
        return (document for _, tied in groups for document in sorted(tied, key=snapshot.id_of))

    def failure(self, document: int) -> str | None:
        """What the first condition that a document fails says of it."""
        matcher, only = Matcher(self._snapshot, self.matcher.analyzer), 1 << 8 * document
        return next(
            (each.failure for each in self.conditions if not matcher.count(matcher.match(each.node, only))), None
        )

    def emptiers(self) -> list[str]:
        """The options that leave no document: any that does so alone, or else all of them if they do together."""
        matcher = Matcher(self._snapshot, self.matcher.analyzer)
        options = [each for each in self.conditions if each.option not in ("", "--all")]
        left = matcher.everything
        for each in options:
            if not (passing := matcher.match(each.node, matcher.everything).possible):
                return [each.option]
            left &= passing
        return [] if left else [each.option for each in options]

    @cached_property
    def _matching(self) -> Matches:
        passing, query, matcher = self._passing, self._query, self.matcher
        if query.only_ranks:
            return passing
        doubtful = [self._snapshot.postings(key, field) for key in self._doubtful for field in self._fields]
        possible = self._having(self._matching_postings + doubtful) & passing.possible
        certain = self._having(self._matching_postings) & passing.certain
        has_word, chunks_of = matcher.as_mask(self._having(self._matching_postings)), self._snapshot.chunks_of
        return Matches(
            possible,
            certain,
            lambda document: (
                self.passes(document) and bool(has_word[document] or any(map(self._has_prefix, chunks_of(document))))
            ),
        )

    @cached_property
    def _matching_postings(self) -> "list[Postings]":
        """Those that make a match beyond doubt."""
        return [
            clause.postings
            for clause, _, matches in self._weight.clauses
            if matches and clause.postings.key not in self._doubtful
        ]

    def _having(self, lists: "list[Postings]") -> int:
        mask = bytearray(self._snapshot.numbering.row_slots)
        for postings in lists:
            postings.mark_documents(mask)
        return as_set(mask)

    def _is_result(self, chunk: int) -> bool:
        if self._finders and not any(finder.is_in(chunk) for finder in self._finders):
            return False
        if self._doubtful and not (
            any(each.tf_at(chunk) for each in self._matching_postings) or self._has_prefix(chunk)
        ):
            return False
        return self.passes(self._snapshot.numbering.document_of(chunk))

    def _has_prefix(self, chunk: int) -> bool:
        return any(self.matcher.has_prefix(prefix, chunk, self._fields) for prefix in self._query.prefixes)
