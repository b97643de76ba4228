"""Studying a corpus and its schemes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from tfidf_cli.api.arguments import PathLike
from tfidf_cli.api.searching import Filters, Searching
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.store.blame import blames_damage

if TYPE_CHECKING:
    from tfidf_cli.study.compare import Ranking
    from tfidf_cli.study.duplicates import Duplicates
    from tfidf_cli.study.matrix import Matrix
    from tfidf_cli.study.similar import Neighbour
    from tfidf_cli.study.terms import Terms


class Workbench(Searching):
    @blames_damage
    def similar(self, doc: PathLike, scheme: str | None = None, limit: int = 10) -> "list[Neighbour]":
        """The other documents with the highest cosine to this one, or to the chunk at `PATH:LINE`.

        `scheme` is a SMART triple, `ltc` by default. Of a pair such as `lnc.ltc`, `doc` takes the query's letters.
        """
        from tfidf_cli.study.similar import similar

        return similar(*self.locate(doc), scheme, limit)

    @blames_damage
    def near_duplicates(
        self, threshold: float = 0.9, scheme: str | None = None, limit: int | None = None
    ) -> "Duplicates":
        """Every pair of documents whose cosine is at least `threshold`, or the closest `limit` of them."""
        from tfidf_cli.study.duplicates import near_duplicates

        return near_duplicates(self.searcher, threshold, scheme, limit)

    @blames_damage
    def terms(self, text: str | None = None, scheme: str | None = None, limit: int = 20) -> "Terms":
        """The terms of a text, or the corpus's `limit` top terms. idf is log10(N / df), or else that of `scheme`."""
        from tfidf_cli.study.terms import terms

        return terms(self.searcher, text, scheme, limit)

    @blames_damage
    def compare(
        self, query: str, schemes: str | Sequence[str] = (), limit: int = 10, **filters: Unpack[Filters]
    ) -> "list[Ranking]":
        """The query under each scheme. One alone is set against the default; none, against bm25 and lnc.ltc."""
        from tfidf_cli.study.compare import DEPTH, side_by_side

        names = [parse_scheme(name).name for name in ([schemes] if isinstance(schemes, str) else schemes)]
        if len(names) < 2:
            schemes = list(dict.fromkeys([self.searcher.default_scheme, *(names or ["bm25", "lnc.ltc"])]))
        rankings = [self.search(query, scheme, limit, **filters) for scheme in schemes]
        return side_by_side(rankings, self.search(query, schemes[0], DEPTH, **filters))

    @blames_damage
    def matrix(self, scheme: str = "ltc") -> "Matrix":
        """The chunks' weights under a SMART triple or bm25, with the vocabulary and ids. Needs the extra `matrix`."""
        from tfidf_cli.study.matrix import matrix

        return matrix(self.searcher, scheme)
