"""A model as bytes, and back: parse, audit, construct, then replay its stored answers."""

import msgspec

from whyso.errors import InvalidInput, InvalidModel
from whyso.models.base import Model
from whyso.schema import Json
from whyso.schema.examples import varied_records
from whyso.store.card import Card
from whyso.store.format.codec import Writer, read_model
from whyso.store.format.container import pack, unpack
from whyso.store.format.manifest import Check, Manifest

_CHECK_COUNT = 6
_MAX_CHECKS = 64
_TOLERANCE = 1e-6
_UPGRADE = "; if a later release wrote it, upgrade whyso"


def to_bytes(model: Model, card: Card) -> bytes:
    writer = Writer()
    entry = writer.entry(model)
    checks = _checks(model, varied_records(model.encoder.features, _CHECK_COUNT))
    manifest = Manifest(entry.family, entry.schema, entry.model, card, checks, tuple(writer.submodels))
    text = msgspec.json.encode(writer.plain(manifest))
    return pack(text, writer.arrays, writer.file_format)


def from_bytes(content: bytes) -> tuple[Model, Card]:
    text, arrays, stated_format = unpack(content)
    try:
        manifest = msgspec.json.decode(text, type=Manifest)
        model = read_model(manifest, arrays)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        advice = _UPGRADE * ("unknown field" in str(error))
        raise InvalidModel(
            f"The model file's manifest is invalid: {str(error).rstrip('.')}{advice}."
        ) from None
    # Release 0.1 would open a newer file that said format 1, and ignore what it does not know.
    if stated_format != (needed := _needed_format(model, manifest)):
        advice = _UPGRADE * (stated_format > needed)
        raise InvalidModel(
            f"The model file says format {stated_format}, but its content is format {needed}{advice}."
        )
    _replay(model, manifest.checks)
    return model, manifest.card


def _needed_format(model: Model, manifest: Manifest) -> int:
    writer = Writer()
    writer.entry(model)
    writer.plain(msgspec.structs.replace(manifest, model={}))
    return writer.file_format


def _checks(model: Model, records: list[Json]) -> list[Check]:
    answers = model.evaluate(model.derive(model.encoder.for_made_up_records().records(records, "error")))
    shares = [None] * len(records) if answers.probabilities is None else answers.probabilities.tolist()
    return list(map(Check, records, answers.labels(), shares))


def _replay(model: Model, checks: list[Check]) -> None:
    if not 1 <= len(checks) <= _MAX_CHECKS:
        raise InvalidModel(f"The model file must hold 1 to {_MAX_CHECKS} check records.")
    try:
        replayed = _checks(model, [check.record for check in checks])
    except InvalidInput as error:
        raise InvalidModel(f"The model file's check records do not fit its schema. {error}") from None
    if not all(map(_agree, checks, replayed)):
        raise InvalidModel("The model does not give the answers that it gave when it was saved.")


def _agree(stored: Check, replayed: Check) -> bool:
    before, now = ([check.prediction, *(check.probabilities or ())] for check in (stored, replayed))
    return len(before) == len(now) and all(map(_close, before, now))


def _close(before: str | float, now: str | float) -> bool:
    if isinstance(before, str) or isinstance(now, str):
        return before == now
    return abs(before - now) <= _TOLERANCE * max(1.0, abs(before))
