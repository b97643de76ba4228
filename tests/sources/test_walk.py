"""The walk, its ignore rules and its globs."""

import os
import shutil
import subprocess
import sys

import pytest

from tfidf_cli.errors import InputError
from tfidf_cli.sources.globs import Globs
from tfidf_cli.sources.walk import Walker, WalkOptions

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symlinks and FIFOs")
REPOSITORY = {".git/config": ""}


@pytest.fixture
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    for variable in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(variable, raising=False)
    return tmp_path / "home"


@pytest.fixture
def root(tmp_path, home):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


def make(root, names="", contents=None):
    for name, text in {**dict.fromkeys(names.split(), ""), **(contents or {})}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def walker(root, exclude=(), confine=None, **options):
    return Walker(str(root), WalkOptions(**options), [str(path) for path in exclude], confine and str(confine))


def files(root, **options):
    listings = walker(root, **options).walk()
    return sorted(f"{listing.folder}/{name}".lstrip("/") for listing in listings for name in listing.files)


def problems(root, **options):
    return dict(problem for listing in walker(root, **options).walk() for problem in listing.problems)


def test_folders_are_listed_depth_first_and_descend_is_asked_after_the_parent_is_consumed(root):
    make(root, "z a/y/1 a/x/1 b/deep/1 c/1")
    seen = []
    for listing in walker(root).walk(lambda folder: seen.append(f"{folder}?") or folder != "b"):
        seen.append(listing.folder)
        assert listing.stat.st_ino == (root / listing.folder).stat().st_ino
    assert seen == ["", "a?", "a", "a/x?", "a/x", "a/y?", "a/y", "b?", "c?", "c"]


def test_hidden_files_are_optional_but_git_and_index_folders_are_never_entered(root):
    make(root, "a .env .config/b .git/config .tfidf/manifest")
    assert files(root) == ["a"]
    assert files(root, hidden=True) == [".config/b", ".env", "a"]


def test_gitignore_counts_only_inside_a_repository(root):
    make(root, "a.log b.tmp", {".gitignore": "*.log", ".ignore": "*.tmp"})
    assert files(root) == ["a.log"]
    make(root, contents=REPOSITORY)
    assert files(root) == []
    assert files(root, no_ignore=True) == ["a.log", "b.tmp"]


def test_parents_rules_apply_up_to_the_top_of_the_repository(root):
    make(root, "r/docs/a r/docs/b r/docs/c", {".gitignore": "*", ".tfidfignore": "c", "r/.gitignore": "/docs/a"})
    make(root / "r", contents=REPOSITORY)
    assert files(root / "r/docs") == ["b"]


def test_a_nested_repository_has_its_own_git_rules(root):
    make(root, "a.log sub/a.log sub/b", {**REPOSITORY, ".gitignore": "*.log", "sub/.git/info/exclude": "b"})
    assert files(root) == ["sub/a.log"]


def test_a_worktree_uses_the_exclude_file_of_its_main_repository(root):
    git = {"main/.git/info/exclude": "a", "main/.git/worktrees/w/commondir": "../..\n"}
    make(root, "w/a w/b w/c", {**git, "w/.git": "gitdir: ../main/.git/worktrees/w\n", "w/.gitignore": "b"})
    assert files(root / "w") == ["c"]


def test_the_global_ignore_file_is_the_default_or_the_configured_one(root, home):
    make(root, "a b", REPOSITORY)
    make(home, contents={".config/git/ignore": "a", "my rules": "b"})
    assert files(root) == ["b"]
    make(home, contents={".gitconfig": '[core]\n\texcludesFile = "~/my rules" # note\n'})
    assert files(root) == ["a"]


def test_a_stronger_kind_of_file_beats_a_deeper_one(root):
    rules = {".ignore": "!a\nb\nc\n!.env", "d/.gitignore": "a\n!b", "d/.ignore": "!c\n!e", ".tfidfignore": "e"}
    make(root, "d/a d/b d/c d/e .env", {**REPOSITORY, **rules})
    assert files(root) == [".env", "d/a", "d/c"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    "rules",
    [
        "*.o\n!keep.o",
        "build/\n!build/keep.o",
        "build/*\n!build/keep.o",
        "build/**\n!build/sub/\n!*.c",
        "*\n!*/\n!*.c",
        "*.c\n!src",
        "/a.c\nsrc/*.o",
        "**/sub/b.c\n**/build",
        "src/**/b.c",
        "**/",
        "**",
        "[a-b].[!o]\n?eep.*",
        "\\#x\n\\!y\n# a.c\na.o   \n/\n!",
        "src[!x]a.c\n/src?a.o\nb*i*d",
        "[[:alpha:]].[[:lower:][:digit:]]\n![]a].[\\o]\n[[:punct:]]x",
        "{{name}}/",
        "src/***/b.c\nbuild/**.o",
    ],
)
def test_patterns_mean_what_they_mean_to_git(root, rules):
    names = "a.c a.o keep.o #x !y build/keep.o build/a.c build/sub/b.c src/a.c src/a.o src/b.c src/sub/b.c src/build"
    names += " {{name}}/a.c"
    make(root, names, {".gitignore": rules})
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    listed = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=root, text=True)
    expected = sorted(set(listed.split()) - {".gitignore"})
    assert [name for name in files(root) if name != ".gitignore"] == expected
    assert sorted(name for name in names.split() if not walker(root).why_ignored(name)) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_odd_ignore_files_are_tolerated(root, encoding):
    rules = "a\r\n[z-a]\r\n[\r\nx\\\r\n[[:x\r\né\r\n" + "*a" * 30 + "*b\r\n"
    make(root, f"a é {'a' * 100}", {".ignore": rules.encode(encoding)})
    assert files(root) == ["a" * 100]


def test_an_unpaired_brace_in_an_ignore_file_is_a_plain_character(root):
    make(root, "{a b", {".ignore": "{a"})
    assert files(root) == ["b"]


def test_globs_narrow_what_ignore_files_leave(root):
    make(root, "a.md b.txt docs/c.md old/d.md", {".ignore": "a.md"})
    assert files(root, globs=("*.md", "!old")) == ["docs/c.md"]


def test_excluded_paths_are_left_out(root):
    make(root, "a b index/x other/index")
    assert files(root, exclude=[root / "index", root / "b", root]) == ["a", "other/index"]


def test_rule_files_name_what_could_change_the_rules(root, home):
    make(root, "sub/.ignore plain/a .gitignore", REPOSITORY)
    found = {listing.folder: set(listing.rule_files) for listing in walker(root).walk()}
    expected = [root / ".gitignore", root / ".git/info/exclude", root.parent / ".ignore", home / ".gitconfig"]
    assert found[""] >= {str(path) for path in [*expected, root.parent / ".git/config", home / ".config/git/ignore"]}
    assert not any(os.path.isdir(path) for path in found[""])
    assert (found["sub"], found["plain"]) == ({str(root / "sub/.ignore")}, set())


def test_a_folder_that_cannot_be_listed_is_a_problem(root):
    assert problems(root / "gone")[""].startswith("unreadable folder")


def test_why_ignored_names_the_cause(root):
    make(root, "a.md build/x .env", {".ignore": "# built\nbuild/"})
    why = walker(root, globs=("!*.txt",)).why_ignored
    assert why("a.md") is None
    assert why("build/x") == f"its folder build is ignored by the rule build/ at {root / '.ignore'}:2"
    assert why(".env").startswith("hidden")
    assert why("b.txt") == "excluded by the glob !*.txt"


@posix_only
def test_links_are_followed_only_on_request_and_bad_ones_are_problems(root):
    make(root, "d/a ../outside/b index/x .git/config")
    links = {"file": "d/a", "d/up": "..", "self": "self", "dangling": "none", "out": "../outside", "i": "index"}
    for name, target in {**links, "g": ".git"}.items():
        (root / name).symlink_to(target)
    options = {"follow": True, "exclude": [root / "index"]}
    assert files(root) == ["d/a", "index/x"]
    assert "symlink" in walker(root).why_ignored("out/b")
    assert files(root, **options) == ["d/a", "file", "out/b"]
    assert files(root, confine=root, **options) == ["d/a", "file"]
    assert problems(root, confine=root, **options) == {
        "d/up": "a symlink loop",
        "self": "a symlink loop",
        "dangling": "a dangling symlink",
        "out": "a symlink that leads outside the project",
        "g": "a symlink into a folder that is never indexed",
    }


@posix_only
def test_fifos_are_skipped_even_as_ignore_files(root):
    make(root, "a")
    os.mkfifo(root / "pipe")
    os.mkfifo(root / ".ignore")
    assert files(root) == ["a"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_need_not_be_utf8(root):
    make(root, "d\udce9/a\udcff b\udcff", {".ignore": b"b\xff"})
    assert files(root) == ["d\udce9/a\udcff"]


@pytest.mark.parametrize(
    ("patterns", "passing"),
    [
        ([], "a.md a.c docs/b.md docs/old/c.h src/docs/d.md"),
        (["*.{c,h}"], "a.c docs/old/c.h"),
        (["{a.{md,c},docs/*.md}"], "a.md a.c docs/b.md"),
        (["docs/**"], "docs/b.md docs/old/c.h"),
        (["./docs/*"], "docs/b.md"),
        (["!docs"], "a.md a.c"),
        (["*.md", "!/docs/"], "a.md src/docs/d.md"),
        (["!*.md", "b.*"], "docs/b.md"),
    ],
)
def test_globs_narrow_the_walk(root, patterns, passing):
    paths = "a.md a.c docs/b.md docs/old/c.h src/docs/d.md"
    make(root, paths)
    assert files(root, globs=tuple(patterns)) == sorted(passing.split())


@pytest.mark.parametrize("pattern", ["[a", "[z-a]", "*.{c,h", "a\\", "{a,b}" * 20])
def test_a_bad_glob_is_an_input_error(pattern):
    with pytest.raises(InputError, match="not a valid glob"):
        Globs([pattern])
