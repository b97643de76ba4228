"""Lists of gitignore-style patterns, as ignore files and `--glob` give them."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from tfidf_cli.errors import InputError

MAX_ALTERNATIVES = 1024  # that the braces of one pattern may stand for

_STAR = "[^/]*"
_ANY_STEM = _STAR + r"\."


class Rule(NamedTuple):
    pattern: str  # as written
    origin: str  # "file:line", or "" for a glob
    negated: bool
    folders_only: bool
    anchored: bool  # matched against the whole path rather than the name
    regex: str


class Rules:
    """Patterns of which the last that matches decides. A pattern speaks of an entry itself, not of what is below it."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._last_first = list(rules)[::-1]
        self._any_name = _any_of([rule.regex for rule in self._last_first if not rule.anchored])
        self._any_path = _any_of([rule.regex for rule in self._last_first if rule.anchored])
        self._tests: list[tuple[Rule, re.Pattern[str]]] = []

    def match(self, folder: str, name: str, is_folder: bool) -> Rule | None:
        """The rule that decides on `name` in `folder`, which is "" or a relative path that ends with a slash."""
        if not (self._any_name(name) or self._any_path(folder + name)):
            return None
        if not self._tests:
            self._tests = [(rule, _compile(rule.regex)) for rule in self._last_first]
        for rule, test in self._tests:
            if (is_folder or not rule.folders_only) and test.fullmatch(folder + name if rule.anchored else name):
                return rule
        return None


class Globs(Rules):
    """ripgrep's overrides: a plain pattern selects, and one that starts with ! excludes."""

    def __init__(self, patterns: Sequence[str]) -> None:
        rules = []
        for pattern in patterns:
            try:
                rules += parse_rule(pattern.replace("!./", "!/", 1) if pattern[:1] == "!" else _rooted(pattern))
            except ValueError as error:
                raise InputError(
                    f"{pattern!r} is not a valid glob: {error}.",
                    "Write it like '*.md', 'docs/**', '*.{c,h}' or '!tests'; a backslash escapes a special character.",
                ) from None
        super().__init__(rules)
        self.selects = any(not rule.negated for rule in rules)  # if so, a file that matches no glob is left out


def glob_filter(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test of whether a relative, "/"-separated file path passes the globs. Raises InputError for a bad glob."""
    globs = Globs(patterns)

    @cache
    def is_open(folder: str) -> bool:
        parent, slash, name = folder.rpartition("/")
        rule = globs.match(parent + slash, name, True)
        return not (rule and rule.negated) and (not parent or is_open(parent))

    def passes(path: str) -> bool:
        folder, slash, name = path.rpartition("/")
        rule = globs.match(folder + slash, name, False)
        return (not rule.negated if rule else not globs.selects) and (not folder or is_open(folder))

    return passes


def parse_rule(line: str, origin: str = "") -> list[Rule]:
    """The rules that one line stands for: none for a comment, several with braces. Raises ValueError if it is bad."""
    if not line.endswith("\\ "):
        line = line.rstrip()
    if not line or (origin and line.startswith("#")):
        return []
    rules = []
    try:
        patterns = _expand_braces(line.removeprefix("!"))
    except ValueError:
        if not origin:
            raise
        patterns = [line.removeprefix("!")]  # to git, a brace is a plain character
    for pattern in patterns:
        body = pattern.removesuffix("/")
        if body.startswith("**/") and "/" not in body[3:]:
            body = body[3:]
        if body.strip("/"):
            rules.append(Rule(line, origin, line[0] == "!", pattern.endswith("/"), "/" in body, _path_regex(body)))
    return rules


def _rooted(pattern: str) -> str:
    return pattern[1:] if pattern.startswith("./") else pattern


def _expand_braces(pattern: str) -> list[str]:
    """Every pattern that `{a,b}` alternatives stand for."""
    if "{" not in pattern:
        return [pattern]
    # Per open brace: what precedes it, and its finished alternatives.
    open_braces: list[tuple[list[str], list[str]]] = []
    current = [""]
    for token in re.findall(r"(?s)\\.|\[[!^]?.[^\]]*\]|.", pattern):
        if token == "{":
            open_braces.append((current, []))
            current = [""]
        elif token == "," and open_braces:
            open_braces[-1][1].extend(current)
            current = [""]
        elif token == "}" and open_braces:
            heads, tails = open_braces.pop()
            if len(heads) * (len(tails) + len(current)) > MAX_ALTERNATIVES:
                raise ValueError(f"it has more than {MAX_ALTERNATIVES} alternatives")
            current = [head + tail for head in heads for tail in tails + current]
        else:
            current = [head + token for head in current]
    if open_braces:
        raise ValueError("a { is never closed")
    return current


def _path_regex(pattern: str) -> str:
    segments = re.sub(r"(?<![^/])(\*\*/)+", "**/", pattern.removeprefix("/")).split("/")
    inner = "".join("(?:[^/]+/)*" if segment == "**" else _name_regex(segment) + "/" for segment in segments[:-1])
    return inner + (".+" if segments[-1] == "**" else _name_regex(segments[-1]))


def _name_regex(glob: str) -> str:
    """pathspec's translation of one segment, less the part by which it would also match all below a folder."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    try:
        regex, _ = GitIgnoreSpecPattern.pattern_to_regex(f"/{glob}/") if glob else ("", None)
        if regex is None:
            raise ValueError
        regex = regex.removeprefix("^").removesuffix("(?P<ps_d>/)")
        if "[" in glob:
            _compile(regex)
    except (ValueError, re.error):
        raise ValueError("it has a bad [range] or ends with a backslash") from None
    # Committing to the first place where each inner part fits keeps *a*a*a*b from taking exponential time.
    first, *parts = regex.split(_STAR)
    return first + "".join(f"(?>{_STAR}?{part})" for part in parts[:-1]) + (_STAR + parts[-1] if parts else "")


def _any_of(regexes: list[str]) -> Callable[[str], object]:
    """One test for many patterns. Most are like *.ext, and those share a single scan for the dot."""
    extensions = [regex.removeprefix(_ANY_STEM) for regex in regexes if regex.startswith(_ANY_STEM)]
    others = [regex for regex in regexes if not regex.startswith(_ANY_STEM)]
    if extensions:
        others.append(f"{_ANY_STEM}(?:{'|'.join(extensions)})")
    return _compile("|".join(others) or "(?!)").fullmatch


def _compile(regex: str) -> re.Pattern[str]:
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about a [ or -- inside a range
        return re.compile(regex, re.DOTALL)
