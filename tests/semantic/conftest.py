"""The real default model, a few notes to search, and a record of what gets embedded."""

import pytest

from tfidf_cli.errors import TfidfError
from tfidf_cli.semantic.locating import DEFAULT_MODEL, obtain
from tfidf_cli.semantic.model import Model

NOTES = {
    "db/cancel.md": "# Backends\n\nTo cancel a backend that is executing a slow SQL statement, send it a signal.\n",
    "db/planner.md": "# Planner\n\nThe planner estimates the cost of a query from table statistics.\n",
    "home/dog.md": "The puppy barks at the postman and chews on a bone.\n",
    "home/cat.md": "The kitten purrs on the sofa and laps up milk.\n",
    "home/weeds.md": "Vinegar will kill weeds along the running track.\n",
    "home/bread.md": "Knead the dough, let it rise, and bake the loaf for an hour.\n",
}


@pytest.fixture(scope="session")
def model_folder():
    try:
        return obtain(DEFAULT_MODEL)
    except TfidfError as error:
        pytest.skip(f"needs the embedding model: {error.cause}")


@pytest.fixture(autouse=True)
def _default_model(monkeypatch):
    monkeypatch.delenv("TFIDF_MODEL", raising=False)


@pytest.fixture
def index(project, model_folder):
    return project.index(NOTES)


@pytest.fixture
def embedded(index):
    index.embed()
    return index


@pytest.fixture
def passages(monkeypatch):
    """The passages that the model is given from now on."""
    given, original = [], Model.passage_vectors

    def recording(self, texts, threads=None):
        given.extend(text.decode() for text in texts)
        return original(self, texts, threads)

    monkeypatch.setattr(Model, "passage_vectors", recording)
    return given
