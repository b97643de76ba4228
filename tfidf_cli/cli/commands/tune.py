"""`tfidf tune`."""

import click

from tfidf_cli.cli.judged import MEASURE_HELP, Judged, judged_options, plot_option, progress_bar
from tfidf_cli.cli.options import Count, json_option, schemes_option
from tfidf_cli.render.terminal import output_width, print_lines
from tfidf_cli.render.text import note, print_json


@click.command()
@schemes_option
@click.option("--smart", is_flag=True, help="Try every SMART combination that ranks differently. Also: -s smart.")
@click.option("-m", "--measure", default="MAP", metavar="NAME", help=f"{MEASURE_HELP} Default: MAP.")
@click.option("--folds", type=Count(2), default=5, metavar="N", help="Folds for cross-validation. Default: 5.")
@click.option("--save", is_flag=True, help="Make the winner the default scheme of your index.")
@plot_option
@judged_options
@json_option
def command(
    schemes: tuple[str, ...],
    smart: bool,
    measure: str,
    folds: int,
    save: bool,
    plot: str | None,
    judged: Judged,
    as_json: bool,
) -> None:
    """Search for the best parameters on judged queries, and report what they gain on held-out ones.

    -s bm25 searches k1 and b, ql its mu, SMART letters the slope, blend its weights, and a scheme with feedback the
    keys of that. With no scheme, bm25 and lnc.ltc are tuned and set against the index's default.
    The queries are given as for `tfidf eval`.
    """
    from tfidf_cli.evaluation.tuning import FAMILY, tune
    from tfidf_cli.render.plots import save_plot
    from tfidf_cli.render.tuning import tuning_json, tuning_lines, tuning_plot
    from tfidf_cli.store.home import relative_path

    own_index = judged.open_index() if save else None
    with judged.trial() as trial, progress_bar("Tuning") as progress:
        tuning = tune(trial, [*schemes, FAMILY] if smart else schemes, measure, folds, progress, judged.jobs)
    if own_index:
        before = own_index.searcher.default_scheme
        own_index.set_default_scheme(tuning.best)
        note(f"The default scheme of {relative_path(own_index.path)} is now {tuning.best}. It was {before}.")
    if as_json:
        print_json(tuning_json(trial, tuning) | {"saved": save})
    else:
        print_lines(tuning_lines(trial, tuning, output_width()))
    if plot:
        save_plot(tuning_plot(tuning), plot)
