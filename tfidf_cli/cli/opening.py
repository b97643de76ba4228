"""Which index a command uses, and bringing it up to date first."""

import os
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from tfidf_cli.cli.options import Command, stacked
from tfidf_cli.cli.progress import Reporter, note_refresh

if TYPE_CHECKING:
    from tfidf_cli.api.index import Index

index_option = click.option(
    "--index", "index_paths", metavar="DIR", multiple=True, help="Use this index rather than the nearest .tfidf."
)


def named_indexes(index_paths: tuple[str, ...]) -> list[str]:
    """Those given by --index, or else by TFIDF_INDEX."""
    return list(index_paths) or [path for path in os.environ.get("TFIDF_INDEX", "").split(os.pathsep) if path]


class Opener(NamedTuple):
    """Call it for the index, fresh unless the user opted out."""

    paths: list[str]  # none means the nearest index
    refresh: bool

    def __call__(self) -> "Index":
        # A resident watcher runs commands with a function of its own as the context's object.
        resident: Callable[[Opener], Index] | None = click.get_current_context().obj
        return resident(self) if resident else self.open()

    def open(self) -> "Index":
        from tfidf_cli.api.index import Index

        with Reporter() as reporter:
            index = Index.open(self.paths, observer=reporter) if self.paths else Index.find(observer=reporter)
            if self.refresh:
                note_refresh(index.refresh())
        return index


def reads_index(function: Command) -> Command:
    """Gives the command `open_index`, an `Opener`."""

    @stacked(index_option, click.option("--no-refresh", is_flag=True, help="Don't look for changed files first."))
    @wraps(function)
    def command(*, index_paths: tuple[str, ...], no_refresh: bool, **others: Any) -> Any:
        return function(open_index=Opener(named_indexes(index_paths), not no_refresh), **others)

    return command
