"""The table of commands, and the one place that turns outcomes into exit statuses."""

import os
import sys
from importlib import import_module

import click

from tfidf_cli import __version__
from tfidf_cli.errors import TfidfError
from tfidf_cli.render.text import note

DONE, NO_MATCH, ERROR, INTERRUPTED = 0, 1, 2, 130

# Each is `command` in the module of its name, which is imported only when it runs. It may return NO_MATCH or ERROR.
COMMANDS = {
    "index": "Add folders or files, and bring the index up to date.",
    "search": "List the best matches, each with its score term by term.",
    "explain": "Show a document's weights, or its score for a query.",
    "show": "Print the numbered lines of a document, as indexed.",
    "similar": "List the documents nearest to one, or near-duplicates.",
    "terms": "Show how text is tokenized, or the corpus's top terms.",
    "compare": "Rank one query under several schemes, side by side.",
    "eval": "Measure schemes on judged queries.",
    "tune": "Search for a scheme's best parameters on judged queries.",
    "bias": "Show whether a scheme favours short or long documents.",
    "status": "Say what is indexed and what was skipped.",
    "check": "Verify the index, or repair it.",
    "remove": "Drop a source and its text from the index.",
    "watch": "Stay resident: keep the index current and answer searches.",
    "ui": "Search as you type.",
    "mcp": "Serve the index to coding agents.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"tfidf_cli.cli.commands.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="tfidf %(version)s")
def tfidf() -> None:
    """Search local files, and see term by term why each result ranks where it does."""


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        with tfidf.make_context("tfidf", list(arguments)) as context:
            status = tfidf.invoke(context)
        sys.stdout.flush()
        return status or DONE
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return ERROR
    except TfidfError as error:
        note(f"error: {error.cause}")
        note(error.advice)
        return ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Otherwise Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
