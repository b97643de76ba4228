"""Running many queries on several cores. Child processes map the same segments, so their answers are ours exactly."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.children import Child, default_count, pack, serve
from tfidf_cli.errors import TfidfError
from tfidf_cli.ranking.plan import Options, Phrase, Plan, QueryTerm
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.search.hits import Hit, Results
from tfidf_cli.search.searcher import Searcher
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.home import Home
from tfidf_cli.store.segment import Segment
from tfidf_cli.store.snapshot import Member, Snapshot

_SLICE = 64  # queries
_SAMPLE_SECONDS = 0.05
_SECONDS_FOR_A_CHILD = 0.5  # of work left; starting one takes a good part of that


def search_many(
    searcher: Searcher, queries: list[str], scheme: str | None, options: Options, jobs: int | None
) -> list[Results]:
    """This thread works from the first query on. Children, if the rest looks long enough, work from the last back."""
    scheme = scheme or searcher.default_scheme
    unclaimed = deque(range(0, len(queries), _SLICE))
    answers: dict[int, Any] = {}
    children: list[tuple[Child, threading.Thread]] = []
    found: list[Results] = []
    started, is_decided = time.monotonic(), False
    try:
        for start in range(0, len(queries), _SLICE):
            if start in answers:
                found += [_results(searcher, scheme, *answer) for answer in answers.pop(start)]
                continue
            # A slice that a child has claimed but not answered is done here too, so a child's failure costs nothing.
            with suppress(ValueError):
                unclaimed.remove(start)
            found += searcher.search_many(queries[start : start + _SLICE], scheme, options)
            if not is_decided and (elapsed := time.monotonic() - started) > _SAMPLE_SECONDS:
                is_decided, left = True, elapsed * (len(queries) / len(found) - 1)
                for _ in range(min((jobs or default_count()) - 1, int(left / _SECONDS_FOR_A_CHILD))):
                    child = Child("tfidf_cli.search.parallel")
                    work = (child, _greeting(searcher, scheme, options), queries, unclaimed, answers)
                    children.append((child, threading.Thread(target=_feed, args=work, daemon=True)))
                    children[-1][1].start()
    finally:
        for child, thread in children:
            child.kill()
            thread.join()
            child.close()
    return found


def _feed(child: Child, greeting: bytes, queries: list[str], unclaimed: deque[int], answers: dict[int, Any]) -> None:
    with suppress(TfidfError, OSError, IndexError):
        child.ask(greeting)
        while True:
            start = unclaimed.pop()
            answers[start] = child.ask(pack([queries[start : start + _SLICE]]))


def _greeting(searcher: Searcher, scheme: str, options: Options) -> bytes:
    snapshot, analyzer = searcher.snapshot, searcher.analyzer
    members = [(each.segment.name, each.deleted.tolist(), each.home, each.directory.path) for each in snapshot.members]
    return pack((members, snapshot.home, analyzer.language, list(analyzer.stopwords), scheme, options))


def _results(searcher: Searcher, scheme: str, plan: Any, ranked: Any) -> Results:
    text, terms, phrases, *rest = plan
    rebuilt = Plan(text, tuple(QueryTerm(*term) for term in terms), tuple(Phrase(*each) for each in phrases), *rest)
    context = searcher.bind(rebuilt, parse_scheme(scheme))
    results = Results(Hit(context, rank, *hit) for rank, hit in enumerate(ranked, 1))
    results.context = context
    return results


def _set_up(
    stored: Any, home: Any, language: str | None, stopwords: Any, scheme: str, given: Any
) -> Callable[..., object]:
    members = [
        Member(Segment(Directory(path), name), np.array(deleted, np.intp), Home(*its_home), Directory(path))
        for name, deleted, its_home, path in stored
    ]
    searcher, options = Searcher(Snapshot(members, Home(*home)), Analyzer(language, stopwords), scheme), Options(*given)

    def answer(queries: list[str]) -> object:
        found = searcher.search_many(queries, scheme, options)
        return [(each.context.plan, [(hit.score, hit.chunk, hit.rescored) for hit in each]) for each in found]

    return answer


if __name__ == "__main__":
    serve(_set_up)
