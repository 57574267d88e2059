"""A model that was read from a file or a model directory, and knows which it is."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from whyso.errors import InvalidModel
from whyso.models.base import Model
from whyso.models.policy.held import HeldModel
from whyso.store.card import Card
from whyso.store.format.model_file import from_bytes
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.reference import Reference


@dataclass(frozen=True, eq=False)
class StoredModel:
    """A model from a lone file has the file's name and no version."""

    name: str
    version: int | None
    sha256: str
    model: Model
    card: Card

    @classmethod
    def from_bytes(cls, content: bytes, name: str, version: int | None = None) -> "StoredModel":
        return cls(name, version, hashlib.sha256(content).hexdigest(), *from_bytes(content))

    @classmethod
    def from_file(cls, path: Path) -> "StoredModel":
        return cls.from_bytes(path.read_bytes(), path.stem)

    @classmethod
    def from_directory(cls, directory: ModelDirectory, reference: Reference) -> "StoredModel":
        version, _ = directory.locate(reference)
        try:
            return cls.from_bytes(directory.read(reference.name, version), reference.name, version)
        except InvalidModel as error:
            raise InvalidModel(f"{reference.name}@{version} cannot be loaded. {error}") from None

    def held(self) -> HeldModel:
        """A version in a directory, as a policy holds it."""
        assert self.version is not None
        return HeldModel(self.name, self.version, self.sha256, self.model)

    @property
    def label(self) -> str:
        return self.name if self.version is None else f"{self.name}@{self.version}"
