"""A small random collection, and running commands in this process."""

import json
import random

import pytest

from tfidf_cli import Index
from tfidf_cli.cli.main import run
from tfidf_cli.evaluation.judgments import Judgments
from tfidf_cli.evaluation.trial import Trial

WORDS = [f"w{number}" for number in range(60)]


def random_text(generator, length):
    return " ".join(generator.choices(WORDS, [1 / rank for rank in range(1, 61)], k=length))


@pytest.fixture(scope="session")
def texts():
    """With copies and short texts, which tie, and with a word that is in every chunk, whose idf is 0."""
    generator = random.Random(1)
    texts = {
        f"d{number}": "\n\n".join(
            f"every {random_text(generator, generator.randint(1, 25))}" for _ in range(generator.choice([1, 1, 2, 6]))
        )
        for number in generator.sample(range(1000), 130)
    }
    return texts | {f"copy-{name}": text for name, text in list(texts.items())[:10]} | {"empty": ""}


@pytest.fixture(scope="session")
def indexes(tmp_path_factory, texts):
    """By chunk size. Each was written in several commits, and has replaced records."""
    built = {}
    for chunk in (None, 20):
        index = built[chunk] = Index.create(tmp_path_factory.mktemp("index") / ".tfidf", chunk=chunk, language=None)
        records = [{"id": name, "text": text} for name, text in texts.items()]
        index.add_records([*records[:100], *({**record, "text": "w1 stale"} for record in records[100:104])])
        index.add_records(records[100:])
    return built


@pytest.fixture(scope="session")
def judgments(texts):
    generator = random.Random(2)
    queries = [random_text(generator, generator.randint(1, 7)) for _ in range(14)]
    queries += ["every", "nowhere", "", "w5*", '"w0 w1" w9', "w3 w3 w3 w40"]
    names = [*texts, "absent"]
    grades = {
        str(number): {name: generator.randint(0, 3) for name in generator.sample(names, generator.randint(1, 40))}
        for number in range(len(queries))
    }
    grades["0"] = dict.fromkeys(grades["0"], 0)
    grades["1"]["absent"] = 2
    return Judgments(dict(zip(grades, queries, strict=True)), grades)


@pytest.fixture(scope="session")
def trial(indexes, judgments):
    return Trial(indexes[None], judgments)


@pytest.fixture
def tfidf(capsys):
    """Runs a command line. Gives its parsed output with --json, and otherwise both streams."""

    def call(*arguments, status=0):
        code = run(list(map(str, arguments)))
        streams = capsys.readouterr()
        assert code == status, streams.err
        return json.loads(streams.out) if "--json" in arguments else streams

    return call
