"""`tfidf watch`."""

import signal
import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click

from tfidf_cli.cli.main import DONE, INTERRUPTED, run
from tfidf_cli.cli.opening import Opener, indexes_option, named_indexes
from tfidf_cli.cli.progress import note_refresh
from tfidf_cli.render.text import note
from tfidf_cli.sync.report import Report

if TYPE_CHECKING:
    from tfidf_cli.index import Index


@click.command()
@indexes_option
@click.option("--poll", is_flag=True, help="Look for changes by scanning, without the system's file events.")
def command(index_paths: tuple[str, ...], poll: bool) -> int:
    """Stay resident: keep the index current and answer searches.

    While it runs, `tfidf search` and `tfidf explain` print just what they otherwise would, but at once.
    Stop it with Ctrl-C.
    """
    from tfidf_cli.watch.watcher import Watcher

    paths = named_indexes(index_paths)
    watcher = Watcher(Opener(paths, refresh=True).open(), paths, use_events=not poll)
    noted_obstacle: str | None = None
    stopped_by: list[int] = []

    def warm_index(opener: Opener) -> "Index":
        note_refresh(watcher.prepare(opener.paths, opener.refresh))
        return watcher.index

    def ticked(report: Report) -> None:
        nonlocal noted_obstacle
        # A log file could lie in a source, where each line would cause the next.
        if sys.stderr.isatty():
            note_refresh(report._replace(missing=(), not_saved=None))
        if (obstacle := watcher.follower.obstacle) and obstacle != noted_obstacle:
            note(f"Can't rely on file events ({obstacle}), so each search scans for changes first.")
        noted_obstacle = obstacle

    def stop(number: int, _: object) -> None:
        stopped_by.append(number)
        raise KeyboardInterrupt

    def run_for_client(arguments: list[str]) -> int:
        status = run(arguments, obj=warm_index)
        if stopped_by:  # the command took the interrupt to be meant for itself
            raise KeyboardInterrupt
        return status

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    with suppress(KeyboardInterrupt):
        watcher.watch(run_for_client, partial(note, f"Watching {watcher.index.path}. Ctrl-C stops it."), ticked)
    return INTERRUPTED if signal.SIGINT in stopped_by else DONE
