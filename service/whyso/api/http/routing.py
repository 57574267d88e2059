"""A route is declared once: for Flask, for the guard and for the OpenAPI document."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from flask import Blueprint, Flask, Response, request
from marshmallow import Schema
from msgspec import Struct

from whyso.api.http.auth import Access
from whyso.api.http.calls import CALL_KEY, Reply

# Takes the `Call`, then the path's variables by name. Its docstring is its public description.
View: TypeAlias = Callable[..., Reply]
# JSON of a schema, another media type, or nothing.
Content: TypeAlias = type[Schema] | type[Struct] | str | None


@dataclass(frozen=True)
class Operation:
    method: str
    rule: str
    view: View
    replies: Mapping[int, Content]
    body: Content
    errors: Sequence[int]
    access: Access
    direct: bool
    query: Sequence[str]


class Routes(Blueprint):
    def __init__(self, name: str) -> None:
        super().__init__(name, __name__)
        self.operations: dict[str, Operation] = {}

    def operation(
        self,
        method: str,
        rule: str,
        replies: Mapping[int, Content],
        *,
        body: Content = None,
        errors: Sequence[int] = (),
        access: Access = "api",
        direct: bool = False,
        query: Sequence[str] = (),
    ) -> Callable[[View], View]:
        """A `direct` view is called without Flask's request context, which costs more than scoring does."""

        def register(view: View) -> View:
            def flask_view(**variables: object) -> Response:
                return response_of(view(request.environ[CALL_KEY], **variables))

            self.add_url_rule(rule, view.__name__, flask_view, methods=[method])
            operation = Operation(method, rule, view, replies, body, errors, access, direct, query)
            self.operations[f"{self.name}.{view.__name__}"] = operation
            return view

        return register

    def scoring(self, rule: str, reply: Content, *, body: Content) -> Callable[[View], View]:
        errors = (400, 404, 413, 422, 503)
        return self.operation("POST", rule, {200: reply}, body=body, errors=errors, direct=True)


def operations_of(app: Flask) -> dict[str, Operation]:
    """By Flask's endpoint names."""
    groups = [blueprint for blueprint in app.blueprints.values() if isinstance(blueprint, Routes)]
    return {endpoint: operation for group in groups for endpoint, operation in group.operations.items()}


def response_of(reply: Reply) -> Response:
    return Response(reply.body, reply.status, list(reply.headers), content_type=reply.content_type)
