import pytest
from disks import use_small_pieces


@pytest.fixture
def small_pieces(monkeypatch):
    use_small_pieces(monkeypatch)


@pytest.fixture
def no_syncing(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("tfidf_cli.sync.local.PATIENCE_SECONDS", 0.01)
