"""`tfidf status`."""

import click

from tfidf_cli.cli.opening import Opener, reads_index
from tfidf_cli.cli.options import json_option
from tfidf_cli.render.json_forms import status_json
from tfidf_cli.render.status import skipped_lines, status_lines
from tfidf_cli.render.terminal import output_width, print_lines
from tfidf_cli.render.text import note, print_json


@click.command()
@click.option("--skipped", is_flag=True, help="List the files whose text is missing, each with its reason.")
@json_option
@reads_index
def command(skipped: bool, as_json: bool, open_index: Opener) -> None:
    """Say what is indexed and what was skipped."""
    status = open_index().status()
    if as_json:
        print_json(status_json(status))
        return
    print_lines(status_lines(status, output_width()))
    if skipped and status.skipped:
        print_lines([[], *skipped_lines(status)])
    if not status.documents:
        note("The index is empty. Add some text with `tfidf index PATH`.")
