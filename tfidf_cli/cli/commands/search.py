"""`tfidf search`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from tfidf_cli.cli.main import DONE, NO_MATCH
from tfidf_cli.cli.opening import Opener, ranks_index
from tfidf_cli.cli.options import (
    Count,
    Sectioned,
    complete_path,
    filter_options,
    own_id_option,
    per_document_option,
    query_argument,
    scheme_option,
    stacked,
)
from tfidf_cli.cli.progress import omissions
from tfidf_cli.errors import InputError, TfidfError
from tfidf_cli.render.hits import query_notes
from tfidf_cli.render.search_forms import FORMS, Answer, Printer
from tfidf_cli.render.text import note

if TYPE_CHECKING:
    from tfidf_cli.index import Index
    from tfidf_cli.query.options import Filters
    from tfidf_cli.search.hits import Results

_QUERIES_AT_ONCE = 256
_NOTED_QUERIES = 10
_FORM_FLAGS = {f"form_{position}": flags for position, flags in enumerate(FORMS)}


@click.command(cls=Sectioned)
@query_argument
@scheme_option
@click.option("-n", "--limit", type=Count(), metavar="N", help="List N results. Default: 10, or all with --every.")
@per_document_option
@filter_options
@click.option("--every", is_flag=True, help="List every line with one of the words as typed, as rg -iwF does.")
@click.option("-C", "--context", type=Count(0), default=0, metavar="N", help="Show N more lines before and after.")
@click.option("--open", "opens", is_flag=True, help="Open the first hit, as `tfidf open` does.")
@stacked(*(click.option(*each.split(), name, is_flag=True, help=FORMS[each][1]) for name, each in _FORM_FLAGS.items()))
@click.option("--text", "with_text", is_flag=True, help="Print JSON, with each chunk's whole text.")
@click.option(
    "--queries",
    metavar="FILE",
    shell_complete=complete_path,
    help="Run every query in a file: JSON Lines, TREC topics, id<TAB>text, or one a line. --trec implies --plain.",
)
@own_id_option
@ranks_index
def command(
    query: str | None,
    scheme: str | None,
    limit: int | None,
    per_document: int,
    filters: "Filters",
    every: bool,
    context: int,
    opens: bool,
    with_text: bool,
    queries: str | None,
    keep_own_id: bool,
    open_index: Opener,
    **forms: bool,
) -> int:
    """List the best matches, each with its score term by term.

    Any text is a query, and its words are ranked by OR. The only syntax is "a phrase", which must occur, and prefix*.
    A last argument such as . or src/ keeps the search to that folder. With a filter, the query may be left out.

    \b
    Examples:
      tfidf search authentication timeout docs/
      tfidf search '"connection refused" retr*' -t py
      tfidf search --every parse_args
      tfidf search -w from~acme --since 2w
      tfidf search -s lnc.ltc -- --force-with-lease
    """
    write = _writer([flags for name, flags in _FORM_FLAGS.items() if forms[name]], with_text)
    if queries is not None and (query is not None or opens):
        raise InputError(f"Both {'--open' if opens else 'a query'} and --queries were given.", "Give just one.")
    listed = None
    if queries is not None:
        from tfidf_cli.sources.queries import LineNumber, read_queries

        listed = read_queries(queries)
    filters = filters | {"per_document": per_document}
    is_run = listed is not None and write is Printer.trec  # it ranks as `eval` does
    if is_run and click.get_current_context().params["plain"] is None:
        filters["plain"] = True
    if write is Printer.count:
        limit = None if every else 1
    elif not every:
        limit = limit or 10
    index = open_index()
    omitted = omissions(index.last_refresh) if open_index.refresh else []
    is_dated = filters.get("sort") == "date" or not (query or listed or filters.get("match"))
    printer, has_hits = Printer(every, context, with_text, is_dated, not index.is_complete), False

    def find(batch: list[tuple[str, str]]) -> "list[Results]":
        if every:
            return [index.every(text.strip() or "*", scheme, limit, **filters) for _, text in batch]
        spare = per_document * (is_run and not keep_own_id and not isinstance(batch[0][0], LineNumber))
        found = index.search_many([text for _, text in batch], scheme, limit and limit + spare, **filters)
        for (query_id, _), results in zip(batch, found, strict=True) if spare else ():
            results[:] = [hit for hit in results if hit.id != query_id][:limit]
        return found

    if listed is not None:
        for answer in _answers(listed, find, omitted):
            has_hits |= bool(answer[2])
            write(printer, answer)
    else:
        results = (index.every if every else index.search)(query or "", scheme, limit, **filters)
        said = query_notes(results) + ([] if (has_hits := bool(results)) else _miss_notes(index, results, filters))
        for message in said:
            note(message)
        write(printer, (None, query or "", results, lambda: omitted + said))
        if opens and results:
            from tfidf_cli.cli.commands.open import open_hit

            open_hit(results[0])
    if not has_hits and not index.is_complete:
        cause = "Nothing matched, but some new or changed files were not searched."
        raise TfidfError(cause, "Try again when the index can be written.")
    return DONE if has_hits else NO_MATCH


def _writer(named: list[str], with_text: bool) -> Callable[[Printer, Answer], None]:
    chosen = [flags for flags in named if all(FORMS[other][2] != flags for other in named)]
    chosen += ["--text"] if with_text and chosen != ["--json"] else []
    if len(chosen) > 1:
        raise InputError(f"{chosen[0].split()[0]} and {chosen[1].split()[0]} are both output forms.", "Give just one.")
    return Printer.json if with_text else FORMS[chosen[0]][0] if chosen else Printer.for_people


def _miss_notes(index: "Index", results: "Results", filters: "Filters") -> list[str]:
    from tfidf_cli.cli.options import NARROWING

    if not index.is_complete:
        return []
    if not index.searcher.whole.numbering.document_count:
        first = "The index is empty. Add some text with `tfidf index PATH`."
    else:
        query = results.search.query
        narrowing = [flag for name, flag in NARROWING.items() if filters.get(name)] + ["the quotes"] * bool(
            query.phrases
        )
        first = "No matches." + f" Try without {' or '.join(narrowing)}." * bool(narrowing and query.terms)
    return [first] + ["Hidden files were left out. `tfidf index --hidden PATH` adds them."] * index.leaves_out_hidden


def _answers(
    queries: list[tuple[str, str]], find: "Callable[[list[tuple[str, str]]], list[Results]]", omitted: list[str]
) -> Iterator[Answer]:
    """The queries of a file, answered a batch at a time so that memory stays bounded and output starts early."""

    def notes_on(results: "Results", first: list[str]) -> list[str]:
        return first + query_notes(results) + ["No matches."] * (not results)

    noted = 0
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        batch = queries[start : start + _QUERIES_AT_ONCE]
        for (query_id, text), results in zip(batch, find(batch), strict=True):
            # Suggestions take time, so they are only worked out for the notes that are printed.
            if not results or results.unknown_terms or results.corrections or results.notes:
                noted += 1
                if noted <= _NOTED_QUERIES:
                    note(f"Query {query_id}: {' '.join(notes_on(results, []))}")
            yield query_id, text, results, partial(notes_on, results, omitted)
    if noted > _NOTED_QUERIES:
        note(f"--json has the notes on {noted - _NOTED_QUERIES:,} more of the queries.")
