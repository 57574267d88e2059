"""Probes and metrics."""

from whyso.api.http.calls import Call, Reply, json_reply
from whyso.api.http.routing import Routes
from whyso.api.v1.replies import Health
from whyso.errors import Unavailable

routes = Routes("monitoring")


@routes.operation("GET", "/healthz", {200: Health}, access="open", direct=True)
def healthz(call: Call) -> Reply:
    """Report that the process answers."""
    return json_reply({"status": "ok"})


@routes.operation("GET", "/readyz", {200: Health}, errors=[503], access="open", direct=True)
def readyz(call: Call) -> Reply:
    """Report whether the models in WHYSO_REQUIRE_MODELS are loaded, and the decision log can be written."""
    if call.service.decision_log and (fault := call.service.decision_log.fault()):
        call.log_fields["problems"] = [fault]
        raise Unavailable("The decision log cannot be written; the server's log says why.")
    if problems := call.service.readiness.problems():
        # Anyone may probe, so only the log names the models.
        call.log_fields["problems"] = problems
        raise Unavailable(
            "The bucket has not been reached, or a model named in WHYSO_REQUIRE_MODELS is not loaded; "
            "the server's log says why."
        )
    return json_reply({"status": "ready"})


@routes.operation("GET", "/metrics", {200: "text/plain"})
def metrics(call: Call) -> Reply:
    """Return the Prometheus metrics of all workers."""
    text = call.service.storage(call.service.metrics.exposition)
    return Reply(text, content_type="text/plain; version=0.0.4; charset=utf-8")
