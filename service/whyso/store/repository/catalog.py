"""What a model directory holds, with the cause wherever something is damaged."""

from collections.abc import Hashable

import msgspec

from whyso.errors import InvalidModel, NotFound, Unavailable
from whyso.schema import Json
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.history import as_json
from whyso.store.repository.reference import Reference
from whyso.store.repository.stored_model import StoredModel


class Catalog:
    """Verifies each file once, and keeps only its summary."""

    def __init__(self, directory: ModelDirectory) -> None:
        self._directory = directory
        self._summaries: dict[Reference, tuple[Hashable, Json]] = {}

    def listing(self) -> Json:
        return {"models": [self._model(name) for name in self._directory.names()]}

    def _model(self, name: str) -> Json:
        entry: Json = {"name": name, "aliases": {}, "versions": []}
        try:
            entry["aliases"] = self._directory.aliases(name)
            summaries = (self._version(name, version) for version in self._directory.versions(name))
            entry["versions"] = [summary for summary in summaries if summary]
            if traffic := self._directory.traffic(name):
                entry["traffic"] = msgspec.to_builtins(traffic)
            self._directory.check_aliases(name)
        except Unavailable as error:
            entry["error"] = str(error)
        return entry

    def _version(self, name: str, version: int) -> Json | None:
        reference = Reference(name, version)
        try:
            _, stamp = self._directory.locate(reference)
            if reference not in self._summaries or self._summaries[reference][0] != stamp:
                self._summaries[reference] = stamp, _summary(self._directory.read(name, version), name)
        except NotFound:
            return None  # Deleted since the folder was listed.
        except Unavailable as error:
            return {"version": version, "error": str(error)}
        return {"version": version, **self._summaries[reference][1]}


def traffic_of(directory: ModelDirectory, name: str) -> Json:
    directory.check_exists(name)
    traffic: Json = msgspec.to_builtins(directory.traffic(name))
    return traffic


def history_of(directory: ModelDirectory, name: str) -> Json:
    events, earlier = directory.history(name), directory.live_before(name)
    return {"name": name, "history": list(map(as_json, events)), "rollback": next(iter(earlier), None)}


def _summary(content: bytes, name: str) -> Json:
    try:
        stored = StoredModel.from_bytes(content, name)
    except InvalidModel as error:
        return {"error": str(error)}
    return {
        "sha256": stored.sha256,
        "family": stored.model.name,
        "algorithm": stored.card.algorithm,
        "size": stored.model.size,
    }
