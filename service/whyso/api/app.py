"""Puts the service together."""

from flask import Flask, Response, request
from werkzeug import exceptions

from whyso.api import docs, probes
from whyso.api.console import routes as console
from whyso.api.http.calls import CALL_KEY, error_reply
from whyso.api.http.errors import MethodNotAllowed, Unreadable
from whyso.api.http.middleware import Middleware
from whyso.api.http.pages import CONTENT_POLICY
from whyso.api.http.routing import response_of
from whyso.api.http.service import Service
from whyso.api.settings import Settings
from whyso.api.v1 import admin, models, monitoring, predictions
from whyso.api.v2 import routes as v2
from whyso.errors import NotFound, shown


def build_app(settings: Settings) -> Flask:
    app = Flask(__name__)
    app.url_map.merge_slashes = False
    for module in (predictions, models, admin, monitoring, v2, probes, docs, console):
        app.register_blueprint(module.routes)
    app.register_error_handler(Exception, _error_response)
    app.after_request(_locked_down)
    service = app.extensions["whyso"] = Service(settings)
    app.wsgi_app = Middleware(app, service)  # type: ignore[method-assign]
    return app


def _error_response(error: Exception) -> Response:
    allowed = None
    if isinstance(error, exceptions.NotFound):
        error = NotFound(f"There is no route {shown(request.path)}; /docs lists them.")
    elif isinstance(error, exceptions.MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        error = MethodNotAllowed(f"This route takes {allowed}, not {shown(request.method)}.")
    elif isinstance(error, exceptions.HTTPException):
        error = Unreadable(f"The request cannot be served: {error.name}.")
    response = response_of(error_reply(request.environ[CALL_KEY], error))
    if allowed:
        response.headers["Allow"] = allowed
    return response


def _locked_down(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
