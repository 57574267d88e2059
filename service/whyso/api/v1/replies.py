"""What replies hold. Tests hold the real replies to these schemas, key by key."""

from typing import Any

from marshmallow import INCLUDE, Schema, fields


def about(description: str, *, required: bool = True, **documentation: object) -> dict[str, Any]:
    return {"required": required, "metadata": {"description": description, **documentation}}


class Shape(Schema):
    class Meta:
        unknown = INCLUDE  # Later releases may add keys.


class Detail(Shape):
    record = fields.Integer(allow_none=True, **about("The record's place, from 0.", required=False))
    feature = fields.String(allow_none=True, required=True)
    message = fields.String(required=True)


class ChangeWarning(Shape):
    code = fields.String(**about("Such as worse_scores, constant or breaks_callers."))
    feature = fields.String(allow_none=True, required=True)
    message = fields.String(required=True)


class Error(Shape):
    error = fields.String(**about("The cause. Its wording may change."))
    code = fields.String(**about("A stable name for the kind of error, such as invalid_records."))
    details = fields.List(fields.Nested(Detail), required=True)
    warnings = fields.List(fields.Nested(ChangeWarning), **about("Of a refused promotion.", required=False))


class ResultWarning(Shape):
    code = fields.String(**about("Such as unseen_category, out_of_range or tie."))
    feature = fields.String(allow_none=True, required=True)
    message = fields.String(required=True)


class Counterfactual(Shape):
    changes = fields.Dict(allow_none=True, **about("New values by feature; null if none was found."))
    prediction = fields.String(allow_none=True, **about("The answer after the changes.", required=False))
    optimal = fields.Boolean(**about("Whether it is proved that nothing smaller exists."))


class ReasonCode(Shape):
    code = fields.String(**about("The spec's code, or else the feature's name."))
    feature = fields.String(allow_none=True, **about("null only for the code of a policy's ELSE."))
    text = fields.String(**about("The spec's reason where it is true of the record, or else other words."))


class Result(Shape):
    id = fields.Raw(**about("The caller's id.", required=False, type=["string", "integer"]))
    prediction = fields.Raw(**about("A class, or a regression tree's number.", type=["string", "number"]))
    probabilities = fields.Dict(
        values=fields.Float(),
        allow_none=True,
        **about("By class. null for rules written without data; absent for numbers.", required=False),
    )
    reason = fields.String(**about("One line for people. Its wording may change."))
    score = fields.Integer(**about("A scorecard's total points; more mean less risk.", required=False))
    reason_codes = fields.List(
        fields.Nested(ReasonCode),
        **about("The features that add most risk, the strongest first.", required=False, maxItems=4),
    )
    threshold = fields.Float(**about("The probability from which the positive class wins.", required=False))
    positive = fields.String(**about("The class that the threshold is for.", required=False))
    explanation = fields.Dict(**about("From explain only.", required=False, component="Explanation"))
    minimal_reason = fields.List(
        fields.Dict(metadata={"component": "Condition"}),
        allow_none=True,
        **about("A sufficient reason: conditions that force the answer.", required=False),
    )
    counterfactual = fields.Nested(Counterfactual)
    decision_id = fields.String(**about("Its line in the decision log, if one is kept.", required=False))
    warnings = fields.List(fields.Nested(ResultWarning))


class Results(Shape):
    model = fields.String(required=True)
    version = fields.Integer(required=True)
    sha256 = fields.String(**about("Of the model file that answered."))
    results = fields.List(fields.Nested(Result), **about("One per record, in order."))


class ListedVersion(Shape):
    version = fields.Integer(required=True)
    sha256 = fields.String()
    family = fields.String()
    algorithm = fields.String()
    size = fields.Integer()
    error = fields.String(**about("Why the file does not load; it replaces the keys above.", required=False))


class Canary(Shape):
    version = fields.Integer(required=True)
    percent = fields.Float(**about("Of the requests for the bare name."))


class Traffic(Shape):
    shadow = fields.Integer(**about("The version that also answers, unseen by callers.", required=False))
    canary = fields.Nested(Canary)


class TrafficChanged(Traffic):
    warnings = fields.List(fields.Nested(ChangeWarning))


class Event(Shape):
    time = fields.String(allow_none=True, **about("In UTC; null if an earlier release or a hand did it."))
    event = fields.String(
        required=True, metadata={"enum": ["upload", "alias", "rollback", "traffic", "delete"]}
    )
    version = fields.Integer(allow_none=True, **about("null for an alias that was removed.", required=False))
    sha256 = fields.String(allow_none=True, **about("Of an upload.", required=False))
    alias = fields.String()
    previous = fields.Integer(allow_none=True, **about("Where the alias pointed before.", required=False))
    traffic = fields.Nested(Traffic)


class History(Shape):
    name = fields.String(required=True)
    history = fields.List(fields.Nested(Event), **about("The oldest first."))
    rollback = fields.Integer(allow_none=True, **about("The version that a rollback would make live."))


class ListedModel(Shape):
    name = fields.String(required=True)
    aliases = fields.Dict(values=fields.Integer(), required=True)
    versions = fields.List(fields.Nested(ListedVersion), required=True)
    traffic = fields.Nested(Traffic, **about("If it has a shadow or a canary.", required=False))
    error = fields.String(**about("Why its aliases cannot be read.", required=False))


class Listing(Shape):
    models = fields.List(fields.Nested(ListedModel), required=True)


class Uploaded(Shape):
    name = fields.String(required=True)
    version = fields.Integer(required=True)
    sha256 = fields.String(required=True)
    aliases = fields.Dict(values=fields.Integer(), **about("The versions that callers get now."))


class Promoted(Shape):
    name = fields.String(required=True)
    alias = fields.String(required=True)
    version = fields.Integer(required=True)
    previous = fields.Integer(allow_none=True, **about("Where the alias pointed before."))
    warnings = fields.List(fields.Nested(ChangeWarning))


class Health(Shape):
    status = fields.String(required=True)
