"""The API's description, for programs and for people."""

from flask import current_app, render_template

from whyso.api.http.calls import JSON, Call, Reply, json_reply
from whyso.api.http.routing import Routes
from whyso.api.openapi import document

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
