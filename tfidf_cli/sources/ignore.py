"""Which ignore files are in force in a folder, and what they say, with ripgrep's precedence."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from tfidf_cli.sources.globs import Rule, Rules, parse_rule

# Strongest first. Any file of a stronger kind beats all of a weaker kind; within a kind, the deepest file wins.
IGNORE_FILES = (".tfidfignore", ".rgignore", ".ignore", ".gitignore")
MARKERS = frozenset({*IGNORE_FILES, ".git"})  # the names whose presence in a folder changes the rules
_GITIGNORE, _EXCLUDE, _GLOBAL = 3, 4, 5


class _Layer(NamedTuple):
    kind: int  # the lower, the stronger
    base: int  # the length of the absolute folder, with its slash, that the patterns are relative to
    rules: Rules


class Ignores(NamedTuple):
    """The rules in force in one folder. Folders are absolute, "/"-separated and end with a slash."""

    layers: tuple[_Layer, ...] = ()
    in_repository: bool = False

    def entering(self, folder: str, names: Collection[str]) -> tuple["Ignores", list[str]]:
        """The rules in a subfolder that holds the MARKERS in `names`, and the files that the new ones depend on."""
        layers, in_repository = list(self.layers), self.in_repository
        files = [(kind, folder + name) for kind, name in enumerate(IGNORE_FILES) if name in names]
        depends_on = []
        if ".git" in names:
            marker, common = _git_folder(folder)
            depends_on.append(marker)
            if os.path.exists(folder + ".git"):
                # An outer repository's rules stop at an inner one.
                layers, in_repository = [layer for layer in layers if layer.kind < _GITIGNORE], True
                files += [(_EXCLUDE, os.path.join(common, "info", "exclude")), (_GLOBAL, _global_ignore_file())]
        for kind, path in files:
            depends_on.append(path)
            if (kind < _GITIGNORE or in_repository) and (rules := _read_rules(path)):
                layers.append(_Layer(kind, len(folder), Rules(rules)))
        layers.sort(key=lambda layer: (layer.kind, -layer.base))
        return Ignores(tuple(layers), in_repository), [os.path.normpath(path) for path in depends_on]

    def match(self, folder: str, name: str, is_folder: bool) -> Rule | None:
        """The rule that decides on an entry: it ignores the entry unless it is negated."""
        for _, base, rules in self.layers:
            if rule := rules.match(folder[base:], name, is_folder):
                return rule
        return None


def inherited(folder: str) -> tuple[Ignores, list[str]]:
    """The rules that reach `folder` from above, and every file, existing or not, that could change them."""
    ignores, depends_on = Ignores(), [*_git_config_files(), _global_ignore_file()]
    for slash in re.finditer("/", folder[:-1]):
        ignores, files = ignores.entering(folder[: slash.end()], MARKERS)
        depends_on += files
    return ignores, depends_on


def _git_folder(folder: str) -> tuple[str, str]:
    """A seldom changed file that exists while `folder` is a repository, and the folder that holds info/exclude."""
    dot_git = folder + ".git"
    if not os.path.isfile(dot_git):
        return dot_git + "/config", dot_git
    # A worktree or submodule: the file names its real git folder, which may in turn name one that it shares.
    own = os.path.join(folder, _read(dot_git).removeprefix("gitdir:").strip())
    return dot_git, os.path.join(own, _read(os.path.join(own, "commondir")).strip())


def _git_config_files() -> list[str]:
    """The user's git configuration, strongest first."""
    if named := os.environ.get("GIT_CONFIG_GLOBAL"):
        return [os.path.abspath(named)]
    return [os.path.join(os.path.expanduser("~"), ".gitconfig"), os.path.join(_git_config_folder(), "config")]


def _git_config_folder() -> str:
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.join(os.path.expanduser("~"), ".config"), "git")


def _global_ignore_file() -> str:
    for config in _git_config_files():
        text = _read(config)
        if text and (found := re.findall(r'(?im)^[ \t]*excludesfile[ \t]*=[ \t]*(?:"([^"\n]*)|([^#;\n]*))', text)):
            return os.path.abspath(os.path.expanduser("".join(found[-1]).strip()))
    return os.path.join(_git_config_folder(), "ignore")


def _read_rules(path: str) -> list[Rule]:
    rules = []
    for number, line in enumerate(_read(path).split("\n"), 1):
        with suppress(ValueError):  # git, too, passes over a bad pattern
            rules += parse_rule(line.removesuffix("\r"), f"{os.path.normpath(path)}:{number}")
    return rules


def _read(path: str) -> str:
    """A file's text, decoded as file names are, or "" unless it is a readable regular file."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                data = file.read()
            if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # as PowerShell's > writes it
                return data.decode("utf-16", "replace")
            return data.decode("utf-8-sig", "surrogateescape")
    return ""
