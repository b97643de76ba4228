"""`tfidf compare`."""

from typing import TYPE_CHECKING

import click

from tfidf_cli.cli.main import DONE, NO_MATCH
from tfidf_cli.cli.opening import Opener, ranks_index
from tfidf_cli.cli.options import Sectioned, filter_options, json_option, limit_option, query_argument, schemes_option
from tfidf_cli.render.compare import comparison_json, comparison_lines
from tfidf_cli.render.hits import query_notes
from tfidf_cli.render.terminal import output_width, print_lines
from tfidf_cli.render.text import note, print_json

if TYPE_CHECKING:
    from tfidf_cli.query.options import Filters


@click.command(cls=Sectioned)
@query_argument
@schemes_option
@limit_option(10)
@filter_options
@json_option
@ranks_index
def command(
    query: str, schemes: tuple[str, ...], limit: int, filters: "Filters", as_json: bool, open_index: Opener
) -> int:
    """Rank one query under several schemes, side by side, with each document's move from the first.

    One scheme alone is set against the index's default. With none, that is set against bm25 and lnc.ltc.
    """
    rankings = open_index().compare(query, schemes, limit, **filters)
    for message in dict.fromkeys(message for ranking in rankings for message in query_notes(ranking.results)):
        note(message)
    matched = any(ranking.placed for ranking in rankings)
    if as_json:
        print_json(comparison_json(rankings))
    elif matched:
        print_lines(comparison_lines(rankings, output_width()))
    return DONE if matched else NO_MATCH
