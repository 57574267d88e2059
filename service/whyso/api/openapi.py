"""The OpenAPI document, derived from the routes, their marshmallow schemas and `examples.json`."""

import inspect
import re
from functools import lru_cache
from http import HTTPStatus
from importlib.resources import files
from typing import Any

import msgspec
from flask import Flask
from marshmallow.fields import Field

from whyso.api.http.calls import JSON
from whyso.api.http.routing import Content, Operation, operations_of
from whyso.api.v1.explanations import EXPLANATIONS
from whyso.api.v1.replies import Error
from whyso.schema import Json

_INTRODUCTION = """\
Predictions with the reason for every answer.

1. `GET /v1/models/{reference}` describes a model's features, and gives an `example` record.
2. `POST /v1/models/{reference}/predict` answers records, each with a one-line reason.
3. `POST /v1/models/{reference}/explain` adds the evidence, from which the answer can be recomputed. \
Its replies have an example of every kind of evidence.

Tokens go in the header `Authorization: Bearer TOKEN`; here, enter them under **Authorize**.
Trial requests are real: they are counted and logged, and admin routes change what is served.
"""
_GROUPS = {
    "scoring": "Answers and their reasons",
    "models": "What is served",
    "admin": "Uploads, promotions, rollbacks, shadows and canaries",
    "production": "Outcomes, drift and logged decisions",
    "inference": "The Open Inference Protocol of Triton, KServe and MLServer",
    "monitoring": "Probes and metrics",
    "documentation": "This description",
    "console": "The pages for people",
}
_VARIABLE = re.compile(r"<(?:(\w+):)?(\w+)>")
_COMPONENT = "#/components/schemas/{name}"
_VARIABLES = {
    "reference": "NAME, NAME@3 or NAME@alias. A bare name means the alias live.",
    "name": "The model's name.",
    "alias": "An alias, such as live.",
    "version": "The version's number.",
    "selector": "A version's number, or an alias.",
    "id": "A decision_id, or a caller's id, which means its latest decision.",
    "if_version": "The number of the version that is live.",
    "since": "Only decisions from this day or time on, in ISO 8601. Without an offset it is UTC.",
}
_TOKENS = {"api": "WHYSO_API_TOKEN, needed only if the server has one.", "admin": "WHYSO_ADMIN_TOKEN."}
_SECURITY: dict[str, list[Json]] = {"open": [], "api": [{}, {"api": []}], "admin": [{"admin": []}]}
_GUARD_ERRORS = {"open": [], "api": [401], "admin": [401, 403]}


@lru_cache(maxsize=1)
def document(app: Flask) -> Json:
    # Imported here, since few workers are ever asked and all must start quickly.
    from importlib.metadata import version

    from apispec import APISpec
    from apispec.ext.marshmallow import MarshmallowPlugin

    plugin = MarshmallowPlugin()
    spec = APISpec("whyso", version("whyso"), "3.1.0", [plugin], info={"description": _INTRODUCTION})
    assert plugin.converter
    plugin.converter.add_attribute_function(_named_component)  # type: ignore[no-untyped-call]
    for name, description in _GROUPS.items():
        spec.tag({"name": name, "description": description})
    for name, description in _TOKENS.items():
        scheme = {"type": "http", "scheme": "bearer", "description": description}
        spec.components.security_scheme(name, scheme)
    for shape in EXPLANATIONS.values():
        heading = {"title": shape.__name__, "description": inspect.getdoc(shape)}
        spec.components.schema(shape.__name__, heading, schema=shape)
    spec.components.schema("Explanation", _any_explanation())
    operations = operations_of(app)
    structs = {operation.body for operation in operations.values() if _is_struct(operation.body)}
    for name, schema in msgspec.json.schema_components(structs, ref_template=_COMPONENT)[1].items():
        spec.components.schema(name, schema)
    examples = msgspec.json.decode((files("whyso.api") / "examples.json").read_bytes())
    for endpoint, operation in operations.items():
        path = _VARIABLE.sub(r"{\2}", operation.rule)
        spec.path(path, operations={operation.method.lower(): _described(endpoint, operation, examples)})
    return spec.to_dict()


def replies_of(operation: Operation) -> dict[int, Content]:
    slow = [408] if operation.body else []
    errors = sorted([*operation.errors, *slow, *_GUARD_ERRORS[operation.access]])
    return {**operation.replies, **dict.fromkeys(errors, Error)}


def _named_component(_converter: object, field: Field[Any], **_: object) -> Json:
    """A field's `component` names its schema, where that is a choice of several or would be circular."""
    name = field.metadata.get("component")
    return {"$ref": _COMPONENT.format(name=name)} if name else {}


def _any_explanation() -> Json:
    kinds = {kind: _COMPONENT.format(name=shape.__name__) for kind, shape in EXPLANATIONS.items()}
    return {
        "description": "Evidence from which the answer can be recomputed. `kind` decides its other keys.",
        "oneOf": [{"$ref": reference} for reference in kinds.values()],
        "discriminator": {"propertyName": "kind", "mapping": kinds},
    }


def _described(endpoint: str, operation: Operation, examples: Json) -> Json:
    """`examples` has, by a view's name and then by `request` or a status, each example under its title."""
    group, _, name = endpoint.partition(".")
    summary, _, description = (inspect.getdoc(operation.view) or "").partition("\n\n")
    own = examples["errors"] | examples.get(name, {})
    described: Json = {
        "operationId": name,
        "tags": [group],
        "summary": summary,
        "description": description,
        "security": _SECURITY[operation.access],
        "parameters": [_parameter(*variable) for variable in _VARIABLE.findall(operation.rule)],
        "responses": {
            str(status): {"description": HTTPStatus(status).phrase, **_content(content, own.get(str(status)))}
            for status, content in replies_of(operation).items()
        },
    }
    for name in operation.query:
        described["parameters"].append(_parameter("", name) | {"in": "query", "required": False})
    if operation.body:
        described["requestBody"] = {"required": True, **_content(operation.body, own.get("request"))}
    return described


def _parameter(converter: str, name: str) -> Json:
    schema = {"type": "integer", "minimum": 1} if converter == "int" else {"type": "string", "minLength": 1}
    return {"name": name, "in": "path", "required": True, "description": _VARIABLES[name], "schema": schema}


def _content(content: Content, examples: Json | None) -> Json:
    if content is None:
        return {}
    if isinstance(content, str):
        return {"content": {content: {}}}
    media: Json = {"schema": content.__name__ if _is_struct(content) else content}
    if examples:
        media["examples"] = {title: {"summary": title, "value": value} for title, value in examples.items()}
    return {"content": {JSON: media}}


def _is_struct(content: Content) -> bool:
    return isinstance(content, type) and issubclass(content, msgspec.Struct)
