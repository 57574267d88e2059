"""Starts a server on loopback, loads it with wrk, and reads what its processes use."""

import json
import os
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

import psutil

HOST = "127.0.0.1"

_TIMEOUT_SECONDS = 300
_WRK_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open("body", "rb"):read("*a")
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, e.connect + e.read + e.write + e.status + e.timeout, summary.duration,
        latency:percentile(99))
end
"""
_WRK_TURNS = """
local requests, turn = {}, 0
function init()
  for body in io.lines("others") do requests[#requests + 1] = wrk.format(nil, nil, nil, body) end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
"""


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes
    headers: Mapping[str, str] = field(default_factory=lambda: {"Content-Type": "application/json"})
    others: Sequence[bytes] = ()  # bodies of one line each, which a load sends in turn instead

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
    process: psutil.Popen
    port: int
    seconds_to_ready: float = 0.0

    def post(self, request: Request) -> bytes:
        with closing(HTTPConnection(HOST, self.port, timeout=_TIMEOUT_SECONDS)) as connection:
            connection.request("POST", request.path, request.body, dict(request.headers))
            response = connection.getresponse()
            content = response.read()
        if response.status >= 300:
            raise ConnectionError(f"{request.path} answered {response.status}: {content[:300]!r}")
        return content

    def load(self, request: Request, seconds: int, connections: int, pause_ms: int = 0) -> Run:
        """Fails if any request does. Each connection pauses between its requests."""
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=60s", "-sscript.lua"]
        command += [f"-H{name}: {value}" for name, value in request.headers.items()]
        with tempfile.TemporaryDirectory() as folder:
            pausing = f"function delay() return {pause_ms} end" if pause_ms else ""
            Path(folder, "script.lua").write_text(_WRK_SCRIPT + pausing + _WRK_TURNS * bool(request.others))
            Path(folder, "others").write_bytes(b"\n".join(request.others))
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
        return sum(sum(process.cpu_times()[:2]) for process in self.processes())

    def megabytes(self, measure: str = "rss") -> float:
        """Of all its processes. rss counts a shared page in each; pss splits it among its users."""
        return sum(getattr(process.memory_full_info(), measure) for process in self.processes()) / 2**20

    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def stop(self) -> None:
        if self.process.poll() is None:
            everyone = self.processes()
            self.process.terminate()
            for survivor in psutil.wait_procs(everyone, timeout=10)[1]:
                with suppress(psutil.NoSuchProcess):
                    survivor.kill()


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
        process = psutil.Popen(
            list(map(str, command)),
            cwd=folder,
            env=inherited | variables,
            stdout=log,
            stderr=log,
        )
        server = Server(process, port)
        try:
            while not _answers(server, first):
                if process.poll() is not None or time.perf_counter() - started > _TIMEOUT_SECONDS:
                    log.seek(0)
                    raise ConnectionError(
                        f"The server did not start:\n{log.read()[-3000:].decode(errors='replace')}"
                    )
                time.sleep(0.01)
            server.seconds_to_ready = time.perf_counter() - started
            yield server
        finally:
            server.stop()


def _answers(server: Server, request: Request) -> bool:
    with suppress(OSError):
        return bool(server.post(request))
    return False
