"""Holds JSON to the OpenAPI document, by a validator that knows nothing of marshmallow."""

import json
import tempfile
from functools import cache

from jsonschema import Draft202012Validator

from whyso.api import create_app
from whyso.api.settings import Settings


@cache
def document():
    with tempfile.TemporaryDirectory() as models:
        app = create_app(Settings(models=models, log_requests=False))
        return app.test_client().get("/openapi.json", buffered=True).json


@cache
def _closed_components():
    """The document lets later releases add keys. Today's replies may have none that it does not name."""
    components = json.loads(json.dumps(document()["components"]))
    for schema in components["schemas"].values():
        if "properties" in schema:
            schema["additionalProperties"] = False
    return components


def assert_conforms(value, component):
    schema = {"$ref": f"#/components/schemas/{component}", "components": _closed_components()}
    Draft202012Validator(schema).validate(value)
