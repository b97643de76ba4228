"""Write docs/commands.md from the commands' own help. A test fails while the page is out of date."""

from inspect import cleandoc
from pathlib import Path

import click

from tfidf_cli.cli.main import COMMANDS, tfidf

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"

_INTRODUCTION = """# Commands

An option is described under the first command that has it. `tfidf COMMAND --help` has more, and `make docs`
writes this page from that.
"""


def reference() -> str:
    root = click.Context(tfidf, info_name="tfidf", **tfidf.context_settings)
    page, described = _INTRODUCTION, set()
    for name in COMMANDS:
        command = tfidf.get_command(root, name)
        assert command is not None
        context = click.Context(command, root, name)
        formatter, new, repeated = click.HelpFormatter(width=110), [], []
        for option in command.params:
            if isinstance(option, click.Option) and option.name != "help" and (row := option.get_help_record(context)):
                if row in described:
                    repeated.append(max(option.opts, key=len))
                else:
                    new.append(row)
        described.update(new)
        formatter.write_usage(f"tfidf {name}", " ".join(command.collect_usage_pieces(context)), prefix="")
        summary = cleandoc(command.help or "").partition("\n\n")[0]
        with formatter.indentation():
            if new:
                formatter.write_dl(new)
            if repeated:
                formatter.write_text(f"As above: {' '.join(repeated)}".replace("-", "\0"))  # so no flag is broken
        options = formatter.getvalue().replace("\0", "-")
        page += f"\n## {name}\n\n{summary}\n\n```text\n{options}```\n"
    return page


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
