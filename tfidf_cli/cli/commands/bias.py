"""`tfidf bias`."""

import click

from tfidf_cli.cli.judged import Judged, judged_options, plot_option, progress_bar
from tfidf_cli.cli.options import Count, json_option, schemes_option
from tfidf_cli.render.terminal import output_width, print_lines
from tfidf_cli.render.text import print_json


@click.command()
@schemes_option
@click.option(
    "--by",
    type=click.Choice(["terms", "bytes"]),
    default="terms",
    help="Length in distinct terms (default) or bytes.",
)
@click.option("--bins", type=Count(2), default=10, metavar="N", help="Bins of equal size. Default: 10.")
@click.option("--top", type=Count(), default=10, metavar="N", help="Count the first N results. Default: 10.")
@plot_option
@judged_options
@json_option
def command(
    schemes: tuple[str, ...], by: str, bins: int, top: int, plot: str | None, judged: Judged, as_json: bool
) -> None:
    """Show whether a scheme favours short or long documents, and suggest a slope.

    Documents are binned by length. Each bin's share of the relevant documents is set against its share of the top
    results. The queries are given as for `tfidf eval`.
    """
    from tfidf_cli.evaluation.bias import length_bias
    from tfidf_cli.render.bias import bias_json, bias_lines, bias_plot
    from tfidf_cli.render.plots import save_plot

    with judged.trial() as trial, progress_bar("Ranking") as progress:
        bias = length_bias(trial, schemes, by, bins, top, progress)
    if as_json:
        print_json(bias_json(trial, bias))
    else:
        print_lines(bias_lines(trial, bias, output_width()))
    if plot:
        save_plot(bias_plot(bias), plot)
