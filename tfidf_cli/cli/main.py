"""The table of commands, and the one place that turns outcomes into exit statuses."""

import errno
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

import click

from tfidf_cli import __version__, build
from tfidf_cli.errors import UNFORESEEN, InputError, TfidfError
from tfidf_cli.render.text import note, tolerate_any_encoding

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

DONE, NO_MATCH, ERROR, INTERRUPTED = 0, 1, 2, 130
_COMPLETION_VARIABLE = "_TFIDF_COMPLETE"

# Each is `command` in the module of its name, which is imported only when it runs. It may return NO_MATCH or ERROR.
_SECTIONS = {
    "Search and read": {
        "index": "Add folders or files, and bring the index up to date.",
        "search": "List the best matches, each with its score term by term.",
        "ui": "Search as you type.",
        "show": "Print the numbered lines of a document, as indexed.",
        "open": "Open a document in the editor or the system's viewer.",
        "similar": "List the documents nearest to one, or near-duplicates.",
    },
    "Keep the index": {
        "status": "Say what is indexed and what was skipped.",
        "remove": "Drop a source and its text from the index.",
        "check": "Verify the index, or repair it.",
        "watch": "Stay resident: keep the index current and answer searches.",
        "mcp": "Serve the index to coding agents.",
    },
    "Understand a ranking": {
        "explain": "Show a document's weights, or its score for a query.",
        "terms": "Show how text is tokenized, or the corpus's top terms.",
        "compare": "Rank one query under several schemes, side by side.",
    },
    "Workbench": {
        "eval": "Measure schemes on judged queries.",
        "tune": "Search for a scheme's best parameters on judged queries.",
        "bias": "Show whether a scheme favours short or long documents.",
    },
}
COMMANDS = {name: summary for section in _SECTIONS.values() for name, summary in section.items()}

_EXAMPLES = """\b
Examples:
  tfidf index ./docs
  tfidf search authentication timeout
  tfidf explain docs/auth.md authentication timeout

\b
`tfidf COMMAND --help` lists a command's options.
Exit status: 0 done, 1 nothing matched, 2 error, 130 interrupted.
"""


def _answer_and_exit(context: click.Context, parameter: click.Parameter, given: bool) -> None:
    if given and not context.resilient_parsing:
        click.echo(context.get_help() if parameter is _HELP else f"tfidf {__version__} ({build.NAME})")
        context.exit()


# Click's own --help and --version look up a translation of their help, which costs every run a millisecond.
_HELP, _VERSION = (
    click.Option(flags, is_flag=True, expose_value=False, is_eager=True, callback=_answer_and_exit, help=text)
    for flags, text in ((["-h", "--help"], "Show this help."), (["--version"], "Show the version."))
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"tfidf_cli.cli.commands.{cmd_name}").command
        if _HELP not in command.params:
            command.params.append(_HELP)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from tfidf_cli.cli.usage import unknown_command

            raise unknown_command(args[0], list(COMMANDS))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(max(map(len, COMMANDS))), text) for name, text in section.items()])

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        formatter.write_text(_EXAMPLES)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        """From the table, where click would import every command."""
        from click.shell_completion import CompletionItem

        names = [
            CompletionItem(name, help=text.replace(",", ""))  # fish would end it at a comma
            for name, text in COMMANDS.items()
            if name.startswith(incomplete)
        ]
        return names + click.Command.shell_complete(self, ctx, incomplete)


@click.group(cls=_Commands, params=[_VERSION, _HELP], context_settings={"help_option_names": []})
def tfidf() -> None:
    """Search local files, and see term by term why each result ranks where it does."""


def run(arguments: list[str], obj: object = None) -> int:
    """Run one command line, and return its exit status. `obj` is a watcher's way to open an index."""
    tolerate_any_encoding()
    try:
        status = _invoke(arguments, obj)
        sys.stdout.flush()
        return status
    except (KeyboardInterrupt, click.Abort):
        return INTERRUPTED
    except OSError as error:
        return DONE if _is_closed_pipe(error) else _failed(_described(error))
    except MemoryError:
        return _failed(TfidfError("There is not enough memory.", "Close other programs, or ask for fewer results."))
    except (click.ClickException, InputError) as error:
        from tfidf_cli.cli.usage import explained

        return _failed(explained(error, tfidf, arguments))
    except TfidfError as error:
        return _failed(error)
    finally:
        _drop_unwritable_output()


def _invoke(arguments: list[str], obj: object) -> int:
    if instruction := os.environ.get(_COMPLETION_VARIABLE):
        from click.shell_completion import shell_complete

        if shell_complete(tfidf, {}, "tfidf", _COMPLETION_VARIABLE, instruction):
            raise TfidfError(f"There is no completion {instruction}.", "Use bash_source, zsh_source or fish_source.")
        return DONE
    try:
        with tfidf.make_context("tfidf", list(arguments), obj=obj) as context:
            return _invoke_command(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return ERROR


def _invoke_command(context: click.Context) -> int:
    try:
        return tfidf.invoke(context) or DONE
    except UNFORESEEN:
        from tfidf_cli.cli.diagnosis import raise_if_damaged

        if "named_indexes" in context.meta:
            raise_if_damaged(context.meta["named_indexes"])
        raise


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports one as an invalid argument."""
    is_like_one = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
    return is_like_one or isinstance(error, BrokenPipeError)


def _described(error: OSError) -> TfidfError:
    reason = error.strerror or str(error)
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    if error.filename is not None:
        advice = "Free some space." if is_full else "Check the path and its permissions."
        return TfidfError(f"Can't use {error.filename}: {reason}.", advice)
    if is_full:
        return TfidfError(f"Can't write the output: {reason}.", "Free some space, or send it somewhere else.")
    return TfidfError(f"Input or output failed: {reason}.", "Check the disk and the current folder, and try again.")


def _failed(error: TfidfError) -> int:
    with suppress(OSError):
        note(f"error: {error.cause}")
        note(error.advice)
    return ERROR


def _drop_unwritable_output() -> None:
    """Otherwise Python would try again on exit, complain, and change the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()
