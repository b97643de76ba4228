"""`tfidf search`."""

from typing import TYPE_CHECKING

import click

from tfidf_cli.cli.main import DONE, NO_MATCH
from tfidf_cli.cli.opening import Opener, reads_index
from tfidf_cli.cli.options import filter_options, json_option, limit_option, scheme_option
from tfidf_cli.render.json_forms import results_json
from tfidf_cli.render.text import note, print_json, visible

if TYPE_CHECKING:
    from tfidf_cli.api.searching import Filters


@click.command()
@click.argument("words", nargs=-1, metavar="QUERY...")
@scheme_option
@limit_option(10)
@click.option("--per-document", type=click.IntRange(1), default=1, metavar="N", help="List up to N chunks of each.")
@filter_options
@json_option
@reads_index
def command(
    words: tuple[str, ...],
    scheme: str | None,
    limit: int,
    per_document: int,
    filters: "Filters",
    as_json: bool,
    open_index: Opener,
) -> int:
    """List the best matches, each with its score term by term."""
    results = open_index().search(" ".join(words), scheme, limit, **filters | {"per_document": per_document})
    for message in results.notes:
        note(message)
    if as_json:
        print_json(results_json(results))
    else:
        for hit in results:
            print(visible(f"{hit.rank}. {hit.path or hit.id}:{hit.line} {hit.score:.3f} {hit.snippet}"))
    return DONE if results else NO_MATCH
