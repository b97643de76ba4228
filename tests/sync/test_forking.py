"""A check that is shared among processes gives what one process would, whatever happens to the others."""

import subprocess
import sys

import pytest

SCRIPT = """
import os, signal, sys
from tfidf_cli.sync import forking
forking.WORTH_A_FORK = 10
os.sched_getaffinity = lambda _: {0, 1, 2}
parent, mishap = os.getpid(), sys.argv[1]

def work(items):
    if os.getpid() != parent and mishap == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if os.getpid() != parent and mishap == "raises":
        raise KeyboardInterrupt
    return [int(item) * (1 if os.getpid() == parent else -1) for item in items]

def refuse():
    raise BlockingIOError

if mishap == "no fork":
    os.fork = refuse
if mishap == "reaped":
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
if mishap == "thread":
    import threading
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print(*forking.in_shares(work, [str(number) for number in range(1, 101)]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize(
    ("mishap", "by_children"),
    [("none", 67), ("reaped", 67), ("killed", 0), ("raises", 0), ("no fork", 0), ("thread", 0)],
)
def test_every_item_is_done_once_and_in_order(mishap, by_children):
    done = subprocess.run([sys.executable, "-c", SCRIPT, mishap], capture_output=True, text=True, check=True)
    numbers = [int(word) for word in done.stdout.split()]
    assert [abs(number) for number in numbers] == list(range(1, 101))
    assert (sum(number < 0 for number in numbers), done.stderr) == (by_children, "")
