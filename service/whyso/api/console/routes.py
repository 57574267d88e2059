"""The console.

A browser cannot send a token when it opens a page. So its refusal carries the frame, which reveals nothing
of the models. The frame's styles and script are open, and the script fetches all the rest with the token.
"""

from functools import partial

from flask import Response, request

from whyso.api.http.calls import CALL_KEY, Call, Reply, error_reply
from whyso.api.http.errors import Unauthorized
from whyso.api.http.routing import Routes, response_of
from whyso.errors import WhysoError
from whyso.pages.rendering import PAGE_STYLES, Templates
from whyso.schema import Json
from whyso.store.repository.reference import LIVE
from whyso.store.repository.stored_model import StoredModel

routes = Routes("console")

_FILES = Templates("whyso.api.console")
_STYLES = (*PAGE_STYLES, "console.css", "case.css")
_SCRIPTS = (
    "elements.js",
    "server.js",
    "navigation.js",
    "cases.js",
    "reading.js",
    "fields.js",
    "answer.js",
    "evidence.js",
    "waterfall.js",
    "highlight.js",
    "trial.js",
    "admin.js",
)
# Each has a template in tabs/. The last needs no model that loads, so that a damaged one can be rolled back.
_TABS = ("model", "case", "validation", "monitoring", "versions")


@routes.operation("GET", "/", {200: "text/html"}, errors=[401], access="open")
def console(call: Call) -> Reply:
    """Browse, try and promote the models in a browser."""
    frame = _text("text/html", _FILES.render("frame.html"))
    try:
        call.service.guard.check("api", request.headers.get("Authorization", ""))
    except Unauthorized as error:
        if "text/html" not in request.accept_mimetypes.values():
            raise
        return error_reply(call, error)._replace(body=frame.body, content_type=frame.content_type)
    return frame


@routes.operation("GET", "/console.css", {200: "text/css"}, access="open")
def console_styles(call: Call) -> Reply:
    """Fetch the console's styles."""
    return _text("text/css", _FILES.joined(*_STYLES))


@routes.operation("GET", "/console.js", {200: "text/javascript"}, access="open")
def console_script(call: Call) -> Reply:
    """Fetch the console's script."""
    return _text("text/javascript", _FILES.joined(*_SCRIPTS))


@routes.operation("GET", "/console.svg", {200: "image/svg+xml"}, access="open")
def console_icon(call: Call) -> Reply:
    """Fetch the console's icon."""
    return _text("image/svg+xml", _FILES.joined("icon.svg"))


@routes.get("/console/view")
def console_view() -> Response:
    """What goes inside the frame. It is guarded like any route, but is not part of the API."""
    call: Call = request.environ[CALL_KEY]
    service = call.service
    listing = service.verifying(service.catalog.listing)["models"]
    reference = request.args.get("model") or (listing[0]["name"] if listing else "")
    entry = next((entry for entry in listing if entry["name"] == reference.partition("@")[0]), None)
    stored, problem = _loaded(call, reference, entry) if reference else (None, None)
    tabs = _TABS if stored else _TABS[-1:] if entry and entry["versions"] else ()
    asked = request.args.get("tab")
    view = partial(
        _FILES.render,
        "view.html",
        listing=listing,
        reference=reference,
        entry=entry,
        stored=stored,
        problem=problem,
        tabs=tabs,
        tab=asked if asked in tabs else (tabs or _TABS)[0],
        logged=bool(service.settings.decision_log),
    )
    return response_of(_text("text/html", service.verifying(view)))


def _loaded(call: Call, reference: str, entry: Json | None) -> tuple[StoredModel | None, str | None]:
    """The model, or why it does not load. A name with nothing live stands for its latest version."""
    if entry and reference == entry["name"] and entry["versions"] and LIVE not in entry["aliases"]:
        reference += f"@{entry['versions'][-1]['version']}"
    try:
        return call.model(reference), None
    except WhysoError as error:
        return None, str(error)


def _text(media_type: str, text: str) -> Reply:
    return Reply(text.encode(), 200, f"{media_type}; charset=utf-8", (("Cache-Control", "no-store"),))
