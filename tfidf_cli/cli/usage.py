"""Turning a mistake on the command line into a line of cause and a line of advice."""

import shlex
from difflib import get_close_matches

import click

from tfidf_cli.errors import InputError, TfidfError

_LONGEST_QUOTED = 40


def unknown_command(name: str, commands: list[str]) -> InputError:
    near = [each for each in commands if name and each.startswith(name)] or get_close_matches(name.lower(), commands)
    otherwise = f"`tfidf --help` lists them. To look for that text, run: tfidf search {_quoted(name)}"
    return InputError(f"There is no command {name!r}.", f"Did you mean `tfidf {near[0]}`?" if near else otherwise)


def explained(error: click.ClickException | TfidfError, group: click.Group, arguments: list[str]) -> TfidfError:
    """A query that starts with a dash fails in many ways: `-std=c99` is read as the scheme `td=c99`."""
    name = arguments[0] if arguments else ""
    command = group.get_command(click.Context(group), name)
    takes_text = command is not None and any(param.name in ("query", "words", "text") for param in command.params)
    stray = _stray_dash(command, arguments[1:]) if command and takes_text else None
    hint = stray and f"To search for text that starts with a dash, put -- before it: -- {_quoted(stray)}"
    if isinstance(error, TfidfError):
        return TfidfError(error.cause, f"{error.advice.rstrip('.')}. {hint}") if hint else error
    see_help = f"See `tfidf {name} --help`." if command else "See `tfidf --help`."
    if isinstance(error, click.NoSuchOption):
        near = get_close_matches(error.option_name, error.possibilities or (), cutoff=0.75)
        guess = f"Did you mean {near[0]}? " if near else "" if command else "Options go after the command. "
        return InputError(f"There is no option {stray or error.option_name}.", guess + (hint or see_help))
    return InputError(" ".join(error.format_message().split()), hint or see_help)


def _stray_dash(command: click.Command, arguments: list[str]) -> str | None:
    """The first argument that starts with a dash, and is neither an option as the help writes it nor a value."""
    options = {flag: param for param in command.params if isinstance(param, click.Option) for flag in param.opts}
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "--":
            break
        if argument in options:
            if not options[argument].is_flag:
                next(remaining, None)
        elif argument.startswith("-") and argument != "-" and argument.partition("=")[0] not in options:
            return argument
    return None


def _quoted(text: str) -> str:
    return shlex.quote(text) if len(text) <= _LONGEST_QUOTED else "TEXT"
