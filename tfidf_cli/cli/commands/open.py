"""`tfidf open`."""

import sys
from typing import TYPE_CHECKING

import click

from tfidf_cli.cli.opening import Opener, reads_index
from tfidf_cli.cli.options import doc_argument
from tfidf_cli.launch import launch_for
from tfidf_cli.render.hits import page_label
from tfidf_cli.render.names import as_indexed
from tfidf_cli.render.text import note

if TYPE_CHECKING:
    from tfidf_cli.search.hits import Hit


@click.command()
@doc_argument
@reads_index
def command(doc: str, open_index: Opener) -> None:
    """Open text in $VISUAL or $EDITOR at the line, and a PDF, office file or mail in the system's viewer.

    A script or any other program is opened as text, and never run. A message of a mailbox or a file in an archive is
    opened from a private, read-only copy, and so is a document that is executable or has a misleading name.

    \b
    Examples:
      tfidf open docs/auth.md:14
      tfidf open 'inbox.mbox#3'
    """
    index = open_index()
    open_hit(index.find_hit(as_indexed(index, doc)))


def open_hit(hit: "Hit") -> None:
    launch = launch_for(hit)
    sys.stdout.flush()
    if launch.is_copy:
        note(f"Opening a read-only copy, {launch.path}")
    if hit.page and hit.page > 1:
        note(f"Go to {page_label(hit.format, hit.page)}.")
    launch.run()
