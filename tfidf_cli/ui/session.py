"""What the screen asks of the index. These calls may be slow, so the screen makes them in other threads."""

from collections.abc import Callable
from typing import NamedTuple

from tfidf_cli.api.index import Index
from tfidf_cli.api.searching import Filters
from tfidf_cli.render.hits import query_notes
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.search.hits import Results
from tfidf_cli.study.compare import DEPTH, Placed, side_by_side

LIMIT = 50
_SCHEMES = ("blend", "bm25", "lnc.ltc", "ltc.ltc", "Lnu.ltc")


class Listing(NamedTuple):
    placed: list[Placed]
    notes: list[str]
    moved_from: str | None  # the scheme that `placed` is set against


class Session:
    def __init__(self, index: Index, scheme: str | None, filters: Filters, follow: Callable[[], object]) -> None:
        """`follow` is called every so often, to keep the index up with the disk."""
        self.index, self._filters, self._follow = index, filters, follow
        first = scheme or index.searcher.default_scheme
        self.schemes = list(dict.fromkeys(parse_scheme(name).name for name in (first, *_SCHEMES)))

    def follow_disk(self) -> bool:
        """Returns whether results may have changed."""
        before = self.index.searcher
        self._follow()
        return self.index.searcher is not before

    def listing(self, query: str, scheme: str, moved_from: str | None) -> Listing:
        if not query.strip():
            return Listing([], [], None)
        results = self._as_typed(query, scheme)
        if moved_from is None:
            return Listing([Placed(hit, None) for hit in results], query_notes(results), None)
        earlier = self.index.search(results.query, moved_from, DEPTH, **self._filters)
        return Listing(side_by_side([earlier, results], earlier)[1].placed, query_notes(results), moved_from)

    def _as_typed(self, query: str, scheme: str) -> Results:
        """A last word that the index lacks is more likely unfinished than misspelt, so it is tried as a prefix."""
        results = self.index.search(query, scheme, LIMIT, **self._filters)
        doubtful = (*results.unknown_terms, *results.corrections)
        if query[-1].isalnum() and not self._filters.get("plain") and query.lower().endswith(doubtful):
            completed = self.index.search(f"{query}*", scheme, LIMIT, **self._filters)
            if completed and len(completed.unknown_terms) + len(completed.corrections) < len(doubtful):
                return completed
        return results
