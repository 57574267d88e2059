"""What is served."""

from whyso.api.http.calls import Call, Reply, json_reply
from whyso.api.http.routing import Routes
from whyso.api.v1.metadata import Model, metadata
from whyso.api.v1.replies import Listing

routes = Routes("models")


@routes.operation("GET", "/v1/models", {200: Listing}, errors=[503])
def list_models(call: Call) -> Reply:
    """List the models, with their versions and aliases."""
    return json_reply(call.service.verifying(call.service.catalog.listing))


@routes.operation("GET", "/v1/models/<reference>", {200: Model}, errors=[404, 422, 503])
def describe_model(call: Call, reference: str) -> Reply:
    """Describe one version: its features, classes, scores and an example record."""
    return json_reply(metadata(call.model(reference)))
