"""`tfidf eval`."""

import click

from tfidf_cli.cli.judged import MEASURE_HELP, Judged, judged_options, note_names, progress_bar
from tfidf_cli.cli.options import json_option, schemes_option
from tfidf_cli.render.terminal import output_width, print_lines
from tfidf_cli.render.text import print_json


@click.command()
@schemes_option
@click.option("--run", "run_paths", metavar="FILE", multiple=True, help="A TREC run to judge. Repeatable.")
@click.option("-m", "--measure", "measures", metavar="NAME", multiple=True, help=f"Add {MEASURE_HELP} Repeatable.")
@click.option("--per-query", is_flag=True, help="List the queries that moved in the first -m, or in MAP.")
@judged_options
@json_option
def command(
    schemes: tuple[str, ...],
    run_paths: tuple[str, ...],
    measures: tuple[str, ...],
    per_query: bool,
    judged: Judged,
    as_json: bool,
) -> None:
    """Measure schemes and then runs on judged queries, and set each against the first.

    Give a collection's folder, whose corpus is indexed in a temporary folder. Or, for your own index, give TREC topics
    and qrels, or a table with the columns `query` and `relevant`. Runs alone need only --qrels.
    """
    from tfidf_cli.evaluation.effectiveness import evaluate
    from tfidf_cli.evaluation.measures import measure_named
    from tfidf_cli.evaluation.runs import read_run
    from tfidf_cli.render.evaluation import evaluation_json, evaluation_lines, per_query_lines

    names, runs = [measure_named(each).name for each in measures] or ["MAP"], list(map(read_run, run_paths))
    with judged.trial(ranks=bool(schemes or not runs)) as trial, progress_bar("Measuring") as progress:
        results = evaluate(trial, [*schemes, *runs], progress, names)
    for run in runs:
        note_names(trial.missing_from(run), f"Judged queries with no results in {run.name}, counted as 0")
    if as_json:
        print_json(evaluation_json(trial, results, per_query))
        return
    print_lines(evaluation_lines(trial, results, output_width()))
    if per_query:
        print_lines(per_query_lines(trial, results, names[0], output_width()))
