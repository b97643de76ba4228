"""`tfidf explain`."""

from typing import TYPE_CHECKING

import click

from tfidf_cli.cli.opening import Opener, ranks_index
from tfidf_cli.cli.options import (
    Sectioned,
    complete_path,
    doc_argument,
    filter_options,
    json_option,
    limit_option,
    per_document_option,
    query_argument,
    scheme_option,
)
from tfidf_cli.errors import InputError
from tfidf_cli.render.explanation import explanation_lines, profile_lines, versus_lines
from tfidf_cli.render.hits import name_of, query_notes
from tfidf_cli.render.json_forms import explanation_json, profile_json, versus_json
from tfidf_cli.render.names import as_indexed
from tfidf_cli.render.shards import Shards, shard_lines, shards_json
from tfidf_cli.render.terminal import output_width, print_lines
from tfidf_cli.render.text import note, print_json

if TYPE_CHECKING:
    from tfidf_cli.index import Index
    from tfidf_cli.query.options import Filters
    from tfidf_cli.scoring.explanation import TermScore
    from tfidf_cli.search.explain import Explanation
    from tfidf_cli.search.hits import Hit
    from tfidf_cli.search.versus import Versus


@click.command(cls=Sectioned)
@doc_argument
@query_argument
@click.option("--vs", "other", metavar="DOC", shell_complete=complete_path, help="Say why one outranks the other.")
@scheme_option
@limit_option(20, "terms, without a query")
@per_document_option
@filter_options
@json_option
@ranks_index
def command(
    doc: str,
    query: str | None,
    other: str | None,
    scheme: str | None,
    limit: int,
    per_document: int,
    filters: "Filters",
    as_json: bool,
    open_index: Opener,
) -> None:
    """Show a document's heaviest terms, or its rank and score for a query.

    DOC is a path, PATH:LINE for the chunk at that line, or a record's id. With a query, give the scheme and options
    that the search had.

    \b
    Examples:
      tfidf explain docs/auth.md -s ltc.ltc
      tfidf explain docs/auth.md authentication timeout
      tfidf explain docs/auth.md timeout --vs docs/faq.md
    """
    if query is None and "match" in filters:
        query = ""
    if query is None and other is not None:
        raise InputError("--vs compares two documents for a query.", "Add one: tfidf explain DOC QUERY --vs OTHER")
    if query is None and (per_document > 1 or filters):
        raise InputError("Those options belong to a query, and none was given.", "Add one: tfidf explain DOC QUERY")
    filters = filters | {"per_document": per_document}
    index, width = open_index(), output_width()
    doc, other = as_indexed(index, doc), other and as_indexed(index, other)
    if query is None:
        profile = index.explain(doc, None, scheme, limit)
        shards = _shards(index, [term.score for term in profile.terms])
        report, lines = profile_json(profile), profile_lines(profile, name_of(index.find_hit(doc)), width)
    else:
        first = index.explain(doc, query, scheme, **filters)
        shards = _shards(index, first.terms, first.hit)
        if other is None:
            report, lines = explanation_json(first), explanation_lines(first, width)
        else:
            compared = _compared(first, index.explain(other, query, scheme, **filters))
            report, lines = versus_json(compared), versus_lines(compared, width)
    if as_json:
        print_json(report | shards_json(shards))
    else:
        print_lines(lines + shard_lines(shards, width))


def _shards(index: "Index", terms: "list[TermScore]", hit: "Hit | None" = None) -> Shards:
    words = {term.stem: term.term for term in terms if term.stem}
    return Shards(index.shard_counts(words, hit), index.stats, words)


def _compared(first: "Explanation", second: "Explanation") -> "Versus":
    from tfidf_cli.search.versus import versus

    def name(each: "Explanation") -> str:
        return name_of(each.hit) + f":{each.hit.line}" * (first.id == second.id)

    for message in query_notes(first.results):
        note(message)
    return versus(first, second, name)
