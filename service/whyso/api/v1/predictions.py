"""Predictions and explanations."""

from functools import partial

import msgspec
import orjson

from whyso.api.http.bodies import parse_json, with_body
from whyso.api.http.calls import Call, Reply, ReplyBudget
from whyso.api.http.routing import Routes
from whyso.api.v1 import fast_path
from whyso.api.v1.replies import Results
from whyso.api.v1.requests import ExplainRequest, ScoringRequest, load_body
from whyso.errors import InvalidInput, shown
from whyso.inference import DecisionOptions, DecisionRequest, Decisions
from whyso.inference.pipeline import Records
from whyso.serving.admission import Job
from whyso.serving.split import Split
from whyso.store.repository.stored_model import StoredModel

routes = Routes("scoring")

_PREDICT = ScoringRequest()
_EXPLAIN = ExplainRequest()
_EXPLAIN_ONLY = _EXPLAIN.fields.keys() - _PREDICT.fields.keys()


class _Ids(msgspec.Struct):
    ids: tuple[str | int, ...] = ()


@routes.scoring("/v1/models/<reference>/predict", Results, body=ScoringRequest)
def predict(call: Call, reference: str) -> Reply:
    """Answer records, each with a one-line reason.

    A batch is answered whole or refused whole.
    """
    return _score(call, reference, explain=False)


@routes.scoring("/v1/models/<reference>/explain", Results, body=ExplainRequest)
def explain(call: Call, reference: str) -> Reply:
    """Answer records, each with the evidence from which its answer can be recomputed."""
    return _score(call, reference, explain=True)


def _score(call: Call, reference: str, *, explain: bool) -> Reply:
    service = call.service
    stored, job = with_body(call, partial(_accepted, call, call.split(reference), explain))
    call.log_fields["records"] = len(job.inputs)
    parts = service.scheduler.run(job, partial(_list_items, ReplyBudget(service.settings.max_reply_bytes)))
    head = orjson.dumps({"model": stored.name, "version": stored.version, "sha256": stored.sha256})
    return Reply(b"".join([head[:-1], b',"results":[', *parts, b"]}"]))


def _accepted(call: Call, split: Split, explain: bool, body: bytes) -> tuple[StoredModel, Job]:
    stored = call.choose(split, _first_id(body)) if split.canary else split.usual
    job = call.service.scheduler.admit(_request(call, stored, explain, body))
    if split.shadow and split.shadow != stored.version:
        call.service.shadows.follow(job, (stored.name, split.shadow), body, _records)
    return stored, job


def _first_id(body: bytes) -> str | int | None:
    """How the rest of the body is read depends on the version, and so does naming its faults."""
    try:
        return next(iter(msgspec.json.decode(body, type=_Ids).ids), None)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def _records(body: bytes) -> Records:
    """Of a request that was answered."""
    envelope = orjson.loads(body)
    records: Records = envelope["records"] if "records" in envelope else envelope["columns"]
    return records


def _request(call: Call, stored: StoredModel, explain: bool, body: bytes) -> DecisionRequest:
    if request := fast_path.read_columns(stored, body, call.service.settings, explain=explain):
        return request
    envelope = parse_json(body)
    if fast_path.holds_only_records(envelope):
        return DecisionRequest(stored, envelope["records"], DecisionOptions(explain=explain))
    if not explain and type(envelope) is dict and (misplaced := envelope.keys() & _EXPLAIN_ONLY):
        raise InvalidInput(f"{shown(min(misplaced))} is for the route /explain, not for /predict.")
    asked = load_body(_EXPLAIN if explain else _PREDICT, envelope)
    data = asked["records"] if "records" in asked else asked["columns"]
    return DecisionRequest(stored, data, DecisionOptions.from_json(asked, explain=explain), asked.get("ids"))


def _list_items(budget: ReplyBudget, decisions: Decisions) -> bytes:
    """Each slice is written alone, so that only one slice's objects exist at a time."""
    items = fast_path.shared_results(decisions) or orjson.dumps(decisions.results())[1:-1]
    budget.spend(len(items), decisions.start)
    return b"," + items if decisions.start else items
