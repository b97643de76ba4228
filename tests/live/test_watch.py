"""With a watcher, a search prints just what it would by itself. Without a sound one, it runs by itself."""

import os
import re
import shutil
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tfidf_cli import Index
from tfidf_cli.cli.main import run
from tfidf_cli.watch import client
from tfidf_cli.watch.server import Server

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs local sockets")

FILES = {
    "docs/auth.md": "# Sessions\n\n" + "The authentication timeout ends an idle session after a while. " * 4,
    "docs/café.md": "A timeout at the café",
    "src/retry.py": "def retry(): pass",
}
# Exits with 99 rather than run by itself.
HANDED_OVER = ["-c", "import sys, tfidf_cli.__main__ as m; m._run_alone = lambda _: 99; m.main()"]
ALONE = ["-c", "import sys, tfidf_cli.__main__ as m; sys.exit(m._run_alone(sys.argv[1:]))"]


def outcome(how, *arguments, **options):
    done = subprocess.run([sys.executable, *how, *arguments], capture_output=True, timeout=60, **options)
    return done.returncode, done.stdout, done.stderr


def on_terminal(how, columns, *arguments):
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    with subprocess.Popen([sys.executable, *how, *arguments], stdout=theirs, stderr=theirs), open(ours, "rb", 0) as tty:
        os.close(theirs)
        shown = b""
        try:
            while data := tty.read(4096):
                shown += data
        except OSError:
            pass
    return re.sub(rb"id=[\d-]+", b"", shown)  # rich gives each link a random id


@pytest.fixture
def watcher(project, start_watcher):
    project.index(FILES)
    return start_watcher()


def test_the_same_bytes_and_status_through_a_pipe(project, watcher, capfdbinary, monkeypatch):
    monkeypatch.chdir("docs")
    monkeypatch.setenv("COLUMNS", "50")
    statuses = set()
    for arguments in (
        ["search", "authentication", "timeout"],
        ["search", "--json", "timeuot", "-g", "*.md"],
        ["search", "-l", "-0", "timeout", "--no-refresh"],
        ["search", "--vimgrep", "retry", "--index", "../.tfidf"],
        ["search", "timeout", "retry", "."],
        ["search", "timeout", "retry", "--in", "../src", "-C", "1"],
        ["search", "--every", "timeout", "-t", "docs", "--sort", "path"],
        ["search", "-c", "--since", "2d", "--match", "idle OR retry", "-w", "date>2001-01-01"],
        ["search", "zebra"],
        ["search", "timeout", "-s", "nonsense"],
        ["search", "--nonsense"],
        ["explain", "auth.md", "timeout"],
    ):
        statuses.add(status := run(arguments))
        assert outcome(HANDED_OVER, *arguments) == (status, *capfdbinary.readouterr())
    assert statuses == {0, 1, 2}

    in_ascii = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert outcome(HANDED_OVER, "search", "café", env=in_ascii) == outcome(ALONE, "search", "café", env=in_ascii)


def test_the_same_colours_and_width_on_a_terminal(watcher, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "")
    arguments = ("search", "timeout", "zebra")
    narrow = on_terminal(HANDED_OVER, 50, *arguments)
    assert narrow == on_terminal(ALONE, 50, *arguments)
    assert b"\x1b[1;33m" in narrow
    assert on_terminal(HANDED_OVER, 110, *arguments) != narrow
    monkeypatch.setenv("NO_COLOR", "1")
    assert b"33m" not in on_terminal(HANDED_OVER, 50, *arguments)


def test_a_search_sees_the_save_before_it_and_imports_nothing_heavy(project, watcher):
    project.write({"src/retry.py": "backoff"})
    status, printed, imports = outcome(["-X", "importtime", *HANDED_OVER], "search", "-l", "backoff")
    assert (status, printed) == (0, b"src/retry.py\n")
    own_imports = set(imports.decode().rpartition("| site\n")[2].split())
    assert "_socket" in own_imports or "_socket" in sys.builtin_module_names
    assert own_imports.isdisjoint({"numpy", "click", "re", "socket", "typing", "enum"})

    project.write({"new/file.md": "jitter"})
    deadline = time.monotonic() + 30
    while not Index.open(".tfidf").search("jitter"):
        assert time.monotonic() < deadline, "the watcher indexes without being asked"
        time.sleep(0.05)


def test_it_declines_what_it_could_not_answer_alike(project, watcher, monkeypatch, capfd):
    assert client.hand_over(["search", "timeout"]) == 0
    assert capfd.readouterr().out
    assert client.hand_over(["search", "--queries", "-"]) is None
    assert client.hand_over(["search", "timeout", "--open"]) is None
    assert client.hand_over(["open", "docs/auth.md"]) is None
    Index.create("other/.tfidf")
    assert client.hand_over(["search", "timeout", "--index", ".tfidf", "--index", "other/.tfidf"]) is None
    with monkeypatch.context() as patch:
        patch.setattr("tfidf_cli.__version__", "0.0.0")
        assert client.hand_over(["search", "timeout"]) is None
    with monkeypatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", "other-ignore-rules")
        assert client.hand_over(["search", "timeout"]) is None
    os.makedirs("inner/.git")
    monkeypatch.chdir("inner")
    assert client.hand_over(["search", "timeout"]) is None
    assert capfd.readouterr() == ("", "")


def test_a_stuck_or_dead_watcher_is_passed_over_and_can_be_replaced(project, watcher, start_watcher, monkeypatch):
    monkeypatch.setattr(client, "PATIENCE_SECONDS", 0.2)
    watcher.send_signal(signal.SIGSTOP)
    assert client.hand_over(["search", "timeout"]) is None
    watcher.send_signal(signal.SIGCONT)
    assert outcome(HANDED_OVER, "search", "timeout")[0] == 0
    watcher.kill()
    watcher.wait()
    assert project.run("search", "-l", "retry").stdout == "src/retry.py\n"
    start_watcher("--poll")
    project.write({"src/retry.py": "backoff"})
    assert outcome(HANDED_OVER, "search", "backoff")[0] == 0


def test_a_client_outwaits_its_patience_while_the_watcher_works(project):
    def slow(arguments):
        time.sleep(1.3 * client.PATIENCE_SECONDS)
        print(*arguments)
        return 1

    with Server(project.index(FILES).path, slow) as server, ThreadPoolExecutor() as threads:
        asked = threads.submit(outcome, HANDED_OVER, "search", "words")
        server.answer_next(30)
        assert asked.result() == (1, b"search words\n", b"")


def test_the_socket_is_private_single_and_tidied_away(project, watcher):
    folder = client.socket_folder()
    address = os.path.join(folder, client.socket_name(".tfidf"))
    assert [stat.S_IMODE(os.stat(path).st_mode) for path in (folder, address)] == [0o700, 0o600]
    assert "already being watched" in project.run("watch", status=2).stderr
    os.chmod(folder, 0o755)
    assert client.hand_over(["search", "timeout"]) is None
    assert "Others can open" in project.run("watch", status=2).stderr
    watcher.send_signal(signal.SIGINT)
    assert watcher.wait(30) == 130
    assert not os.path.exists(address)
    assert sorted(os.listdir()) == [".tfidf", "docs", "src"]


def test_it_ends_when_its_index_is_deleted(watcher):
    shutil.rmtree(".tfidf")
    assert watcher.wait(30) == 2
    assert "Traceback" not in watcher.stderr.read()
