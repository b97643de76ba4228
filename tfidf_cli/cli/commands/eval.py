"""`tfidf eval`."""

import click

from tfidf_cli.cli.judged import Judged, judged_options, measure_option, progress_bar
from tfidf_cli.cli.options import json_option, schemes_option
from tfidf_cli.render.terminal import output_width, print_lines
from tfidf_cli.render.text import print_json


@click.command()
@schemes_option
@click.option("--per-query", is_flag=True, help="List the queries that moved in --measure, or all for one scheme.")
@measure_option
@judged_options
@json_option
def command(schemes: tuple[str, ...], per_query: bool, measure: str, judged: Judged, as_json: bool) -> None:
    """Measure schemes on judged queries, and set each against the first.

    Give a BEIR folder, whose corpus.jsonl is indexed in a temporary folder. Or, for your own index, give TREC topics
    and qrels, or a table with the columns `query` and `relevant`.
    """
    from tfidf_cli.evaluation.effectiveness import evaluate
    from tfidf_cli.evaluation.measures import measure_named
    from tfidf_cli.render.evaluation import evaluation_json, evaluation_lines, per_query_lines

    measure = measure_named(measure).name
    with judged.trial() as trial, progress_bar("Measuring") as progress:
        results = evaluate(trial, schemes, progress)
    if as_json:
        print_json(evaluation_json(trial, results, per_query))
        return
    print_lines(evaluation_lines(trial, results, output_width()))
    if per_query:
        print_lines(per_query_lines(trial, results, measure, output_width()))
