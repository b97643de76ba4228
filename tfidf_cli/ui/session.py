"""What the screen asks of the index. These calls may be slow, so the screen makes them in other threads."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from tfidf_cli.analysis import roles
from tfidf_cli.index import Index
from tfidf_cli.query.options import make_options
from tfidf_cli.render.hits import query_notes
from tfidf_cli.render.text import counted
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.search.hits import Results
from tfidf_cli.study.compare import Placed

if TYPE_CHECKING:
    from tfidf_cli.query.options import Filters

LIMIT = 50
ROLES = (None, "code", "docs", "tests")
_ORDERS = ("date", "path")
_SCHEMES = ("blend", "bm25", "lnc.ltc", "ltc.ltc", "Lnu.ltc")


class Request(NamedTuple):
    query: str
    scheme: str
    moved_from: str | None = None  # the scheme that the ranks are set against
    role: str | None = None


class Listing(NamedTuple):
    placed: list[Placed]
    notes: list[str]
    total: str  # in words, or "" if nothing was asked


class Session:
    def __init__(self, index: Index, scheme: str | None, filters: "Filters", follow: Callable[[], object]) -> None:
        """`follow` is called every so often, to keep the index up with the disk."""
        self.index, self._filters, self._follow = index, filters, follow
        first = scheme or index.searcher.default_scheme
        self.schemes = list(dict.fromkeys(parse_scheme(name).name for name in (first, *_SCHEMES)))

    def follow_disk(self) -> bool:
        """Returns whether results may have changed."""
        before = self.index.searcher
        self._follow()
        return self.index.searcher is not before

    def listing(self, request: Request) -> Listing:
        """With no query, a filter lists its documents by date."""
        filters = self._filters | self._only(request.role)
        if not (request.query.strip() or make_options(LIMIT, filters).narrows or filters.get("sort") in _ORDERS):
            return Listing([], [], "")
        results = self._as_typed(request.query, request.scheme, filters)
        placed = [Placed(hit, None) for hit in results]
        if request.moved_from:
            placed = self.index.compare(results.query, [request.moved_from, request.scheme], LIMIT, **filters)[1].placed
        count, is_over = results.quick_total()
        return Listing(placed, query_notes(results), counted(count, "document", is_over))

    def _only(self, role: str | None) -> "Filters":
        """Any one of several types will do, so beside the user's own types a role is chosen by excluding the rest."""
        given = make_options(LIMIT, self._filters)
        if role and given.types:
            return {"exclude_types": [*given.exclude_types, *(other for other in roles.ROLES if other != role)]}
        return {"types": role} if role else {}

    def _as_typed(self, query: str, scheme: str, filters: "Filters") -> Results:
        """A last word that no text has is more likely unfinished than misspelt, so it is tried as a prefix."""
        results = self.index.search(query, scheme, LIMIT, **filters)
        only_in_names = [term.term for hit in results[:1] for term in hit.breakdown if term.stem and not term.df]
        doubtful = [word.lower() for word in (*results.unknown_terms, *results.corrections, *only_in_names)]
        if query[-1:].isalnum() and not filters.get("plain") and query.lower().endswith(tuple(doubtful)):
            completed = self.index.search(f"{query}*", scheme, LIMIT, **filters)
            if completed and not any(word.endswith("*") for word in completed.unknown_terms):
                return completed
        return results
