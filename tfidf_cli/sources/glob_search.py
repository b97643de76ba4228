"""Which of an index's paths pass a search's `--glob` options, found by scanning all the paths as one string."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, repeat

from tfidf_cli.sources.globs import STAR, Globs, Rule


def glob_mask(patterns: Sequence[str], paths: str, root: str = ".", folder: str = ".") -> bytearray:
    """Return a byte for each path: 1 if it passes the globs, and otherwise 0. Raises InputError for a bad glob.

    `paths` holds "/"-separated paths from `root`, each preceded by a NUL. The globs are ripgrep's, written from
    `folder`, except that one which matches a folder takes in what is under it.
    """
    globs = Globs(patterns)
    text = _seen_from(folder, root, paths)
    mask = bytearray([not globs.selects]) * paths.count("\0")
    for row in _rows([rule for rule in globs.rules if not rule.negated], text):
        mask[row] = 1
    excluded = [row for row in _rows([rule for rule in globs.rules if rule.negated], text) if mask[row]]
    # The last glob that matches a file or folder decides on it, so a plain one can undo an earlier exclusion.
    signs = [rule.negated for rule in globs.rules]
    if excluded and signs != sorted(signs):
        names = text.split("\0/")
        excluded = [row for row in excluded if globs.excludes(names[row + 1])]
    for row in excluded:
        mask[row] = 0
    return mask


def _seen_from(folder: str, root: str, paths: str) -> str:
    """Rewrite each path to start from `folder`, after a NUL and a slash. Each name then follows a slash."""
    try:
        back, forth = (os.path.relpath(*ends).split(os.sep) for ends in ((root, folder), (folder, root)))
    except ValueError:  # on another Windows drive
        back = forth = []
    lead = [name + "/" for name in back if name != "."]
    text = paths.replace("\0", "\0/" + "".join(lead))
    # Cancel each step that the next one takes back: first "root/../", then "../folder/".
    for step in forth[: len(lead)]:
        text = text.replace("\0/" + "".join(lead) + step + "/", "\0/" + "".join(lead[:-1]))
        lead.pop()
    return text


def _rows(rules: list[Rule], text: str) -> Iterator[int]:
    """Yield the number of each path that a rule matches, or that is in a folder which one matches."""
    # Alternatives that begin alike share a scan, in which the regex engine skips ahead to their literal beginning.
    scans: dict[str, list[str]] = {}
    for rule in rules:
        start, regex = "\0/" if rule.anchored else "/", rule.regex
        # A name that may begin with anything is found faster by what follows the star.
        for star, instead in ((STAR + r"\.", r"\."), (f"(?>{STAR}?", "(?:")):
            if not rule.anchored and regex.startswith(star):
                start, regex = "", instead + regex.removeprefix(star)
        scans.setdefault(start, []).append(regex + ("(?=/)" if rule.folders_only else ""))
    for start, regexes in scans.items():
        # A match takes in the rest of its path, so the NULs in the gaps between matches count the paths.
        gaps = re.split(f"{start}(?:{'|'.join(regexes)})(?![^/\0])(?<!/\\.\\.)[^\0]*", text)[:-1]
        rows = accumulate(map(str.count, gaps, repeat("\0")))
        yield from map(int.__add__, rows, range(len(gaps)) if "\0" in start else repeat(-1))
