"""What each use of gunicorn's private interface gains: python -m benchmarks.private_apis

One-record predictions from a small tree, on one worker and 16 keep-alive connections. The servers take
turns in short bursts, so that other load affects them alike. The control shows the noise. Linux only.
"""

import argparse
import random
import socket
import sys
import tempfile
from contextlib import AbstractContextManager, ExitStack, closing
from http.client import HTTPResponse
from pathlib import Path
from statistics import median

from benchmarks import servers
from benchmarks.load import HOST, Server, free_port, running

REQUEST = servers.named("/v1/models/tree/predict", 1)
DISABLED = {
    "as shipped": [],
    "control": [],
    "without join_small_replies": ["join_small_replies"],
    "without cache_settings": ["cache_settings"],
    "without either": ["join_small_replies", "cache_settings"],
}

_CONNECTIONS = 16
_REQUESTS_PER_CONNECTION = 6
_SERVE = """
from whyso.cli import main
from whyso.private_apis import gunicorn
for name in {disabled}:
    getattr(gunicorn, name)
    setattr(gunicorn, name, lambda *_: None)
main()
"""


def start(folder: Path, disabled: list[str]) -> AbstractContextManager[Server]:
    port, script = free_port(), _SERVE.format(disabled=disabled)
    command = [sys.executable, "-c", script, "serve", f"--host={HOST}", f"--port={port}"]
    return running(command, port, REQUEST, folder, WHYSO_WORKERS="1", PYTHONHASHSEED="0")


def burst(server: Server, connections: list[socket.socket]) -> float:
    """Returns the worker's CPU microseconds per request."""
    head = f"POST {REQUEST.path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(REQUEST.body)}\r\n"
    message = f"{head}Content-Type: application/json\r\n\r\n".encode() + REQUEST.body
    clock = Path(f"/proc/{server.processes()[1].pid}/schedstat")  # Finer than psutil's 10 ms.
    before = int(clock.read_text().split()[0])
    for _ in range(_REQUESTS_PER_CONNECTION):
        for connection in connections:
            connection.sendall(message)
        for connection in connections:
            with closing(HTTPResponse(connection)) as response:
                response.begin()
                if not response.read() or response.status != 200:
                    raise ConnectionError(f"The server answered {response.status}.")
    return (int(clock.read_text().split()[0]) - before) / 1000 / _REQUESTS_PER_CONNECTION / len(connections)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = parser.parse_args().rounds
    times: dict[str, list[float]] = {name: [] for name in DISABLED}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers.import_tree(folder)
        started = {name: stack.enter_context(start(folder, off)) for name, off in DISABLED.items()}
        connections = {
            name: [
                stack.enter_context(socket.create_connection((HOST, server.port), 60))
                for _ in range(_CONNECTIONS)
            ]
            for name, server in started.items()
        }
        for _ in range(rounds):
            for name in random.sample(list(started), len(started)):
                times[name].append(burst(started[name], connections[name]))
    for name, own in times.items():
        ratio = median(ours / shipped for ours, shipped in zip(own, times["as shipped"], strict=True))
        print(f"{name:28} {median(own):5.0f} µs {ratio - 1:+7.1%}")


if __name__ == "__main__":
    main()
