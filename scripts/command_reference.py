"""Write docs/commands.md from the commands' own help. A test fails while the page is out of date."""

from pathlib import Path

import click

from tfidf_cli.cli.main import COMMANDS, tfidf

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"

_INTRODUCTION = """# Commands

Every command and option, as `tfidf COMMAND --help` prints it. [The guide](guide.md) is ordered by task.
`python scripts/command_reference.py` writes this page, so edit the help in `tfidf_cli/cli/` instead.

| command | does |
|---|---|
"""


def reference() -> str:
    table = "".join(f"| [`{name}`](#tfidf-{name}) | {summary} |\n" for name, summary in COMMANDS.items())
    root = click.Context(tfidf, info_name="tfidf", terminal_width=100, **tfidf.context_settings)
    sections = []
    for name in COMMANDS:
        command = tfidf.get_command(root, name)
        assert command is not None
        help_text = command.get_help(click.Context(command, root, name))
        sections.append(f"\n## tfidf {name}\n\n```text\n{help_text}\n```\n")
    return _INTRODUCTION + table + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
