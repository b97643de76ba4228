"""The command line that opens the user's editor at a line."""

import os
import shlex
import shutil
import sys

from tfidf_cli.errors import InputError
from tfidf_cli.search.hits import Hit
from tfidf_cli.sources.read import is_extracted

_GOTO_OPTION = ("code", "code-insiders", "codium", "cursor", "windsurf")
_LINE_SUFFIX = ("hx", "helix", "subl", "zed")
_CMD_SYNTAX = frozenset("&|<>^%!")


def editor_command(hit: Hit) -> list[str]:
    """For running without a shell. The path is absolute, so no file's name can pass for an option or a command."""
    path = hit.document.path
    if path is None:
        raise InputError("This record is only in the index, so there is no file to open.")
    is_windows = sys.platform == "win32"
    named = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    try:
        words = shlex.split(named or ("notepad" if is_windows else "vi"), posix=not is_windows)
    except ValueError as error:
        raise InputError(f"Can't read the editor command {named}: {error}.") from error
    editor = [word.strip('"') for word in words] if is_windows else words
    if is_windows:
        editor[0] = _windows_program(editor[0], path)
    program = os.path.splitext(os.path.basename(editor[0]))[0].lower()
    # The lines of text that was extracted, as from a PDF, are not the file's own.
    if program == "notepad" or (hit.document.is_file and is_extracted(path)):
        return [*editor, path]
    if program in _GOTO_OPTION:
        return [*editor, "--goto", f"{path}:{hit.line}"]
    return [*editor, f"{path}:{hit.line}"] if program in _LINE_SUFFIX else [*editor, f"+{hit.line}", path]


def _windows_program(name: str, path: str) -> str:
    """Windows finds only an .exe by itself, and `code` is a batch file, whose arguments cmd.exe reads as commands."""
    found = shutil.which(name)
    program = found if found and os.path.isabs(found) else name  # never one that lies in the current folder
    if program.lower().endswith((".bat", ".cmd")) and not _CMD_SYNTAX.isdisjoint(path):
        raise InputError(f"{name} is a batch file, which would take part of this file's name for a command.")
    return program
