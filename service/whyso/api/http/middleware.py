"""What every request passes through: its id, the guard, the metrics and the log."""

import random
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from http import HTTPStatus
from typing import Any, NamedTuple
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from werkzeug.exceptions import HTTPException
from werkzeug.wsgi import ClosingIterator

from whyso.api.http.auth import Access
from whyso.api.http.bodies import discard_body
from whyso.api.http.calls import CALL_KEY, Call, Reply, error_reply
from whyso.api.http.routing import View, operations_of
from whyso.api.http.service import Service
from whyso.serving.logs import log

_REQUEST_ID = re.compile(r"[\w.:=/+-]{1,128}", re.ASCII)
_STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}
_LONGEST_LOGGED_PATH = 300


class _Route(NamedTuple):
    name: str
    access: Access = "api"
    direct_view: View | None = None
    variables: Mapping[str, Any] = {}


class Middleware:
    def __init__(self, app: Flask, service: Service) -> None:
        self._flask = app.wsgi_app
        self._urls = app.url_map.bind("")
        self._operations = operations_of(app)
        self._service = service
        self._route = lru_cache(maxsize=1024)(self._match)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        started = time.perf_counter()
        call = Call(self._service, environ, _request_id(environ))
        route = self._route(environ["REQUEST_METHOD"], environ["PATH_INFO"])
        try:
            self._service.guard.check(route.access, environ.get("HTTP_AUTHORIZATION", ""))
            reply = route.direct_view(call, **route.variables) if route.direct_view else None
        except Exception as error:
            reply = error_reply(call, error)
        if reply is None:
            return self._through_flask(call, route, started, start_response)
        self._finish(call, route, reply.status, started)
        start_response(_STATUS_LINES[reply.status], _headers(call, reply))
        return [reply.body] if reply.status < 400 else _refusal(call, reply)

    def _through_flask(
        self, call: Call, route: _Route, started: float, start_response: StartResponse
    ) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            self._finish(call, route, int(status[:3]), started)
            return start_response(status, [*headers, ("X-Request-Id", call.request_id)], exc_info)

        # Flask gets a copy: the call refers to its environment, and a cycle would wait for the collector.
        body = self._flask({**call.environ, CALL_KEY: call}, start)
        return ClosingIterator(body, lambda: discard_body(call))

    def _match(self, method: str, path: str) -> _Route:
        try:
            endpoint, variables = self._urls.match(path.encode("latin-1").decode(errors="replace"), method)
        except HTTPException:
            return _Route("unknown")
        name, operation = endpoint.rpartition(".")[2], self._operations.get(endpoint)
        if operation is None:
            return _Route(name)
        direct = operation.direct and method == operation.method
        return _Route(name, operation.access, operation.view if direct else None, variables)

    def _finish(self, call: Call, route: _Route, status: int, started: float) -> None:
        if call.held_bytes:
            self._service.body_bytes.release(call.held_bytes)
        seconds = time.perf_counter() - started
        self._service.metrics.count_request(route.name, status, seconds)
        admin = route.access == "admin"
        if admin or status >= 500 or (self._service.settings.log_requests and route.access != "open"):
            log(
                "info" if status < 500 else "error",
                "admin" if admin else "request",
                request_id=call.request_id,
                client=call.environ.get("REMOTE_ADDR"),
                method=call.environ["REQUEST_METHOD"],
                path=call.environ["PATH_INFO"][:_LONGEST_LOGGED_PATH],
                route=route.name,
                status=status,
                ms=round(seconds * 1000, 2),
                **call.log_fields,
            )


def _request_id(environ: WSGIEnvironment) -> str:
    given: str | None = environ.get("HTTP_X_REQUEST_ID")
    return given if given and _REQUEST_ID.fullmatch(given) else random.randbytes(12).hex()


def _headers(call: Call, reply: Reply) -> list[tuple[str, str]]:
    return [
        ("Content-Type", reply.content_type),
        ("Content-Length", str(len(reply.body))),
        ("X-Request-Id", call.request_id),
        *reply.headers,
    ]


def _refusal(call: Call, reply: Reply) -> Iterator[bytes]:
    yield b"" if call.environ["REQUEST_METHOD"] == "HEAD" else reply.body
    discard_body(call)
