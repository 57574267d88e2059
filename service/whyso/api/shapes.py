"""What replies hold. These schemas only document: tests hold the real replies to them."""

from typing import Any

from marshmallow import INCLUDE, Schema, fields


def _about(description: str, *, required: bool = True, **documentation: object) -> dict[str, Any]:
    return {"required": required, "metadata": {"description": description, **documentation}}


class _Shape(Schema):
    class Meta:
        unknown = INCLUDE  # Later releases may add keys.


class Detail(_Shape):
    record = fields.Integer(allow_none=True, **_about("The record's place, from 0.", required=False))
    feature = fields.String(allow_none=True, required=True)
    message = fields.String(required=True)


class Error(_Shape):
    error = fields.String(**_about("The cause. Its wording may change."))
    code = fields.String(**_about("A stable name for the kind of error, such as invalid_records."))
    details = fields.List(fields.Nested(Detail), required=True)


class ResultWarning(_Shape):
    code = fields.String(**_about("Such as unseen_category, out_of_range or tie."))
    feature = fields.String(allow_none=True, required=True)
    message = fields.String(required=True)


class Explanation(_Shape):
    kind = fields.String(
        **_about(
            "Decides the other keys, from which the answer can be recomputed.",
            enum=["rule", "votes", "path", "sum", "neighbors"],
        )
    )


class Counterfactual(_Shape):
    changes = fields.Dict(allow_none=True, **_about("New values by feature; null if none was found."))
    prediction = fields.String(allow_none=True, **_about("The answer after the changes.", required=False))
    optimal = fields.Boolean(**_about("Whether it is proved that nothing smaller exists."))


class Result(_Shape):
    id = fields.Raw(**_about("The caller's id.", required=False, type=["string", "integer"]))
    prediction = fields.Raw(**_about("A class, or a regression tree's number.", type=["string", "number"]))
    probabilities = fields.Dict(
        values=fields.Float(),
        allow_none=True,
        **_about("By class. null for rules written without data; absent for numbers.", required=False),
    )
    reason = fields.String(**_about("One line for people. Its wording may change."))
    threshold = fields.Float(**_about("The probability from which the positive class wins.", required=False))
    explanation = fields.Nested(Explanation, **_about("From explain only.", required=False))
    minimal_reason = fields.List(
        fields.Dict(), allow_none=True, **_about("Conditions that force the answer.", required=False)
    )
    counterfactual = fields.Nested(Counterfactual)
    decision_id = fields.String(**_about("Its line in the decision log, if one is kept.", required=False))
    warnings = fields.List(fields.Nested(ResultWarning))


class Results(_Shape):
    model = fields.String(required=True)
    version = fields.Integer(required=True)
    sha256 = fields.String(**_about("Of the model file that answered."))
    results = fields.List(fields.Nested(Result), **_about("One per record, in order."))


class Feature(_Shape):
    name = fields.String(required=True)
    kind = fields.String(**_about("Numbers or categories.", enum=["numeric", "nominal"]))
    needed = fields.Boolean(**_about("Whether a record must have this key."))
    required = fields.Boolean(**_about("Whether null is refused."))
    fixed = fields.Boolean(**_about("Whether counterfactuals must leave it alone."))
    values = fields.List(fields.String(), **_about("The known categories.", required=False))
    open = fields.Boolean(**_about("Whether any other category is taken too.", required=False))
    range = fields.List(fields.Float(), **_about("The least and greatest in training.", required=False))


class Model(_Shape):
    name = fields.String(required=True)
    version = fields.Integer(required=True)
    sha256 = fields.String(required=True)
    family = fields.String(required=True)
    size = fields.Integer(**_about("Leaves, rules, stored rows or weights."))
    target = fields.String(allow_none=True, required=True)
    classes = fields.List(fields.String(), **_about("Sorted. Empty for a numeric target."))
    positive = fields.String(allow_none=True, required=True)
    threshold = fields.Float(allow_none=True, required=True)
    features = fields.List(fields.Nested(Feature), required=True)
    algorithm = fields.String(required=True)
    options = fields.Dict(required=True)
    seed = fields.Integer(allow_none=True, required=True)
    rows = fields.Integer(allow_none=True, **_about("In the training data."))
    data_sha256 = fields.String(allow_none=True, **_about("Of the training data."))
    scores = fields.Dict(**_about("By how they were measured: cross_validation, test or fidelity."))
    example = fields.Dict(**_about("A made-up record that the model takes."))
    record_schema = fields.Dict(**_about("The JSON Schema of its records."))


class ListedVersion(_Shape):
    version = fields.Integer(required=True)
    sha256 = fields.String()
    family = fields.String()
    algorithm = fields.String()
    size = fields.Integer()
    error = fields.String(**_about("Why the file does not load; it replaces the keys above.", required=False))


class ListedModel(_Shape):
    name = fields.String(required=True)
    aliases = fields.Dict(values=fields.Integer(), required=True)
    versions = fields.List(fields.Nested(ListedVersion), required=True)
    error = fields.String(**_about("Why its aliases cannot be read.", required=False))


class Listing(_Shape):
    models = fields.List(fields.Nested(ListedModel), required=True)


class Uploaded(_Shape):
    name = fields.String(required=True)
    version = fields.Integer(required=True)
    sha256 = fields.String(required=True)
    aliases = fields.Dict(values=fields.Integer(), **_about("The versions that callers get now."))


class Promoted(_Shape):
    name = fields.String(required=True)
    alias = fields.String(required=True)
    version = fields.Integer(required=True)
    previous = fields.Integer(allow_none=True, **_about("Where the alias pointed before."))


class Health(_Shape):
    status = fields.String(required=True)
