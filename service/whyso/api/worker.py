"""gunicorn's gevent worker, made fair between connections, cheaper per request and quick to stop."""

import gc
import sys
import time
from contextlib import suppress
from email.utils import formatdate
from functools import lru_cache
from socket import SHUT_RD, socket
from typing import Any

import gevent
import orjson
from gunicorn.http import wsgi
from gunicorn.http.errors import ParseException
from gunicorn.workers.ggevent import GeventWorker

from whyso.api.http.errors import Unreadable, body_of

_SEND_SECONDS = 120
_LAST_CALL_SECONDS = 1
_SMALL_REPLY_BYTES = 2**16


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return formatdate(second, usegmt=True)


class _Response(wsgi.Response):  # type: ignore[misc]
    headers_sent: bool

    def write(self, body: bytes) -> None:
        """A small reply leaves with its headers, in one system call and one packet."""
        whole = not self.headers_sent and 0 < len(body) == self.response_length
        if not whole or len(body) > _SMALL_REPLY_BYTES or self.req.method == "HEAD":
            super().write(body)
            return
        connection = "close" if self.should_close() else "keep-alive"
        head = f"HTTP/1.{self.req.version[1]} {self.status}\r\nServer: {self.version}\r\n"
        head += f"Date: {_date(int(time.time()))}\r\nConnection: {connection}\r\n"
        head += "".join([f"{name}: {value}\r\n" for name, value in self.headers])
        self.headers_sent, self.sent = True, len(body)
        self.sock.sendall(b"%b\r\n%b" % (head.encode("latin-1"), body))


class Worker(GeventWorker):  # type: ignore[misc]
    def run(self) -> None:
        self._idle: set[socket] = set()
        # The loop gives up the interpreter at every system call, and a busy thread keeps it this long.
        sys.setswitchinterval(0.0002)
        wsgi.Response = _Response
        # gunicorn reads some thirty settings a request, each through a slow __getattr__.
        self.cfg.__dict__.update({name: setting.get() for name, setting in self.cfg.settings.items()})
        gc.freeze()
        super().run()

    def handle(self, listener: socket, client: socket, address: Any) -> None:
        self._idle.add(client)
        try:
            super().handle(listener, client, address)
        finally:
            self._idle.discard(client)

    def handle_request(self, listener_name: Any, request: Any, client: socket, address: Any) -> None:
        self._idle.discard(client)
        client.settimeout(_SEND_SECONDS)
        super().handle_request(listener_name, request, client, address)
        if not self.alive:
            raise StopIteration  # gunicorn's way to close a connection
        self._idle.add(client)
        time.sleep(1e-6)  # Without this, one busy connection starves the rest.

    def handle_exit(self, signal: int, frame: Any) -> None:
        super().handle_exit(signal, frame)
        gevent.spawn_later(_LAST_CALL_SECONDS, self._close_idle)

    def _close_idle(self) -> None:
        """gunicorn would wait for kept-alive connections as if they were requests."""
        while True:
            for client in list(self._idle):
                with suppress(OSError):
                    client.shutdown(SHUT_RD)
            time.sleep(_LAST_CALL_SECONDS)

    def handle_error(self, request: Any, client: socket, address: Any, error: BaseException) -> None:
        """gunicorn's own reply is HTML, and its log line quotes the header, which may hold a token."""
        if not isinstance(error, ParseException):
            super().handle_error(request, client, address, error)
            return
        body = orjson.dumps(body_of(Unreadable(f"The request is not valid HTTP ({type(error).__name__}).")))
        head = b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Type: application/json\r\n"
        with suppress(OSError):
            client.sendall(b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body))
