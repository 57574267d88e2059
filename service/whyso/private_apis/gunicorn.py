"""gunicorn's gevent worker, changed where no setting or server hook reaches.

Without `join_small_replies`, a one-record prediction takes 10% more CPU time, and TCP_CORK recovers none
of it. Without `cache_settings` it takes 10-14% more; see `python -m benchmarks.private_apis`.
The worker's `handle` methods are undocumented too; they are overridden for behaviour, not for speed.
"""

import time
from contextlib import suppress
from email.utils import formatdate
from functools import lru_cache
from socket import SHUT_RD, socket
from typing import Any

import gevent
from gunicorn.http import wsgi
from gunicorn.http.errors import ParseException as ParseException
from gunicorn.workers.ggevent import GeventWorker

STALL_SECONDS = 30

_SEND_SECONDS = 120
_IDLE_GRACE_SECONDS = 1
_SMALL_REPLY_BYTES = 2**16


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return formatdate(second, usegmt=True)


class _Response(wsgi.Response):  # type: ignore[misc]
    headers_sent: bool
    last_on_its_connection = False

    def write(self, body: bytes) -> None:
        """Sends a small reply together with its headers, in one system call and one packet."""
        if self.last_on_its_connection and not self.headers_sent:
            self.force_close()
        whole = not self.headers_sent and 0 < len(body) == self.response_length
        if not whole or len(body) > _SMALL_REPLY_BYTES or self.req.method == "HEAD":
            self.sock.settimeout(_SEND_SECONDS)
            super().write(body)
            return
        connection = "close" if self.should_close() else "keep-alive"
        head = f"HTTP/1.{self.req.version[1]} {self.status}\r\nServer: {self.version}\r\n"
        head += f"Date: {_date(int(time.time()))}\r\nConnection: {connection}\r\n"
        head += "".join([f"{name}: {value}\r\n" for name, value in self.headers])
        self.headers_sent, self.sent = True, len(body)
        reply = b"%b\r\n%b" % (head.encode("latin-1"), body)
        # gevent's sendall makes a second system call, for the buffer's size.
        if rest := reply[self.sock.send(reply) :]:
            self.sock.sendall(rest)


def join_small_replies() -> None:
    wsgi.Response = _Response


def cache_settings(config: Any) -> None:
    """gunicorn reads about thirty settings per request, each through a slow __getattr__."""
    config.__dict__.update({name: setting.get() for name, setting in config.settings.items()})


class FairWorker(GeventWorker):  # type: ignore[misc]
    """Alternates between connections, and closes the idle ones at shutdown."""

    def bad_request_json(self, error_name: str) -> bytes:
        raise NotImplementedError

    def run(self) -> None:
        self._idle_since: dict[socket, float] = {}
        join_small_replies()
        cache_settings(self.cfg)
        super().run()

    def handle(self, listener: socket, client: socket, address: Any) -> None:
        self._idle_since[client] = time.monotonic()
        try:
            super().handle(listener, client, address)
        finally:
            self._idle_since.pop(client, None)

    def handle_request(self, listener_name: Any, request: Any, client: socket, address: Any) -> None:
        self._idle_since.pop(client, None)
        client.settimeout(STALL_SECONDS)
        super().handle_request(listener_name, request, client, address)
        client.settimeout(None)  # gunicorn times the wait for the next request.
        self._idle_since[client] = time.monotonic()
        time.sleep(1e-6)  # Without this, one busy connection starves the rest.

    def handle_exit(self, signal: int, frame: Any) -> None:
        super().handle_exit(signal, frame)
        # gunicorn says `Connection: close` only to requests that begin after the signal.
        _Response.last_on_its_connection = True
        gevent.spawn_later(_IDLE_GRACE_SECONDS, self._close_idle)

    def _close_idle(self) -> None:
        """gunicorn would wait for kept-alive connections as if they were requests."""
        while True:
            for client, since in list(self._idle_since.items()):
                if time.monotonic() - since >= _IDLE_GRACE_SECONDS:
                    with suppress(OSError):
                        client.shutdown(SHUT_RD)
            time.sleep(_IDLE_GRACE_SECONDS)

    def handle_error(self, request: Any, client: socket, address: Any, error: BaseException) -> None:
        """gunicorn's own reply is HTML, and its log line quotes the header, which may hold a token."""
        if not isinstance(error, ParseException):
            super().handle_error(request, client, address, error)
            return
        body = self.bad_request_json(type(error).__name__)
        head = b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Type: application/json\r\n"
        with suppress(OSError):
            client.sendall(b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body))
