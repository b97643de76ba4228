"""What eval, tune and bias share: finding the judgments and their index, and saying what doesn't fit."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from tfidf_cli.cli.opening import Opener, ranks_index
from tfidf_cli.cli.options import Command, jobs_option, own_id_option, semantic_option, settings_options, stacked
from tfidf_cli.cli.progress import Reporter
from tfidf_cli.errors import InputError
from tfidf_cli.render.text import counted, note

if TYPE_CHECKING:
    from tfidf_cli.evaluation.trial import Progress, Trial
    from tfidf_cli.index import Index

_NAMED = 5


class Judged(NamedTuple):
    """Where the judged queries are, as the user gave it."""

    path: str | None
    queries: str | None
    qrels: str | None
    corpus: tuple[str, ...]
    split: str
    keep_own_id: bool
    plain: bool | None
    semantic: bool
    settings: dict[str, Any]
    jobs: int | None
    open_index: Opener

    @contextmanager
    def trial(self, ranks: bool = True) -> "Iterator[Trial]":
        """On a collection's own corpus, unless it has none or --index was given. Runs alone need no index."""
        from tfidf_cli.evaluation.judgments import read_judgments
        from tfidf_cli.evaluation.trial import Trial

        files: dict[str, Any] = {"queries": self.queries, "qrels": self.qrels, "split": self.split}
        judgments = read_judgments(self.path, needs_queries=ranks, **files)
        names_index = click.get_current_context().params["index_paths"]
        if self.corpus and names_index:
            raise InputError("Both --corpus and --index were given.", "Give just one.")
        with ExitStack() as stack:
            if not (ranks or judgments.table):
                index = None
            elif (self.corpus or judgments.corpus) and not names_index:
                index = self._index_corpus(self.corpus or judgments.corpus, stack)
            elif self.settings:
                option = f"--{next(iter(self.settings))}"
                raise InputError(
                    f"{option} is for a folder with a corpus, and these queries run on your index as it is.",
                    f"Leave it out, or change the index with `tfidf index {option}`.",
                )
            else:
                index = self.open_index()
            trial = Trial(index, judgments, self.plain, self.semantic, self.keep_own_id)
            note_names(
                [name for name, grades in trial.relevant.items() if name in grades and trial.leaves_out_own(name)],
                "Relevant to the query with the same id, and left out unless you pass --keep-own-id",
            )
            note_names(trial.unknown_documents, "Judged, but not in the index, and so never retrieved")
            note_names(trial.unknown_queries, "Query ids that have judgments but no text, left out")
            if judgments.table:
                note_names([judgments.queries[name] for name in trial.unjudged_queries], "Not judged, left out")
            elif trial.unjudged_queries:
                note(f"Queries with no judgment, left out: {len(trial.unjudged_queries):,}.")
            yield trial

    def _index_corpus(self, corpus: tuple[str, ...], stack: ExitStack) -> "Index":
        from tfidf_cli.evaluation.trial import temporary_index

        if self.open_index.scheduler or self.open_index.stats == "local":
            raise InputError(
                "--scheduler and --stats are for an index of yours, and this corpus would be indexed afresh here.",
                f"Run `tfidf index {' '.join(corpus)} --records --shards N --index DIR`, and pass --index DIR.",
            )
        with Reporter() as reporter:
            index, report = stack.enter_context(temporary_index(corpus, reporter, self.jobs, **self.settings))
        note_names([skip.reason for skip in report.skipped], f"Skipped in {', '.join(corpus)}")
        if self.semantic:
            index.embed()
        return index


def note_names(names: list[str], what: str) -> None:
    if names:
        more = f" and {counted(len(names) - _NAMED, 'other')}" if len(names) > _NAMED else ""
        note(f"{what}: {', '.join(f'{name!r:.120}' for name in names[:_NAMED])}{more}.")


def judged_options(function: Command) -> Command:
    """Gives the command `judged`, a `Judged`."""

    @stacked(
        click.argument("path", required=False, metavar="DIR|TABLE", type=click.Path()),
        click.option("--queries", "--topics", metavar="FILE", help="TREC topics, queries.jsonl, TSV or CSV."),
        click.option("--qrels", metavar="FILE", help="Judgments in TREC's or BEIR's form."),
        click.option("--corpus", metavar="PATH", multiple=True, help="Records to index for these queries. Repeatable."),
        own_id_option,
        click.option("--split", default="test", metavar="NAME", help="Which of a folder's qrels. Default: test."),
        click.option(
            "--plain/--no-plain",
            default=None,
            help="Queries are just words, or have search's syntax. Default: --plain, except for a table.",
        ),
        semantic_option,
        settings_options,
        jobs_option,
        ranks_index,
    )
    @wraps(function)
    def command(**given: Any) -> Any:
        judged = Judged(**{name: given.pop(name) for name in Judged._fields})
        return function(judged=judged, **given)

    return command


def _checked_plot_path(context: click.Context, parameter: click.Parameter, path: str | None) -> str | None:
    if path is not None:
        from tfidf_cli.render.plots import check_plot_path

        check_plot_path(path)  # now, rather than after a long run
    return path


plot_option = click.option(
    "--plot", metavar="FILE", callback=_checked_plot_path, help="Save the plot as SVG or PNG. Needs the extra `plot`."
)
MEASURE_HELP = "nDCG, MAP, MRR, P or recall, at any depth, as in nDCG@20."


@contextmanager
def progress_bar(label: str) -> "Iterator[Progress | None]":
    """Counts schemes, on a terminal only."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would keep the work from being forked among the cores
    with tqdm(desc=label, unit=" schemes", leave=False, delay=0.3) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
