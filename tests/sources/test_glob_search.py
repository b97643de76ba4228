"""A search's globs, over all of an index's paths at once."""

import posixpath
from itertools import compress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfidf_cli.sources.glob_search import glob_mask
from tfidf_cli.sources.globs import Globs

PATHS = "a.md a.c Vault/b.md Vault/old/c.h src/Vault src/d.md src/e/Vault/f.c ../notes/.g.md cafe\u0301/x\ny"


def passing(patterns, folder="", paths=None):
    paths = PATHS.split(" ") if paths is None else paths
    mask = glob_mask(patterns, "".join("\0" + path for path in paths), "/top/root", f"/top/root/{folder}")
    assert len(mask) == len(paths)
    return list(compress(paths, mask))


@pytest.mark.parametrize(
    ("folder", "patterns", "expected"),
    [
        ("", ["Vault"], "Vault/b.md Vault/old/c.h src/Vault src/e/Vault/f.c"),
        ("", ["Vault/"], "Vault/b.md Vault/old/c.h src/e/Vault/f.c"),
        ("", ["./Vault", "!old"], "Vault/b.md"),
        ("", ["*.{c,h}", "!/src"], "a.c Vault/old/c.h"),
        ("", ["!Vault", "*.md"], "a.md src/d.md ../notes/.g.md"),
        ("", ["!*.md", "b.*"], "Vault/b.md"),
        ("", [".*"], "../notes/.g.md"),
        ("", ["caf\u00e9/x?y"], "cafe\u0301/x\ny"),
        ("src", ["./*"], "src/Vault src/d.md src/e/Vault/f.c"),
        ("src", ["."], "src/Vault src/d.md src/e/Vault/f.c"),
        ("src", ["*.c", "!src"], "a.c src/e/Vault/f.c"),
        ("src", ["Vault/**"], ""),
        ("src/e", ["../*.md", "../../Vault/old"], "Vault/old/c.h src/d.md"),
        ("..", ["*/*.md"], "a.md ../notes/.g.md"),
        ("../notes", ["./**"], "../notes/.g.md"),
    ],
)
def test_globs_are_written_from_the_current_folder_and_take_in_folders(folder, patterns, expected):
    assert " ".join(passing(patterns, folder)) == expected


def joined(*names):
    return st.lists(st.sampled_from(names), min_size=1, max_size=3).map("/".join)


SIGNS, STARTS, ENDS = (st.sampled_from(each) for each in (["", "!"], ["", "", "./", "../"], ["", "", "/"]))
GLOBS = st.tuples(
    SIGNS, STARTS, joined("a", "b", "*", "**", "*.c", "*b*", "*a*b", "?", "[!a]*", ".*", "{a,b.c}"), ENDS
).map("".join)
FILES = st.tuples(st.sampled_from(["", "", "../a/"]), joined("a", "b", "ab", "b.c", ".c")).map("".join)


@given(
    st.lists(GLOBS, max_size=3), st.lists(FILES, max_size=30), st.sampled_from(["", "a", "a/b", "..", "../a", "../.."])
)
def test_the_scan_agrees_with_testing_each_name(patterns, paths, folder):
    globs = Globs(patterns)

    def passes(path):
        names = posixpath.relpath(f"/top/root/{path}", f"/top/root/{folder}").split("/")
        rules = [
            globs.match("".join(name + "/" for name in names[:depth]), names[depth], depth < len(names) - 1)
            for depth in range(len(names))
            if names[depth] != ".."
        ]
        return not any(rule.negated for rule in filter(None, rules)) and (any(rules) or not globs.selects)

    here = posixpath.normpath(f"/top/root/{folder}") + "/"
    paths = [path for path in paths if not here.startswith(posixpath.normpath(f"/top/root/{path}") + "/")]
    assert passing(patterns, folder, paths) == list(filter(passes, paths))
