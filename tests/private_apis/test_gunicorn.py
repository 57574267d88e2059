"""Fails if gunicorn changes what we rely on. tests/api/test_gunicorn.py runs the worker in a real server."""

import inspect
import time
from unittest.mock import Mock

import pytest
from gunicorn.config import Config
from gunicorn.http import RequestParser, wsgi
from gunicorn.workers.ggevent import GeventWorker

from whyso.private_apis.gunicorn import FairWorker, cache_settings, join_small_replies

ADDRESS = ("127.0.0.1", 1)


def packets(head, chunks, length):
    """What gunicorn sends in reply to a request, one item for each system call."""
    config, socket = Config(), Mock(spec=["send", "sendall", "settimeout"])
    socket.send = socket.sendall = Mock(side_effect=len)
    request = next(RequestParser(config, iter([f"{head}\r\nHost: x\r\n\r\n".encode()]), ADDRESS))
    response, _ = wsgi.create(request, socket, ADDRESS, ADDRESS, config)
    headers = [("X-Name", "é")] + ([] if length is None else [("Content-Length", str(length))])
    response.start_response("200 OK", headers)
    for chunk in chunks:
        response.write(chunk)
    response.close()
    return [call.args[0] for call in socket.sendall.call_args_list], response.sent, response.should_close()


@pytest.mark.parametrize(
    ("head", "chunks", "length", "joined"),
    [
        ("GET / HTTP/1.1", [b"body"], 4, True),
        ("GET / HTTP/1.0", [b"body"], 4, True),
        ("GET / HTTP/1.1\r\nConnection: close", [b"body"], 4, True),
        ("GET / HTTP/1.1", [b"body", b"excess"], 4, True),
        ("HEAD / HTTP/1.1", [b"body"], 4, False),
        ("GET / HTTP/1.1", [b""], 0, False),
        ("GET / HTTP/1.1", [b"bo", b"dy"], 4, False),
        ("GET / HTTP/1.1", [b"body"], None, False),
        ("GET / HTTP/1.1", [bytes(10**5)], 10**5, False),
    ],
)
def test_a_joined_reply_has_gunicorns_own_bytes(monkeypatch, head, chunks, length, joined):
    monkeypatch.setattr(time, "time", lambda: 1e9)
    monkeypatch.setattr(wsgi, "Response", wsgi.Response)  # Restores it afterwards.
    theirs, *their_state = packets(head, chunks, length)
    join_small_replies()
    ours, *our_state = packets(head, chunks, length)
    assert (b"".join(ours), our_state) == (b"".join(theirs), their_state)
    assert len(ours) == len(theirs) - joined


def test_cached_settings_keep_their_values_and_skip_the_slow_lookup(monkeypatch):
    config = Config()
    config.set("keepalive", 75)
    before = {name: getattr(config, name) for name in config.settings}
    cache_settings(config)
    monkeypatch.delattr(Config, "__getattr__")
    assert {name: getattr(config, name) for name in config.settings} == before


@pytest.mark.parametrize("name", ["run", "handle", "handle_request", "handle_exit", "handle_error"])
def test_overridden_methods_take_the_same_arguments(name):
    ours, theirs = (inspect.signature(getattr(worker, name)) for worker in (FairWorker, GeventWorker))
    assert len(ours.parameters) == len(theirs.parameters)
