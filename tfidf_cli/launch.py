"""Opening a hit: text in the user's editor at its line, and other documents in the system's viewer.

The system starts whatever a file's name or mode says is a program. So the viewer only gets a file whose content is
a document, whose name says the same, and which is not executable. Any other document is given to it as a copy.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from glob import glob
from typing import TYPE_CHECKING, NamedTuple

from tfidf_cli.errors import InputError, UnreadableError
from tfidf_cli.segment.schema import ROW_KEY
from tfidf_cli.sources.formats import format_name, looked_into, readers, unreadable
from tfidf_cli.sources.read import member_bytes
from tfidf_cli.sources.sniff import suffix_of, true_suffix
from tfidf_cli.sources.streams import Options, Source, file_source
from tfidf_cli.store.directory import OPENED

if TYPE_CHECKING:
    from tfidf_cli.search.hits import Hit

_GOTO_OPTION = ("code", "code-insiders", "codium", "cursor", "windsurf")
_LINE_SUFFIX = ("hx", "helix", "subl", "zed")
_CMD_SYNTAX = frozenset("&|<>^%!")
_EDITED = ("", "html", "notebook", "archive")  # a browser would run a page's scripts
_COPY_PREFIX = "tfidf-open-"
_COPY_SECONDS = 24 * 3600  # a viewer doesn't say when it has done with a file
_VIEWER_SECONDS = 1.0  # in which a viewer that can't start will have failed


class Launch(NamedTuple):
    """How to open one document. The path is absolute, so no file's name can pass for an option or a command."""

    path: str
    is_copy: bool
    editor: list[str] | None  # the whole command, which needs the terminal; None for the viewer

    def run(self) -> None:
        """Wait for an editor, but not for a viewer."""
        if self.editor is None and sys.platform == "win32":
            os.startfile(self.path)
            return
        command = self.editor or ["open" if sys.platform == "darwin" else "xdg-open", self.path]
        advice = "Set EDITOR." if self.editor else "Install a viewer for it, or read its text with `tfidf show`."
        try:
            status = subprocess.call(command) if self.editor else _detached(command)
        except OSError as error:
            raise InputError(f"Can't run {command[0]}: {error.strerror}.", advice) from error
        if status:
            raise InputError(f"{command[0]} failed with status {status} on {self.path}.", advice)


def launch_for(hit: "Hit") -> Launch:
    """Decide from what the file holds now, and make the private copy if one is needed."""
    path, member = hit.document.path, hit.document.member
    if path is None:
        raise InputError("This record is only in the index, so there is no file to open.", "Use `tfidf show`.")
    if not hit.document.is_file:
        return Launch(path, False, editor_command(path, hit.line))
    try:
        name, content = member_bytes(path, member) if member else (os.path.realpath(path), None)
        head, source = (file_source(name, Options()) if content is None else Source(iter([content]), name)).opened()
        suffix = true_suffix(name, head)
        suffix, source = looked_into(suffix, source) if suffix in readers() else (suffix, source)
        kind, name = _format(suffix), os.path.basename(name)
        is_named_so = _format(name.rpartition(".")[2].lower()) == kind and suffix_of(name) not in ("", "mbox")
        if kind in _EDITED:
            path = _private_copy(hit, name, content) if content is not None else path
            return Launch(path, bool(member), editor_command(path, hit.line if kind in ("", "html") else None))
        if is_named_so and not (member or source.packed or (os.name == "posix" and os.stat(path).st_mode & 0o111)):
            return Launch(source.path, False, None)
        name = name if is_named_so else f"{name[-50:]}.{suffix}"
        return Launch(_private_copy(hit, name, source.whole()), True, None)
    except (InputError, OSError):
        raise
    except Exception as error:
        cause = (error if isinstance(error, UnreadableError) else unreadable(error)).cause
        raise InputError(f"Can't open {hit.id}: {cause}.", "`tfidf show` prints its text as it was indexed.") from error


def editor_command(path: str, line: int | None) -> list[str]:
    """Return the command, for running without a shell."""
    is_windows = sys.platform == "win32"
    named = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    try:
        words = shlex.split(named or ("notepad" if is_windows else "vi"), posix=not is_windows)
    except ValueError as error:
        raise InputError(f"Can't read the editor command {named}: {error}.", "Set EDITOR.") from error
    editor = [word.strip('"') for word in words] if is_windows else words
    if is_windows:
        editor[0] = _windows_program(editor[0], path)
    program = os.path.splitext(os.path.basename(editor[0]))[0].lower()
    if program == "notepad" or line is None:
        return [*editor, path]
    if program in _GOTO_OPTION:
        return [*editor, "--goto", f"{path}:{line}"]
    return [*editor, f"{path}:{line}"] if program in _LINE_SUFFIX else [*editor, f"+{line}", path]


def _format(suffix: str) -> str:
    return format_name(suffix) if suffix in readers() else ""


def _private_copy(hit: "Hit", name: str, content: bytes) -> str:
    """The copy lies in the index, which deletes it with the file's text. It is read-only, as changes would be lost."""
    snapshot = hit.search.snapshot
    leaf, row = snapshot.locate_row(snapshot.numbering.document_of(hit.chunk))
    try:
        folder = _new_folder(leaf.directory.path, OPENED, f"{leaf.segment.column(ROW_KEY)[row]}-")
    except OSError:  # the index is read-only
        folder = _new_folder(tempfile.gettempdir(), _COPY_PREFIX)
    path = os.path.join(folder, name)
    mode = 0o400 if os.name == "posix" else 0o600  # Windows can't delete a read-only file
    with open(path, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as copy:
        copy.write(content)
    return path


def _new_folder(parent: str, prefix: str, label: str = "") -> str:
    """Make a private folder, and delete the old ones with this prefix."""
    for old in glob(prefix + "*", root_dir=parent):
        with suppress(OSError):
            if time.time() - os.lstat(folder := os.path.join(parent, old)).st_mtime > _COPY_SECONDS:
                shutil.rmtree(folder)
    return tempfile.mkdtemp(prefix=prefix + label, dir=parent)


def _detached(command: list[str]) -> int:
    quiet = subprocess.DEVNULL
    viewer = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    with suppress(subprocess.TimeoutExpired):
        return viewer.wait(_VIEWER_SECONDS)
    return 0


def _windows_program(name: str, path: str) -> str:
    """Windows finds only an .exe by itself, and `code` is a batch file, whose arguments cmd.exe reads as commands."""
    found = shutil.which(name)
    program = found if found and os.path.isabs(found) else name  # never one that lies in the current folder
    if program.lower().endswith((".bat", ".cmd")) and not _CMD_SYNTAX.isdisjoint(path):
        raise InputError(f"{name} is a batch file, which would take part of this file's name for a command.")
    return program
