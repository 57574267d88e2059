"""gunicorn's gevent worker, made fair between connections and quick to stop."""

import gc
import sys
import time
from contextlib import suppress
from socket import SHUT_RD, socket
from typing import Any

import gevent
import orjson
from gunicorn.http.errors import ParseException
from gunicorn.workers.ggevent import GeventWorker

from whyso.api.errors import Unreadable, body_of

_SEND_SECONDS = 120
_LAST_CALL_SECONDS = 1


class Worker(GeventWorker):  # type: ignore[misc]
    def run(self) -> None:
        self._idle: set[socket] = set()
        # The loop gives up the interpreter at every system call, and a busy thread keeps it this long.
        sys.setswitchinterval(0.0002)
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
