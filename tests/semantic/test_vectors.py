"""Vectors on disk: made once, kept through commits, and deleted with their text."""

import os
import shutil
from pathlib import Path

import pytest

from tfidf_cli import Index
from tfidf_cli.errors import WriteError
from tfidf_cli.semantic import embeddings
from tfidf_cli.store import vectors
from tfidf_cli.store.directory import Directory
from tfidf_cli.sync.report import Observer


def files(project):
    return sorted((project.path / ".tfidf").glob("*.vectors"))


def stored(project):
    """The number of vectors on disk."""
    directory = Directory(str(project.path / ".tfidf"))
    return sum(len(vectors.read(directory, file.name).chunks) for file in files(project))


def best(index, query, **options):
    return index.search(query, semantic=True, **options)[0].id


def test_a_search_embeds_its_candidates_once(index, passages):
    index.search("milk or dough", semantic=True)
    assert len(passages) == 2
    Index.open().search("milk or dough", semantic=True)
    assert len(passages) == 2 and not index.is_embedded
    index.embed()
    assert len(passages) == len(set(passages)) == 6 and index.is_embedded


def test_each_chunk_is_read_under_its_title_and_headings(project, model_folder, passages):
    index = project.index(
        {"a.md": "# Pets\n\n## Dogs\n\nThey bark at the post.\n\nThey also chew old bones.\n"}, chunk=5
    )
    index.add_records({"id": "r", "title": "Cats", "text": "They purr a lot.\n\nThey also lap up milk."})
    index.embed()
    assert {"Pets > Dogs\nThey also chew old bones.", "Cats\nThey also lap up milk."} <= set(map(str.strip, passages))


def test_vectors_move_to_new_shards(embedded, project, passages):
    for count in (3, 2, 1):
        embedded.add_paths(shards=count)
        assert embedded.is_embedded
        embedded.embed()
    assert (passages, stored(project)) == ([], 6)


def test_only_new_text_is_embedded(embedded, project, passages):
    project.write({"home/bread.md": "The violinist tuned her strings.\n"})
    os.rename("home/dog.md", "home/moved.md")
    embedded.add_paths()
    assert best(embedded, "canine") == "home/moved.md"
    assert "no vector yet: 1." in embedded.search("canine", semantic=True).notes[0]
    embedded.embed()
    embedded.add_paths(rebuild=True)
    embedded.embed()
    assert passages == ["The violinist tuned her strings.\n"]
    assert best(embedded, "orchestra music") == "home/bread.md"


def test_vectors_go_with_their_text(embedded, project):
    os.remove("home/dog.md")
    embedded.refresh()
    assert "home/dog.md" not in [hit.id for hit in embedded.search("canine", semantic=True)]
    embedded.add_paths()
    assert stored(project) == 5
    embedded.remove(project.path)
    assert files(project) == []


def test_a_search_of_an_old_snapshot_leaves_no_vector_of_deleted_text(index, project):
    index.search("puppy")
    Index.open().remove(project.path)
    assert best(index, "puppy") == "home/dog.md"
    assert files(project) == []


def test_vectors_outlast_merges_and_erasure(embedded, project, passages):
    for number in range(12):
        embedded.add_records({"id": number, "text": f"note {number}"})
    embedded.embed()
    embedded.delete_records(map(str, range(6)))
    os.remove("home/cat.md")
    embedded.refresh()
    assert stored(project) == 11 and embedded.status().segments < 6
    assert best(Index.open(), "canine") == "home/dog.md" and len(passages) == 12


@pytest.mark.parametrize("fixture", ["format-1-history", "format-1-shards"])
def test_the_vectors_of_a_released_index_are_kept(project, model_folder, passages, fixture):
    shutil.copytree(Path(__file__).parent.parent / "fixtures" / fixture, project.path, dirs_exist_ok=True)
    index = Index.open("index")
    index.refresh()
    assert index.is_embedded and best(index, "canine") == "docs/dog.md" and passages == []


def test_an_interrupted_embedding_is_searchable_and_carries_on(index, project, monkeypatch, passages):
    class Impatient(Observer):
        def progress(self, done, total):
            assert 0 < done < total
            raise KeyboardInterrupt

    monkeypatch.setattr(embeddings, "_BATCH", 2)
    with pytest.raises(KeyboardInterrupt):
        Index.open(observer=Impatient()).embed()
    assert stored(project) == 2 and index.is_embedded
    assert best(index, "kitten") == "home/cat.md"
    index.embed()
    assert len(passages) == stored(project) == 6


def test_embedding_catches_up_with_a_commit_made_meanwhile(index, project):
    class Meddling(Observer):
        def progress(self, done, total):
            if not os.path.exists("music.md"):
                project.write({"music.md": "The violinist tuned her strings."})
                Index.open().add_paths(rebuild=True)

    Index.open(observer=Meddling()).embed()
    assert stored(project) == 7


def test_many_searches_leave_few_files(project, model_folder):
    index = project.index({f"{n}.txt": f"item{n}x" for n in range(32)})
    for n in range(32):
        index.search(f"item{n}x", require_all=True, semantic=True)
    assert stored(project) == 32 and len(files(project)) <= 5


def test_models_are_never_mixed(embedded, project, model_folder, tmp_path, passages):
    other = shutil.copytree(model_folder, tmp_path / "other")
    assert best(embedded, "canine", model=other) == "home/dog.md" and not passages
    other = other.rename(tmp_path / "first-token")
    (other / "1_Pooling").mkdir()
    (other / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert embedded.search("canine", semantic=True, model=other) == []
    theirs, ours = (embedded.search("puppy", semantic=True, model=model)[0] for model in (other, None))
    assert len(passages) == 1 and theirs.score != ours.score


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: data[:900] + b"\xff" * 9 + data[909:]])
def test_damaged_vectors_are_made_again(embedded, project, damage):
    expected = embedded.search("canine", semantic=True)[0].score
    (file,) = files(project)
    data = damage(file.read_bytes())
    file.unlink()
    file.write_bytes(data)
    index = Index.open()
    assert "no vector yet: 6." in index.search("canine", semantic=True).notes[0]
    index.embed()
    assert index.search("canine", semantic=True)[0].score == expected


@pytest.mark.parametrize("fault", ["chunks", "values"])
def test_vectors_that_do_not_fit_are_passed_over(embedded, project, fault):
    member, (file,) = embedded.searcher.snapshot.leaves[0], files(project)
    good = vectors.read(member.directory, file.name)
    bad = good._replace(chunks=good.chunks + 100) if fault == "chunks" else good._replace(values=good.values[:, :7])
    file.unlink()
    vectors.save(member.directory, member.segment, file.name.split("-")[1], bad)
    assert best(Index.open(), "puppy") == "home/dog.md"
    embedded.embed()
    assert best(Index.open(), "canine") == "home/dog.md"


def test_an_index_that_cannot_be_written_is_still_searched(index, project, monkeypatch, passages):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Directory, "write", refuse)
    assert best(index, "puppy") == best(index, "puppy") == "home/dog.md"
    assert len(passages) == 1 and files(project) == []
    with pytest.raises(WriteError):
        index.embed()


def test_vectors_can_be_dropped(embedded, project):
    embedded.drop_vectors()
    assert files(project) == [] and not embedded.is_embedded
    assert embedded.search("canine", semantic=True) == []
