"""The stored versions of a model, deleted ones too, against which its log is read."""

from functools import lru_cache

from whyso.errors import WhysoError
from whyso.models.base import Model
from whyso.schema import Schema
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.stored_model import StoredModel


class Versions:
    """Only their schemas stay in memory, since there may be many."""

    def __init__(self, directory: ModelDirectory, name: str) -> None:
        self.name, self._directory = name, directory
        self.checksums: dict[int, str] = {}
        self.schemas: list[Schema] = []
        self._faults: dict[int, str] = {}
        self._stored = lru_cache(2)(self._read)
        for version in directory.ever_stored(name):
            try:
                stored = self._stored(version)
            except WhysoError as error:
                self._faults[version] = f"its file cannot be loaded. {error}"
            else:
                self.checksums[version] = stored.sha256
                self.schemas.append(stored.model.schema)

    def _read(self, version: int) -> StoredModel:
        content = self._directory.read(self.name, version, archived_too=True)
        return StoredModel.from_bytes(content, self.name, version)

    @property
    def width(self) -> int:
        """How many inputs and classes they have between them."""
        inputs = {feature.name for schema in self.schemas for feature in schema.inputs}
        return len(inputs) + len(self.classes)

    @property
    def classes(self) -> list[str]:
        return sorted({label for schema in self.schemas for label in schema.target.classes})

    def model(self, version: int) -> Model:
        return self._stored(version).model

    def obstacle(self, version: int) -> str:
        """Why the file that made some decisions is not at hand."""
        if version in self.checksums:
            return "the stored file is not the one that decided, as its checksum differs."
        return self._faults.get(version, "the model directory does not have it.")
