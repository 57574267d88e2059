"""Predictions and explanations."""

import orjson

from whyso.api.bodies import parse_json, with_body
from whyso.api.calls import Call, Reply
from whyso.api.envelopes import ExplainRequest, ScoringRequest, loaded
from whyso.api.routing import Routes
from whyso.api.shapes import Results
from whyso.errors import InvalidInput, TooLarge, shown
from whyso.runtime.inquiry import Inquiry
from whyso.runtime.jobs import Part, Question
from whyso.runtime.stored import StoredModel
from whyso.store.reference import Reference

routes = Routes("scoring")

_PREDICT = ScoringRequest()
_EXPLAIN = ExplainRequest()
_EXPLAIN_ONLY = _EXPLAIN.fields.keys() - _PREDICT.fields.keys()
_ERRORS = (400, 404, 413, 422, 503)


@routes.operation(
    "POST", "/v1/models/<reference>/predict", {200: Results}, body=ScoringRequest, errors=_ERRORS, direct=True
)
def predict(call: Call, reference: str) -> Reply:
    """Answer records, each with a one-line reason.

    A batch is answered whole or refused whole.
    """
    return _score(call, reference, explain=False)


@routes.operation(
    "POST", "/v1/models/<reference>/explain", {200: Results}, body=ExplainRequest, errors=_ERRORS, direct=True
)
def explain(call: Call, reference: str) -> Reply:
    """Answer records, each with the evidence from which its answer can be recomputed."""
    return _score(call, reference, explain=True)


def _score(call: Call, reference: str, *, explain: bool) -> Reply:
    service = call.service
    model = service.registry.get(Reference.parse(reference))
    call.noted.update(model=model.name, version=model.version)
    job = with_body(call, lambda body: service.scorer.accept(_question(model, explain, body)))
    call.noted["records"] = len(job.batch)
    parts = service.scorer.score(job, _Writer(service.settings.max_reply_bytes))
    head = orjson.dumps({"model": model.name, "version": model.version, "sha256": model.sha256})
    return Reply(b"".join([head[:-1], b',"results":[', *parts, b"]}"]))


def _question(model: StoredModel, explain: bool, body: bytes) -> Question:
    envelope = parse_json(body)
    # The commonest envelope is plainly valid, and marshmallow would take longer than the model.
    if type(envelope) is dict and len(envelope) == 1 and type(envelope.get("records")) is list:
        return Question(model, envelope["records"], explain=explain)
    if not explain and type(envelope) is dict and (misplaced := envelope.keys() & _EXPLAIN_ONLY):
        raise InvalidInput(f"{shown(min(misplaced))} is for the route /explain, not for /predict.")
    asked = loaded(_EXPLAIN if explain else _PREDICT, envelope)
    data = asked["records"] if "records" in asked else asked["columns"]
    inquiry = Inquiry.from_json(asked) or None
    return Question(model, data, asked.get("unseen", "error"), explain, asked.get("ids"), inquiry)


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
