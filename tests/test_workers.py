"""Child processes."""

import threading

import pytest

from tfidf_cli.store.manifest import Settings
from tfidf_cli.workers import Child, default_count, pack


def test_a_child_starts_however_talkative_python_is_told_to_be(monkeypatch):
    monkeypatch.setenv("PYTHONVERBOSE", "2")
    child = Child("tfidf_cli.sync.indexer")
    watchdog = threading.Timer(60, child.kill)
    watchdog.start()
    try:
        assert child.ask(pack(((".", "."), Settings()))) is None
    finally:
        watchdog.cancel()
        child.close()


@pytest.mark.parametrize(
    ("groups", "files", "most"),
    [
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 16),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000"}, 1),
        ("0::/a", {"a/memory.max": str(1 << 30)}, 3),
        ("0::/", {"memory.max": str(100 << 20)}, 1),
        ("2:cpu,cpuacct:/docker/x", {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
        ("4:memory:/x\n0::/", {"memory/x/memory.limit_in_bytes": str(2 << 30)}, 7),
    ],
)
def test_the_default_count_respects_a_containers_limits(project, monkeypatch, groups, files, most):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    project.write({"proc/self/cgroup": groups + "\n"} | {f"sys/fs/cgroup/{name}": files[name] + "\n" for name in files})
    assert default_count(str(project.path)) == most
