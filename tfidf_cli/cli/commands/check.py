"""`tfidf check`."""

from typing import TYPE_CHECKING

import click

from tfidf_cli.cli.main import DONE, ERROR
from tfidf_cli.cli.opening import erase_after_output, index_option, named_indexes
from tfidf_cli.cli.options import json_option
from tfidf_cli.cli.progress import Reporter
from tfidf_cli.errors import DamagedIndexError, NoIndexError
from tfidf_cli.render.styled import BAD, GOOD, PATH, Line, Span, span
from tfidf_cli.render.terminal import print_lines
from tfidf_cli.render.text import counted, note, print_json

if TYPE_CHECKING:
    from tfidf_cli.store.check import Checked


@click.command()
@click.option("--repair", is_flag=True, help="Read the damaged parts again from the sources.")
@index_option
@json_option
def command(repair: bool, index_paths: tuple[str, ...], as_json: bool) -> int:
    """Verify every file of the index: its checksums, and its counts against its postings.

    The exit status is 2 if there is damage, or if a repair could not bring everything back.
    """
    from tfidf_cli.store.home import Home, find_index, relative_path

    named, status = named_indexes(index_paths), DONE
    paths = named or list(filter(None, [find_index()]))
    if not paths:
        raise NoIndexError("There is no index in this folder or above it.", "Run `tfidf index PATH` to make one.")
    for path in paths:
        checked, place = _checked(path, repair, found=not named), relative_path(Home.at(path).path)
        is_damaged = bool(checked.problems) and not checked.repaired
        if as_json:
            print_json({"index": place, "ok": not is_damaged and not checked.lost, **checked._asdict()})
        else:
            print_lines(_lines(place, checked))
        if is_damaged:
            note(f"error: {place} is damaged.")
            note("Run `tfidf check --repair` to read the damaged parts again from the sources.")
        elif checked.lost:
            note(f"error: The repair of {place} could not bring everything back.")
            note("The rest can be searched. Add again what was lost.")
        if is_damaged or checked.lost:
            status = ERROR
        if not is_damaged:
            from tfidf_cli.index import Index

            erase_after_output(Index.open(path))
    return status


def _checked(path: str, repair: bool, found: bool) -> "Checked":
    from tfidf_cli.index import Index
    from tfidf_cli.store.check import Checked

    try:
        with Reporter() as reporter:
            return Index.check(path, repair=repair, found=found, observer=reporter)
    except DamagedIndexError as error:  # of the manifest, without which no other file can be checked
        if repair:
            raise
        return Checked(1, [error.cause], [])


def _lines(place: str, checked: "Checked") -> list[Line]:
    lines = [[Span("damaged  ", BAD), span(problem)] for problem in checked.problems]
    lines += [[Span("lost     ", BAD), span(lost)] for lost in checked.lost]
    if checked.repaired:
        lines.append([span(place, PATH), Span(": "), Span("repaired", GOOD), Span(".")])
    elif not checked.problems:
        verified = f", {counted(checked.files, 'file')} verified."
        lines.append([span(place, PATH), Span(": "), Span("ok", GOOD), Span(verified)])
    return lines
