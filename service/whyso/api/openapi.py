"""The OpenAPI document, derived from the routes and their marshmallow schemas, and its two routes."""

import inspect
import re
from functools import lru_cache
from http import HTTPStatus

import msgspec
from flask import Flask, current_app, render_template

from whyso.api.http.calls import JSON, Call, Reply, json_reply
from whyso.api.http.routing import Content, Operation, Routes, operations_of
from whyso.api.v1.replies import Error
from whyso.schema import Json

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

    about = {"description": "Predictions with the reason for every answer."}
    spec = APISpec("whyso", version("whyso"), "3.1.0", [MarshmallowPlugin()], info=about)
    for name, description in _TOKENS.items():
        scheme = {"type": "http", "scheme": "bearer", "description": description}
        spec.components.security_scheme(name, scheme)
    operations = operations_of(app)
    structs = {operation.body for operation in operations.values() if _is_struct(operation.body)}
    for name, schema in msgspec.json.schema_components(structs, ref_template=_COMPONENT)[1].items():
        spec.components.schema(name, schema)
    for endpoint, operation in operations.items():
        path = _VARIABLE.sub(r"{\2}", operation.rule)
        spec.path(path, operations={operation.method.lower(): _described(endpoint, operation)})
    return spec.to_dict()


def replies_of(operation: Operation) -> dict[int, Content]:
    slow = [408] if operation.body else []
    errors = sorted([*operation.errors, *slow, *_GUARD_ERRORS[operation.access]])
    return {**operation.replies, **dict.fromkeys(errors, Error)}


def _described(endpoint: str, operation: Operation) -> Json:
    group, _, name = endpoint.partition(".")
    summary, _, description = (inspect.getdoc(operation.view) or "").partition("\n\n")
    described: Json = {
        "operationId": name,
        "tags": [group],
        "summary": summary,
        "description": description,
        "security": _SECURITY[operation.access],
        "parameters": [_parameter(*variable) for variable in _VARIABLE.findall(operation.rule)],
        "responses": {
            str(status): {"description": HTTPStatus(status).phrase, **_content(content)}
            for status, content in replies_of(operation).items()
        },
    }
    for name in operation.query:
        described["parameters"].append(_parameter("", name) | {"in": "query", "required": False})
    if operation.body:
        described["requestBody"] = {"required": True, **_content(operation.body)}
    return described


def _parameter(converter: str, name: str) -> Json:
    schema = {"type": "integer", "minimum": 1} if converter == "int" else {"type": "string", "minLength": 1}
    return {"name": name, "in": "path", "required": True, "description": _VARIABLES[name], "schema": schema}


def _content(content: Content) -> Json:
    if content is None:
        return {}
    if isinstance(content, str):
        return {"content": {content: {}}}
    return {"content": {JSON: {"schema": content.__name__ if _is_struct(content) else content}}}


def _is_struct(content: Content) -> bool:
    return isinstance(content, type) and issubclass(content, msgspec.Struct)


routes = Routes("documentation")


@routes.operation("GET", "/openapi.json", {200: JSON})
def openapi(call: Call) -> Reply:
    """Describe this API in OpenAPI 3.1."""
    return json_reply(document(current_app))


@routes.operation("GET", "/docs", {200: "text/html"})
def docs(call: Call) -> Reply:
    """Describe this API as a page."""
    page = render_template("docs.html", api=document(current_app))
    return Reply(page.encode(), content_type="text/html; charset=utf-8")
