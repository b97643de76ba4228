"""`tfidf remove`."""

import click

from tfidf_cli.cli.opening import index_option, named_indexes
from tfidf_cli.cli.options import complete_path, json_option
from tfidf_cli.cli.progress import Reporter, changes_in, note_missing
from tfidf_cli.render.text import counted, note, print_json


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", shell_complete=complete_path)
@index_option
@json_option
def command(paths: tuple[str, ...], index_paths: tuple[str, ...], as_json: bool) -> None:
    """Drop sources, and erase their text from the index. Your files are not touched.

    A source is a path that was given to `tfidf index`; `tfidf status` lists them.
    """
    from tfidf_cli.index import Index
    from tfidf_cli.store.home import relative_path

    named = named_indexes(index_paths)
    with Reporter() as reporter:
        index = Index.open(named, observer=reporter) if named else Index.find(observer=reporter)
        report = index.remove(paths)
    place, left = relative_path(index.path), index.view.snapshot.numbering.document_count
    note_missing(report)
    if as_json:
        print_json({"index": place, "sources": paths, "removed": report.removed, "documents": left})
    else:
        changes = changes_in(report) or "no document changed"
        note(f"{place}: dropped {', '.join(paths)} ({changes}), which leaves {counted(left, 'document')}.")
