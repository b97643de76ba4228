"""The options that several commands share, so that each means the same everywhere."""

import os
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Command = Callable[..., Any]

_SUGGESTED_SCHEMES = {
    "blend": "BM25 of the chunk and of its context",
    "bm25": "Okapi BM25 as in Lucene",
    "ql": "query likelihood with Dirichlet smoothing",
    "lnc.ltc": "cosine with log tf and idf in the query",
    "ltc.ltc": "cosine with log tf and idf on both sides",
    "Lnu.ltu": "pivoted by distinct terms",
    "anc.atc": "cosine with augmented tf",
    "ntc.ntc": "cosine with raw tf",
    "ntn.bnn": "raw TF-IDF with no length normalization",
}


class Count(click.ParamType):  # type: ignore[type-arg]
    """A whole number. Unlike `click.IntRange`, it says so in plain words."""

    name = "count"

    def __init__(self, least: int = 1) -> None:
        self._least = least

    def convert(self, value: str | int, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value)
        if not text.isdecimal() or len(text) > 18 or int(text) < self._least:
            self.fail(f"{text!r} is not a whole number of {self._least} or more.", param, ctx)
        return int(text)


class Sectioned(click.Command):
    """A command with so many options that its help groups them by task."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from tfidf_cli.cli.help import write_options

        write_options(self, ctx, formatter)


def complete_scheme(_context: click.Context, _parameter: click.Parameter, typed: str) -> "list[CompletionItem]":
    """Well-known schemes, or else the letters that can come next in a SMART name."""
    from click.shell_completion import CompletionItem

    known = [CompletionItem(name, help=text) for name, text in _SUGGESTED_SCHEMES.items() if name.startswith(typed)]
    if known:
        return known
    from itertools import product

    from tfidf_cli.scoring.letters import DF_LETTERS, NORMALIZERS, TF_LETTERS

    sides = list(map("".join, product(TF_LETTERS, DF_LETTERS, NORMALIZERS)))
    names = [f"{first}.{second}" for first in sides for second in (sides if "." in typed else ["ltc"])]
    return [CompletionItem(name) for name in names if name.startswith(typed)]


def complete_path(_context: click.Context, _parameter: click.Parameter, typed: str) -> "list[CompletionItem]":
    """Leaves it to the shell. Unlike `click.Path` it checks nothing, since a DOC may be an id or have a `:LINE`."""
    from click.shell_completion import CompletionItem

    return [CompletionItem(typed, type="file")]


def _joined(context: click.Context, _parameter: click.Parameter, words: tuple[str, ...]) -> str | None:
    if len(words) > 1 and _is_folder(words[-1]):
        context.meta["within"], words = words[-1:], words[:-1]
    # Bytes that the locale could not decode are most likely UTF-8.
    return " ".join(words).encode(errors="surrogateescape").decode(errors="replace") if words else None


def _is_folder(word: str) -> bool:
    """A bare name is a word of the query, even if a folder has it. So is a slash alone."""
    path = word.replace(os.sep, "/")
    return (
        (f"{path}/".startswith(("./", "../")) or path.endswith("/")) and bool(path.strip("/")) and os.path.isdir(word)
    )


# It gives the command `query`, which is None if there were no words. A last folder goes to `filter_options`.
query_argument = click.argument("query", nargs=-1, metavar="[QUERY]...", callback=_joined)
doc_argument = click.argument("doc", shell_complete=complete_path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
scheme_option = click.option(
    "-s",
    "--scheme",
    metavar="SCHEME",
    shell_complete=complete_scheme,
    help="blend, bm25, ql, or SMART letters such as lnc.ltc. Default: blend, or what `tune --save` stored.",
)
schemes_option = click.option(
    "-s",
    "--scheme",
    "schemes",
    metavar="SCHEME",
    multiple=True,
    shell_complete=complete_scheme,
    help="A scheme to include. Repeatable.",
)
per_document_option = click.option(
    "--per-document", type=Count(), default=1, metavar="N", help="Rank up to N chunks of each document. Default: 1."
)
own_id_option = click.option(
    "--keep-own-id", is_flag=True, help="In a run, keep a hit that has its query's id. BEIR leaves it out."
)
jobs_option = click.option("--jobs", type=Count(), metavar="N", help="Processes to use. Default: one a core.")


def limit_option(default: int, listed: str = "results") -> Callable[[Command], Command]:
    return click.option(
        "-n", "--limit", type=Count(), default=default, metavar="N", help=f"List N {listed}. Default: {default}."
    )


def stacked(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(function: Command) -> Command:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


semantic_option = click.option("--semantic", is_flag=True, help="Count meaning too. Needs the extra `semantic`.")


# The keywords of `Index.search` that narrow it, each with its flags, its value's name and its help.
_FILTERS = {
    "within": ("--in", "PATH", "Only this folder or file. Repeatable."),
    "globs": ("-g --glob", "PATTERN", "Only these paths, as in ripgrep; ! excludes. Repeatable."),
    "types": ("-t --type", "NAME", "Only this language, format or role: py, pdf, mail, code, docs, tests. Repeatable."),
    "exclude_types": ("-T --type-not", "NAME", "Not this type. Repeatable."),
    "where": ("-w --where", "KEY=VALUE", "Only if a field is so; also !=, ~ (contains), <, <=, > and >=. Repeatable."),
    "since": ("--since", "WHEN", "Only documents dated since a day, or an age such as 2d."),
    "until": ("--until", "WHEN", "Only documents dated up to then."),
    "require_all": ("--all", None, "Only documents with every word."),
    "exclude": ("--not", "WORD", 'No document with this word or "phrase". Repeatable.'),
    "match": ("--match", "EXPR", 'Only if this holds: words, "phrases" and prefix* with AND, OR, NOT and brackets.'),
}
NARROWING = {name: flags.split()[-1] for name, (flags, _, _) in _FILTERS.items()}


def filter_options(function: Command) -> Command:
    """Gives the command `filters`, to be passed on to `Index.search`. It holds only what was given."""

    @stacked(
        *(
            click.option(
                *flags.split(),
                name,
                metavar=value,
                is_flag=not value,
                multiple=text.endswith("Repeatable."),
                shell_complete=complete_path if value == "PATH" else None,
                help=text,
            )
            for name, (flags, value, text) in _FILTERS.items()
        ),
        click.option("--sort", type=click.Choice(["score", "date", "path"]), help="By date, the newest are first."),
        click.option("--plain/--no-plain", default=None, help="Just words: no phrases, prefixes or corrections."),
        semantic_option,
    )
    @wraps(function)
    def command(**given: Any) -> Any:
        given["within"] += click.get_current_context().meta.get("within", ())
        names = (*_FILTERS, "sort", "plain", "semantic")
        filters = {name: value for name in names if (value := given.pop(name)) not in (None, False, ())}
        return function(filters=filters | ({"glob_base": os.getcwd()} if "globs" in filters else {}), **given)

    return command


def settings_options(function: Command) -> Command:
    """Gives the command `settings`: those of `chunk`, `language` and `stopwords` that were given."""

    @stacked(
        click.option("--chunk", metavar="N|none", help="Target chunk size in words. Default: 200."),
        click.option(
            "--language",
            metavar="NAME|none",
            help="Stemmer for Latin-script words. Default: detected.",
        ),
        click.option("--stopwords", metavar="LANGUAGE|FILE|none", help="Leave these words out of the index."),
    )
    @wraps(function)
    def command(*, chunk: str | None, language: str | None, stopwords: str | None, **others: Any) -> Any:
        given: dict[str, Any] = {"chunk": chunk, "language": language, "stopwords": stopwords}
        settings = {name: value for name, value in given.items() if value is not None}
        if chunk is not None:
            settings["chunk"] = None if chunk.lower() == "none" else int(chunk) if chunk.isdecimal() else chunk
        return function(settings=settings, **others)

    return command
