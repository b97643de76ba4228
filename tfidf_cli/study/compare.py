"""One query's rankings under several schemes, with how far each document moved from the first."""

from collections.abc import Sequence
from typing import NamedTuple

from tfidf_cli.query.options import Options
from tfidf_cli.scoring.scheme import parse_scheme
from tfidf_cli.search.hits import Hit, Results
from tfidf_cli.search.searcher import QueryText, Searcher

DEPTH = 1000  # how far down the first ranking a document is looked for


class Placed(NamedTuple):
    hit: Hit
    first_rank: int | None  # under the first scheme; None if that doesn't have it within DEPTH

    @property
    def move(self) -> int | None:
        """Places gained."""
        return None if self.first_rank is None else self.first_rank - self.hit.rank


class Ranking(NamedTuple):
    results: Results
    placed: list[Placed]
    in_common: int  # documents that the first scheme lists too

    @property
    def scheme(self) -> str:
        return self.results.scheme


def compare(searcher: Searcher, query: QueryText, schemes: Sequence[str], options: Options) -> list[Ranking]:
    names = [parse_scheme(name).name for name in schemes]
    if len(names) < 2:
        schemes = list(dict.fromkeys([searcher.default_scheme, *(names or ["bm25", "lnc.ltc"])]))
    rankings = [searcher.search(query, scheme, options) for scheme in schemes]
    first_in_depth = searcher.results(rankings[0].search, DEPTH)
    first_ranks = {hit.id: hit.rank for hit in [*reversed(first_in_depth), *reversed(rankings[0])]}
    listed_first = {hit.id for hit in rankings[0]}
    return [
        Ranking(
            results,
            [Placed(hit, first_ranks.get(hit.id)) for hit in results],
            len(listed_first.intersection(hit.id for hit in results)),
        )
        for results in rankings
    ]
