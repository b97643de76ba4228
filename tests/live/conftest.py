"""A private place for sockets, and real watcher processes."""

import subprocess
import sys
import tempfile

import pytest


@pytest.fixture(autouse=True)
def runtime_folder(monkeypatch):
    # pytest's own temporary paths are too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("TMPDIR", folder)
        yield folder


@pytest.fixture
def start_watcher():
    started = []

    def start(*arguments):
        command = [sys.executable, "-P", "-m", "tfidf_cli", "watch", *arguments]
        started.append(watcher := subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        assert any(line.startswith("Watching") for line in watcher.stderr)
        return watcher

    yield start
    for watcher in started:
        with watcher:
            watcher.kill()
