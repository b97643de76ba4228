"""What the tests of shards share: a small corpus, and running the command in this process."""

import random

import pytest

from tfidf_cli.cli.main import run

WORDS = ["the", "of", "retry", "retries", "retrying", "timeout", "session", "backoff", "worker", "queue", "lease"]
WORDS += ["token", "signature", "readFile", "café"]


@pytest.fixture
def documents():
    """Forty files with headings, in which the words' frequencies differ widely."""
    chooser = random.Random(1)

    def section():
        words = chooser.choices(WORDS, [1 / rank for rank in range(1, len(WORDS) + 1)], k=chooser.randint(3, 25))
        return f"## {chooser.choice(WORDS)}\n\n{' '.join(words)}\n\n"

    return {f"docs/{chooser.choice(WORDS)}-{n}.md": "".join(section() for _ in range(n % 4 + 1)) for n in range(40)}


@pytest.fixture
def ranking():
    def ranking(index, query="retry session timeout", scheme=None, limit=100, **filters):
        return [(hit.id, hit.start_line, hit.score) for hit in index.search(query, scheme, limit, **filters)]

    return ranking


@pytest.fixture
def tfidf(project, capsys):
    def tfidf(*arguments, status=0):
        capsys.readouterr()
        outcome = run(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert outcome == status, printed.err
        return printed

    return tfidf
