"""`tfidf index`."""

import os
import time
from typing import TYPE_CHECKING, Any

import click

from tfidf_cli.cli.opening import connect, index_option, named_indexes, scheduler_option
from tfidf_cli.cli.options import Count, jobs_option, json_option, settings_options
from tfidf_cli.cli.progress import Reporter, changes_in, note_language, note_missing
from tfidf_cli.errors import IndexExistsError, InputError, NoIndexError
from tfidf_cli.render.text import counted, note, print_json
from tfidf_cli.sources.problems import is_only_counted

if TYPE_CHECKING:
    from tfidf_cli.index import Index
    from tfidf_cli.sync.report import Report

_LISTED_BAD_LINES = 5


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
@settings_options
@click.option(
    "--records/--no-records",
    default=None,
    help="Each record in these files is a document: JSON Lines, CSV, TSV or TREC.",
)
@click.option("-g", "--glob", "globs", metavar="PATTERN", multiple=True, help="Only these paths; ! excludes.")
@click.option("--clear-globs", is_flag=True, help="Forget the globs that were given before.")
@click.option("--hidden/--no-hidden", default=None, help="Include hidden files.")
@click.option("--no-ignore/--ignore", default=None, help="Disregard .gitignore and other ignore files.")
@click.option("--follow/--no-follow", default=None, help="Follow symlinks.")
@click.option("--ocr/--no-ocr", default=None, help="Read scanned pages and pictures. Needs Tesseract.")
@click.option("--rebuild", is_flag=True, help="Read every file again.")
@click.option(
    "--semantic/--no-semantic",
    default=None,
    help="Also embed every chunk, for search --semantic; or delete the vectors.",
)
@click.option("--shards", type=Count(), metavar="N", help="Spread the documents over N shards. Default: 1.")
@scheduler_option
@jobs_option
@index_option
@json_option
def command(
    paths: tuple[str, ...],
    settings: dict[str, Any],
    rebuild: bool,
    semantic: bool | None,
    shards: int | None,
    scheduler: str | None,
    jobs: int | None,
    index_paths: tuple[str, ...],
    as_json: bool,
    **source_options: Any,
) -> None:
    """Add folders or files as sources, and bring the whole index up to date.

    Options are remembered. --chunk, --language, --stopwords and --shards belong to the whole index, and changing one
    indexes it again. --records, --glob, --hidden, --no-ignore, --follow and --ocr belong to the paths named with them,
    and to any folder inside those that is named later. --jobs, --rebuild and --scheduler count only this once.
    """
    from tfidf_cli.store.directory import MANIFEST
    from tfidf_cli.store.home import FOLDER, Home, find_index
    from tfidf_cli.sync.settings import make_settings, require_shard_count
    from tfidf_cli.sync.source_options import source_requests

    started = time.monotonic()
    if not paths and source_options != dict.fromkeys(source_options) | {"globs": (), "clear_globs": False}:
        raise InputError(
            "Those options belong to a source, and none was named.", "Name it too, as in: tfidf index . --hidden"
        )
    named = named_indexes(index_paths)
    place = named[0] if named else find_index() or FOLDER
    # Whatever can be refused is refused before an index is made.
    require_shard_count(shards)
    requests = source_requests(home := Home.at(place), paths, **source_options)
    if source_options["records"] and not os.path.exists(os.path.join(home.path, MANIFEST)):
        from tfidf_cli.sync.sampling import require_first_records

        require_first_records(home, requests)
    if semantic:
        from tfidf_cli.semantic.locating import obtain

        obtain(None)
    with Reporter() as reporter:
        how = {"cluster": connect(scheduler), "observer": reporter}
        index = _open_or_create(named, place if paths else None, settings | {"shards": shards or 1}, how)
        keeps_vectors = index.is_embedded if semantic is None else semantic
        wanted = make_settings(**index.settings._asdict() | settings) if settings else None
        report = index.add_paths(paths, settings=wanted, shards=shards, rebuild=rebuild, jobs=jobs, **source_options)
        if keeps_vectors:
            index.embed(jobs=jobs)
        elif semantic is False:
            index.drop_vectors()
    _summarize(index, report, time.monotonic() - started, as_json)
    note_language(report)


def _open_or_create(named: list[str], place: str | None, settings: dict[str, Any], how: dict[str, Any]) -> "Index":
    """`place` is where an index may be made if there is none."""
    from tfidf_cli.index import Index

    def existing() -> Index:
        return Index.open(named, **how) if named else Index.find(**how)

    try:
        return existing()
    except NoIndexError as error:
        if len(named) > 1:
            raise
        if place is None:
            raise NoIndexError(error.cause, "Name what to index. For this folder, run `tfidf index .`") from error
    try:
        return Index.create(place, **settings, **how)
    except IndexExistsError:
        return existing()  # another process has just made it


def _summarize(index: "Index", report: "Report", seconds: float, as_json: bool) -> None:
    from tfidf_cli.store.home import relative_path

    statistics, place = index.view.snapshot.numbering, relative_path(index.path)
    documents, chunks, shards = statistics.document_count, statistics.chunk_count, len(index.shards)
    note_missing(report)
    bad_lines = [skip for skip in report.skipped if skip.reason.startswith("line ")]
    for path, reason in bad_lines[:_LISTED_BAD_LINES]:
        note(f"{path}, {reason}")
    if as_json:
        skipped = [skip._asdict() for skip in report.skipped]
        print_json(
            {
                "index": place,
                "documents": documents,
                "chunks": chunks,
                "shards": shards,
                **report._asdict(),
                "skipped": skipped,
            }
        )
        return
    files = (counts := changes_in(report)) and f"files: {counts}"  # one file may hold many documents, or none
    changes = "; ".join(filter(None, ["indexed again" * report.reanalyzed, files])) or "nothing changed"
    hint = "" if all(is_only_counted(reason) for _, reason in report.skipped) else " See `tfidf status --skipped`."
    spread = f" on {shards:,} shards" if shards > 1 else ""
    size = f"{counted(documents, 'document')} in {counted(chunks, 'chunk')}{spread}"
    note(f"{place}: {size} ({changes}) in {seconds:.1f} s.{hint}")
    if not documents:
        note("No text was found. Name a folder with text files, or try --hidden or --no-ignore.")
