"""The console: its frame, and what the frame's script fetches. The latter is not part of the API."""

from functools import partial

from flask import Response, request

from whyso.api.console.monitoring import monitoring_view
from whyso.api.console.versions import Release, versions_tab
from whyso.api.http.calls import CALL_KEY, Call, Reply, json_reply
from whyso.api.http.errors import Forbidden
from whyso.api.http.pages import frame_reply, text_reply
from whyso.api.http.routing import Routes, response_of
from whyso.api.v1.monitoring import report_of
from whyso.errors import WhysoError
from whyso.pages.rendering import PAGE_STYLES, Templates
from whyso.schema import Json
from whyso.store.repository.reference import LIVE
from whyso.store.repository.stored_model import StoredModel

routes = Routes("console")

_FILES = Templates("whyso.api.console")
_STYLES = (*PAGE_STYLES, "console.css", "case.css", "release.css")
_SCRIPTS = (
    "elements.js",
    "server.js",
    "tokens.js",
    "navigation.js",
    "cases.js",
    "reading.js",
    "fields.js",
    "answer.js",
    "evidence.js",
    "waterfall.js",
    "highlight.js",
    "trial.js",
    "upload.js",
    "versions.js",
    "monitoring.js",
)
# Each has a template in tabs/. The last needs no model that loads, so that a damaged one can be rolled back.
_TABS = ("model", "case", "validation", "monitoring", "versions")


@routes.operation("GET", "/", {200: "text/html"}, errors=[401], access="open")
def console(call: Call) -> Reply:
    """Browse, try and promote the models in a browser."""
    return frame_reply(call, _FILES.render("frame.html", admin_routes=call.service.guard.has_admin))


@routes.operation("GET", "/console.css", {200: "text/css"}, access="open")
def console_styles(call: Call) -> Reply:
    """Fetch the console's styles."""
    return text_reply("text/css", _FILES.joined(*_STYLES))


@routes.operation("GET", "/console.js", {200: "text/javascript"}, access="open")
def console_script(call: Call) -> Reply:
    """Fetch the console's script."""
    return text_reply("text/javascript", _FILES.joined(*_SCRIPTS))


@routes.operation("GET", "/console.svg", {200: "image/svg+xml"}, access="open")
def console_icon(call: Call) -> Reply:
    """Fetch the console's icon."""
    return text_reply("image/svg+xml", _FILES.joined("icon.svg"))


@routes.get("/console/view")
def console_view() -> Response:
    """What goes inside the frame."""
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
        admin_routes=service.guard.has_admin,
        versions_tab=partial(versions_tab, service.directory),
    )
    return response_of(text_reply("text/html", service.verifying(view)))


def _loaded(call: Call, reference: str, entry: Json | None) -> tuple[StoredModel | None, str | None]:
    """The model, or why it does not load. A name with nothing live stands for its latest version."""
    if entry and reference == entry["name"] and entry["versions"] and LIVE not in entry["aliases"]:
        reference += f"@{entry['versions'][-1]['version']}"
    try:
        return call.model(reference), None
    except WhysoError as error:
        return None, str(error)


@routes.get("/console/rights")
def console_rights() -> Response:
    """Checks a token before it is kept. An invalid one is refused as on any route."""
    call: Call = request.environ[CALL_KEY]
    try:
        call.service.guard.check("admin", request.headers.get("Authorization", ""))
    except Forbidden as refusal:
        return response_of(json_reply({"admin": False, "refusal": str(refusal)}))
    return response_of(json_reply({"admin": True}))


@routes.get("/console/release")
def console_release() -> Response:
    call: Call = request.environ[CALL_KEY]
    service, name = call.service, request.args.get("model")
    listing = service.verifying(service.catalog.listing)["models"]
    release = Release([])
    if entry := next((entry for entry in listing if entry["name"] == name), None):
        release = service.storage(partial(versions_tab, service.directory, entry)).release
    return response_of(json_reply(release.as_json()))


@routes.get("/console/monitoring")
def console_monitoring() -> Response:
    call: Call = request.environ[CALL_KEY]
    report = report_of(call, request.args.get("model", ""))
    page = call.service.verifying(lambda: _FILES.render("report.html", **monitoring_view(report)))
    return response_of(text_reply("text/html", page))
