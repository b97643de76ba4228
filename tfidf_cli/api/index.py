"""The class that users import."""

from typing import TYPE_CHECKING, Unpack, cast, overload

from tfidf_cli.api.arguments import PathLike
from tfidf_cli.api.folder import home_at
from tfidf_cli.api.searching import Filters, Searching
from tfidf_cli.api.status import Describing
from tfidf_cli.api.workbench import Workbench
from tfidf_cli.api.writing import Writing
from tfidf_cli.indexing.local import LocalIndex
from tfidf_cli.indexing.report import Observer
from tfidf_cli.store.home import FOLDER

if TYPE_CHECKING:
    from tfidf_cli.api.shares import SharedSearcher
    from tfidf_cli.indexing.check import Checked
    from tfidf_cli.search.explain import Explanation, Profile


class Index(Workbench, Searching, Writing, Describing):
    """An index on disk, or several searched as one. It never prints or exits, and raises only `TfidfError`s."""

    @overload
    def explain(self, doc: PathLike, query: None = None, scheme: str | None = None, limit: int = 20) -> "Profile": ...
    @overload
    def explain(
        self, doc: PathLike, query: str, scheme: str | None = None, limit: int = 20, **filters: Unpack[Filters]
    ) -> "Explanation": ...
    def explain(
        self,
        doc: PathLike,
        query: str | None = None,
        scheme: str | None = None,
        limit: int = 20,
        **filters: Unpack[Filters],
    ) -> "Profile | Explanation":
        """With a query, the document's rank and the arithmetic of its score. Without, its `limit` heaviest terms."""
        is_local = self.stats == "local" and len(self.shards) > 1
        if query is None:
            if not is_local:
                return super().explain(doc, None, scheme, limit)
            from tfidf_cli.search.explain import explain_weights

            searcher, target = self.locate(doc)
            shares = cast("SharedSearcher", searcher).shares
            shard = shares.shard_of_row(target.document)
            own = target._replace(document=target.document - shares.row_bases[shard])
            return explain_weights(shares.alone[shard], own, scheme, limit)
        explanation = super().explain(doc, query, scheme, limit, **filters)
        if not is_local:
            return explanation
        shares, hit = self._shared().shares, explanation.hit
        context = shares.by_itself(shares.shard_of(hit.chunk), hit.context.plan, hit.context.scheme)
        # The other notes set a term's df against the N of the whole.
        return explanation._replace(constants=context.ranker.constants(), notes=explanation.results.notes)

    @classmethod
    def check(
        cls, path: PathLike = FOLDER, *, repair: bool = False, found: bool = False, observer: Observer | None = None
    ) -> "Checked":
        """Verify every file of an index, even one too damaged to open. `repair` reads damaged parts from the sources.

        `found` says that the path was not named by the user, as with `Index.find`.
        """
        from tfidf_cli.api.checking import check_folder

        home = home_at(path, found)
        checked = check_folder(home, repair, observer or Observer())
        if not checked.repaired:
            return checked
        index = cls([LocalIndex(home)], home, observer)
        missing = index.add_paths().missing
        return checked._replace(
            lost=checked.lost + [f"anything damaged from {source}, until it is back" for source in missing]
        )
