"""Predictions and explanations."""

from functools import partial

import orjson

from whyso.api.bodies import parse_json, with_body
from whyso.api.calls import Call, Reply
from whyso.api.envelopes import ScoringRequest, loaded
from whyso.api.routing import Routes
from whyso.api.settings import Settings
from whyso.api.shapes import Results
from whyso.errors import InvalidInput, TooLarge
from whyso.runtime.scoring import Job, Part
from whyso.runtime.stored import StoredModel
from whyso.store.reference import Reference

routes = Routes("scoring")

_ENVELOPE = ScoringRequest()
_ERRORS = (400, 404, 413, 422, 503)
_REPLY_TO_BODY_RATIO = 8


@routes.operation(
    "POST", "/v1/models/<reference>/predict", {200: Results}, body=ScoringRequest, errors=_ERRORS, direct=True
)
def predict(call: Call, reference: str) -> Reply:
    """Answer records, each with a one-line reason.

    A batch is answered whole or refused whole.
    """
    return _score(call, reference, explain=False)


@routes.operation(
    "POST", "/v1/models/<reference>/explain", {200: Results}, body=ScoringRequest, errors=_ERRORS, direct=True
)
def explain(call: Call, reference: str) -> Reply:
    """Answer records, each with the evidence from which its answer can be recomputed."""
    return _score(call, reference, explain=True)


def check_record_count(count: int, settings: Settings) -> None:
    if count > settings.max_records:
        raise TooLarge(f"The request has {count:,} records, and the limit is {settings.max_records:,}.")


def _score(call: Call, reference: str, *, explain: bool) -> Reply:
    service = call.service
    model = service.registry.get(Reference.parse(reference))
    call.noted.update(model=model.name, version=model.version)
    job = with_body(call, partial(_job, model, explain, service.settings))
    call.noted["records"] = len(job.batch)
    parts = service.scorer.score(job, _Writer(_REPLY_TO_BODY_RATIO * service.settings.max_body_bytes))
    head = orjson.dumps({"model": model.name, "version": model.version, "sha256": model.sha256})
    return Reply(b"".join([head[:-1], b',"results":[', *parts, b"]}"]))


def _job(model: StoredModel, explain: bool, settings: Settings, body: bytes) -> Job:
    envelope = parse_json(body)
    # The commonest envelope is plainly valid, and marshmallow would take longer than the model.
    if not (type(envelope) is dict and len(envelope) == 1 and type(envelope.get("records")) is list):
        envelope = loaded(_ENVELOPE, envelope)
    records, columns, ids = envelope.get("records"), envelope.get("columns"), envelope.get("ids")
    count = len(records) if columns is None else len(next(iter(columns.values()), ()))
    check_record_count(count, settings)
    if ids is not None and len(ids) != count:
        raise InvalidInput(f"'ids' needs one id per record: it has {len(ids):,} for {count:,}.")
    encoder, unseen = model.family.encoder, envelope.get("unseen", "error")
    if columns is None:
        batch = encoder.records(records, unseen, settings.max_error_details)
    else:
        batch = encoder.columns(columns, count, unseen, settings.max_error_details)
    return Job(model, batch, explain, ids)


class _Writer:
    """Words each part as a run of JSON list items, so that only one part's objects exist at a time."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._written = 0

    def __call__(self, part: Part) -> bytes:
        items = orjson.dumps(part.results())[1:-1]
        self._written += len(items)
        if part.start and self._written > self._limit:
            raise TooLarge(
                f"The reply would pass {self._limit:,} bytes; send {part.start:,} records at most."
            )
        return b"," + items if part.start else items
