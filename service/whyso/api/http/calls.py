"""A request as views see it, and the replies that they return."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from wsgiref.types import WSGIEnvironment

import orjson

from whyso.api.http.errors import InternalError, body_of, status_of
from whyso.api.http.service import Service
from whyso.errors import TooLarge, WhysoError
from whyso.serving.logs import log_crash
from whyso.serving.split import Split
from whyso.store.repository.reference import Reference
from whyso.store.repository.stored_model import StoredModel

CALL_KEY = "whyso.call"
JSON = "application/json"

_ERROR_HEADERS = {401: (("WWW-Authenticate", "Bearer"),), 503: (("Retry-After", "1"),)}

_parsed = lru_cache(maxsize=1024)(Reference.parse)


class Reply(NamedTuple):
    body: bytes
    status: int = 200
    content_type: str = JSON
    headers: tuple[tuple[str, str], ...] = ()


@dataclass(slots=True)
class Call:
    """`log_fields` join the request's log line. `held_bytes` are released once it is answered."""

    service: Service
    environ: WSGIEnvironment
    request_id: str
    log_fields: dict[str, object] = field(default_factory=dict)
    held_bytes: int = 0

    def model(self, reference: str) -> StoredModel:
        stored = self.service.cache.get(_parsed(reference))
        self.log_fields.update(model=stored.name, version=stored.version)
        return stored

    def split(self, reference: str) -> Split:
        """The versions that may answer. Only a bare name has a shadow or a canary."""
        usual = self.model(reference)
        if "@" in reference:
            return Split(usual)
        traffic = self.service.directory.traffic(reference)
        if canary := traffic.canary:
            try:
                loaded = self.service.cache.get(Reference(reference, canary.version))
            except WhysoError as error:
                self.log_fields["canary_fault"] = str(error)
            else:
                return Split(usual, traffic.shadow, loaded, canary.percent)
        return Split(usual, traffic.shadow)

    def choose(self, split: Split, first_id: str | int | None) -> StoredModel:
        stored = split.choose(first_id)
        self.log_fields["version"] = stored.version
        return stored


class ReplyBudget:
    """Stops a reply that outgrows its limit. The first part always passes, so that advice can be given."""

    __slots__ = ("_left", "_limit")

    def __init__(self, limit: int) -> None:
        self._left = self._limit = limit

    def spend(self, size: int, records_done: int) -> None:
        self._left -= size
        if records_done and self._left < 0:
            limit = f"{self._limit:,} bytes"
            raise TooLarge(f"The reply would pass {limit}; send {records_done:,} records at most.")


def json_reply(value: object, status: int = 200) -> Reply:
    return Reply(orjson.dumps(value), status)


def error_reply(call: Call, error: Exception) -> Reply:
    if not isinstance(error, WhysoError):
        log_crash(error, call.request_id)
        error = InternalError(f"The server failed; its log has the cause under the id {call.request_id}.")
    call.log_fields["code"] = error.code
    status = status_of(error)
    return Reply(orjson.dumps(body_of(error)), status, JSON, _ERROR_HEADERS.get(status, ()))
