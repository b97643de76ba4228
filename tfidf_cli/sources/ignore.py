"""Which ignore files are in force in a folder, and what they say, with ripgrep's precedence."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from tfidf_cli.sources.gitconfig import RuleReader, git_folder, git_rules
from tfidf_cli.sources.globs import Rule, Rules, parse_rule

# Strongest first. Any file of a stronger kind beats all of a weaker kind; within a kind, the deepest file wins.
IGNORE_FILES = (".tfidfignore", ".rgignore", ".ignore", ".gitignore")
MARKERS = frozenset({*IGNORE_FILES, ".git", ".jj"})  # the names whose presence in a folder changes the rules
_GITIGNORE, _EXCLUDE, _GLOBAL = 3, 4, 5


class _Layer(NamedTuple):
    kind: int  # the lower, the stronger
    base: int  # the length of the absolute folder, with its slash, that the patterns are relative to
    rules: Rules


class Ignores(NamedTuple):
    """The rules in force in one folder. Folders are absolute, "/"-separated and end with a slash."""

    layers: tuple[_Layer, ...] = ()
    in_repository: bool = False
    ignore_case: bool = False  # the repository's core.ignoreCase
    problem: str = ""  # if set, some rules can't be read, and so anything here might be ignored

    def entering(self, folder: str, names: Collection[str]) -> tuple["Ignores", list[str]]:
        """The rules in a subfolder that holds the MARKERS in `names`, and the files that the new ones depend on."""
        reader = RuleReader()
        reader.files += [folder + name for name in IGNORE_FILES[:_GITIGNORE] if name in names]
        try:
            ignores = self._with_rules_of(folder, names, reader)
        except OSError as error:
            path = os.path.normpath(reader.files[-1])
            problem = f"left out, since the ignore rules in {path} can't be read: {error.strerror} (see --no-ignore)"
            ignores = self._replace(problem=problem)
        return ignores, list(dict.fromkeys(map(os.path.normpath, reader.files)))

    def _with_rules_of(self, folder: str, names: Collection[str], reader: RuleReader) -> "Ignores":
        layers, in_repository, ignore_case = list(self.layers), self.in_repository, self.ignore_case
        files = [(kind, folder + name) for kind, name in enumerate(IGNORE_FILES) if name in names]
        if (".git" in names or ".jj" in names) and (own_folder := git_folder(folder, reader)):
            # An outer repository's rules stop at an inner one.
            layers, in_repository = [layer for layer in layers if layer.kind < _GITIGNORE], True
            exclude_file, global_file, ignore_case = git_rules(folder, own_folder, reader)
            files += [(_EXCLUDE, exclude_file), (_GLOBAL, global_file)]
        for kind, path in files:
            if path and (kind < _GITIGNORE or in_repository) and (rules := _parse_rules(reader.read(path), path)):
                layers.append(_Layer(kind, len(folder), Rules(rules, ignore_case and kind >= _GITIGNORE)))
        layers.sort(key=lambda layer: (layer.kind, -layer.base))
        return Ignores(tuple(layers), in_repository, ignore_case, self.problem)

    def match(self, folder: str, name: str, is_folder: bool) -> Rule | None:
        """The rule that decides on an entry: it ignores the entry unless it is negated."""
        for _, base, rules in self.layers:
            if rule := rules.match(folder[base:], name, is_folder):
                return rule
        return None


def inherited(folder: str) -> tuple[Ignores, list[str]]:
    """The rules that reach `folder` from above, and every file, existing or not, that could change them."""
    ignores, depends_on = Ignores(), []
    for slash in re.finditer("/", folder[:-1]):
        ignores, files = ignores.entering(folder[: slash.end()], MARKERS)
        depends_on += files
    return ignores, depends_on


def _parse_rules(text: str, path: str) -> list[Rule]:
    rules, path = [], os.path.normpath(path)
    for number, line in enumerate(text.split("\n"), 1):
        with suppress(ValueError):  # git, too, passes over a bad pattern
            rules += parse_rule(line, f"{path}:{number}")
    return rules
