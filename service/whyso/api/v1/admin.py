"""Uploads, promotions, traffic and deletions."""

import tempfile
from functools import partial
from typing import IO

import msgspec
from flask import request

from whyso.api.http.bodies import blocks, parse_json, with_body
from whyso.api.http.calls import Call, Reply, json_reply
from whyso.api.http.routing import Routes
from whyso.api.v1.replies import Promoted, TrafficChanged, Uploaded
from whyso.api.v1.requests import Promotion, Rollback, TrafficChange, load_body
from whyso.errors import InvalidInput, Unavailable, shown
from whyso.store.repository import promotion
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.reference import SUFFIX, Reference, checked_alias, checked_name, is_version
from whyso.store.repository.stored_model import StoredModel
from whyso.store.repository.traffic import Traffic

routes = Routes("admin")
operation = partial(routes.operation, access="admin")

_FILE = "application/octet-stream"
_DONE = Reply(b"", 204)
_CHANGE_ERRORS = (400, 404, 409, 413, 422, 503)
_MODEL = "/v1/models/<name>"
_ALIAS = f"{_MODEL}/aliases/<alias>"
# `path` lets a name such as ../x in, to be refused as a name.
_VERSIONS = "/v1/models/<path:name>/versions"


@operation("POST", _VERSIONS, {201: Uploaded, 200: Uploaded}, body=_FILE, errors=[400, 413, 422, 503])
def upload(call: Call, name: str) -> Reply:
    """Verify a model file and store it as the next version.

    A model's first version becomes live; later ones wait for a promotion.
    The same bytes again return 200 and the same version.
    """
    service = call.service
    call.log_fields["model"] = checked_name(name)
    try:
        # The file has no name, so not even a killed server leaves it behind.
        with tempfile.TemporaryFile() as spool:
            spool.writelines(blocks(call, service.settings.max_model_bytes))
            reply = service.verifying(partial(_store, call, service.directory, name, spool))
    except OSError as error:
        raise Unavailable(f"Cannot hold the upload in the temporary folder: {error.strerror}.") from None
    return reply


def _store(call: Call, directory: ModelDirectory, name: str, spool: IO[bytes]) -> Reply:
    spool.seek(0)
    content = spool.read()
    sha256 = StoredModel.from_bytes(content, name).sha256
    version, new = directory.add(name, content)
    call.log_fields.update(version=version, sha256=sha256)
    stored = {"name": name, "version": version, "sha256": sha256, "aliases": directory.aliases(name)}
    return json_reply(stored, 201 if new else 200)


@operation("PUT", _ALIAS, {200: Promoted}, body=Promotion, errors=_CHANGE_ERRORS)
def promote(call: Call, name: str, alias: str) -> Reply:
    """Point an alias at a version.

    Refused with 409 if it would break the alias's callers, unless forced.
    """
    asked = with_body(call, lambda body: load_body(Promotion(), parse_json(body)))
    call.log_fields.update(model=checked_name(name), alias=checked_alias(alias), **asked)
    moved = call.service.storage(partial(promotion.promote, call.service.directory, name, alias, **asked))
    call.log_fields["previous"] = moved["previous"]
    return json_reply(moved)


@operation("POST", f"{_MODEL}/rollback", {200: Promoted}, body=Rollback, errors=_CHANGE_ERRORS)
def roll_back(call: Call, name: str) -> Reply:
    """Make the version live that was live before. The body may be empty.

    It needs no force. A second rollback goes further back.
    """
    asked = with_body(call, lambda body: load_body(Rollback(), parse_json(body or b"{}")))
    call.log_fields.update(model=checked_name(name), **asked)
    moved = call.service.storage(partial(promotion.roll_back, call.service.directory, name, **asked))
    call.log_fields.update(version=moved["version"], previous=moved["previous"])
    return json_reply(moved)


@operation("PUT", f"{_MODEL}/traffic", {200: TrafficChanged}, body=TrafficChange, errors=_CHANGE_ERRORS)
def split_traffic(call: Call, name: str) -> Reply:
    """Set the model's shadow and canary. `{}` ends both, and so does a move of `live`.

    A canary is refused with 409 if it would break the model's callers, unless forced.
    """
    asked = with_body(call, lambda body: load_body(TrafficChange(), parse_json(body)))
    call.log_fields.update(model=checked_name(name), **asked)
    traffic, force = msgspec.convert(asked, Traffic), asked.get("force", False)
    split = partial(promotion.split_traffic, call.service.directory, name, traffic, force=force)
    return json_reply(call.service.storage(split))


@operation("GET", "/v1/models/<reference>/file", {200: _FILE}, errors=[404, 422, 503])
def download(call: Call, reference: str) -> Reply:
    """Fetch a version's model file."""
    directory, parsed = call.service.directory, Reference.parse(reference)
    version, _ = directory.locate(parsed)
    call.log_fields.update(model=parsed.name, version=version)
    content = call.service.storage(partial(directory.read, parsed.name, version))
    saved_as = f'attachment; filename="{parsed.name}-{version}{SUFFIX}"'
    return Reply(content, 200, _FILE, (("Content-Disposition", saved_as),))


@operation("DELETE", "/v1/models/<name>/versions/<int:version>", {204: None}, errors=[404, 409, 422, 503])
def delete_version(call: Call, name: str, version: int) -> Reply:
    """Stop serving a version, and archive its file.

    Refused while it has an alias, or is a shadow or a canary. Its number is never used again.
    """
    call.service.storage(partial(call.service.directory.delete, name, version))
    call.log_fields.update(model=name, version=version)
    return _DONE


@operation("DELETE", "/v1/models/<reference>", {204: None}, errors=[404, 409, 422, 503], query=["if_version"])
def delete_model(call: Call, reference: str) -> Reply:
    """Remove a model's aliases, and archive all its versions. The reference is its bare name.

    While a version is live, `?if_version=N` must name it. The history stays, and no number is used again.
    """
    name, live = checked_name(reference), request.args.get("if_version")
    if live is not None and not is_version(live):
        raise InvalidInput(f"if_version takes the number of the live version, not {shown(live)}.")
    call.log_fields["model"] = name
    call.service.storage(partial(call.service.directory.remove, name, expected=int(live) if live else None))
    return _DONE


@operation("DELETE", _ALIAS, {204: None}, errors=[404, 422, 503])
def delete_alias(call: Call, name: str, alias: str) -> Reply:
    """Remove an alias."""
    call.log_fields.update(model=checked_name(name), alias=checked_alias(alias))
    call.service.storage(partial(call.service.directory.remove_alias, name, alias))
    return _DONE
