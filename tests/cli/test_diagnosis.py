"""An index whose checksums hold, but whose contents are nonsense, gives an error and no traceback."""

import pytest

from tfidf_cli import Index
from tfidf_cli.segment import columns


def cut_short(folder, column):
    (path,) = folder.glob("*.segment")
    file = columns.ColumnFile(path.read_bytes(), "segment", str(path))
    content = {name: file.array(name) for name in file.column_names}
    path.write_bytes(b"".join(columns.encode("segment", file.meta, content | {column: content[column][:1]})))


@pytest.mark.parametrize("column", ["chunk.length", "row.first_chunk", "row.id.offsets", "chunk.text.offsets"])
@pytest.mark.parametrize("named", [[], ["--index", ".tfidf"]])
def test_columns_that_do_not_fit_together_are_reported_as_damage(notes, tfidf, column, named):
    cut_short(notes.path / ".tfidf", column)
    cause, advice = tfidf("search", "authentication timeout kiwi", *named, status=2).err.splitlines()
    assert "The index is damaged" in cause
    assert "check --repair" in advice
    tfidf("check", "--repair")
    assert len(tfidf("search", "authentication timeout kiwi", "--json").json["hits"]) == 4


def test_a_fault_of_ours_is_not_blamed_on_the_index(notes, tfidf, monkeypatch):
    monkeypatch.setattr(Index, "terms", lambda *_: {}["fault"])
    with pytest.raises(KeyError, match="fault"):
        tfidf("terms")
