"""The OpenAPI document, and Swagger UI as its viewer."""

from importlib.resources import files

from flask import current_app, render_template

from whyso.api.http.calls import JSON, Call, Reply, json_reply
from whyso.api.http.pages import CONTENT_POLICY, frame_reply, text_reply
from whyso.api.http.routing import Routes
from whyso.api.openapi import document

routes = Routes("documentation")

# The viewer's styles hold its icons.
_VIEWER_POLICY = CONTENT_POLICY.replace("img-src 'self'", "img-src 'self' data:")


@routes.operation("GET", "/openapi.json", {200: JSON})
def openapi(call: Call) -> Reply:
    """Describe this API in OpenAPI 3.1."""
    return json_reply(document(current_app))


@routes.operation("GET", "/docs", {200: "text/html"}, errors=[401], access="open")
def docs(call: Call) -> Reply:
    """Read about this API and try it in a browser."""
    page = frame_reply(call, render_template("docs.html"))
    return page._replace(headers=(*page.headers, ("Content-Security-Policy", _VIEWER_POLICY)))


@routes.operation("GET", "/docs.css", {200: "text/css"}, access="open")
def docs_styles(call: Call) -> Reply:
    """Fetch the viewer's styles."""
    return text_reply("text/css", _joined("swagger-ui.css", "docs.css"))


@routes.operation("GET", "/docs.js", {200: "text/javascript"}, access="open")
def docs_script(call: Call) -> Reply:
    """Fetch the viewer's script."""
    return text_reply("text/javascript", _joined("swagger-ui-bundle.js", "docs.js"))


def _joined(viewers: str, own: str) -> str:
    # The package's own page has an inline script and cannot send a token, so only its files are used.
    parts = files("flask_swagger_ui") / "dist" / viewers, files("whyso.api") / "static" / own
    return "\n".join(part.read_text(encoding="utf-8") for part in parts)
