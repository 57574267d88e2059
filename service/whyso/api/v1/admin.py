"""Uploads, promotions and deletions."""

import tempfile
from functools import partial
from typing import IO

from whyso.api.http.bodies import blocks, parse_json, with_body
from whyso.api.http.calls import Call, Reply, json_reply
from whyso.api.http.routing import Routes
from whyso.api.v1.replies import Promoted, Uploaded
from whyso.api.v1.requests import Promotion, load_body
from whyso.errors import Unavailable
from whyso.store.repository import promotion
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.reference import SUFFIX, Reference, checked_alias, checked_name
from whyso.store.repository.stored_model import StoredModel

routes = Routes("admin")
operation = partial(routes.operation, access="admin")

_FILE = "application/octet-stream"
_DONE = Reply(b"", 204)
_ALIAS = "/v1/models/<name>/aliases/<alias>"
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


@operation("PUT", _ALIAS, {200: Promoted}, body=Promotion, errors=[400, 404, 409, 413, 422, 503])
def promote(call: Call, name: str, alias: str) -> Reply:
    """Point an alias at a version, to promote or to roll back.

    Refused with 409 if it would break the alias's callers, unless forced.
    """
    asked = with_body(call, lambda body: load_body(Promotion(), parse_json(body)))
    call.log_fields.update(model=checked_name(name), alias=checked_alias(alias), **asked)
    previous = call.service.storage(partial(promotion.promote, call.service.directory, name, alias, **asked))
    call.log_fields["previous"] = previous
    return json_reply({"name": name, "alias": alias, "version": asked["version"], "previous": previous})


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

    Refused while an alias points at it. Its number is never used again.
    """
    call.service.storage(partial(call.service.directory.delete, name, version))
    call.log_fields.update(model=name, version=version)
    return _DONE


@operation("DELETE", _ALIAS, {204: None}, errors=[404, 422, 503])
def delete_alias(call: Call, name: str, alias: str) -> Reply:
    """Remove an alias."""
    call.log_fields.update(model=checked_name(name), alias=checked_alias(alias))
    call.service.storage(partial(call.service.directory.remove_alias, name, alias))
    return _DONE
