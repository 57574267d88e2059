"""Starts a server on loopback, loads it with wrk, and reads what its processes use. Linux only."""

import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

HOST = "127.0.0.1"

_PATIENCE_SECONDS = 300
_WRK_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open("body", "rb"):read("*a")
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, e.connect + e.read + e.write + e.status + e.timeout, summary.duration,
        latency:percentile(99))
end
"""


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes
    headers: Mapping[str, str] = field(default_factory=lambda: {"Content-Type": "application/json"})

    @classmethod
    def of(cls, path: str, value: object) -> "Request":
        return cls(path, json.dumps(value, separators=(",", ":")).encode())


class Run(NamedTuple):
    requests: int
    rate: float
    p99_ms: float
    cpu_ms: float  # of the server, per request


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    port: int
    seconds_to_ready: float = 0.0

    def post(self, request: Request) -> bytes:
        with closing(HTTPConnection(HOST, self.port, timeout=_PATIENCE_SECONDS)) as connection:
            connection.request("POST", request.path, request.body, dict(request.headers))
            response = connection.getresponse()
            content = response.read()
        if response.status >= 300:
            raise ConnectionError(f"{request.path} answered {response.status}: {content[:300]!r}")
        return content

    def load(self, request: Request, seconds: int, connections: int) -> Run:
        """Fails if any request does."""
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=60s", "-sscript.lua"]
        command += [f"-H{name}: {value}" for name, value in request.headers.items()]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "script.lua").write_text(_WRK_SCRIPT)
            Path(folder, "body").write_bytes(request.body)
            before = self.cpu_seconds()
            report = subprocess.check_output(
                [*command, f"http://{HOST}:{self.port}{request.path}"], cwd=folder
            )
            cpu = self.cpu_seconds() - before
        done, failed, microseconds, p99 = map(float, report.splitlines()[-1].split())
        if failed or not done:
            raise ConnectionError(f"{failed:.0f} of {done:.0f} requests to {request.path} failed.")
        self.post(request)  # Waits out the requests that wrk left behind.
        return Run(int(done), 1e6 * done / microseconds, p99 / 1000, 1000 * cpu / done)

    def cpu_seconds(self) -> float:
        return sum(int(status[11]) + int(status[12]) for _, status in self._processes()) / os.sysconf(
            "SC_CLK_TCK"
        )

    def megabytes(self, measure: str = "Rss") -> float:
        """Of all its processes. Rss counts a shared page in each; Pss splits it among its users."""
        lines = (
            line
            for folder, _ in self._processes()
            for line in (folder / "smaps_rollup").read_text().splitlines()
        )
        return sum(int(line.split()[1]) for line in lines if line.startswith(f"{measure}:")) / 1024

    def _processes(self) -> list[tuple[Path, list[str]]]:
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                status = (folder / "stat").read_text().rpartition(")")[2].split()
                if int(status[3]) == self.process.pid:  # its session
                    found.append((folder, status))
        return found


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def running(
    command: Sequence[Any], port: int, first: Request, folder: Path, **variables: str
) -> Iterator[Server]:
    """A server counts as ready once it has answered `first`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("WHYSO_")}
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # It would slow every start.
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=inherited | variables,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            server = Server(process, port)
            while not _answers(server, first):
                if process.poll() is not None or time.perf_counter() - started > _PATIENCE_SECONDS:
                    log.seek(0)
                    raise ConnectionError(
                        f"The server did not start:\n{log.read()[-3000:].decode(errors='replace')}"
                    )
                time.sleep(0.01)
            server.seconds_to_ready = time.perf_counter() - started
            yield server
        finally:
            _stop(process)


def _answers(server: Server, request: Request) -> bool:
    with suppress(OSError):
        return bool(server.post(request))
    return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(10)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
