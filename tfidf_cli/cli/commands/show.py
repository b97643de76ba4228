"""`tfidf show`."""

import click

from tfidf_cli.cli.opening import Opener, reads_index
from tfidf_cli.cli.options import Count, complete_path, json_option
from tfidf_cli.render.document import document_lines
from tfidf_cli.render.json_forms import lines_json
from tfidf_cli.render.names import as_indexed
from tfidf_cli.render.terminal import print_lines
from tfidf_cli.render.text import print_json


@click.command()
@click.argument("doc", metavar="PATH[:START[-END]]", shell_complete=complete_path)
@click.option("-C", "--context", type=Count(0), default=10, metavar="N", help="Lines around PATH:LINE. Default: 10.")
@json_option
@reads_index
def command(doc: str, context: int, as_json: bool, open_index: Opener) -> None:
    """Print the numbered lines of a document as it was indexed, so also those of a PDF or a record.

    \b
    Examples:
      tfidf show docs/auth.md:14
      tfidf show report.pdf:120-160
    """
    from tfidf_cli.store.home import relative_path

    index = open_index()
    doc = as_indexed(index, doc)
    searcher, target = index.locate(doc)
    document, lines = searcher.snapshot.document(target.document), index.show(doc, context)
    if as_json:
        path = document.path and relative_path(document.path)
        print_json({"id": document.id, "path": path, "lines": lines_json(lines)})
    else:
        print_lines(document_lines(lines, document.id, target.first_line if target.last_line is None else None))
