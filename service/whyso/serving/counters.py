"""Counters that add up across workers: each writes a file in prometheus-client's multiprocess format."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.mmap_dict import MmapedDict, mmap_key
from prometheus_client.multiprocess import MultiProcessCollector

from whyso.serving.host import shared_folder
from whyso.serving.logs import log

_FILE_BYTES = {"counter": 2**21, "histogram": 2**18}
_ENTRY_OVERHEAD = 28


class Series:
    """Cheaper to raise than the library's Counter, which also wants its folder set before import."""

    __slots__ = ("_file", "_key", "_value")

    def __init__(self, file: MmapedDict | None, key: str) -> None:
        self._file = file
        self._key = key
        self._value = file.read_value(key)[0] if file else 0.0  # type: ignore[no-untyped-call]

    def add(self, amount: float) -> None:
        self._value += amount
        if self._file:
            self._file.write_value(self._key, self._value, 0.0)  # type: ignore[no-untyped-call]


class Counters:
    """Belongs to one process, so it is made after any fork."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._files: dict[str, MmapedDict] = {}
        self._series: dict[str, Series] = {}
        self._used_bytes = 0
        try:
            self._folder = self._find_folder()
            self._files = {kind: self._open(self._folder, kind) for kind in _FILE_BYTES}
        except OSError as error:
            log("warning", "metrics_off", message=f"This worker cannot keep metrics: {error.strerror}.")

    @property
    def crowded(self) -> bool:
        """Whether what room is left should be kept for series of bounded number."""
        return self._used_bytes > _FILE_BYTES["counter"] * 3 // 4

    def series(self, kind: str, metric: str, sample: str, labels: dict[str, str], summary: str) -> Series:
        key = mmap_key(metric, metric + sample, list(labels), list(labels.values()), summary)
        if key not in self._series:
            self._used_bytes += len(key) + _ENTRY_OVERHEAD
            self._series[key] = Series(self._files.get(kind), key)
        return self._series[key]

    def exposition(self) -> bytes:
        registry = CollectorRegistry()
        if self._folder:
            MultiProcessCollector(registry, str(self._folder))  # type: ignore[no-untyped-call]
        return generate_latest(registry)

    def _find_folder(self) -> Path:
        if os.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn"):
            folder = shared_folder(os.getppid())
            folder.mkdir(mode=0o700, exist_ok=True)
            if folder.lstat().st_uid != os.geteuid():
                raise PermissionError(0, f"{folder} belongs to another user")
        else:
            folder = Path(tempfile.mkdtemp(prefix="whyso-"))
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    def _open(self, folder: Path, kind: str) -> MmapedDict:
        path = folder / f"{kind}_{os.getpid()}.db"
        with path.open("ab") as file:
            # Claims the space now: touching a mapped page that a full disk cannot back kills the process.
            file.write(bytes(max(_FILE_BYTES[kind] - file.tell(), 0)))
        mapped = MmapedDict(str(path))  # type: ignore[no-untyped-call]
        weakref.finalize(self, mapped.close)
        return mapped
