"""What is served."""

from functools import partial

from whyso.api.http.calls import Call, Reply, json_reply
from whyso.api.http.routing import Routes
from whyso.api.v1.metadata import Model, metadata
from whyso.api.v1.replies import History, Listing, Traffic
from whyso.store.repository.catalog import history_of, traffic_of

routes = Routes("models")


@routes.operation("GET", "/v1/models", {200: Listing}, errors=[503])
def list_models(call: Call) -> Reply:
    """List the models, with their versions and aliases."""
    return json_reply(call.service.verifying(call.service.catalog.listing))


@routes.operation("GET", "/v1/models/<reference>", {200: Model}, errors=[404, 422, 503])
def describe_model(call: Call, reference: str) -> Reply:
    """Describe one version: its features, classes, scores and an example record."""
    return json_reply(metadata(call.model(reference)))


@routes.operation("GET", "/v1/models/<name>/traffic", {200: Traffic}, errors=[404, 422, 503])
def show_traffic(call: Call, name: str) -> Reply:
    """Show the model's shadow and canary; `{}` if it has neither."""
    return json_reply(call.service.storage(partial(traffic_of, call.service.directory, name)))


@routes.operation("GET", "/v1/models/<name>/history", {200: History}, errors=[404, 422, 503])
def show_history(call: Call, name: str) -> Reply:
    """List the model's uploads, alias moves, changes of traffic and deletions."""
    return json_reply(call.service.storage(partial(history_of, call.service.directory, name)))
