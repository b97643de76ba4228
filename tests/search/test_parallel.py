"""A batch of queries gives the same results however many processes share it."""

import time

import pytest

from tfidf_cli.ranking.plan import Options
from tfidf_cli.search import parallel


def summary(results):
    return results.corrections, [(hit.rank, hit.id, hit.score, hit.snippet, hit.terms) for hit in results]


@pytest.mark.parametrize("child_can_read", [True, False])
def test_children_answer_as_the_parent_would(project, monkeypatch, child_can_read):
    index = project.index({f"{n}.txt": f"apple pear{n % 5} " * (n % 3 + 1) + "orange tree" for n in range(40)})
    (project.path / "7.txt").unlink()
    index.refresh()
    queries = [f'aplle pear{n % 7} "orange tree"' for n in range(200)]
    expected = [summary(index.search(query)) for query in queries]
    searcher, done_here, feeds = index.searcher, [], []
    if not child_can_read:
        for segment in (project.path / ".tfidf").glob("*.segment"):
            segment.unlink()

    def feed(*arguments, real=parallel._feed):
        real(*arguments)
        feeds.append("ended")

    def search_many(some, scheme, options, real=searcher.search_many):
        done_here.extend(some)
        while len(done_here) > parallel._SLICE and not feeds:
            time.sleep(0.01)
        return real(some, scheme, options)

    monkeypatch.setattr(parallel, "_SAMPLE_SECONDS", -1)
    monkeypatch.setattr(parallel, "_SECONDS_FOR_A_CHILD", 1e-9)
    monkeypatch.setattr(parallel, "_feed", feed)
    monkeypatch.setattr(searcher, "search_many", search_many)
    assert list(map(summary, parallel.search_many(searcher, queries, None, Options(), 2))) == expected
    assert (len(done_here) < len(queries)) == child_can_read
