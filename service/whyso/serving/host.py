"""The host's resources: usable CPUs, and a folder that workers share."""

import math
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def shared_folder(supervisor: int | str) -> Path:
    """Where the workers of one gunicorn process keep their metrics."""
    return Path(tempfile.gettempdir()) / f"whyso-metrics-{os.geteuid()}-{supervisor}"


def remove_abandoned_folders() -> None:
    """Those of servers that were killed together with their workers."""
    pattern = shared_folder("[0-9]*")
    for folder in pattern.parent.glob(pattern.name):
        try:
            os.kill(int(folder.name.rpartition("-")[2]), 0)
        except ProcessLookupError:
            shutil.rmtree(folder, ignore_errors=True)
        except (PermissionError, ValueError, OverflowError):
            continue


def usable_cpus(root: Path = Path("/")) -> int:
    """The CPUs that this process may run on, or fewer under a cgroup's quota."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min([cpus, *map(math.ceil, _quotas(root))]))


def _quotas(root: Path) -> Iterator[float]:
    for folder in _control_groups(root):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # No such file, or the quota is "max".
                quota, period = map(int, " ".join((folder / file).read_text() for file in files).split())
                if quota > 0:
                    yield quota / period


def _control_groups(root: Path) -> Iterator[Path]:
    """This process's groups and their ancestors, in cgroup v2 and v1."""
    with suppress(OSError):
        for entry in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = entry.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                for level in (group, *group.parents):
                    yield root / "sys/fs/cgroup" / ("cpu" if controllers else "") / level
