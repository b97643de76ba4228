"""Running the command line in this process, with streams that can pose as a terminal."""

import io
import json
import sys
from typing import NamedTuple

import pytest

from tfidf_cli.cli.main import run


class Stream(io.TextIOWrapper):
    def __init__(self, is_terminal, encoding):
        super().__init__(io.BytesIO(), encoding=encoding)
        self.isatty = lambda: is_terminal

    def written(self):
        self.flush()
        return self.buffer.getvalue()


class Done(NamedTuple):
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.data)


@pytest.fixture
def tfidf(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")

    def call(*arguments, status=0, terminal=False, encoding="utf-8"):
        out, err = Stream(terminal, encoding), Stream(terminal, encoding)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", out)
            patch.setattr(sys, "stderr", err)
            returned = run(list(map(str, arguments)))
        done = Done(out.written(), err.written().decode())
        assert returned == status, done.err
        return done

    return call


@pytest.fixture
def notes(project):
    """A short page on the topic, a long one that repeats one word of it, and two others."""
    project.index(
        {
            "auth.md": "# Sessions\n\nThe authentication timeout ends a session.\nThen authentication is needed.\n",
            "releases.md": "authentication " + "timeout " * 9 + " ".join(f"item{n}x" for n in range(60)),
            "retry.md": "A retry follows a timeout.\n",
            "fruit.md": "A kiwi is a fruit.\n",
        }
    )
    return project
