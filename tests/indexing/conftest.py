import pytest
from disks import use_small_pieces


@pytest.fixture
def small_pieces(monkeypatch):
    use_small_pieces(monkeypatch)


@pytest.fixture
def no_syncing(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


@pytest.fixture(params=["rebuilding", "redacting"])
def purging(request, monkeypatch):
    """Small segments are purged in either way. With redacting, they are never merged."""
    if request.param == "redacting":
        monkeypatch.setattr("tfidf_cli.indexing.writer.merge_groups", lambda *_: [])
