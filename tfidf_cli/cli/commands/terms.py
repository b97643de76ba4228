"""`tfidf terms`."""

import click

from tfidf_cli.cli.main import DONE, NO_MATCH
from tfidf_cli.cli.opening import Opener, reads_index
from tfidf_cli.cli.options import json_option, limit_option
from tfidf_cli.render.corpus import term_lines, terms_json
from tfidf_cli.render.terminal import output_width, print_lines
from tfidf_cli.render.text import note, print_json


@click.command()
@click.argument("words", nargs=-1, metavar="[TEXT]...")
@click.option("-s", "--scheme", metavar="SCHEME", help="Show this scheme's idf. Default: log10(N / df).")
@limit_option(20, "terms of each kind")
@json_option
@reads_index
def command(words: tuple[str, ...], scheme: str | None, limit: int, as_json: bool, open_index: Opener) -> int:
    """Show how TEXT is tokenized, with df and idf. Without it, list the commonest and most distinctive terms."""
    terms = open_index().terms(" ".join(words) if words else None, scheme, limit)
    if as_json:
        print_json(terms_json(terms))
    elif terms.terms:
        print_lines(term_lines(terms, output_width()))
    else:
        note("That text has no words." if words else "The index has no terms.")
    return DONE if terms.terms else NO_MATCH
