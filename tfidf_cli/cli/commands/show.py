"""`tfidf show`."""

import click

from tfidf_cli.cli.opening import Opener, reads_index
from tfidf_cli.cli.options import Count, complete_path, json_option
from tfidf_cli.errors import InputError
from tfidf_cli.render.document import document_lines
from tfidf_cli.render.json_forms import lines_json
from tfidf_cli.render.names import as_indexed
from tfidf_cli.render.terminal import print_lines
from tfidf_cli.render.text import print_json


@click.command()
@click.argument("doc", metavar="PATH[:START[-END]]", shell_complete=complete_path)
@click.option("-C", "--context", type=Count(0), default=10, metavar="N", help="Lines around PATH:LINE. Default: 10.")
@click.option("-p", "--page", type=Count(), metavar="N", help="Only this page, slide or sheet.")
@json_option
@reads_index
def command(doc: str, context: int, page: int | None, as_json: bool, open_index: Opener) -> None:
    """Print the numbered lines of a document as it was indexed, so also those of a PDF, a mail or a record.

    \b
    Examples:
      tfidf show docs/auth.md:14
      tfidf show report.pdf --page 3
      tfidf show 'inbox.mbox#3'
    """
    index = open_index()
    doc = as_indexed(index, doc)
    (_, target), lines, hit = index.locate(doc), index.show(doc, context, page=page), index.find_hit(doc)
    if page and target.first_line:
        raise InputError("Both a line and --page were given.", "Give just one.")
    if as_json:
        print_json({"id": hit.id, "path": hit.path, "fields": hit.fields, "lines": lines_json(lines)})
    else:
        print_lines(document_lines(lines, hit.format, target.first_line if target.last_line is None else None))
