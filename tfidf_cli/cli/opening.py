"""Which index a command uses, and bringing it up to date first."""

import os
import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from tfidf_cli.cli.options import Command, stacked
from tfidf_cli.cli.progress import Reporter, note_refresh
from tfidf_cli.sync.report import Observer

if TYPE_CHECKING:
    from tfidf_cli.cluster import Cluster
    from tfidf_cli.index import Index


def _remembered(context: click.Context, _parameter: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    context.meta["named_indexes"] = named_indexes(paths)  # to be verified if the command fails
    return paths


def _index_option(more_help: str = "") -> Callable[[Command], Command]:
    text = f"Use this index rather than $TFIDF_INDEX or the nearest .tfidf.{more_help}"
    return click.option("--index", "index_paths", metavar="DIR", multiple=True, callback=_remembered, help=text)


index_option = _index_option()
indexes_option = _index_option(" Several are searched as one.")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the shards' work on this Dask cluster. Needs the extra `cluster`."
)


def named_indexes(index_paths: tuple[str, ...]) -> list[str]:
    """Those given by --index, or else by TFIDF_INDEX."""
    return list(index_paths) or [path for path in os.environ.get("TFIDF_INDEX", "").split(os.pathsep) if path]


def connect(scheduler: str | None) -> "Cluster | None":
    """The connection lasts until the command ends."""
    if scheduler is None:
        return None
    import logging

    from tfidf_cli.cluster import Cluster

    # Dask logs a traceback for each failure that we report in a line.
    logging.disable()
    context = click.get_current_context()
    context.call_on_close(lambda: logging.disable(logging.NOTSET))
    return context.with_resource(Cluster(scheduler))


class Opener(NamedTuple):
    """Call it for the index, fresh unless the user opted out."""

    paths: list[str]  # none means the nearest index
    refresh: bool
    scheduler: str | None = None
    stats: str = "global"

    def __call__(self) -> "Index":
        # A resident watcher runs commands with a function of its own as the context's object.
        resident: Callable[[Opener], Index] | None = click.get_current_context().obj
        return resident(self) if resident and self.scheduler is None and self.stats == "global" else self.open()

    def open(self) -> "Index":
        from tfidf_cli.index import Index

        with Reporter() as reporter:
            how: dict[str, Any] = {"stats": self.stats, "cluster": connect(self.scheduler), "observer": reporter}
            index = Index.open(self.paths, **how) if self.paths else Index.find(**how)
            if self.refresh:
                note_refresh(index.refresh(erase=False))
            click.get_current_context().call_on_close(partial(erase_after_output, index))
        return index


def erase_after_output(index: "Index") -> None:
    if not isinstance(sys.exception(), KeyboardInterrupt):
        try:
            sys.stdout.flush()
        finally:
            index.observer = Observer()  # a progress bar would follow the results
            index.erase_deleted()


def reads_index(function: Command) -> Command:
    """Gives the command `open_index`, an `Opener`."""

    @stacked(
        indexes_option,
        click.option("--no-refresh", is_flag=True, help="Don't look for changed files first."),
        scheduler_option,
    )
    @wraps(function)
    def command(
        *, index_paths: tuple[str, ...], no_refresh: bool, scheduler: str | None, stats: str = "global", **others: Any
    ) -> Any:
        return function(open_index=Opener(named_indexes(index_paths), not no_refresh, scheduler, stats), **others)

    return command


# For a command that scores a query.
ranks_index = stacked(
    click.option(
        "--stats",
        type=click.Choice(["global", "local"]),
        default="global",
        help="Score by the N and df of all shards, or each by its own. Default: global.",
    ),
    reads_index,
)
