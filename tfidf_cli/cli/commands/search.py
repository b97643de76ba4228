"""`tfidf search`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, wraps
from typing import TYPE_CHECKING, Any

import click

from tfidf_cli.cli.main import DONE, NO_MATCH
from tfidf_cli.cli.opening import Opener, ranks_index
from tfidf_cli.cli.options import (
    Command,
    complete_path,
    filter_options,
    limit_option,
    per_document_option,
    query_argument,
    scheme_option,
    stacked,
)
from tfidf_cli.cli.progress import omissions
from tfidf_cli.errors import InputError, QueryError, TfidfError
from tfidf_cli.render.hits import query_notes
from tfidf_cli.render.search_forms import FORMS, Answer, write_for_people
from tfidf_cli.render.text import note

if TYPE_CHECKING:
    from tfidf_cli.api.index import Index
    from tfidf_cli.api.searching import Filters

_QUERIES_AT_ONCE = 256
_NOTED_QUERIES = 10
_NARROWING = {"require_all": "--all", "exclude": "--not", "globs": "--glob", "since": "--since"}


def _form_options(function: Command) -> Command:
    """Gives the command `write`, the writer of the form that was asked for."""
    forms = {f"form_{position}": form for position, form in enumerate(FORMS)}

    @stacked(*(click.option(*form.flags, name, is_flag=True, help=form.help) for name, form in forms.items()))
    @wraps(function)
    def command(**given: Any) -> Any:
        named = [form for name, form in forms.items() if given.pop(name)]
        chosen = [form for form in named if all(other.implies not in form.flags for other in named)]
        if len(chosen) > 1:
            raise InputError(f"{chosen[0].flags[0]} and {chosen[1].flags[0]} are both output forms.", "Give just one.")
        return function(write=chosen[0].write if chosen else write_for_people, **given)

    return command


@click.command()
@query_argument
@scheme_option
@limit_option(10)
@per_document_option
@filter_options
@_form_options
@click.option(
    "--queries",
    metavar="FILE",
    shell_complete=complete_path,
    help="Run every query in a file: JSON Lines, id<TAB>text, or one a line.",
)
@ranks_index
def command(
    query: str | None,
    scheme: str | None,
    limit: int,
    per_document: int,
    filters: "Filters",
    write: Callable[[Iterable[Answer]], None],
    queries: str | None,
    open_index: Opener,
) -> int:
    """List the best matches, each with its score term by term.

    Any text is a query, and its words are ranked by OR. The only syntax is "a phrase", which must occur, and prefix*.

    \b
    Examples:
      tfidf search authentication timeout
      tfidf search '"connection refused" retr*' -g '*.md'
      tfidf search -s lnc.ltc -- --force-with-lease
    """
    filters = filters | {"per_document": per_document}
    if queries is not None:
        if query is not None:
            raise InputError("Both a query and --queries were given.", "Give just one.")
        from tfidf_cli.sources.queries import read_queries

        run = _Run(read_queries(queries))
        index = open_index()
        caveats = partial(_caveats, index, open_index.refresh)
        write(answer._replace(caveats=caveats) for answer in run.answers(index, scheme, limit, filters))
        return DONE if run.has_hits else _no_match(index)
    if not query or query.isspace():
        raise QueryError("The query is empty.", "Give some words to look for, as in: tfidf search login timeout")
    index = open_index()
    results = index.search(query, scheme, limit, **filters)
    for message in query_notes(results):
        note(message)
    write([Answer(None, query, results, partial(_caveats, index, open_index.refresh))])
    if not results and index.is_complete:
        note(_why_nothing(index, bool(results.context.plan.terms), bool(results.context.plan.phrases), filters))
    return DONE if results else _no_match(index)


def _caveats(index: "Index", was_refreshed: bool) -> tuple[bool, list[str]]:
    return not index.is_complete, omissions(index.last_refresh) if was_refreshed else []


def _no_match(index: "Index") -> int:
    if not index.is_complete:
        raise TfidfError(
            "Nothing matched, but some new or changed files were not searched.",
            "Try again when the index can be written.",
        )
    return NO_MATCH


def _why_nothing(index: "Index", has_terms: bool, has_phrases: bool, filters: "Filters") -> str:
    if not index.searcher.statistics.chunk_count:
        return "The index is empty. Add some text with `tfidf index PATH`."
    narrowing = [flag for name, flag in _NARROWING.items() if filters.get(name)] + ["the quotes"] * has_phrases
    return f"No matches. Try without {' or '.join(narrowing)}." if narrowing and has_terms else "No matches."


class _Run:
    """The queries of a file, answered a batch at a time so that memory stays bounded and output starts early."""

    def __init__(self, queries: list[tuple[str, str]]) -> None:
        self._queries = queries
        self.has_hits = False

    def answers(self, index: "Index", scheme: str | None, limit: int, filters: "Filters") -> Iterator[Answer]:
        noted = 0
        for start in range(0, len(self._queries), _QUERIES_AT_ONCE):
            batch = self._queries[start : start + _QUERIES_AT_ONCE]
            found = index.search_many([text for _, text in batch], scheme, limit, **filters)
            for (query_id, text), results in zip(batch, found, strict=True):
                self.has_hits |= bool(results)
                if notes := query_notes(results) + ["No matches."] * (not results):
                    noted += 1
                    if noted <= _NOTED_QUERIES:
                        note(f"Query {query_id}: {' '.join(notes)}")
                yield Answer(query_id, text, results)
        if noted > _NOTED_QUERIES:
            note(f"--json has the notes on {noted - _NOTED_QUERIES:,} more of the queries.")
