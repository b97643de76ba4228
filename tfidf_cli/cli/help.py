"""Laying out --help, with the options under the task that they serve."""

import click

# An option that is not named here comes first. Each is named by its last flag.
_SECTIONS = {
    "Narrow": "--in --glob --type --type-not --where --since --until --all --not --match",
    "Read": "--every --context --limit --per-document --sort --open",
    "Output for programs": "--json --text --vimgrep --files-with-matches --null --count",
    "Ranking": "--scheme --plain --semantic --model",
    "Index": "--index --no-refresh",
    "Workbench and cluster": "--queries --trec --stats --shards --scheduler",
}


def write_options(command: click.Command, context: click.Context, formatter: click.HelpFormatter) -> None:
    options = [param for param in command.params if isinstance(param, click.Option)]
    rows = {param.opts[-1]: row for param in options if (row := param.get_help_record(context))}
    sections = {title: [rows.pop(flag) for flag in flags.split() if flag in rows] for title, flags in _SECTIONS.items()}
    sections = {"Options": list(rows.values())} | sections
    width = max(len(flags) for listed in sections.values() for flags, _ in listed)
    for title, listed in sections.items():
        if listed:
            with formatter.section(title):
                formatter.write_dl([(flags.ljust(width), text) for flags, text in listed])
