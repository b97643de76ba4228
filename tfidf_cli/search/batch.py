"""Sharing a long batch of queries among processes. They map the same segments, so their rankings are ours exactly."""

import gc
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, cast

import msgpack

from tfidf_cli.analysis.analyzer import Analyzer
from tfidf_cli.errors import TfidfError
from tfidf_cli.query.options import Options
from tfidf_cli.search.collector import Ranked
from tfidf_cli.search.hits import Results
from tfidf_cli.search.search import Search
from tfidf_cli.search.searcher import QueryText, Searcher
from tfidf_cli.store.directory import Directory
from tfidf_cli.store.generation import open_segment
from tfidf_cli.store.home import Home
from tfidf_cli.store.snapshot import Leaf, Snapshot
from tfidf_cli.workers import Child, default_count, pack, serve

_SLICE_SECONDS = 0.04  # of the work that is handed out at a time
_SLICES_FOR_A_CHILD = 8  # starting one takes about three


def pinned(searcher: Searcher) -> bytes:
    """Describe a searcher to another process. Segments never change, so their names and deleted rows settle it."""
    leaves = [
        (segment.name, list(deleted), home, directory.path, list((touched or {}).items()))
        for segment, deleted, home, directory, touched in searcher.snapshot.leaves
    ]
    analyzer = searcher.analyzer
    return pack(
        (leaves, searcher.snapshot.home, analyzer.language, sorted(analyzer.stopwords), searcher.default_scheme)
    )


def reopened(pin: bytes) -> Searcher:
    """Raises OSError if a writer has deleted one of the segments since."""
    stored, home, language, stopwords, scheme = msgpack.unpackb(pin, use_list=False, unicode_errors="surrogatepass")
    leaves = [
        Leaf(open_segment(Directory(path), name), deleted, Home(*its_home), Directory(path), dict(touched))
        for name, deleted, its_home, path, touched in stored
    ]
    return Searcher(Snapshot(leaves, Home(*home)), Analyzer(language, stopwords), scheme)


def rankings(searcher: Searcher, texts: Sequence[QueryText], scheme: str | None, options: Options) -> list[Ranked]:
    return [searcher.bind(text, scheme, options).listing(options.limit) for text in texts]


def results_of(searcher: Searcher, text: QueryText, scheme: str | None, options: Options, ranked: Ranked) -> Results:
    """Make hits of a ranking, without the search that gave it."""
    return Results.of(cast(Search, _Deferred(searcher, text, scheme, options)), ranked)


class _Deferred:
    """Stands for a Search. Ids and scores need none, so the query is read only when some other detail is."""

    def __init__(self, searcher: Searcher, text: QueryText, scheme: str | None, options: Options) -> None:
        self.searcher, self.snapshot, self._arguments = searcher, searcher.snapshot, (text, scheme, options)
        self._search: Search | None = None

    def __getattr__(self, name: str) -> Any:
        self._search = self._search or self.searcher.bind(*self._arguments)
        return getattr(self._search, name)


def search_many(
    searcher: Searcher, texts: list[QueryText], scheme: str | None, options: Options, jobs: int | None
) -> list[Results]:
    """This thread works from the first query on. Children, if the rest looks long enough, work from the last back."""
    found = rankings(searcher, texts[:1], scheme, options)  # which may take long to prepare the scheme
    deadline = time.monotonic() + _SLICE_SECONDS
    while len(found) < len(texts) and time.monotonic() < deadline:
        found += rankings(searcher, [texts[len(found)]], scheme, options)
    size = len(found)
    starts = range(size, len(texts), size)
    unclaimed, answers = deque(starts), dict[int, list[Ranked]]()

    def feed(child: Child) -> None:
        with suppress(TfidfError, OSError, IndexError):
            child.ask(pack((pinned(searcher), scheme, options)))
            while True:
                start = unclaimed.pop()
                answers[start] = child.ask(pack([texts[start : start + size]]))

    children: list[tuple[Child, threading.Thread]] = []
    try:
        with suppress(OSError):
            for _ in range(min((jobs or default_count()) - 1, len(starts) // _SLICES_FOR_A_CHILD)):
                child = Child(__name__)
                (thread := threading.Thread(target=feed, args=[child], daemon=True)).start()
                children.append((child, thread))
        for start in starts:
            with suppress(ValueError):
                unclaimed.remove(start)
            # A slice that a child has claimed but not answered is done here too, so a child's failure costs nothing.
            found += answers.pop(start, []) or rankings(searcher, texts[start : start + size], scheme, options)
    finally:
        for child, thread in children:
            child.kill()
            thread.join()
            child.close()
    # All of these objects are kept, so looking for garbage among them, again and again, would find none.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return [results_of(searcher, text, scheme, options, each) for text, each in zip(texts, found, strict=True)]
    finally:
        if was_collecting:
            gc.enable()


def _set_up(pin: bytes, scheme: str | None, options: Any) -> Callable[..., object]:
    gc.enable()  # a Search and its parts refer to each other
    searcher = reopened(pin)
    return lambda texts: rankings(searcher, texts, scheme, Options(*options))


if __name__ == "__main__":
    serve(_set_up)
