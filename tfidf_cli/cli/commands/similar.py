"""`tfidf similar`."""

import click

from tfidf_cli.cli.main import DONE, NO_MATCH
from tfidf_cli.cli.opening import Opener, reads_index
from tfidf_cli.cli.options import Count, json_option
from tfidf_cli.errors import InputError
from tfidf_cli.render.corpus import duplicate_lines, duplicates_json, neighbour_lines, neighbours_json
from tfidf_cli.render.names import as_indexed
from tfidf_cli.render.terminal import output_width, print_lines
from tfidf_cli.render.text import counted, note, print_json


@click.command()
@click.argument("doc", required=False, type=click.Path(readable=False))
@click.option("--pairs", is_flag=True, help="List the near-duplicates in the corpus.")
@click.option("--threshold", type=float, metavar="COSINE", help="For --pairs. Default: 0.9.")
@click.option("-s", "--scheme", metavar="LETTERS", help="SMART letters for the vectors. Default: ltc.")
@click.option("-n", "--limit", type=Count(), metavar="N", help="List N results. Default: 10, or all pairs.")
@json_option
@reads_index
def command(
    doc: str | None,
    pairs: bool,
    threshold: float | None,
    scheme: str | None,
    limit: int | None,
    as_json: bool,
    open_index: Opener,
) -> int:
    """List the documents nearest to DOC by cosine, with the terms that they share.

    DOC is a path or a record id, or PATH:LINE to compare just the chunk at that line.
    """
    from tfidf_cli.study.duplicates import DEFAULT_THRESHOLD
    from tfidf_cli.study.vectors import both_sides

    if pairs == (doc is not None):
        raise InputError("Give either a document or --pairs.", "For example: tfidf similar docs/auth.md")
    scheme = both_sides(scheme).name
    if doc is None:
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        duplicates = open_index().near_duplicates(threshold, scheme, limit)
        if as_json:
            print_json({"scheme": scheme, "threshold": threshold, **duplicates_json(duplicates)})
        else:
            print_lines(duplicate_lines(duplicates))
            among = f", among {duplicates.documents:,} documents" if duplicates else ""
            note(f"{counted(duplicates.total, 'pair')} with a cosine of {threshold:g} or more{among}.")
        return DONE if duplicates else NO_MATCH

    if threshold is not None:
        raise InputError("--threshold goes with --pairs.", "Use -n to list more or fewer neighbours.")
    index = open_index()
    neighbours = index.similar(as_indexed(index, doc), scheme, limit or 10)
    if as_json:
        print_json({"doc": doc, "scheme": scheme, "hits": neighbours_json(neighbours)})
    elif neighbours:
        print_lines(neighbour_lines(neighbours, output_width()))
    else:
        note(f"No other document shares a term with {doc} that weighs anything under {scheme}.")
    return DONE if neighbours else NO_MATCH
