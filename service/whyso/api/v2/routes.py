"""The routes of the Open Inference Protocol."""

from functools import partial

from whyso.api.http.bodies import with_body
from whyso.api.http.calls import Call, Reply, ReplyBudget, json_reply
from whyso.api.http.routing import Routes
from whyso.api.probes import readyz
from whyso.api.v2 import replies
from whyso.api.v2.inputs import accepted_columns, columns_of, described_inputs, matrix_order
from whyso.api.v2.outputs import Output, TensorWriter, outputs_of, wanted_outputs
from whyso.api.v2.requests import InferenceRequest, read_request
from whyso.errors import InvalidInput
from whyso.inference import DecisionOptions, DecisionRequest
from whyso.monitoring.decision_log import release
from whyso.schema import NotGiven
from whyso.serving.admission import Job, count_of
from whyso.serving.split import Split
from whyso.store.repository.stored_model import StoredModel

routes = Routes("inference")

_MODEL = "/v2/models/<reference>"
_VERSION = "/v2/models/<name>/versions/<selector>"

_describing = partial(routes.operation, "GET", errors=[404, 422, 503])


@routes.operation("GET", "/v2", {200: replies.ServerMetadata})
def server_metadata(call: Call) -> Reply:
    """Name the server and its extensions of the Open Inference Protocol."""
    return json_reply({"name": "whyso", "version": release(), "extensions": ["binary_tensor_data"]})


@routes.operation("GET", "/v2/health/live", {200: replies.Live}, access="open", direct=True)
def server_live(call: Call) -> Reply:
    """Report what /healthz reports."""
    return json_reply({"live": True})


@routes.operation("GET", "/v2/health/ready", {200: replies.Ready}, errors=[503], access="open", direct=True)
def server_ready(call: Call) -> Reply:
    """Report what /readyz reports."""
    readyz(call)
    return json_reply({"ready": True})


@_describing(_MODEL, {200: replies.ModelMetadata})
def model_metadata(call: Call, reference: str) -> Reply:
    """List a model's input and output tensors."""
    stored = call.model(reference)
    outputs = _available(call, stored).items()
    described = {
        "name": stored.name,
        "versions": list(map(str, call.service.directory.versions(stored.name))),
        "platform": "whyso",
        "inputs": described_inputs(stored.model.schema),
        "outputs": [{"name": name, "datatype": output.datatype, "shape": [-1]} for name, output in outputs],
    }
    return json_reply(described)


@_describing(_VERSION, {200: replies.ModelMetadata})
def version_metadata(call: Call, name: str, selector: str) -> Reply:
    """List one version's input and output tensors."""
    return model_metadata(call, _reference(name, selector))


@_describing(f"{_MODEL}/ready", {200: replies.Ready})
def model_ready(call: Call, reference: str) -> Reply:
    """Load a model, and report that it can answer."""
    return json_reply({"name": call.model(reference).name, "ready": True})


@_describing(f"{_VERSION}/ready", {200: replies.Ready})
def version_ready(call: Call, name: str, selector: str) -> Reply:
    """Load one version, and report that it can answer."""
    return model_ready(call, _reference(name, selector))


@routes.scoring(f"{_MODEL}/infer", replies.InferenceResponse, body=InferenceRequest)
def infer(call: Call, reference: str) -> Reply:
    """Answer a tensor per feature, or one [n, features] tensor for an all-numeric model.

    Tensors may follow the JSON as binary data, in the request and in the reply.
    """
    settings = call.service.settings
    stored, job, outputs, given_id = with_body(call, partial(_accepted, call, call.split(reference)))
    call.log_fields["records"] = len(job.inputs)
    writer = TensorWriter(outputs, ReplyBudget(settings.max_reply_bytes), settings.max_error_details)
    call.service.scheduler.run(job, writer)
    answer_id = call.request_id if given_id is None else given_id
    return writer.reply({"model_name": stored.name, "model_version": str(stored.version), "id": answer_id})


@routes.scoring(f"{_VERSION}/infer", replies.InferenceResponse, body=InferenceRequest)
def version_infer(call: Call, name: str, selector: str) -> Reply:
    """Answer tensors with one version."""
    return infer(call, _reference(name, selector))


def _accepted(
    call: Call, split: Split, body: bytes
) -> tuple[StoredModel, Job, dict[str, Output], str | None]:
    json_length = call.environ.get("HTTP_INFERENCE_HEADER_CONTENT_LENGTH")
    request, binary = read_request(body, json_length)
    stored = call.choose(split, request.id)
    outputs = wanted_outputs(request, _available(call, stored))
    call.service.scheduler.check_count(max(tensor.shape[0] for tensor in request.inputs))
    # The decision log keeps whole records.
    only = () if call.service.settings.decision_log else stored.model.encoder.needed
    columns = columns_of(request.inputs, binary, stored.model.schema, only)
    options = DecisionOptions((request.parameters and request.parameters.unseen) or NotGiven.ERROR)
    ids = None if request.id is None else [request.id] * count_of(columns)
    job = call.service.scheduler.admit(DecisionRequest(stored, columns, options, ids))
    if split.shadow and split.shadow != stored.version:
        read = partial(accepted_columns, json_length, matrix_order(request.inputs, stored.model.schema))
        call.service.shadows.follow(job, (stored.name, split.shadow), body, read)
    return stored, job, outputs, request.id


def _available(call: Call, stored: StoredModel) -> dict[str, Output]:
    return outputs_of(stored, logged=bool(call.service.settings.decision_log))


def _reference(name: str, selector: str) -> str:
    if "@" in name:
        raise InvalidInput("Name the version either after '@' or after /versions/, not in both places.")
    return f"{name}@{selector}"
