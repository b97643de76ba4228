"""An open index lets go of what it no longer needs."""

import gc
import weakref

import pytest


@pytest.mark.parametrize("scheme", ["bm25:k1={}", "blend:title={}"])
def test_a_sweep_of_schemes_keeps_only_the_latest_rankers(project, scheme):
    index = project.index({"a.txt": "kiwi pear", "b.txt": "kiwi"})
    rankers = [weakref.ref(index.search("kiwi", scheme.format(value)).search.ranker) for value in range(1, 41)]
    gc.collect()
    assert sum(ranker() is not None for ranker in rankers) <= 16
