import os

import pytest

from jethro_engine.cpus import usable_cpus

V2 = "30 20 0:26 {top} /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw"
V1 = (
    "31 20 0:27 {top} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "32 20 0:28 {top} /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset"
)


def v1(folder, quota):
    return {f"cpu,cpuacct/{folder}/cpu.cfs_quota_us": quota, f"cpu,cpuacct/{folder}/cpu.cfs_period_us": 100000}


@pytest.fixture(autouse=True)
def sixteen_cpus(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)


@pytest.mark.parametrize(
    ("membership", "mounts", "top", "files", "expected"),
    [
        ("0::/", V2, "/", {"cpu.max": "400000 100000"}, 4),
        ("0::/", V2, "/", {"cpu.max": "max 100000"}, 16),
        ("0::/", V2, "/", {"cpu.max": "5000 100000"}, 1),
        ("0::/", V2, "/", {"cpu.max": "125000 50000"}, 3),
        ("0::/", V2, "/", {"cpu.max": "6400000 100000"}, 16),
        ("0::/a/b:c", V2, "/", {"a/cpu.max": "200000 100000", "a/b:c/cpu.max": "800000 100000"}, 2),
        ("0::/a/b", V2, "/", {"a/b/cpu.max": "300000 100000", "other/cpu.max": "100000 100000"}, 3),
        ("3:cpuset:/x\n2:cpu,cpuacct:/a/b", V1, "/", v1("a", 500000) | v1("a/b", -1) | v1("x", 100000), 5),
        ("2:cpu,cpuacct:/docker/1f", V1, "/docker/1f", v1(".", 200000), 2),
        ("2:cpu,cpuacct:/docker/1f/inner", V1, "/docker/1f", v1("inner", 300000), 3),
        ("2:cpu,cpuacct:/", V1, "/docker/1f", v1(".", 200000), 2),
        ("2:cpu,cpuacct:/", V1, "/", v1(".", -1), 16),
    ],
)
def test_the_tightest_limit_applies(tmp_path, membership, mounts, top, files, expected):
    files = {f"sys/fs/cgroup/{name}": content for name, content in files.items()}
    for name, content in {
        **files,
        "proc/self/cgroup": membership,
        "proc/self/mountinfo": mounts.format(top=top),
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert usable_cpus(tmp_path) == expected


def test_a_system_without_cgroups(tmp_path):
    assert usable_cpus(tmp_path) == 16
