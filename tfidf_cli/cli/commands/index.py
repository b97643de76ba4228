"""`tfidf index`."""

import os
import time
from typing import TYPE_CHECKING, Any

import click

from tfidf_cli.cli.opening import index_option, named_indexes
from tfidf_cli.cli.options import jobs_option, json_option, settings_options
from tfidf_cli.cli.progress import Reporter, changes_in, note_missing
from tfidf_cli.errors import IndexExistsError, InputError, NoIndexError
from tfidf_cli.render.text import note, print_json

if TYPE_CHECKING:
    from tfidf_cli.api.index import Index
    from tfidf_cli.indexing.report import Report

_LISTED_BAD_LINES = 5


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
@settings_options
@click.option("--records", is_flag=True, help="Each line of these JSON Lines files is a document.")
@click.option("-g", "--glob", "globs", metavar="PATTERN", multiple=True, help="Only these paths; ! excludes.")
@click.option("--hidden", is_flag=True, help="Include hidden files.")
@click.option("--no-ignore", is_flag=True, help="Disregard .gitignore and other ignore files.")
@click.option("--follow", is_flag=True, help="Follow symlinks.")
@click.option("--rebuild", is_flag=True, help="Read every file again.")
@click.option("--semantic", is_flag=True, help="Also embed every chunk, for search --semantic.")
@jobs_option
@index_option
@json_option
def command(
    paths: tuple[str, ...],
    settings: dict[str, Any],
    rebuild: bool,
    semantic: bool,
    jobs: int | None,
    index_paths: tuple[str, ...],
    as_json: bool,
    **source_options: Any,
) -> None:
    """Add folders or files as sources, and bring the whole index up to date.

    Options are remembered. --chunk, --language and --stopwords belong to the whole index, and changing one indexes it
    again. --records, --glob, --hidden, --no-ignore and --follow belong to the paths named with them.
    """
    from tfidf_cli.api.base import make_settings

    started = time.monotonic()
    if not paths and any(source_options.values()):
        raise InputError(
            "Those options belong to a source, and none was named.", "Name it too, as in: tfidf index . --hidden"
        )
    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"Can't index {path}: there is no such file or folder.", "Check the path.")
    with Reporter() as reporter:
        index = _open_or_create(named_indexes(index_paths), bool(paths), settings, reporter)
        wanted = make_settings(**index.settings._asdict() | settings) if settings else None
        report = index.add_paths(paths, settings=wanted, rebuild=rebuild, jobs=jobs, **source_options)
        if semantic or index.is_embedded:
            index.embed()
    _summarize(index, report, time.monotonic() - started, as_json)


def _open_or_create(named: list[str], may_create: bool, settings: dict[str, Any], reporter: Reporter) -> "Index":
    from tfidf_cli.api.index import Index
    from tfidf_cli.store.home import FOLDER, find_index

    def existing() -> Index:
        return Index.open(named, observer=reporter) if named else Index.find(observer=reporter)

    try:
        return existing()
    except NoIndexError:
        if not may_create or len(named) > 1:
            raise
    try:
        return Index.create(named[0] if named else find_index() or FOLDER, observer=reporter, **settings)
    except IndexExistsError:
        return existing()  # another process has just made it


def _summarize(index: "Index", report: "Report", seconds: float, as_json: bool) -> None:
    from tfidf_cli.store.home import relative_path

    statistics, place = index.searcher.statistics, relative_path(index.path)
    documents, chunks = statistics.document_count, statistics.chunk_count
    note_missing(report)
    bad_lines = [skip for skip in report.skipped if skip.reason.startswith("line ")]
    for path, reason in bad_lines[:_LISTED_BAD_LINES]:
        note(f"{path}, {reason}")
    if as_json:
        skipped = [skip._asdict() for skip in report.skipped]
        print_json({"index": place, "documents": documents, "chunks": chunks, **report._asdict(), "skipped": skipped})
        return
    changes = changes_in(report) or "nothing changed"
    hint = " See `tfidf status --skipped`." if report.skipped else ""
    note(f"{place}: {documents:,} documents in {chunks:,} chunks ({changes}) in {seconds:.1f} s.{hint}")
    if not documents:
        note("No text was found. Name a folder with text files, or try --hidden or --no-ignore.")
