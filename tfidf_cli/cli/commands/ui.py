"""`tfidf ui`."""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from tfidf_cli.cli.opening import Opener, ranks_index
from tfidf_cli.cli.options import Sectioned, filter_options, query_argument, scheme_option
from tfidf_cli.errors import InputError, missing_extra
from tfidf_cli.sync.report import Observer, Report

if TYPE_CHECKING:
    from tfidf_cli.query.options import Filters


@click.command(cls=Sectioned)
@query_argument
@scheme_option
@filter_options
@ranks_index
def command(query: str | None, scheme: str | None, filters: "Filters", open_index: Opener) -> int:
    """Search as you type, with a preview and the score of each hit term by term.

    Enter opens the hit, Ctrl-T cycles through code, docs and tests, and Tab through schemes. Needs the extra `ui`.
    """
    if find_spec("textual") is None:
        raise missing_extra("ui")
    index = open_index()
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("`tfidf ui` needs a terminal.", "In a pipe or a script, use `tfidf search`.")
    index.observer = Observer()  # a progress bar would be drawn over the screen

    from tfidf_cli.ui.app import SearchApp
    from tfidf_cli.ui.session import Session
    from tfidf_cli.watch.follower import Follower

    with Follower(index) as follower:
        session = Session(index, scheme, filters, follower.tend if open_index.refresh else Report)
        app = SearchApp(session, query or "")
        app.run()
    return 2 if app.return_code else 0
