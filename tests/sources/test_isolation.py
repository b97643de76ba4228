"""A parser that crashes or hangs costs one file, and never outlives its caller."""

import os
import shutil
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import tfidf_cli
from tfidf_cli.sources.read import read_file
from tfidf_cli.workers import Child, ChildError, pack

FAULTY_READER = """
import os, re
from tfidf_cli.document import Piece

SUFFIXES = {"faulty": "page"}

def read(source):
    for word in source.whole().split():
        print("noise")
        os.write(2, b"noise")
        if word == b"crash":
            os.abort()
        if word.startswith(b"hang"):
            open(word[4:] or os.devnull, "w").close()
            re.match("(a*)*b", "a" * 100)  # holds the interpreter lock
        if word == b"stdin":
            word = b"%r" % os.path.samestat(os.fstat(0), os.stat(os.devnull))
        yield Piece(word.ljust(2_000_000))  # large enough to be sent by itself
"""
PRELUDE = """
from tfidf_cli.errors import UnreadableError
from tfidf_cli.sources import isolation
from tfidf_cli.sources.read import read_file

def start(words):
    name = f"{abs(hash(words))}.faulty"
    with open(name, "w") as file:
        file.write(words)
    return (piece.text.decode().strip() for piece in read_file(name))

def show(stream):
    try:
        print(*stream, flush=True)
    except UnreadableError as error:
        print(error.cause, flush=True)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the package with one more format, which takes one new file and nothing else."""
    root = tmp_path_factory.mktemp("project")
    shutil.copytree(Path(tfidf_cli.__file__).parent, root / "tfidf_cli")
    (root / "tfidf_cli/sources/formats/faulty.py").write_text(FAULTY_READER)
    return root


def launch(project, folder, script):
    command = [sys.executable, "-P", "-c", PRELUDE + textwrap.dedent(script)]
    environment = {**os.environ, "PYTHONPATH": str(project)}
    return subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_crash_or_a_hang_costs_only_that_file(project, tmp_path):
    (tmp_path / "faulthandler.py").write_text("raise SystemExit")
    (tmp_path / "signal.py").write_text("raise SystemExit")
    script = """
        bystander = start("one two three")
        print(next(bystander))
        show(start("crash"))
        show(bystander)
        isolation.TIMEOUT_SECONDS = 0.3
        show(start("hang"))
        isolation.TIMEOUT_SECONDS = 60
        show(start("fine"))
        import zipfile
        with zipfile.ZipFile("a.zip", "w") as archive:
            archive.writestr("a.faulty", "crash")
            archive.writestr("b.faulty", "spared")
        show(piece.problem or piece.text.decode().strip() for piece in read_file("a.zip"))
    """
    output, _ = launch(project, tmp_path, script).communicate()
    assert output.splitlines() == [
        "one",
        "parser crashed",
        "two three",
        "parser timed out",
        "fine",
        "parser crashed spared",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a stuck parser lasts until its time limit")
@pytest.mark.parametrize("words", ["idle", "hang{started}"])
def test_the_parser_dies_with_a_killed_caller(project, tmp_path, words):
    started = tmp_path / "started"
    script = f"show(start({words.format(started=started)!r})); open('started', 'w'); import time; time.sleep(60)"
    with launch(project, tmp_path, script) as caller:
        wait_until(started.exists)
        (parser,) = psutil.Process(caller.pid).children()
        caller.kill()

    def has_ended():
        try:
            return parser.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
def test_a_fork_and_an_interrupt_leave_replies_with_their_files(project, tmp_path):
    script = """
        import os, signal, sys
        stream = start("one two")
        next(stream)
        if not os.fork():
            show(start("forked"))
            sys.exit()
        os.wait()
        show(stream)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            show(start("hang"))
        except KeyboardInterrupt:
            show(start("after"))
    """
    assert launch(project, tmp_path, script).communicate()[0].splitlines() == ["forked", "two", "after"]


def test_threads_get_their_own_files(tmp_path):
    def text(number):
        (tmp_path / f"{number}.rtf").write_text(rf"{{\rtf1 {number}}}")
        return next(read_file(str(tmp_path / f"{number}.rtf"))).text

    with ThreadPoolExecutor(8) as pool:
        assert [int(found) for found in pool.map(text, range(100))] == list(range(100))


def test_no_thread_of_a_child_waits_on_standard_input(project, tmp_path):
    """On Windows, importing numpy would then hang."""
    assert launch(project, tmp_path, 'show(start("stdin"))').communicate()[0] == "True\n"


def test_a_child_that_cannot_start_says_why():
    with closing(Child("no_such_module")) as child, pytest.raises(ChildError, match="No module named no_such_module"):
        child.ask(pack(()))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sizes its pipes")
def test_a_child_starts_when_the_quota_of_pipe_memory_is_used_up(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("fcntl.fcntl", refuse)
    with closing(Child("tfidf_cli.sources.isolation")) as child:
        assert child.ask(pack(())) is None
