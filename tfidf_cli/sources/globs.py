"""Lists of gitignore-style patterns, as ignore files and `--glob` give them."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from tfidf_cli.errors import InputError

MAX_ALTERNATIVES = 1024  # that the braces of one pattern may stand for

_IN_NAME = "[^/\0]"  # a NUL ends each path where many are searched at once
STAR = _IN_NAME + "*"
_ANY_STEM = STAR + r"\."
_TOKEN = r"(?s)\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^]\\])*+\]|."  # an escape, a [range] or a character
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x01-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


class Rule(NamedTuple):
    pattern: str  # as written
    origin: str  # "file:line", or "" for a glob
    negated: bool
    folders_only: bool
    anchored: bool  # matched against the whole path rather than the name
    regex: str


class Rules:
    """Patterns of which the last that matches decides. A pattern speaks of an entry itself, not of what is below it."""

    def __init__(self, rules: Iterable[Rule], ignore_case: bool = False) -> None:
        self.rules = list(rules)
        self._flags = re.IGNORECASE if ignore_case else re.NOFLAG
        self._any_name = _any_of([rule.regex for rule in self.rules if not rule.anchored], self._flags)
        self._any_path = _any_of([rule.regex for rule in self.rules if rule.anchored], self._flags)
        self._tests: list[tuple[Rule, re.Pattern[str]]] = []

    def match(self, folder: str, name: str, is_folder: bool) -> Rule | None:
        """The rule that decides on `name` in `folder`, which is "" or a relative path that ends with a slash."""
        if not (self._any_name(name) or self._any_path(folder + name)):
            return None
        if not self._tests:
            self._tests = [(rule, re.compile(rule.regex, self._flags)) for rule in reversed(self.rules)]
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
                rules += parse_rule("!" + _rooted(pattern[1:]) if pattern[:1] == "!" else _rooted(pattern))
            except ValueError as error:
                raise InputError(
                    f"{pattern!r} is not a valid glob: {error}.",
                    "Write it like '*.md', 'docs/**', '*.{c,h}' or '!tests'; a backslash escapes a special character.",
                ) from None
        super().__init__(rules)
        self.selects = any(not rule.negated for rule in rules)  # if so, a file that matches no glob is left out
        self._excludes_folder = cache(lambda folder: self.excludes(folder, True))

    def excludes(self, path: str, is_folder: bool = False) -> bool:
        """Whether a glob that starts with ! decides on this relative path, or on a folder that it is in."""
        folder, slash, name = path.rpartition("/")
        rule = None if name == ".." else self.match(folder + slash, name, is_folder)
        return bool(rule and rule.negated) or bool(folder and self._excludes_folder(folder))


def path_matches(pattern: str, path: str, ignore_case: bool = False) -> bool:
    """Whether the whole path matches the pattern. Nothing matches a bad one."""
    try:
        return bool(re.fullmatch(_path_regex(pattern), path.removeprefix("/"), re.IGNORECASE if ignore_case else 0))
    except ValueError:
        return False


def parse_rule(line: str, origin: str = "") -> list[Rule]:
    """The rules that one line stands for: none for a comment, several with braces. Raises ValueError if it is bad."""
    if not line.endswith("\\ "):
        line = line.rstrip()
    if not line or (origin and line.startswith("#")):
        return []
    rules = []
    written = line.removeprefix("!")
    try:
        patterns = _expand_braces(written)
    except ValueError:
        if not origin:
            raise
        patterns = []
    if origin:
        patterns.append(written)  # to git, a brace is a plain character
    if not written.isascii():  # a name on disk may have its accents composed or not
        from unicodedata import normalize

        patterns += [normalize(form, pattern) for pattern in patterns for form in ("NFC", "NFD") if "[" not in pattern]
    for pattern in dict.fromkeys(patterns):
        body = pattern.removesuffix("/")
        if body.startswith("**/") and "/" not in body[3:]:
            body = body[3:]
        if body.strip("/"):
            rules.append(Rule(line, origin, line[0] == "!", pattern.endswith("/"), "/" in body, _path_regex(body)))
    return rules


def _rooted(pattern: str) -> str:
    if pattern in (".", "./"):
        return "/**"
    return pattern[1:] if pattern.startswith("./") else pattern


def _expand_braces(pattern: str) -> list[str]:
    """Every pattern that `{a,b}` alternatives stand for."""
    if "{" not in pattern:
        return [pattern]
    # Per open brace: what precedes it, and its finished alternatives.
    open_braces: list[tuple[list[str], list[str]]] = []
    current = [""]
    for token in re.findall(_TOKEN, pattern):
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
    *folders, last = re.sub(r"(?<![^/])(\*\*+/)+", "**/", pattern.removeprefix("/")).split("/")
    parts = [f"(?:{_IN_NAME}+/)*" if name == "**" else _name_regex(name) + "/" for name in folders]
    parts.append("[^\0]+" if last == "**" else _name_regex(last))
    # Only a pattern that starts with **/, or that says .. itself, reaches above the folder that it is written from.
    first = next((place for place, name in enumerate(folders) if name != ".."), len(folders))
    if "/" in pattern and not pattern.startswith("**/") and not parts[first][:1].isalnum() and last != "..":
        parts.insert(first, r"(?!\.\./)")
    return "".join(parts)


def _name_regex(glob: str) -> str:
    runs = [""]  # the regexes for what lies between stars
    for token in re.findall(_TOKEN, glob):
        if token in ("[", "\\") or "\0" in token:
            raise ValueError("it has a NUL or a [ that is never closed, or ends with a backslash")
        if token == "*":
            runs.append("")
        else:
            runs[-1] += _IN_NAME if token == "?" else _range_regex(token) if token[0] == "[" else re.escape(token[-1])
    # Committing to the first place where each inner run fits keeps *a*a*a*b from taking exponential time.
    first, *rest = runs
    return first + "".join(f"(?>{STAR}?{run})" for run in rest[:-1] if run) + (STAR + rest[-1] if rest else "")


def _range_regex(token: str) -> str:
    is_negated, members = token[1] in "!^", []
    for name, low, high in re.findall(r"(?s)\[:(\w+):\]|\\?(.)(?:-\\?(.))?", token[1 + is_negated : -1]):
        if (name and name not in _CLASSES) or (high and high < low):
            raise ValueError(f"{token} is not a range")
        members.append(_CLASSES[name] if name else f"{re.escape(low)}-{re.escape(high or low)}")
    return f"(?={_IN_NAME})[{'^' * is_negated}{''.join(members)}]"


def _any_of(regexes: list[str], flags: int) -> Callable[[str], object]:
    """One test for many patterns. Most are like *.ext, and those share a single scan for the dot."""
    extensions = [regex.removeprefix(_ANY_STEM) for regex in regexes if regex.startswith(_ANY_STEM)]
    others = [regex for regex in regexes if not regex.startswith(_ANY_STEM)]
    if extensions:
        others.append(f"{_ANY_STEM}(?:{'|'.join(extensions)})")
    return re.compile("|".join(others) or "(?!)", flags).fullmatch
