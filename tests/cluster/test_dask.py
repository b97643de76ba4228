"""A real scheduler and two worker processes, all on 127.0.0.1."""

import json
import operator
import os
import shutil
import socket
import subprocess
import sys
from functools import partial

import pytest

from tfidf_cli import Index
from tfidf_cli.cluster import Cluster, tasks
from tfidf_cli.errors import ClusterError, DamagedIndexError, MissingExtraError

distributed = pytest.importorskip("distributed")

HERE = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
SCHEMES = ["blend", "bm25", "ltc.ltc", "Lnu.ltu", "ql:feedback=rm3", "apc.ntc:slope=0.5"]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A client of its own. Like other machines, the workers have another current folder and know no user's sources."""
    folder = tmp_path_factory.mktemp("dask")
    options = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    start = partial(subprocess.Popen, cwd=folder, env=os.environ | {"XDG_STATE_HOME": str(folder)})
    command = [sys.executable, "-m", "dask"]
    with open(folder / "log", "wb") as log:
        processes = [
            start([*command, "scheduler", *options, "--port", "0"], stderr=log),
            start([*command, "worker", *options, "--nworkers", "2", "--nthreads", "1"], stderr=log),
        ]
    try:
        with distributed.Client(scheduler_file=folder / "scheduler.json", timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, 60)
            yield client
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


@pytest.fixture(scope="module")
def cluster(dask):
    with Cluster(dask.scheduler.address, timeout=60, worker_timeout=60) as connected:
        yield connected


def doom_a_worker(dask, module, owner, method):
    """Have one worker's process end abruptly on its next call of a method. Returns its address."""

    def doom():
        import importlib
        import os

        setattr(getattr(importlib.import_module(module), owner), method, lambda *_, **__: os._exit(9))

    dask.wait_for_workers(2, 60)
    address = min(dask.nthreads())
    dask.run(doom, workers=[address])
    return address


def test_the_workers_build_update_and_search_as_one_index_would(project, documents, cluster, ranking, monkeypatch):
    project.write(documents)
    one = Index.create("one", chunk=10)
    one.add_paths(["docs"])
    index = Index.create(chunk=10, shards=3, cluster=cluster)
    with monkeypatch.context() as patch:
        patch.delattr("tfidf_cli.sync.indexer.Indexer.files")
        assert index.add_paths(["docs"]).added == 40
        os.unlink(min(documents))
        project.write({"docs/new.md": "session session lease"})
        assert index.refresh()[:3] == (1, 0, 1)
    one.refresh()
    for scheme in SCHEMES:
        for query in ("retr* sesion", 'the "retry retries" lease'):
            assert ranking(index, query, scheme) == ranking(one, query, scheme) != []
            (batch,) = index.search_many([query], scheme, 100)
            assert [(hit.id, hit.start_line, hit.score) for hit in batch] == ranking(one, query, scheme)


def test_shards_stay_open_on_the_workers(project, documents, dask, cluster):
    project.index(documents, shards=4)
    index = Index.open(cluster=cluster)

    def openings():
        from tfidf_cli.cluster.tasks import opened

        return opened.cache_info().misses

    before = sum(dask.run(openings).values())
    for query in ("retry", "session", "lease token"):
        assert index.search(query)
    assert 1 <= sum(dask.run(openings).values()) - before <= 2


def test_the_commands_take_a_scheduler(project, documents, dask, tfidf, tmp_path):
    scheduler = ["--scheduler", dask.scheduler.address]
    project.write(
        documents
        | {
            "bad.jsonl": '{"id": "r", "text": "fig"}\njunk',
            "judged/queries.jsonl": '{"_id": "1", "text": "retry lease"}',
        }
    )
    project.write({"judged/qrels/test.tsv": "".join(f"1\t{name}\t1\n" for name in list(documents)[::3])})
    (tmp_path / "outside.txt").write_text("zebra")
    assert "on 4 shards (files: 40 added)" in project.run("index", "docs", "--shards", 4, *scheduler).stderr
    assert "(files: 1 added)" in tfidf("index", tmp_path / "outside.txt", *scheduler).err
    report = json.loads(tfidf("index", "bad.jsonl", "--records", "--json", *scheduler).out)
    assert [skip["path"] for skip in report["skipped"]] == ["bad.jsonl"]
    for command in (
        ["search", "zebra", "retry"],
        ["search", "lease", "--stats", "local"],
        ["explain", min(documents), "the", "retry"],
        ["status"],
        ["eval", "judged", "-s", "blend", "-s", "lnc.ltc"],
    ):
        assert tfidf(*command, *scheduler).out == tfidf(*command).out != ""


def test_an_ordinary_index_is_one_shard(project, documents, cluster, ranking):
    project.write(documents)
    index = Index.create(cluster=cluster)
    index.add_paths(["docs"])
    assert ranking(index) == ranking(Index.open()) != []


def test_a_worker_that_dies_in_a_build_changes_nothing(project, documents, dask, cluster, ranking):
    expected = ranking(project.index(documents))
    index = Index.create("sharded", shards=6, cluster=cluster)
    doomed = doom_a_worker(dask, "tfidf_cli.sync.writer", "IndexWriter", "commit")
    assert index.add_paths(["docs"]).added == 40
    assert doomed not in dask.nthreads()
    assert ranking(index) == expected
    assert Index.check("sharded").problems == []


def test_a_worker_that_dies_in_a_search_changes_nothing(project, documents, dask, ranking):
    expected = ranking(project.index(documents, shards=4))
    doomed = doom_a_worker(dask, "tfidf_cli.cluster.tasks", "ShardedSearcher", "answer")
    with Cluster(dask.scheduler.address, timeout=60) as cluster:
        assert ranking(Index.open(cluster=cluster)) == expected
    assert doomed not in dask.nthreads()


def test_a_failure_on_a_worker_is_one_of_our_errors(cluster):
    with pytest.raises(ClusterError, match="failed: division by zero"):
        cluster.run([partial(operator.truediv, 1, 2), partial(operator.truediv, 1, 0)])


def test_a_shard_that_the_workers_cannot_read_is_named(project, documents, cluster):
    project.index(documents, shards=2)
    index = Index.open(cluster=cluster)
    shutil.rmtree(".tfidf/shard-1-of-2")
    with pytest.raises(DamagedIndexError, match=r"On a worker: .*shard-1-of-2"):
        index.search("retry")
    with pytest.raises(DamagedIndexError, match=r"On a worker: .*shard-1-of-2"):
        cluster.update([tasks.Order(index.shards[1].home, None)])


def test_an_unreachable_scheduler_is_an_error_and_leaves_no_index(project, tfidf, monkeypatch):
    monkeypatch.setitem(Cluster.__init__.__kwdefaults__, "timeout", 0.3)
    project.write({"a.txt": "apple"})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        cause, _ = tfidf("index", ".", "--shards", 2, "--scheduler", address, status=2).err.splitlines()
    assert f"Can't reach a Dask scheduler at {address}" in cause
    assert "empty" in tfidf("index", ".", "--scheduler", "", status=2).err
    assert os.listdir() == ["a.txt"]


def test_a_scheduler_with_no_workers_or_that_has_gone_is_an_error(project):
    project.index({"a.txt": "apple"})
    with distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp", **HERE) as empty:
        cluster = Cluster(empty.scheduler_address, timeout=2, worker_timeout=0.1)
        with pytest.raises(ClusterError, match="has no workers"):
            Index.open(cluster=cluster).search("apple")
    with cluster, pytest.raises(ClusterError, match="failed"):
        Index.open(cluster=cluster).search("apple")


def test_dasks_demand_for_encryption_is_honoured(dask):
    from dask import config

    with config.set({"distributed.comm.require-encryption": True}), pytest.raises(ClusterError, match="encryption"):
        Cluster(dask.scheduler.address)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match="cluster"):
        Cluster("tcp://127.0.0.1:1")


def test_an_ordinary_search_imports_nothing_of_shards(project):
    project.index({"a.txt": "apple"})
    code = "import sys; from tfidf_cli.cli.main import run; run(['search', 'apple', '-l']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert printed[0] == "a.txt"
    assert not {"distributed", "tfidf_cli.cluster", "tfidf_cli.shards.searching", "tfidf_cli.shards.sharding"} & set(
        printed
    )
