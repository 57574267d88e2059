"""What requests hold. The records inside are checked by each model's own encoder, which is far quicker."""

from collections.abc import Callable
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from whyso.errors import InvalidInput, listed, shown, suggestion
from whyso.schema import UNSEEN_CHOICES, Json

_VERSION = validate.Range(1, 10**18 - 1)


def _shallow(
    check: Callable[[Any], bool], problem: str, *, required: bool = False, **documentation: object
) -> fields.Raw:
    def validator(value: object) -> None:
        if not check(value):
            raise ValidationError(problem)

    return fields.Raw(required=required, validate=validator, metadata=documentation)


def _unchecked(**documentation: object) -> fields.Raw:
    return fields.Raw(allow_none=True, metadata=documentation)


class ScoringRequest(Schema):
    """Either `records` or `columns`."""

    records = _shallow(
        lambda records: type(records) is list,
        "Must be a list of objects.",
        type="array",
        items={"type": "object"},
        description="One object of feature names and values per record. null means unknown.",
    )
    columns = _shallow(
        lambda columns: type(columns) is dict and all(type(column) is list for column in columns.values()),
        "Must be an object with a list of values per feature.",
        type="object",
        additionalProperties={"type": "array"},
        description="In place of records: a list of values per feature, all equally long.",
    )
    ids = _shallow(
        lambda ids: type(ids) is list and all(type(one) in (str, int) for one in ids),
        "Must be a list of strings or whole numbers.",
        type="array",
        items={"type": ["string", "integer"]},
        description="One per record; each comes back as its result's id.",
    )
    unseen = fields.String(
        validate=validate.OneOf(UNSEEN_CHOICES),
        metadata={
            "description": "Whether to refuse an unknown category, take it as null, or take it as none of "
            "the known ones. By default each column's stored choice holds, or else it is refused."
        },
    )

    @validates_schema
    def _one_form(self, data: Json, **_: object) -> None:
        if ("records" in data) == ("columns" in data):
            raise ValidationError("Give exactly one of 'records' and 'columns'.")


class ExplainRequest(ScoringRequest):
    """`DecisionOptions` checks the two keys that this adds."""

    minimal = _unchecked(
        type="boolean", description="Add a sufficient reason. For trees, ordered rules and exact sums."
    )
    counterfactual = _unchecked(
        type=["object", "boolean"],
        properties={"to": {"type": "string"}, "fixed": {"type": "array", "items": {"type": "string"}}},
        description="Add the smallest change that gives the class `to`, or any other, "
        "and leaves the `fixed` features alone.",
    )


def _force(description: str) -> fields.Raw:
    return _shallow(
        lambda force: type(force) is bool, "Must be true or false.", type="boolean", description=description
    )


def _optional_version(description: str) -> fields.Integer:
    metadata = {"description": description}
    return fields.Integer(strict=True, allow_none=True, validate=_VERSION, metadata=metadata)


class Promotion(Schema):
    version = fields.Integer(strict=True, required=True, validate=_VERSION)
    force = _force("Move the alias even if that breaks its callers.")
    if_version = _optional_version("Move the alias only if it points at this version now; null for none.")


class Rollback(Schema):
    if_version = _optional_version("Roll back only if this version is live now; null for none.")


class CanaryShare(Schema):
    version = fields.Integer(strict=True, required=True, validate=_VERSION)
    percent = _shallow(
        lambda percent: type(percent) in (int, float) and 0 < percent <= 100,
        "Must be a number above 0, and up to 100.",
        required=True,
        type="number",
        exclusiveMinimum=0,
        maximum=100,
    )


class TrafficChange(Schema):
    """Replaces the traffic: what is left out ends."""

    shadow = _optional_version("The version that also answers, for the log and metrics only.")
    canary = fields.Nested(
        CanaryShare,
        allow_none=True,
        metadata={"description": "The version that answers a share of requests."},
    )
    force = _force("Start the canary even if it breaks the model's callers.")


class Outcomes(Schema):
    outcomes = _shallow(
        lambda outcomes: type(outcomes) is list,
        "Must be a list of objects.",
        required=True,
        type="array",
        items={
            "type": "object",
            "properties": {
                "id": {"type": ["string", "integer"]},
                "decision_id": {"type": "string"},
                "label": {"type": ["string", "number", "boolean"]},
            },
            "required": ["label"],
        },
        description="Each has the true `label`, and a `decision_id` or else the caller's `id`, "
        "which means its latest decision.",
    )


def load_body(schema: Schema, body: object) -> Json:
    if not isinstance(body, dict):
        raise InvalidInput(f"The body must be a JSON object; its keys are {listed(list(schema.fields))}.")
    for key in body:
        if key not in schema.fields:
            hint = suggestion(key, schema.fields) or f"; its keys are {listed(list(schema.fields))}"
            raise InvalidInput(f"The request has no key {shown(key)}{hint}.")
    try:
        envelope: Json = schema.load(body)
    except ValidationError as error:
        key, message = _first_problem(error.messages_dict)
        raise InvalidInput(f"{shown(key)} is invalid: {message}" if key else message) from None
    return envelope


def _first_problem(messages: Json) -> tuple[str, str]:
    """Returns its key, such as canary.percent, and its message."""
    key, problems = next(iter(messages.items()))
    inner, message = _first_problem(problems) if isinstance(problems, dict) else ("", problems[0])
    return ".".join(part for part in (key, inner) if part not in ("", "_schema")), message
