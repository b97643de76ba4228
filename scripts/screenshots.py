"""Makes the pictures in docs/images by running tfidf on a copy of sample_corpus. Needs the extra `ui`, and POSIX."""

import asyncio
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tfidf_cli import Index
from tfidf_cli.ui.app import SearchApp
from tfidf_cli.ui.session import Session

REPOSITORY = Path(__file__).resolve().parent.parent
IMAGES = REPOSITORY / "docs" / "images"
COLUMNS = 96
COMMANDS = {
    "search": ["search", "authentication", "timeout", "-n", "3"],
    "explain": ["explain", "auth.md", "authentication", "timeout", "-s", "lnc.ltc"],
}
# Black, red, green, yellow, blue, magenta, cyan and white.
_COLOURS = ["282c34", "e06c75", "98c379", "e5c07b", "61afef", "c678dd", "56b6c2", "dcdfe4"]
THEME = TerminalTheme((24, 26, 31), (220, 223, 228), [tuple(bytes.fromhex(colour)) for colour in _COLOURS])


def on_terminal(arguments):
    """What the command writes to a terminal."""
    ours, theirs = os.openpty()
    environment = os.environ | {"COLUMNS": str(COLUMNS), "TERM": "xterm", "NO_COLOR": "", "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "tfidf_cli", *arguments]
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as run, open(ours, "rb", 0) as screen:
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end has closed
            while data := screen.read(4096):
                shown += data
    if run.returncode:
        sys.exit(shown.decode())
    return shown.decode().replace("\r\n", "\n").rstrip()


def command_picture(name, arguments):
    console = Console(record=True, width=COLUMNS, file=io.StringIO(), force_terminal=True)
    console.print(Text.assemble(("$ ", "green"), (shlex.join(["tfidf", *arguments]), "bold")))
    console.print(Text.from_ansi(on_terminal(arguments)))
    return console.export_svg(title=f"tfidf {name}", theme=THEME)


async def screen_picture(index):
    app = SearchApp(Session(index, None, {}, index.refresh), "retry schedule timeout")
    app.ansi_theme_dark = THEME
    async with app.run_test(size=(124, 24)) as pilot:
        await pilot.pause(1)
        await pilot.press("tab")
        await pilot.pause(1)
        return app.export_screenshot(title="tfidf ui")


def save(name, svg):
    # The picture fetches no font, and its ids stay the same from run to run.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code, monospace", "Menlo, DejaVu Sans Mono, monospace")
    svg = svg.replace("<text ", '<text xml:space="preserve" ')
    svg = re.sub(r"terminal-\d+", name, svg)
    (IMAGES / f"{name}.svg").write_text(re.sub(r" +\n", "\n", svg), encoding="utf-8")


def main():
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(REPOSITORY / "sample_corpus", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns(".tfidf"))
        index = Index.create()
        index.add_paths(["."])
        for name, arguments in COMMANDS.items():
            save(name, command_picture(name, arguments))
        save("ui", asyncio.run(screen_picture(index)))


if __name__ == "__main__":
    main()
