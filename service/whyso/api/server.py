"""Runs the service under gunicorn."""

import os
import shutil
import socket
import tempfile
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from whyso.api import create_app
from whyso.api.http.auth import Guard
from whyso.api.settings import Settings
from whyso.errors import Unavailable
from whyso.serving.host import shared_folder
from whyso.serving.logs import JsonHandler, log


class _JsonLogger(Logger):  # type: ignore[misc]
    def setup(self, config: Any) -> None:
        super().setup(config)
        self.error_log.handlers = [JsonHandler()]


def _clear_metrics(_arbiter: object) -> None:
    shutil.rmtree(shared_folder(os.getpid()), ignore_errors=True)


def _clear_metrics_of_killed_supervisor(arbiter: Any, _worker: object) -> None:
    """Runs in a worker that exits, and in the supervisor when it finds one gone."""
    if arbiter.pid not in (os.getpid(), os.getppid()):
        shutil.rmtree(shared_folder(arbiter.pid), ignore_errors=True)


_OPTIONS = {
    "worker_class": "whyso.api.worker.Worker",
    "logger_class": _JsonLogger,
    # Longer than the usual load balancer's 60 s, so that it is never the server that hangs up first.
    "keepalive": 75,
    # The socket would be under the home folder, which is read-only in a container.
    "control_socket_disable": True,
    # No proxy's header is honoured, so there is no need to check each request's sender.
    "forwarder_headers": "",
    "secure_scheme_headers": {},
    "forwarded_allow_ips": "*",
    "on_starting": _clear_metrics,
    "on_exit": _clear_metrics,
    "worker_exit": _clear_metrics_of_killed_supervisor,
}


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, options: dict[str, object]) -> None:
        self._settings = settings
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> object:
        app = create_app(self._settings)
        # This is a worker, which will not be forked, so it can read a bucket before it takes requests.
        app.extensions["whyso"].readiness.check()
        return app


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def check_startup(settings: Settings, host: str, port: int) -> None:
    """Reports in one line what would otherwise crash gunicorn or its workers with a traceback."""
    Guard(settings)
    settings.required_models()
    if settings.decision_log:
        _check_writable(settings.decision_log)
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise Unavailable(f"Cannot listen on {address(host, port)}: {cause}.") from None


def _check_writable(folder: str) -> None:
    # Does not open the log, whose module would import NumPy into the supervising process.
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise Unavailable(f"Cannot keep the decision log in {folder}: {error.strerror}.") from None


def serve(settings: Settings, host: str, port: int, workers: int) -> None:
    # The workers already fill the CPUs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    log("info", "start", models=settings.models, workers=workers, decision_log=settings.decision_log or None)
    _Server(settings, {**_OPTIONS, "bind": address(host, port), "workers": workers}).run()
