"""What a model tells its callers about itself."""

import msgspec

from whyso.schema.examples import example_record
from whyso.schema.features import Feature, Schema
from whyso.schema.numbers import plain_number
from whyso.schema.types import Json
from whyso.store.repository.stored_model import StoredModel


def metadata(stored: StoredModel) -> Json:
    model, card = stored.model, stored.card
    schema, target, needed = model.schema, model.schema.target, set(model.encoder.needed)
    return {
        "name": stored.name,
        "version": stored.version,
        "sha256": stored.sha256,
        "family": model.name,
        "size": model.size,
        "target": target.name,
        "classes": list(target.classes),
        "positive": target.positive,
        "threshold": target.threshold,
        "features": [_feature(feature, place in needed) for place, feature in enumerate(schema.features)],
        **msgspec.to_builtins(card),
        "example": example_record(schema, model.encoder.needed),
        "record_schema": _record_schema(schema, model.encoder.needed),
    }


def _feature(feature: Feature, needed: bool) -> Json:
    described: Json = {
        "name": feature.name,
        "kind": feature.kind,
        "needed": needed,
        "required": feature.required,
        "fixed": feature.fixed,
    }
    if not feature.numeric:
        described |= {"values": list(feature.values), "open": feature.open}
    elif feature.profile:
        described["range"] = [plain_number(feature.profile.low), plain_number(feature.profile.high)]
    return described


def _record_schema(schema: Schema, needed: tuple[int, ...]) -> Json:
    """Whatever this JSON Schema allows, the model takes. It also takes other spellings of a category."""
    checked = {schema.features[place].name: _value_schema(schema.features[place]) for place in needed}
    passed_over: Json = {name: {} for name in sorted(schema.known_columns - checked.keys())}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": checked | passed_over,
        "required": list(checked),
        "additionalProperties": False,
    }


def _value_schema(feature: Feature) -> Json:
    if feature.numeric or feature.open:
        kind = "number" if feature.numeric else "string"
        return {"type": kind if feature.required else [kind, "null"]}
    return {"enum": [*feature.values] if feature.required else [*feature.values, None]}
