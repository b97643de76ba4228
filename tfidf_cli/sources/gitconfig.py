"""Reads a repository's git configuration as git does, without running git or anything that it names."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from tfidf_cli.sources.globs import path_matches

MAX_INCLUDES = 200

# A comment, a [section "subsection"], or a key with perhaps a value.
_STATEMENT = r"""(?sx) [\#;][^\n]*
    | \[ ([\w.-]+) (?: \s+ "((?:[^"\\\n]|\\.)*+)" )? \]
    | ([A-Za-z][\w-]*) [ \t]* (= (?: "(?:[^"\\\n]|\\.)*+" | [^"\\\n\#;] | \\. )*+ )?"""
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b", "\n": ""}


class GitRules(NamedTuple):
    """What a repository ignores beyond its .gitignore files."""

    exclude_file: str
    global_file: str
    ignore_case: bool


class RuleReader:
    """Reads files that decide what is ignored, and lists each in `files`, whether or not it exists."""

    def __init__(self) -> None:
        self.files: list[str] = []

    def read(self, path: str) -> str:
        """The text, decoded as file names are, or "" if there is no such regular file. Raises OSError if unreadable."""
        self.files.append(path := path.partition("\0")[0])
        try:
            os.stat(path)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG):
                return ""
            raise
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            data = file.read()
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # as PowerShell's > writes it
            return data.decode("utf-16", "replace").replace("\r\n", "\n")
        return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")

    def if_present(self, path: str) -> str:
        """The path, or "" if nothing can be seen there. As for git, a home folder of someone else's holds nothing."""
        self.files.append(path)
        return path if os.path.exists(path) else ""


def git_folder(top: str, reader: RuleReader) -> str | None:
    """The git folder of the git or Jujutsu working copy whose top is the folder `top`, or None if it is neither."""
    dot_git, repo = os.path.join(top, ".git"), os.path.join(top, ".jj", "repo")
    # A worktree, a submodule or a second workspace has a file that names the real folder.
    if os.path.isfile(dot_git):
        return os.path.join(top, reader.read(dot_git).removeprefix("gitdir:").strip())
    if os.path.isdir(dot_git):
        return dot_git
    if not os.path.isdir(os.path.dirname(repo)):
        reader.files += [os.path.join(dot_git, "config"), repo]  # these appear if it becomes a repository
        return None
    if os.path.isfile(repo):
        repo = os.path.join(top, ".jj", reader.read(repo).strip())
    return os.path.join(repo, "store", reader.read(os.path.join(repo, "store", "git_target")).strip() or "git")


def git_rules(top: str, own_folder: str, reader: RuleReader) -> GitRules:
    """Raises OSError if a file that could hold a setting is unreadable."""
    common = os.path.join(own_folder, reader.read(os.path.join(own_folder, "commondir")).strip())
    home = os.path.expanduser("~")
    user_folder = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"), "git")
    users = [os.path.join(user_folder, "config"), os.path.join(home, ".gitconfig")]
    if "GIT_CONFIG_GLOBAL" in os.environ:
        users = [os.environ["GIT_CONFIG_GLOBAL"]]
    files = [reader.if_present(os.path.abspath(path)) for path in [*_system_files(), *users] if path]
    files = [*filter(None, files), os.path.join(common, "config")]

    settings = _Config(own_folder, reader).settings(files)
    if _is_true(settings.get("extensions.worktreeconfig")):
        settings = _Config(own_folder, reader).settings([*files, os.path.join(own_folder, "config.worktree")])
    named = settings.get("core.excludesfile")
    global_file = reader.if_present(os.path.join(user_folder, "ignore")) if named is None else _path(named, top)
    return GitRules(os.path.join(common, "info", "exclude"), global_file, _is_true(settings.get("core.ignorecase")))


def _system_files() -> list[str]:
    if _is_true(os.environ.get("GIT_CONFIG_NOSYSTEM")):
        return []
    if "GIT_CONFIG_SYSTEM" in os.environ:
        return [os.environ["GIT_CONFIG_SYSTEM"]]
    if sys.platform == "win32":
        return [os.path.join(os.environ.get("PROGRAMFILES", "C:/Program Files"), "Git", "etc", "gitconfig")]
    # The last two are those of a git from Homebrew or built from source.
    return ["/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig"]


class _Config:
    """The settings in some files and in those that they include."""

    def __init__(self, own_folder: str, reader: RuleReader) -> None:
        self._own_folder, self._reader = own_folder, reader
        self._remote_urls: list[str] = []
        self._includes = 0

    def settings(self, files: list[str]) -> dict[str, str]:
        """The last value of each key. An include that depends on a remote, named later, takes a second pass."""
        entries = [entry for path in files for entry in self._entries(path)]
        if any(key.startswith("includeif.hasconfig:") for key, _ in entries):
            self._remote_urls = [url for key, url in entries if key.startswith("remote.") and key.endswith(".url")]
            entries = [entry for path in files for entry in self._entries(path)]
        return dict(entries)

    def _entries(self, path: str) -> Iterator[tuple[str, str]]:
        section, subsection, folder = "", "", os.path.dirname(path)
        for new_section, new_subsection, name, assignment in re.findall(_STATEMENT, self._reader.read(path)):
            if new_section:
                section, subsection = new_section.lower(), re.sub(r"\\(.)", r"\1", new_subsection)
            elif name:
                key = ".".join(filter(None, (section, subsection, name.lower())))
                value = _unquoted(assignment[1:]) if assignment else "true"
                yield key, value
                is_conditional = section == "includeif" and name.lower() == "path"
                if value and (key == "include.path" or (is_conditional and self._holds(subsection, path))):
                    self._includes += 1
                    if self._includes > MAX_INCLUDES:
                        raise OSError(errno.ELOOP, f"It is one of over {MAX_INCLUDES} includes, or in a loop", path)
                    yield from self._entries(_path(value, folder))

    def _holds(self, condition: str, config_file: str) -> bool:
        kind, _, pattern = condition.partition(":")
        pattern += "**" if pattern.endswith("/") else ""
        if kind == "onbranch":
            _, found, branch = self._reader.read(os.path.join(self._own_folder, "HEAD")).partition("refs/heads/")
            return bool(found) and path_matches(pattern, branch.strip())
        if kind == "hasconfig":
            return any(path_matches(pattern.removeprefix("remote.*.url:"), url) for url in self._remote_urls)
        if kind not in ("gitdir", "gitdir/i"):
            return False
        if pattern.startswith(("./", "~")):
            first, slash, rest = pattern.partition("/")
            start = os.path.dirname(os.path.realpath(config_file)) if first == "." else os.path.expanduser(first)
            pattern = re.sub(r"([*?[])", r"\\\1", os.path.realpath(start).replace(os.sep, "/")) + slash + rest
        elif not os.path.isabs(pattern):
            pattern = "**/" + pattern
        return path_matches(pattern, os.path.realpath(self._own_folder).replace(os.sep, "/"), kind == "gitdir/i")


def _unquoted(value: str) -> str:
    return re.sub(r'(?s)"|\\(.)', lambda found: _ESCAPES.get(found[1], found[1] or ""), value.strip(" \t\r"))


def _path(value: str, folder: str) -> str:
    return value and os.path.join(folder, os.path.expanduser(value.removeprefix(":(optional)").partition("\0")[0]))


def _is_true(value: str | None) -> bool:
    return (value or "").lower() not in ("", "0", "false", "no", "off")
