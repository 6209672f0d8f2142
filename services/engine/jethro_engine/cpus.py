"""How many processors this process may keep busy.

`joblib.cpu_count()` is not used, because it adds 50 ms of imports to every start and misses quotas on parent cgroups.
"""

import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath


def usable_cpus(root: Path = Path("/")) -> int:
    """The least of the affinity mask and every CPU quota. It is rounded up, so that no quota is left unused."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(allowed, *map(_quota, _cgroup_folders(root)), math.inf))


def _cgroup_folders(root: Path) -> Iterator[Path]:
    """This process's cgroups and their visible ancestors, since a quota on any of them applies."""
    try:
        memberships = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
        mounts = [line.split() for line in (root / "proc/self/mountinfo").read_text(errors="replace").splitlines()]
    except OSError:
        return
    for _, controllers, group in memberships:
        for _, _, _, mounted_group, mount_point, *_, kind, _, options in mounts:
            is_v1 = kind == "cgroup" and "cpu" in controllers.split(",") and "cpu" in options.split(",")
            is_v2 = kind == "cgroup2" and not controllers
            if is_v1 or is_v2:
                # A container may see only its own group, mounted as the top, under the host's name for it.
                own = PurePosixPath(group)
                below = own.relative_to(mounted_group) if own.is_relative_to(mounted_group) else PurePosixPath()
                yield from (root / mount_point.lstrip("/") / folder for folder in (below, *below.parents))


def _quota(folder: Path) -> float:
    for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        try:
            quota, period = map(int, " ".join((folder / file).read_text() for file in files).split())
        except (OSError, ValueError):  # no such file, or v2's "max"
            continue
        if quota > 0:  # v1 says -1
            return quota / period
    return math.inf
