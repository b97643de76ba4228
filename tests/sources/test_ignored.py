"""What git or a user leaves out stays out, through the real command."""

import ctypes
import os
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
NAMES = ["a.txt", "b.txt", "sub/a.txt", "C.TXT"]
EXCLUDE_A = "[core]\nexcludesFile = ~/a\n"


@pytest.fixture
def home(project, tmp_path, monkeypatch):
    """A repository, and a home folder with the ignore files `a` and `b`."""
    home = tmp_path / "home"
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(home / "system"))
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"):
        monkeypatch.delenv(name, raising=False)
    project.write({**dict.fromkeys(NAMES, "walrus"), "../home/a": "a.txt\nc.txt", "../home/b": "b.txt"})
    subprocess.run(["git", "init", "-q", "-b", "topic/x"], check=True)
    return home


def found(project, **options):
    return sorted(project.run("search", "walrus", "-l", **options).stdout.split())


def without_privilege():
    """Root reads any file, unless it gives up the two capabilities for that before it starts a program."""
    if os.geteuid() == 0:
        drop_capability, override, read_and_search = 24, 1, 2
        for capability in (override, read_and_search):
            ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0)


def test_a_glob_only_narrows(project, home):
    project.write({".gitignore": "secrets.yml", **{f"c/{name}": "walrus" for name in ("a", ".env", "secrets.yml")}})
    project.run("index", ".", "-g", "c/**")
    assert found(project) == ["c/a"]


@pytest.mark.parametrize(
    "configs",
    [
        {".git/config": EXCLUDE_A, "~/.gitconfig": "[core]\nexcludesFile = ~/b"},
        {"~/system": EXCLUDE_A},
        {"~/system": EXCLUDE_A, "~/.config/git/config": "[CORE] EXCLUDESFILE=~/b;~/a"},
        {"~/.gitconfig": "[include]\npath = x/y\n", "~/x/y": "[include]\r\npath = ../z\r\n", "~/z": EXCLUDE_A},
        {"~/.gitconfig": EXCLUDE_A + '[other]\nexcludesFile = ~/b\n[core "x"]\nexcludesFile = ~/b\n#excludesFile=~/b'},
        {".git/config": '[core]\nexcludesFile = "../ho"\\\nme/"a" # relative to the top\nignoreCase'},
        {
            "~/.gitconfig": '[includeIf "gitdir:project/"]\npath=z\n[includeIf "gitdir:other/"]\npath=a',
            "~/z": EXCLUDE_A,
        },
        {"~/.gitconfig": '[includeIf "gitdir/i:/**/PROJECT/.git"]\npath=z', "~/z": EXCLUDE_A},
        {"~/.gitconfig": '[includeIf "onbranch:topic/"]\npath=z', "~/z": EXCLUDE_A},
        {
            "~/.gitconfig": '[includeIf "hasconfig:remote.*.url:https://example.com/**"]\npath=z',
            "~/z": EXCLUDE_A,
            ".git/config": '[remote "origin"]\nurl = https://example.com/a/b.git',
        },
        {
            ".git/config": "[core]\nrepositoryFormatVersion=1\n[extensions]\nworktreeConfig",
            ".git/config.worktree": EXCLUDE_A,
        },
    ],
)
def test_a_change_to_any_git_config_is_noticed_and_means_what_it_means_to_git(project, home, configs):
    project.index()
    project.write({name.replace("~", "../home"): text for name, text in configs.items()})
    ignored = subprocess.check_output(["git", "check-ignore", *NAMES], text=True).split()
    assert found(project) == sorted(set(NAMES) - set(ignored))


def test_an_edit_to_an_included_file_is_noticed(project, home):
    project.index({".git/config": "[include]\npath = ~/z", "../home/z": EXCLUDE_A})
    project.write({"../home/z": "[core]\nexcludesFile = ~/b\n"})
    assert found(project) == ["C.TXT", "a.txt", "sub/a.txt"]


def test_nothing_that_a_config_names_is_run(project, home):
    project.write({".git/config": f"[core]\nfsmonitor = touch ran\npager = touch ran\n{EXCLUDE_A}"})
    project.run("index", ".")
    assert found(project) == ["C.TXT", "b.txt"] and not os.path.exists("ran")


def test_a_config_that_includes_itself_is_reported(project, home):
    project.index({"sub/.git/config": "[include]\npath = config\npath = config"})
    assert "sub/a.txt" not in found(project)
    assert "includes" in project.run("status", "--skipped").stdout


def test_a_jujutsu_repository_has_gits_rules(project, home):
    shutil.rmtree(".git")
    project.write({".gitignore": "/b.txt"})
    project.run("index", ".", "--hidden")
    store = {"git_target": "git", "git/info/exclude": "sub", "git/config": EXCLUDE_A, "object": "walrus"}
    project.write({f".jj/repo/store/{name}": text for name, text in store.items()})
    assert found(project) == ["C.TXT"]


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
@pytest.mark.parametrize("rules", ["sub/.gitignore", "sub/.ignore", "sub/.git/info/exclude", "sub/.git/config"])
def test_what_unreadable_rules_might_cover_is_left_out_until_they_can_be_read(project, home, rules):
    project.index({rules: "secret" if "config" not in rules else "[core]\nexcludesFile=~/a", "sub/deep/c": "walrus"})
    before = found(project)
    os.chmod(rules, 0)
    if subprocess.run(["cat", rules], preexec_fn=without_privilege, capture_output=True).returncode == 0:
        pytest.skip("needs a user whom permissions bind")
    assert found(project, preexec_fn=without_privilege) == ["C.TXT", "a.txt", "b.txt"]
    assert rules in project.run("status", "--skipped", preexec_fn=without_privilege).stdout
    os.chmod(rules, 0o644)
    assert found(project, preexec_fn=without_privilege) == before
