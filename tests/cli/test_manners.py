"""Errors, exit statuses, closed and full streams, help and completion."""

import os
import shutil
import subprocess
import sys

import pytest

from tfidf_cli import Index

COMMAND = [sys.executable, "-P", "-m", "tfidf_cli"]


@pytest.mark.parametrize(
    ("arguments", "cause", "advice"),
    [
        ("search", "query is empty", "tfidf search login"),
        ("search kiwi -s nope", "no scheme 'nope'", "lnc.ltc"),
        ("search kiwi -n 0", "not a whole number of 1 or more", "tfidf search --help"),
        ("search kiwi --json --trec", "--json and --trec", "just one"),
        ("search kiwi --vimgrep -0", "--vimgrep and -0", "just one"),
        ("search kiwi --queries q", "--queries", "just one"),
        ("search --queries nope", "Can't read nope", "Check the path"),
        ("search kiwi --jsno", "no option --jsno", "Did you mean --json?"),
        ("search --force-with-lease", "no option --force-with-lease", "-- --force-with-lease"),
        ("search log -S", "no option -S", "-- -S"),
        ("search gcc -std=c99", "no scheme", "-- -std=c99"),
        ("search -name", "not a whole number", "-- -name"),
        ("search -webkit-box", "not a condition", "-- -webkit-box"),
        ("search kiwi -t nope", "no type 'nope'", "py, "),
        ("search kiwi -w nope=1", "has a field 'nope'", "date"),
        ("search kiwi -l --text", "-l and --text", "just one"),
        ("search kiwi -c --trec", "-c and --trec", "just one"),
        ("search --every -t md", "needs words", "--every parse_args"),
        ("search --open --queries q", "--open and --queries", "just one"),
        ("show auth.md --page 2", "no text on page 2", "no pages"),
        ("open nope.md", "not in the index", "tfidf index"),
        ("explain auth.md --onto", "no option --onto", "-- --onto"),
        ("explain", "DOC", "tfidf explain --help"),
        ("explain nope.md kiwi", "nope.md is not in the index", "tfidf index"),
        ("explain auth.md --vs retry.md", "for a query", "DOC QUERY --vs"),
        ("show auth.md:4-2", "ends before it starts", "START-END"),
        ("serch kiwi", "no command 'serch'", "`tfidf search`"),
        ("kiwi", "no command 'kiwi'", "tfidf search kiwi"),
        ("--json status", "no option --json", "after the command"),
    ],
)
def test_an_error_is_a_line_of_cause_and_a_line_of_advice(notes, tfidf, arguments, cause, advice):
    done = tfidf(*arguments.split(), status=2)
    first, second = done.err.splitlines()
    assert cause in first
    assert advice in second
    assert not done.out


@pytest.mark.parametrize("arguments", ["search x", "explain x", "show x", "status", "check", "remove x"])
def test_without_an_index_every_command_says_how_to_make_one(project, tfidf, arguments):
    (project.path / ".git").mkdir()
    assert "tfidf index PATH" in tfidf(*arguments.split(), status=2).err


def test_an_empty_index_says_so(project, tfidf):
    project.index()
    assert "index is empty" in tfidf("search", "kiwi", status=1).err
    assert "index is empty" in tfidf("status").err


def test_an_interrupt_and_a_failing_disk_have_their_statuses(notes, tfidf, monkeypatch):
    def raising(error):
        def status(_):
            raise error

        monkeypatch.setattr(Index, "status", status)

    raising(KeyboardInterrupt())
    assert not tfidf("status", status=130).err
    raising(OSError(5, "Input/output error", "some/file"))
    assert "some/file: Input/output error" in tfidf("status", status=2).err


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
@pytest.mark.parametrize("arguments", ["search timeout", "search timeout -0"])
def test_a_closed_pipe_ends_quietly(notes, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(COMMAND + arguments.split(), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_an_error(notes):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "search", "timeout"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines()[0] == "error: Can't write the output: No space left on device."
    assert len(done.stderr.splitlines()) == 2


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX locales")
def test_an_ascii_locale_takes_a_query_in_utf_8(project):
    project.index({"a.txt": "数据库连接超时了"})
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert project.run("search", "超时", env=ascii_only).stdout.startswith("1. a.txt:1")


def test_help_has_examples_and_imports_no_engine(project):
    done = project.run("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "tfidf search authentication timeout" in done.stdout
    assert not {"numpy", "rich"} & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tfidf se", ["plain,search"]),
        ("tfidf search --vim", ["plain,--vimgrep"]),
        ("tfidf search -s bm", ["plain,bm25"]),
        ("tfidf explain a.md -s Ltc.an", [f"plain,Ltc.an{letter}" for letter in "ncub"]),
        ("tfidf explain do", ["file,do"]),
        ("tfidf show do", ["file,do"]),
    ],
)
def test_completion_offers_commands_schemes_and_paths(tfidf, monkeypatch, typed, offered):
    monkeypatch.setenv("_TFIDF_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
    assert tfidf().out.split() == offered


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_accepts_its_completion_script(tfidf, monkeypatch, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    monkeypatch.setenv("_TFIDF_COMPLETE", f"{shell}_source")
    script = tfidf().data
    assert f"{shell}_complete".encode() in script
    subprocess.run([shell, "-n"], input=script, check=True)


@pytest.mark.parametrize("arguments", ["similar -n", "bias --bins", "bias --top", "tune --folds", "index --shards"])
def test_every_count_is_refused_in_the_same_words(project, tfidf, arguments):
    assert "'0' is not a whole number of" in tfidf(*arguments.split(), "0", status=2).err


def test_a_first_index_with_no_path_says_how_to_name_this_folder(project, tfidf):
    assert "`tfidf index .`" in tfidf("index", status=2).err
    assert not (project.path / ".tfidf").exists()


def test_help_is_grouped_by_task_with_the_workbench_last(tfidf):
    def titles(text):
        return [line for line in text.splitlines() if line[:1].isupper() and line.endswith(":")]

    assert titles(tfidf("--help").out)[-2:] == ["Workbench:", "Examples:"]
    out = tfidf("search", "-h").out
    assert titles(out)[-1] == "Workbench and cluster:"
    assert out.index("Narrow:") < out.index("--where") < out.index("Read:") < out.index("--scheduler")
