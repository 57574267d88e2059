"""Between models and the manifest's entries and arrays, by way of each kind's storage struct."""

from collections.abc import Iterator
from functools import cache
from typing import Any, get_args, get_type_hints

import numpy as np
from msgspec import convert, structs

from whyso.errors import InvalidModel, shown
from whyso.models.audit import require
from whyso.models.base import Model
from whyso.models.kind import SinceFormat2, StorageStruct
from whyso.models.registry import KINDS, kind_named
from whyso.schema import Schema
from whyso.store.format.container import Arrays
from whyso.store.format.manifest import Manifest, ModelEntry, StoredSchema

MAX_SUBMODELS = 32
_MARK = get_args(SinceFormat2)[1]


class Writer:
    """Gathers a model's arrays and submodels, and the lowest format that can hold what it has written."""

    def __init__(self) -> None:
        self.file_format = 1
        self.arrays: dict[str, Any] = {}
        self.submodels: list[ModelEntry] = []

    def entry(self, model: Model, *, held: bool = False) -> ModelEntry:
        kind = kind_named(model.name)
        self.file_format = max(self.file_format, kind.file_format)
        if model.schema.target.positive is not None and model.schema.target.threshold is None:
            self.file_format = 2  # Release 0.1 knows the two only together.
        if any(feature.is_date for feature in model.schema.features):
            self.file_format = 2
        fields = dict(self._fields(convert(model, kind.storage, from_attributes=True)))
        prefix = f"{len(self.submodels)}/" if held else ""
        for name in [name for name, value in fields.items() if isinstance(value, np.ndarray)]:
            self.arrays[prefix + name] = fields.pop(name)
        return ModelEntry(model.name, convert(model.schema, StoredSchema, from_attributes=True), fields)

    def plain(self, value: Any) -> Any:
        """Leaves out format 2's fields at their defaults, and turns a submodel into its index."""
        if isinstance(value, StorageStruct):
            return dict(self._fields(value)) if _may_need_format_2(type(value)) else value
        if isinstance(value, Model):
            self.submodels.append(self.entry(value, held=True))
            return len(self.submodels) - 1
        if isinstance(value, dict):
            return {key: self.plain(item) for key, item in value.items()}
        return list(map(self.plain, value)) if isinstance(value, tuple | list) else value

    def _fields(self, storage: StorageStruct) -> Iterator[tuple[str, Any]]:
        defaults = _format_2_defaults(type(storage))
        for name, value in structs.asdict(storage).items():
            if name in defaults:
                if not isinstance(value, np.ndarray) and value == defaults[name]:
                    continue
                self.file_format = 2
            yield name, self.plain(value)


@cache
def _may_need_format_2(annotation: Any) -> bool:
    """Where it cannot, the walk stops, which halves the time to load a long rule list."""
    if isinstance(annotation, type) and issubclass(annotation, StorageStruct):
        return any(_may_need_format_2(field.type) for field in structs.fields(annotation))
    return annotation in (Model, _MARK) or any(map(_may_need_format_2, get_args(annotation)))


@cache
def _format_2_defaults(storage: type[StorageStruct]) -> dict[str, Any]:
    marked = (field for field in structs.fields(storage) if _MARK in get_args(field.type))
    return {f.name: f.default_factory() if callable(f.default_factory) else f.default for f in marked}


def read_model(manifest: Manifest, arrays: Arrays) -> Model:
    """Each submodel comes before its holder and has exactly one, so a file cannot loop or multiply work."""
    require(len(manifest.submodels) <= MAX_SUBMODELS, f"it holds more than {MAX_SUBMODELS} models")
    unheld: dict[int, Model] = {}
    unread = dict(arrays)
    for place, entry in enumerate(manifest.submodels):
        own = [name for name in unread if name.startswith(f"{place}/")]
        unheld[place] = _build(entry, {name.partition("/")[2]: unread.pop(name) for name in own}, unheld)
    model = _build(manifest, unread, unheld)
    require(not unheld, "it has a submodel that nothing holds")
    return model


def _build(entry: ModelEntry, arrays: Arrays, unheld: dict[int, Model]) -> Model:
    def submodel(wanted: type, value: Any) -> Any:
        if wanted is Model:
            require(type(value) is int and value in unheld, "it refers to a submodel that is not there")
            return unheld.pop(value)
        return value

    if entry.family not in KINDS:
        raise InvalidModel(f"The model file has the unknown family {shown(entry.family)}; upgrade whyso.")
    require(arrays.keys().isdisjoint(entry.model), "a field is stored twice")
    kind = kind_named(entry.family)
    stored = convert({**entry.model, **arrays}, kind.storage, dec_hook=submodel)
    types = get_type_hints(kind.model)
    fields = {
        name: value if name in arrays or value is None else convert(value, types[name], from_attributes=True)
        for name, value in structs.asdict(stored).items()
    }
    model: Model = kind.model(convert(entry.schema, Schema, from_attributes=True), **fields)  # type: ignore[call-arg]
    derived = list(range(len(model.schema.inputs), len(model.schema.features)))
    require([own.feature for own in model.derivations] == derived, "it cannot compute its derived features")
    dated = any(model.schema.features[own].is_date for own in model.used)
    require(model.reads_dates or not dated, "it reads a date as it is")
    return model
