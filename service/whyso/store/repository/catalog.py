"""What a model directory holds, with the cause wherever something is damaged."""

from collections.abc import Hashable

from whyso.errors import InvalidModel, NotFound, Unavailable
from whyso.schema import Json
from whyso.store.repository.directory import ModelDirectory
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
        try:
            aliases, versions = self._directory.aliases(name), self._directory.versions(name)
        except Unavailable as error:
            return {"name": name, "aliases": {}, "versions": [], "error": str(error)}
        summaries = (self._version(name, version) for version in versions)
        return {"name": name, "aliases": aliases, "versions": [summary for summary in summaries if summary]}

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
