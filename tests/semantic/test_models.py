"""Choosing, fetching and loading a model, and what the command says when it can't."""

import json
import os
import shutil
import socket
import sys

import pytest

from tfidf_cli import TfidfError
from tfidf_cli.errors import MissingExtraError
from tfidf_cli.semantic.locating import DEFAULT_MODEL, at_hand
from tfidf_cli.semantic.model import load


def imports(project, *arguments):
    done = project.run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """For commands: a machine with no model, whose hub refuses connections."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
        yield


def test_the_command_embeds_and_a_later_index_keeps_that_up(index, project):
    project.run("index", "--semantic")
    project.write({"music.md": "The violinist tuned her strings."})
    project.run("index")
    hit = project.json("search", "--semantic", "orchestra")["hits"][0]
    assert hit["id"] == "music.md"
    assert [(term["term"], term["contribution"]) for term in hit["terms"]] == [("meaning", pytest.approx(hit["score"]))]


def test_nothing_is_imported_that_is_not_needed(embedded, project):
    assert not {"onnxruntime", "tfidf_cli.semantic", "tfidf_cli.store.vectors"} & imports(
        project, "search", "--no-refresh", "milk"
    )
    loaded = imports(project, "search", "--semantic", "milk")
    assert "onnxruntime" in loaded and not {"huggingface_hub.file_download", "http.client"} & loaded


def test_offline_with_no_model_is_one_line(project, offline):
    pytest.importorskip("huggingface_hub")
    project.index({"a.txt": "milk"})
    (line,) = project.run("search", "--semantic", "milk", status=2).stderr.splitlines()
    assert "TFIDF_MODEL" in line


def test_an_embedded_index_from_elsewhere_starts_no_download(embedded, project, offline, tmp_path):
    project.write({"new.md": "More text."})
    project.run("index")
    assert not (tmp_path / "cache").exists()


def test_a_folder_named_like_a_model_is_not_taken_for_it(project, model_folder):
    project.write({f"{DEFAULT_MODEL}/model.onnx": "", f"{DEFAULT_MODEL}/tokenizer.json": ""})
    assert at_hand(DEFAULT_MODEL) == model_folder
    assert at_hand(f"./{DEFAULT_MODEL}") == str(project.path / DEFAULT_MODEL)


def test_a_folder_serves_offline(embedded, project, model_folder, offline, monkeypatch):
    monkeypatch.setenv("TFIDF_MODEL", model_folder)
    assert project.json("search", "--semantic", "canine")["hits"][0]["id"] == "home/dog.md"


def test_without_the_extra_the_error_says_what_to_install(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    index = project.index({"a.txt": "milk"})
    for call in (index.embed, lambda: index.search("milk", semantic=True)):
        with pytest.raises(MissingExtraError, match=r"pip install .*\[semantic\]"):
            call()


@pytest.mark.parametrize("broken", [None, "tokenizer.json", "onnx/model_quantized.onnx"])
def test_a_folder_that_is_no_model_is_named_in_the_error(index, model_folder, tmp_path, broken):
    folder = tmp_path / "model"
    if broken:
        (shutil.copytree(model_folder, folder) / broken).write_text("nonsense")
    with pytest.raises(TfidfError) as caught:
        index.search("milk", semantic=True, model=folder)
    assert str(folder) in caught.value.cause


def test_a_vector_does_not_depend_on_its_neighbours_or_on_rules(model_folder):
    model = load(model_folder)
    (alone,) = model.passage_vectors([b"Title text"])
    among = model.passage_vectors([b"word " * 2000, b"Title\n=======\ntext", b"\xff"])
    assert among[1].tolist() == alone.tolist()


def pooled_by(settings, model_folder, folder):
    shutil.copytree(model_folder, folder, copy_function=lambda file, link: os.symlink(os.path.realpath(file), link))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(settings))
    return str(folder)


def test_both_forms_of_the_pooling_setting_are_honoured(model_folder, tmp_path):
    forms = [{"pooling_mode": "cls"}, {"pooling_mode_cls_token": True}, {"pooling_mode": ["mean"]}]
    folders = [pooled_by(form, model_folder, tmp_path / str(number)) for number, form in enumerate(forms)]
    new, old, mean, default = (load(folder).query_vector("warm milk").tolist() for folder in [*folders, model_folder])
    assert new == old != mean == default


@pytest.mark.parametrize(
    "settings", [{"pooling_mode": "lasttoken"}, {"pooling_mode_max_tokens": True}, {"pooling_mode": ["cls", "mean"]}]
)
def test_any_other_pooling_is_refused(index, project, model_folder, tmp_path, monkeypatch, settings):
    monkeypatch.setenv("TFIDF_MODEL", pooled_by(settings, model_folder, tmp_path / "model"))
    assert "pool only by mean or cls" in project.run("search", "--semantic", "milk", status=2).stderr


def test_a_later_revision_of_the_default_model_is_not_used(index, project, model_folder, offline, tmp_path):
    repository = tmp_path / "cache" / ("models--" + DEFAULT_MODEL.replace("/", "--"))
    project.write({repository / "refs/main": "later"})
    project.write({repository / "snapshots/later" / name: "nonsense" for name in ("tokenizer.json", "model.onnx")})
    (repository / "snapshots" / os.path.basename(model_folder)).symlink_to(model_folder)
    assert project.json("search", "--semantic", "milk")["hits"][0]["id"] == "home/cat.md"
