"""Reading a request's body within its limit, whether its length is declared or it comes in chunks."""

import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import gevent
import orjson

from whyso.api.http.calls import Call
from whyso.api.http.errors import TooSlow, Unreadable
from whyso.errors import TooLarge, WhysoError, json_fault
from whyso.private_apis.gunicorn import STALL_SECONDS, ParseException

T = TypeVar("T")

_BLOCK_BYTES = 2**18
_MAX_BLOCKS_IN_PLACE = 4
_BLOCK_SECONDS = 300
_DISCARD_SECONDS = 10
_MAX_CONTAINERS = 500_000
_COMPRESSIONS = ("gzip", "x-gzip", "deflate")
_OTHER_COMPRESSIONS = ("br", "zstd", "compress")
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class _Dripping(Exception):
    pass


def blocks(call: Call, limit: int) -> Iterator[bytes]:
    """The limit holds for a compressed body both as it is sent and once it is inflated."""
    encoding = call.environ.get("HTTP_CONTENT_ENCODING", "").lower()
    if encoding in _OTHER_COMPRESSIONS:
        raise Unreadable(f"The Content-Encoding {encoding} is not supported; use gzip, deflate or none.")
    sent = _sent_blocks(call, limit)
    return _inflated(sent, limit) if encoding in _COMPRESSIONS else sent


def _inflated(sent: Iterator[bytes], limit: int) -> Iterator[bytes]:
    inflater, size = zlib.decompressobj(_GZIP_OR_ZLIB), 0
    for unread in sent:
        while unread and not inflater.unused_data:
            try:
                block = inflater.decompress(unread, _BLOCK_BYTES)
            except zlib.error:
                raise Unreadable("The body is damaged, or not compressed as Content-Encoding says.") from None
            unread, size = inflater.unconsumed_tail, size + len(block)
            if size > limit:
                raise TooLarge(f"Once inflated, the body is larger than the limit of {limit:,} bytes.")
            yield block
            if unread:
                time.sleep(1e-6)
    if not inflater.eof or inflater.unused_data:
        raise Unreadable("The body is not one whole compressed stream.")


def _sent_blocks(call: Call, limit: int) -> Iterator[bytes]:
    environ, received = call.environ, 0
    declared = int(environ.get("CONTENT_LENGTH") or 0)
    if declared > limit:
        raise _too_large(limit)
    # A server that does not end the stream itself would block on a read past the body.
    wanted = declared if declared or not environ.get("wsgi.input_terminated") else limit + 1
    while received < wanted and (block := _read(call, min(wanted - received, _BLOCK_BYTES))):
        if received:
            time.sleep(1e-6)  # A fast sender never makes us wait, so let others in.
        received += len(block)
        if received > limit:
            raise _too_large(limit)
        yield block
    if received < declared:
        raise Unreadable(f"The body ended after {received:,} of its {declared:,} bytes.")


def with_body(call: Call, parse: Callable[[bytes], T]) -> T:
    """Reads the body and passes it to `parse`, which for a large body runs on another thread."""
    service = call.service
    received: list[bytes] = []
    for block in blocks(call, service.settings.max_body_bytes):
        if received:
            service.body_bytes.take(len(block))
            call.held_bytes += len(block)
        received.append(block)
    if len(received) > _MAX_BLOCKS_IN_PLACE:
        return service.computing(partial(_parse_blocks, parse, received))
    return parse(b"".join(received))


def parse_json(body: bytes) -> Any:
    # An empty list takes 20 times as much memory as text, so the size limit alone is no bound.
    most = max(_MAX_CONTAINERS, len(body) // 32)
    if len(body) > 2 * most and body.count(b"[") + body.count(b"{") > most:
        raise TooLarge("The body holds too many lists and objects.")
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        fault = f"is not valid JSON at line {error.lineno}, column {error.colno}: {json_fault(error)}"
        raise Unreadable(f"The body {fault if body else 'is empty'}.") from None


def discard_body(call: Call) -> None:
    """Many clients read no reply until they have sent everything, and would see only a broken pipe."""
    broken = call.log_fields.get("code") in (TooSlow.code, Unreadable.code)
    if call.environ.get("wsgi.input_terminated") and not broken:
        deadline = time.monotonic() + _DISCARD_SECONDS
        with suppress(WhysoError):
            while time.monotonic() < deadline and _read(call, _BLOCK_BYTES):
                time.sleep(1e-6)


def _parse_blocks(parse: Callable[[bytes], T], received: list[bytes]) -> T:
    body = b"".join(received)
    received.clear()
    return parse(body)


def _read(call: Call, size: int) -> bytes:
    """The socket times a pause. The deadline here ends a body that only drips."""
    try:
        with gevent.Timeout(_BLOCK_SECONDS, _Dripping):
            block: bytes = call.environ["wsgi.input"].read(size)
    except _Dripping:
        raise TooSlow(f"Less than {size:,} bytes of the body came in {_BLOCK_SECONDS} s.") from None
    except TimeoutError:
        raise TooSlow(f"The body stalled for {STALL_SECONDS} s.") from None
    except (OSError, ParseException):
        raise Unreadable("The body was cut short, or its chunks are malformed.") from None
    return block


def _too_large(limit: int) -> TooLarge:
    return TooLarge(f"The body is larger than the limit of {limit:,} bytes.")
