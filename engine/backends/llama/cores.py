"""How many threads to run a model on. One more than can really run makes all of them wait."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))  # of cgroups 2 and 1


def usable_cores(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(psutil.Process, "cpu_affinity"):  # macOS has none
        limits.append(len(psutil.Process().cpu_affinity()))
    for names in QUOTA_FILES:
        with suppress(OSError, ValueError):  # no container, or a quota of "max"
            quota, period = map(int, " ".join((cgroups / name).read_text() for name in names).split())
            if quota > 0:
                limits.append(max(quota // period, 1))
    return min(limits)
