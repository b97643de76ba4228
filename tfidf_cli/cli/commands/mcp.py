"""`tfidf mcp`."""

from importlib.util import find_spec

import click

from tfidf_cli.cli.opening import indexes_option, named_indexes
from tfidf_cli.errors import missing_extra


@click.command()
@indexes_option
def command(index_paths: tuple[str, ...]) -> None:
    """Serve the index to coding agents, by the Model Context Protocol on standard input and output.

    The tools are search, show, explain, similar and status. In a git repository that has no index, the first call
    builds one. Needs the extra `mcp`.
    """
    if find_spec("mcp") is None:
        raise missing_extra("mcp")

    from tfidf_cli.mcp.server import serve
    from tfidf_cli.mcp.workspace import Workspace
    from tfidf_cli.watch.follower import Follower

    # Agents give a server only seconds to start, and show nobody why it ended, so the index is left to the first call.
    with Workspace(named_indexes(index_paths), Follower) as workspace:
        serve(workspace)
