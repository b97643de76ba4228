"""`tfidf mcp`."""

from importlib.util import find_spec

import click

from tfidf_cli.cli.opening import Opener, indexes_option, named_indexes
from tfidf_cli.errors import missing_extra


@click.command()
@indexes_option
def command(index_paths: tuple[str, ...]) -> None:
    """Serve the index to coding agents, by the Model Context Protocol on standard input and output.

    The tools are search, show, explain, similar and status. Needs the extra `mcp`.
    """
    if find_spec("mcp") is None:
        raise missing_extra("mcp")
    # Agents give a server only seconds to start, so changes are left to the first call.
    index = Opener(named_indexes(index_paths), refresh=False).open()

    from tfidf_cli.mcp.server import make_server
    from tfidf_cli.watch.follower import Follower

    with Follower(index) as follower:
        make_server(index, follower.refresh).run("stdio")
