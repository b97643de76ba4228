"""Judged queries bound to an index, ready to be ranked under any scheme."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from tfidf_cli.api.index import Index
from tfidf_cli.arrays import Ints, offsets_of
from tfidf_cli.errors import InputError, QueryError
from tfidf_cli.evaluation.batch import Batch
from tfidf_cli.evaluation.judgments import Judgments
from tfidf_cli.evaluation.measures import Found
from tfidf_cli.evaluation.names import Names
from tfidf_cli.indexing.report import Observer, Report
from tfidf_cli.ranking.plan import Options, Plan
from tfidf_cli.ranking.ranker import SumOfTerms
from tfidf_cli.scoring.scheme import parse_scheme

Progress = Callable[[int, int], None]  # is told how many steps are done, and of how many

_QUERIES_AT_ONCE = 50  # they share a cluster's round trips, but their hits are all held


@contextmanager
def temporary_index(
    corpus: str, observer: Observer | None = None, jobs: int | None = None, **settings: Any
) -> Iterator[tuple[Index, Report]]:
    """An index of a records file, with the settings of `Index.create`. Nothing is written beside the file."""
    with TemporaryDirectory(prefix="tfidf-", ignore_cleanup_errors=True) as folder:
        index = Index.create(os.path.join(folder, ".tfidf"), observer=observer, **settings)
        yield index, index.add_paths([corpus], records=True, jobs=jobs)


class Trial:
    """The queries that have both a text and a judgment. Don't change the index while it is in use.

    A relevant document that the index lacks counts as never retrieved. `plain` is by default true, so that quotes and
    stars in a collection's prose are no syntax, except for a table, whose queries are what its author would type.
    """

    def __init__(self, index: Index, judgments: Judgments, plain: bool | None = None, semantic: bool = False) -> None:
        self.index = index
        self.searcher = index.searcher
        self.plain = judgments.table is None if plain is None else plain
        self.semantic = semantic
        snapshot = self.searcher.snapshot
        self._numbers = {snapshot.ids[document]: document for document in snapshot.live_documents.tolist()}

        grades = _by_query_id(judgments)
        self.queries = {name: text for name, text in judgments.queries.items() if grades.get(name)}
        self.unjudged_queries = [name for name in judgments.queries if name not in self.queries]
        self.unknown_queries = [name for name in grades if name not in judgments.queries]
        if not self.queries:
            raise InputError("No query has a judgment.", "Check that the queries and the qrels use the same ids.")

        sources = [
            shard.home.path_of(each.name) for shard in index.shards for each in shard.generation.manifest.sources
        ]
        names = Names(list(self._numbers), snapshot.home, judgments.table, sources)
        unknown: dict[str, None] = {}
        relevant: list[dict[str, int]] = []
        for query in self.queries:
            relevant.append({})
            for written, grade in grades[query].items():
                for name, is_known in names.resolve(written):
                    if not is_known:
                        unknown[name] = None
                    if grade > relevant[-1].get(name, 0):
                        relevant[-1][name] = grade
        self.unknown_documents = list(unknown)
        self._offsets = offsets_of([len(each) for each in relevant])
        self._grades = np.array([grade for each in relevant for grade in each.values()], float)
        # The document of each relevant pair, or -1 if the index lacks it.
        self.relevant = np.array([self._numbers.get(name, -1) for each in relevant for name in each], np.intp)
        if not len(self.relevant):
            raise InputError("No document is judged relevant.", "Give the relevant ones a grade above 0.")
        if self.relevant.max() < 0:
            raise InputError(
                f"None of the relevant documents, such as {self.unknown_documents[0]!r:.80}, is in the index.",
                "Name them as `tfidf search` prints them, and check that this is the right index.",
            )

    def rankings(self, scheme: str, depth: int) -> Iterator[Ints]:
        """For each query, the numbers of the documents that `Index.search` would list."""
        index, ranker = self.index, self.searcher.bind(Plan("", ()), parse_scheme(scheme)).ranker
        if (
            self.semantic
            or index.cluster
            or index.stats == "local"
            or ranker.pool
            or not isinstance(ranker, SumOfTerms)
        ):
            return self._searched(list(self.queries.values()), scheme, depth)
        batched = self._batch.rank(ranker, depth)
        searched = self._searched([plan.text for plan in self._plans if plan.phrases], scheme, depth)
        return (next(searched if plan.phrases else batched) for plan in self._plans)

    def found(self, scheme: str, depth: int) -> Found:
        ranks = np.empty(len(self.relevant))
        rank_of = np.full(self.searcher.snapshot.row_slots + 1, np.inf)  # the last is for unknown documents
        counting = np.arange(1, depth + 1)
        for start, stop, documents in zip(self._offsets, self._offsets[1:], self.rankings(scheme, depth), strict=False):
            rank_of[documents] = counting[: len(documents)]
            ranks[start:stop] = rank_of[self.relevant[start:stop]]
            rank_of[documents] = np.inf
        return Found(
            np.arange(len(self.queries)).repeat(np.diff(self._offsets)), self._grades, ranks, len(self.queries)
        )

    @cached_property
    def _plans(self) -> list[Plan]:
        plans, options = [], Options(plain=self.plain)
        self.searcher.analyzer.tokens("\n".join(self.queries.values()))  # it remembers words, and is quicker in bulk
        for name, text in self.queries.items():
            try:
                # A plan is the same under every scheme.
                plans.append(self.searcher.context(text, "bm25", options).plan if text.strip() else Plan(text, ()))
            except QueryError as error:
                raise QueryError(f"Query {name}: {error.cause}", error.advice) from error
        return plans

    @cached_property
    def _batch(self) -> Batch:
        return Batch(self.searcher.snapshot, [plan for plan in self._plans if not plan.phrases])

    def _searched(self, texts: list[str], scheme: str, depth: int) -> Iterator[Ints]:
        documents = self.searcher.snapshot.chunk_documents
        for start in range(0, len(texts), _QUERIES_AT_ONCE):
            some = texts[start : start + _QUERIES_AT_ONCE]
            found = self.index.search_many(some, scheme, depth, plain=self.plain, semantic=self.semantic)
            if self.index.searcher is not self.searcher:
                raise InputError("The index or its files changed while it was being measured.", "Run this again.")
            yield from (documents[np.array([hit.chunk for hit in results], np.intp)] for results in found)


def _by_query_id(judgments: Judgments) -> dict[str, dict[str, int]]:
    """Early TREC topics are numbered 051 where their qrels say 51."""
    unpadded = {name.lstrip("0"): name for name in judgments.queries}
    return {
        name if name in judgments.queries else unpadded.get(name.lstrip("0"), name): grades
        for name, grades in judgments.grades.items()
    }
