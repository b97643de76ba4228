"""Judged queries bound to an index, ready to be ranked under any scheme, and to be set against anyone's run."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import compress, count
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from tfidf_cli.errors import InputError, QueryError
from tfidf_cli.evaluation.judgments import Judgments
from tfidf_cli.evaluation.measures import Measure
from tfidf_cli.evaluation.names import Names
from tfidf_cli.evaluation.runs import Run
from tfidf_cli.index import Index
from tfidf_cli.query.options import Options
from tfidf_cli.query.query import Query
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.sources.queries import LineNumber
from tfidf_cli.sync.report import Observer, Report

Progress = Callable[[int, int], None]  # is told how many steps are done, and of how many

_Value = TypeVar("_Value")
_QUERIES_AT_ONCE = 50  # they share a cluster's round trips, but their hits are all held
_FEW, _SHALLOW = 3, 20  # so few relevant documents are often among so many results, which cost far less to rank


@contextmanager
def temporary_index(
    corpus: str | Iterable[str], observer: Observer | None = None, jobs: int | None = None, **settings: Any
) -> Iterator[tuple[Index, Report]]:
    """An index of records files, with the settings of `Index.create`. Nothing is written beside the files."""
    with TemporaryDirectory(prefix="tfidf-", ignore_cleanup_errors=True) as folder:
        index = Index.create(os.path.join(folder, ".tfidf"), observer=observer, **settings)
        yield index, index.add_paths(corpus, records=True, jobs=jobs)


class Trial:
    """The queries that have both a text and a judgment. Runs need no index. Don't change one while it is in use.

    A relevant document that the index lacks counts as never retrieved. A collection's queries are `plain`, so that
    quotes and stars in their prose are no syntax, and as in BEIR a hit with its query's own id is left out. A table's
    queries are what its author would type, and have no ids of their own.
    """

    def __init__(
        self,
        index: Index | None,
        judgments: Judgments,
        plain: bool | None = None,
        semantic: bool = False,
        keep_own_id: bool = False,
    ) -> None:
        self.index = index
        self.plain = judgments.table is None if plain is None else plain
        self.semantic = semantic
        self._keeps_own_id = keep_own_id or judgments.table is not None
        self._parsed: dict[bool, dict[str, Query]] = {}  # by whether the scheme searches names

        grades = _by_query_id(judgments.grades, judgments.queries)
        self.queries = {name: text for name, text in judgments.queries.items() if grades.get(name)}
        self.unjudged_queries = [name for name in judgments.queries if name not in self.queries]
        self.unknown_queries = [name for name in grades if name not in judgments.queries]
        if not self.queries:
            raise InputError("No query has a judgment.", "Check that the queries and the qrels use the same ids.")

        self.documents: dict[str, int] = {}  # the index's, by id
        if index:
            snapshot = self.searcher.snapshot
            self.documents = {
                snapshot.id_of(row): row for row in compress(count(), snapshot.numbering.live_documents())
            }
            sources = [
                shard.home.path_of(each.name) for shard in index.shards for each in shard.generation.manifest.sources
            ]
            self._names = Names(self.documents, snapshot.home, judgments.table, sources)
        else:
            self._names = Names((name for each in grades.values() for name in each), None, None)
        unknown: dict[str, None] = {}
        self.relevant: dict[str, dict[str, int]] = {query: {} for query in self.queries}  # grades above 0
        for query, relevant in self.relevant.items():
            for written, grade in grades[query].items():
                for name, is_known in self._names.resolve(written):
                    if not is_known:
                        unknown[name] = None
                    if grade > relevant.get(name, 0):
                        relevant[name] = grade
        self.unknown_documents = list(unknown)
        if not any(self.relevant.values()):
            raise InputError("No document is judged relevant.", "Give the relevant ones a grade above 0.")
        if all(name in unknown for each in self.relevant.values() for name in each):
            raise InputError(
                f"None of the relevant documents, such as {self.unknown_documents[0]!r:.80}, is in the index.",
                "Name them as `tfidf search` prints them, and check that this is the right index.",
            )

    @cached_property
    def searcher(self) -> Searcher:
        if self.index is None:
            raise InputError("A scheme needs an index to rank.", "Give the trial one, or judge only runs.")
        return self.index.searcher

    @property
    def default_scheme(self) -> str:
        return self.searcher.default_scheme

    def leaves_out_own(self, query: str) -> bool:
        return not (self._keeps_own_id or isinstance(query, LineNumber))

    def rankings(self, system: str | Run, depth: int) -> Iterator[list[str]]:
        """For each query, the ids of the documents that `Index.search` lists under a scheme, or that a run does."""
        return self._rankings(system, depth, list(self.queries), False)

    def measured(
        self, system: str | Run, measures: Sequence[Measure], queries: Sequence[str] | None = None
    ) -> dict[str, list[float]]:
        """By the name of each measure, its value for each query, or for those with these ids."""
        depth, judged = max(measure.depth for measure in measures), []
        queries = list(self.queries) if queries is None else queries
        for query, ranking in zip(queries, self._rankings(system, depth, queries, True), strict=True):
            relevant = self.relevant[query]
            ranks = compress(count(1), map(relevant.__contains__, ranking))
            judged.append(([(rank, relevant[ranking[rank - 1]]) for rank in ranks], list(relevant.values())))
        return {measure.name: [measure.of(*each) for each in judged] for measure in measures}

    def missing_from(self, run: Run) -> list[str]:
        """The judged queries for which a run has no results. They count as 0."""
        rankings = _by_query_id(run.rankings, self.queries)
        return [query for query in self.queries if not rankings.get(query)]

    def _rankings(self, system: str | Run, depth: int, queries: Sequence[str], may_stop: bool) -> Iterator[list[str]]:
        """With `may_stop`, a ranking can end anywhere after its last relevant document."""
        if isinstance(system, Run):
            listed = self._listed(system, queries)
        else:
            listed = self._searched(system, depth + 1, queries, may_stop)
        for query, ranking in zip(queries, listed, strict=True):
            if query in ranking and self.leaves_out_own(query):
                ranking.remove(query)
            del ranking[depth:]
            yield ranking

    def _listed(self, run: Run, queries: Sequence[str]) -> Iterator[list[str]]:
        if len(self.missing_from(run)) == len(self.queries):
            advice = f"Check that it uses their ids, such as {next(iter(self.queries))!r:.80}."
            raise InputError(f"{run.name} has no results for any judged query.", advice)
        rankings = _by_query_id(run.rankings, self.queries)
        for query in queries:
            yield list(dict.fromkeys([self._names.find(name) or name for name in rankings.get(query, ())]))

    def _searched(self, scheme: str, depth: int, queries: Sequence[str], may_stop: bool) -> Iterator[list[str]]:
        searcher, index, texts = self.searcher, self.index, [self.queries[query] for query in queries]
        if index and (self.semantic or index.cluster or index.stats == "local"):
            for start in range(0, len(texts), _QUERIES_AT_ONCE):
                some = texts[start : start + _QUERIES_AT_ONCE]
                found = index.search_many(some, scheme, depth, plain=self.plain, semantic=self.semantic)
                if index.searcher is not searcher:
                    raise InputError("The index or its files changed while it was being measured.", "Run this again.")
                yield from ([hit.id for hit in results] for results in found)
            return
        ids, options = self._ids_by_chunk, Options(depth, plain=self.plain)
        parsed = self.parsed(scheme)
        for query in queries:
            search, relevant = searcher.bind(parsed[query], scheme, options), self.relevant[query].keys()
            for limit in (_SHALLOW, depth) if may_stop and len(relevant) <= _FEW and depth > _SHALLOW else (depth,):
                ranking = [ids[chunk] for _, chunk in search.ranking(limit, 1)]
                if limit == depth or relevant <= set(ranking):
                    break
            yield ranking

    def parsed(self, name: str) -> dict[str, Query]:
        """The queries as a scheme reads them. They are parsed once for all the schemes that read them alike."""
        scheme, options = parse_scheme(name), Options(plain=self.plain)
        if (kind := self.searcher.ranker(scheme).searches_names) not in self._parsed:
            parsed = {}
            for query, text in self.queries.items():
                try:
                    parsed[query] = self.searcher.parse(text if text.strip() else ".", scheme, options)
                except QueryError as error:
                    raise QueryError(f"Query {query}: {error.cause}", error.advice) from error
            self._parsed[kind] = parsed
        return self._parsed[kind]

    @cached_property
    def _ids_by_chunk(self) -> list[str]:
        snapshot = self.searcher.snapshot
        ids = {document: name for name, document in self.documents.items()}
        documents = memoryview(snapshot.numbering.documents)
        return [ids.get(documents[row], "") for row in memoryview(snapshot.numbering.rows)]


def _by_query_id(values: Mapping[str, _Value], queries: Mapping[str, str]) -> dict[str, _Value]:
    """Early TREC topics are numbered 051 where their qrels say 51."""
    unpadded = {name.lstrip("0"): name for name in queries}
    return {name if name in queries else unpadded.get(name.lstrip("0"), name): each for name, each in values.items()}
