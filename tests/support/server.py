"""A real gunicorn on a free loopback port."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from typing import NamedTuple

ADMIN_TOKEN = "admin-token-for-tests"
HOST = "127.0.0.1"
WHYSO_SERVE = (sys.executable, "-m", "whyso", "serve", f"--host={HOST}", "--port=0")

_TIMEOUT_SECONDS = 120


class Reply(NamedTuple):
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    def __init__(self, process, log):
        self.process = process
        self._log = log
        self.temporary = log.parent
        self.port = int(eventually(self._announced_port))
        self.url = f"http://{HOST}:{self.port}"

    def call(self, method, path, body=None, *, token=None, headers=None, connection=None):
        """A dict or list goes as JSON, bytes as they are, and an iterator of bytes in chunks."""
        if connection is None:
            with closing(self.connect()) as fresh:
                return self.call(method, path, body, token=token, headers=headers, connection=fresh)
        sent = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        content = json.dumps(body).encode() if isinstance(body, dict | list) else body
        connection.request(method, path, content, sent)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body, **options):
        return self.call("POST", path, body, **options)

    def admin(self, method, path, body=None, **options):
        return self.call(method, path, body, token=ADMIN_TOKEN, **options)

    def connect(self):
        return HTTPConnection(HOST, self.port, timeout=_TIMEOUT_SECONDS)

    def socket(self):
        return socket.create_connection((HOST, self.port), _TIMEOUT_SECONDS)

    def log_text(self):
        return self._log.read_text()

    def log(self):
        """The whole JSON lines that it has logged so far."""
        return [json.loads(line) for line in self.log_text().split("\n")[:-1] if line.startswith("{")]

    def workers(self):
        """The process id of every worker that was started."""
        return [int(pid) for pid in re.findall(r"Booting worker with pid: (\d+)", self.log_text())]

    def kill(self):
        """kill -9 of the supervisor and its workers, which form a process group of their own."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def _announced_port(self):
        assert self.process.poll() is None, self.log_text()
        found = re.search(r"Listening at: http://[\d.]+:(\d+)", self.log_text())
        return found and found[1]


@contextmanager
def serving(models, *arguments, workers=1, command=WHYSO_SERVE, **settings):
    """Runs `whyso serve ARGUMENTS`. A setting such as `max_records=5` becomes WHYSO_MAX_RECORDS."""
    settings = {"models": models, "workers": workers, "admin_token": ADMIN_TOKEN} | settings
    variables = {f"WHYSO_{name.upper()}": str(value) for name, value in settings.items()}
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with log.open("ab") as output:
            process = subprocess.Popen(
                [*command, *map(str, arguments)],
                env=os.environ | variables | {"TMPDIR": folder},
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            server = Server(process, log)
            assert server.get("/healthz").status == 200, server.log_text()
            yield server
        finally:
            _stop(process)


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def eventually(find):
    """Waits until `find` gives something true, and returns that."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.02)
    return found


def _stop(process):
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
