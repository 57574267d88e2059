"""What a model tells its callers about itself. One schema both writes and documents it."""

from typing import Any

import msgspec
from marshmallow import fields, pre_dump

from whyso.api.v1.replies import Shape, about
from whyso.schema import UNSEEN_CHOICES, Encoder, Json, dates, features, plain_number
from whyso.schema.examples import accepted_example
from whyso.store.repository.stored_model import StoredModel

_SPEC_KEYS = (
    "label",
    "missing",
    "min",
    "max",
    "monotone",
    "bins",
    "change",
    "code",
    "reason",
    "unseen",
    "expression",
)
# JSON Schema's formats have no time without an offset.
_DATE_PATTERN = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$"


class Feature(Shape):
    name = fields.String(required=True, attribute="feature.name")
    kind = fields.String(
        attribute="feature.kind",
        **about("Numbers, categories or dates.", enum=["numeric", "nominal", "date"]),
    )
    needed = fields.Boolean(**about("Whether a record must have this key."))
    required = fields.Boolean(attribute="feature.required", **about("Whether null is refused."))
    fixed = fields.Boolean(attribute="feature.fixed", **about("Whether counterfactuals must leave it alone."))
    values = fields.List(
        fields.String(), attribute="categorical.values", **about("The known categories.", required=False)
    )
    open = fields.Boolean(
        attribute="categorical.open", **about("Whether any other category is taken too.", required=False)
    )
    range = fields.List(
        fields.Raw(metadata={"type": "number"}),
        **about("The least and greatest in training.", required=False),
    )
    label = fields.String(**about("What people read in place of the name.", required=False))
    missing = fields.List(
        fields.Raw(metadata={"type": ["number", "string"]}),
        **about("Values that count as null.", required=False),
    )
    min = fields.Raw(**about("A lower number is refused.", required=False, type="number"))
    max = fields.Raw(**about("A higher number is refused.", required=False, type="number"))
    monotone = fields.String(
        **about(
            "How the positive class's probability moves as the value rises.",
            required=False,
            enum=["increasing", "decreasing"],
        )
    )
    bins = fields.List(
        fields.Raw(metadata={"type": "number"}), **about("The spec's own cuts.", required=False)
    )
    change = fields.String(
        **about("The one way that a counterfactual may go.", required=False, enum=["up", "down"])
    )
    code = fields.String(**about("Its reason code.", required=False))
    reason = fields.String(**about("The words for its reason code.", required=False))
    unseen = fields.String(
        **about(
            "What an unknown category counts as, unless a request says.",
            required=False,
            enum=[*UNSEEN_CHOICES],
        )
    )
    expression = fields.String(**about("How a derived feature is computed.", required=False))

    @pre_dump
    def _view(self, entry: tuple[features.Feature, bool], **_: object) -> Json:
        feature, needed = entry
        view: Json = {"feature": feature, "needed": needed}
        view |= {
            key: _plain(value) for key in _SPEC_KEYS if (value := getattr(feature, key)) not in (None, ())
        }
        if feature.categorical:
            view["categorical"] = feature
        elif feature.numeric and feature.profile:
            view["range"] = [plain_number(feature.profile.low), plain_number(feature.profile.high)]
        return view


class Model(Shape):
    name = fields.String(required=True, attribute="stored.name")
    version = fields.Integer(required=True, attribute="stored.version")
    sha256 = fields.String(required=True, attribute="stored.sha256")
    family = fields.String(attribute="stored.model.name", **about("The kind of model, such as tree."))
    size = fields.Integer(attribute="stored.model.size", **about("Leaves, rules, stored rows or weights."))
    target = fields.String(allow_none=True, required=True, attribute="stored.model.schema.target.name")
    classes = fields.List(
        fields.String(),
        attribute="stored.model.schema.target.classes",
        **about("Sorted. Empty for a numeric target."),
    )
    positive = fields.String(allow_none=True, required=True, attribute="stored.model.schema.target.positive")
    threshold = fields.Float(allow_none=True, required=True, attribute="stored.model.schema.target.threshold")
    features = fields.List(fields.Nested(Feature), required=True)
    derived = fields.List(
        fields.Nested(Feature),
        **about("What the model computes; records do not carry these.", required=False),
    )
    algorithm = fields.String(required=True)
    options = fields.Dict(required=True)
    seed = fields.Integer(allow_none=True, required=True)
    rows = fields.Integer(allow_none=True, **about("In the training data."))
    data_sha256 = fields.String(allow_none=True, **about("Of the training data."))
    scores = fields.Dict(**about("By how they were measured: cross_validation, test or fidelity."))
    fold_plan = fields.Dict(
        allow_none=True,
        **about("The group and time columns that the folds followed, and each period's scores."),
    )
    example = fields.Dict(**about("A made-up record that the model takes."))
    record_schema = fields.Dict(**about("The JSON Schema of its records."))

    @pre_dump
    def _view(self, stored: StoredModel, **_: object) -> Json:
        schema, encoder = stored.model.schema, stored.model.encoder
        needed = set(encoder.needed)
        derived = [(feature, False) for feature in schema.features if feature.derived]
        return {
            **({"derived": derived} if derived else {}),
            **msgspec.to_builtins(stored.card),
            "stored": stored,
            "features": [(feature, place in needed) for place, feature in enumerate(schema.inputs)],
            "example": accepted_example(encoder),
            "record_schema": _record_schema(encoder),
        }


def metadata(stored: StoredModel) -> Json:
    described: Json = Model().dump(stored)
    return described


def _record_schema(encoder: Encoder) -> Json:
    """Whatever this JSON Schema allows, the model takes. It also takes other spellings of a category."""
    checked = {feature.name: _value_schema(feature) for feature in encoder.features}
    ignored: Json = {name: {} for name in sorted(encoder.schema.known_columns - checked.keys())}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": checked | ignored,
        "required": list(checked),
        "additionalProperties": False,
    }


def _value_schema(feature: features.Feature) -> Json:
    title, sentinels = {"title": feature.label} if feature.label else {}, _plain(feature.missing)
    if feature.categorical and not feature.takes_unseen:
        return title | {
            "enum": [*feature.values] if feature.required else [*feature.values, *sentinels, None]
        }
    kind = "number" if feature.numeric else "string"
    limits = (("minimum", feature.min), ("maximum", feature.max))
    values: Json = {"type": kind if feature.required else [kind, "null"]}
    values |= {key: plain_number(limit) for key, limit in limits if limit is not None}
    if feature.is_date:
        values |= {"pattern": _DATE_PATTERN, "description": f"ISO 8601, such as {dates.EXAMPLES}."}
    if not sentinels:
        return title | values
    listed = {"enum": sentinels}
    return title | (values | {"not": listed} if feature.required else {"anyOf": [values, listed]})


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return plain_number(value) if isinstance(value, float) else value
