"""The models that are loaded. Every lookup asks the directory, so an answer is never stale."""

import itertools
import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TypeAlias

from whyso.errors import InvalidModel, NotFound, Unavailable
from whyso.inference import DecisionOptions, Pipeline
from whyso.models.base import Model
from whyso.schema.examples import example_record
from whyso.serving.threads import WorkQueue
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.reference import Reference
from whyso.store.repository.stored_model import StoredModel

# A name, a version and the stamp of its file.
_Key: TypeAlias = tuple[str, int, Hashable]


@dataclass(slots=True)
class _Entry:
    """Holds a model or the reason why it does not load, so that a damaged file is read only once."""

    stored: StoredModel | None = None
    damage: str | None = None
    held_bytes: int = 0
    last_use: int = 0
    loading: threading.Lock = field(default_factory=lambda: threading.Lock())


class ModelCache:
    def __init__(
        self, directory: ModelDirectory, max_models: int, max_bytes: int, offload: WorkQueue
    ) -> None:
        self._directory = directory
        self._max_models = max_models
        self._max_bytes = max_bytes
        self._offload = offload
        self._entries: dict[_Key, _Entry] = {}
        self._clock = itertools.count()

    def get(self, reference: Reference) -> StoredModel:
        located = self._directory.locate(reference)
        try:
            return self._model((reference.name, *located))
        except NotFound:
            # The alias may have moved on, and the version been deleted, before we could read it.
            return self._model((reference.name, *self._directory.locate(reference)))

    def _model(self, key: _Key) -> StoredModel:
        entry = self._entries.get(key) or self._entries.setdefault(key, _Entry())
        entry.last_use = next(self._clock)
        if entry.stored is None:
            with entry.loading:
                if entry.stored is None and entry.damage is None:
                    self._offload(lambda: self._load(entry, *key[:2]))
                    self._evict()
            if entry.stored is None:
                raise Unavailable(f"{key[0]}@{key[1]} cannot be loaded. {entry.damage}")
        return entry.stored

    def _load(self, entry: _Entry, name: str, version: int) -> None:
        content = self._directory.read(name, version)
        try:
            stored = StoredModel.from_bytes(content, name, version)
        except InvalidModel as error:
            entry.damage = str(error)
        else:
            _warm_up(stored.model)
            entry.stored, entry.held_bytes = stored, len(content) + stored.model.table_bytes

    def _evict(self) -> None:
        """Keeps the most recently used that fit, and always the latest."""
        held = 0
        recent_first = sorted(self._entries.copy().items(), key=lambda item: -item[1].last_use)
        for rank, (key, entry) in enumerate(recent_first):
            held += entry.held_bytes
            if rank and (rank >= self._max_models or held > self._max_bytes):
                self._entries.pop(key, None)


def _warm_up(model: Model) -> None:
    """Models build their lookup tables on first use, which should not fall on a caller."""
    example = example_record(model.encoder.features)
    batch = model.encoder.for_made_up_records().records([example], "missing")
    Pipeline(model, DecisionOptions(explain=True)).decide(batch).results()
