"""Child processes."""

import threading

from tfidf_cli.children import Child, pack
from tfidf_cli.store.manifest import Settings


def test_a_child_starts_however_talkative_python_is_told_to_be(monkeypatch):
    monkeypatch.setenv("PYTHONVERBOSE", "2")
    child = Child("tfidf_cli.indexing.worker")
    watchdog = threading.Timer(60, child.kill)
    watchdog.start()
    try:
        assert child.ask(pack((".", Settings()))) is None
    finally:
        watchdog.cancel()
        child.close()
