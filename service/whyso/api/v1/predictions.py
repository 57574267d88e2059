"""Predictions and explanations."""

from functools import partial

import orjson

from whyso.api.http.bodies import parse_json, with_body
from whyso.api.http.calls import Call, Reply, ReplyBudget
from whyso.api.http.routing import Routes
from whyso.api.v1.fast_path import plain_question
from whyso.api.v1.replies import Results
from whyso.api.v1.requests import ExplainRequest, ScoringRequest, loaded
from whyso.errors import InvalidInput, shown
from whyso.inference.options import Inquiry
from whyso.serving.jobs import Part, Question
from whyso.store.repository.stored_model import StoredModel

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
    service, stored = call.service, call.model(reference)
    job = with_body(call, lambda body: service.scorer.accept(_question(call, stored, explain, body)))
    call.noted["records"] = len(job.batch)
    parts = service.scorer.score(job, partial(_list_items, ReplyBudget(service.settings.max_reply_bytes)))
    head = orjson.dumps({"model": stored.name, "version": stored.version, "sha256": stored.sha256})
    return Reply(b"".join([head[:-1], b',"results":[', *parts, b"]}"]))


def _question(call: Call, stored: StoredModel, explain: bool, body: bytes) -> Question:
    plain = plain_question(stored, body, call.service.settings, explain=explain)
    if plain is not None:
        return plain
    envelope = parse_json(body)
    # The commonest envelope is plainly valid, and marshmallow would take longer than the model.
    if type(envelope) is dict and len(envelope) == 1 and type(envelope.get("records")) is list:
        return Question(stored, envelope["records"], explain=explain)
    if not explain and type(envelope) is dict and (misplaced := envelope.keys() & _EXPLAIN_ONLY):
        raise InvalidInput(f"{shown(min(misplaced))} is for the route /explain, not for /predict.")
    asked = loaded(_EXPLAIN if explain else _PREDICT, envelope)
    data = asked["records"] if "records" in asked else asked["columns"]
    inquiry = Inquiry.from_json(asked) or None
    return Question(stored, data, asked.get("unseen", "error"), explain, asked.get("ids"), inquiry)


def _list_items(budget: ReplyBudget, part: Part) -> bytes:
    """Each part is worded alone, so that only one part's objects exist at a time."""
    items = part.results_text()
    budget.spend(len(items), part.start)
    return b"," + items if part.start else items
