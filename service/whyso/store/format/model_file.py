"""A model as bytes, and back: parse, audit, construct, then replay its stored answers."""

from dataclasses import dataclass, fields
from typing import Any, get_origin, get_type_hints

import msgspec
import numpy as np

from whyso.errors import InvalidInput, InvalidModel, shown
from whyso.models.base import Model
from whyso.models.registry import KINDS, kind_named
from whyso.schema.examples import varied_records
from whyso.schema.features import Schema
from whyso.schema.types import Json
from whyso.store.card import Card
from whyso.store.format.container import Arrays, pack, unpack

_CHECK_COUNT = 6
_MAX_CHECKS = 64
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class _Check:
    record: dict[str, str | float | None]
    prediction: str | float
    probabilities: list[float] | None

    def agrees_with(self, other: "_Check") -> bool:
        mine, theirs = ([check.prediction, *(check.probabilities or ())] for check in (self, other))
        return len(mine) == len(theirs) and all(map(_close, mine, theirs))


@dataclass(frozen=True)
class _Manifest:
    family: str
    schema: Schema
    model: Json
    card: Card
    checks: list[_Check]


def to_bytes(model: Model, card: Card) -> bytes:
    stored = {name: getattr(model, name) for name in _stored_fields(type(model))}
    arrays = {name: value for name, value in stored.items() if isinstance(value, np.ndarray)}
    rest = {name: value for name, value in stored.items() if name not in arrays}
    records = varied_records(model.schema, model.encoder.needed, _CHECK_COUNT)
    manifest = _Manifest(model.name, model.schema, rest, card, _answered(model, records))
    return pack(msgspec.json.encode(manifest), arrays)


def from_bytes(content: bytes) -> tuple[Model, Card]:
    text, arrays = unpack(content)
    try:
        manifest = msgspec.json.decode(text, type=_Manifest)
        model = _construct(manifest, arrays)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InvalidModel(f"The model file's manifest is invalid: {error}".rstrip(".") + ".") from None
    _replay(model, manifest.checks)
    return model, manifest.card


def _stored_fields(kind: type[Model]) -> dict[str, Any]:
    types = get_type_hints(kind)
    return {field.name: types[field.name] for field in fields(kind) if field.name != "schema"}


def _is_array(annotation: Any) -> bool:
    origin = get_origin(annotation)
    # NumPy spells NDArray as a plain alias or as a `type` statement, depending on its version.
    return origin is np.ndarray or get_origin(getattr(origin, "__value__", None)) is np.ndarray


def _construct(manifest: _Manifest, arrays: Arrays) -> Model:
    if manifest.family not in KINDS:
        raise InvalidModel(f"The model file has the unknown family {shown(manifest.family)}; upgrade whyso.")
    kind = kind_named(manifest.family)
    types = _stored_fields(kind)
    array_names = {name for name, annotation in types.items() if _is_array(annotation)}
    if odd := (array_names ^ set(arrays)) | ((types.keys() - array_names) ^ set(manifest.model)):
        raise InvalidModel(f"The model file lacks, or should not have, the part {shown(min(odd))}.")
    rest = {name: msgspec.convert(value, types[name]) for name, value in manifest.model.items()}
    return kind(manifest.schema, **arrays, **rest)


def _answered(model: Model, records: list[Json]) -> list[_Check]:
    answers = model.evaluate(model.encoder.records(records, "error"))
    shares = [None] * len(records) if answers.probabilities is None else answers.probabilities.tolist()
    return list(map(_Check, records, answers.labels(), shares))


def _replay(model: Model, checks: list[_Check]) -> None:
    if not 1 <= len(checks) <= _MAX_CHECKS:
        raise InvalidModel(f"The model file must hold 1 to {_MAX_CHECKS} check records.")
    try:
        replayed = _answered(model, [check.record for check in checks])
    except InvalidInput as error:
        raise InvalidModel(f"The model file's check records do not fit its schema. {error}") from None
    if not all(map(_Check.agrees_with, checks, replayed)):
        raise InvalidModel("The model does not give the answers that it gave when it was saved.")


def _close(mine: str | float, theirs: str | float) -> bool:
    if isinstance(mine, str) or isinstance(theirs, str):
        return mine == theirs
    return abs(mine - theirs) <= _TOLERANCE * max(1.0, abs(mine))
