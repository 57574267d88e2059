"""What is served."""

from whyso.api.calls import Call, Reply, json_reply
from whyso.api.routing import Routes
from whyso.api.shapes import Listing, Model
from whyso.runtime.metadata import metadata

routes = Routes("models")


@routes.operation("GET", "/v1/models", {200: Listing}, errors=[503])
def list_models(call: Call) -> Reply:
    """List the models, with their versions and aliases."""
    return json_reply(call.service.verifying(call.service.catalog.listing))


@routes.operation("GET", "/v1/models/<reference>", {200: Model}, errors=[404, 422, 503])
def describe_model(call: Call, reference: str) -> Reply:
    """Describe one version: its features, classes, scores and an example record."""
    return json_reply(metadata(call.model(reference)))
