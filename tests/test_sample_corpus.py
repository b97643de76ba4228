"""The sample corpus shows what the README says that it shows."""

from pathlib import Path

import pytest

from tfidf_cli import Index

CORPUS = Path(__file__).resolve().parent.parent / "sample_corpus"


@pytest.mark.parametrize("chunk", [200, None])
def test_raw_tf_idf_picks_the_release_notes_and_the_others_pick_the_reference(tmp_path, chunk):
    index = Index.create(tmp_path / "index", chunk=chunk)
    index.add_paths([CORPUS])
    schemes = ("ntn.bnn", "lnc.ltc", "bm25", "blend")
    firsts = [Path(index.search("authentication timeout", scheme)[0].id).name for scheme in schemes]
    assert firsts == ["release-notes.md", "auth.md", "auth.md", "auth.md"]
