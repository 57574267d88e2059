"""What the routes of outcomes, monitoring and logged decisions reply."""

from marshmallow import fields

from whyso.api.v1.replies import Shape, about


class AnswerOutcomes(Shape):
    answer = fields.String(required=True)
    decisions = fields.Integer(required=True)
    outcomes = fields.Integer(**about("How many of them have an outcome."))
    outcome_share = fields.Float(**about("outcomes over decisions."))


class MonitoredVersion(Shape):
    version = fields.Integer(required=True)
    role = fields.String(**about("A version that had both has two entries.", enum=["served", "shadow"]))
    decisions = fields.Integer(required=True)
    drift = fields.Dict(
        values=fields.Float(), **about("The population stability index by feature, the largest first.")
    )
    outcomes = fields.Integer(**about("How many of the decisions have an outcome."))
    scores = fields.Dict(
        allow_none=True, **about("As whyso evaluate --json gives them; null without outcomes.")
    )
    agreement = fields.Float(
        **about("For a shadow, the share of its predictions that equal the served ones.", required=False)
    )
    answers = fields.List(fields.Nested(AnswerOutcomes), **about("By its own answer. Empty for numbers."))


class MonitoredPeriod(Shape):
    start = fields.String(**about("Its first day, in UTC."))
    versions = fields.List(fields.Nested(MonitoredVersion), required=True)


class Comparison(Shape):
    served = fields.Integer(**about("The version that answered."))
    shadow = fields.Integer(required=True)
    decisions = fields.Integer(**about("Those that both made."))
    agreement = fields.Float(**about("The share of equal predictions."))
    outcomes = fields.Integer(**about("How many of the decisions have an outcome."))
    scores = fields.Dict(
        **about(
            "By name, such as auc: `served`, `shadow`, their `difference`, its 95% `interval`, "
            "and `better`, which is served or shadow, or null if the interval holds 0."
        )
    )


class MonitoringWarning(Shape):
    code = fields.String(**about("Such as drift, uneven_outcomes or unknown_ids."))
    message = fields.String(required=True)


class Monitoring(Shape):
    model = fields.String(required=True)
    time = fields.String(**about("When the report was made, since it is cached."))
    since = fields.String(allow_none=True, required=True)
    versions = fields.List(fields.Nested(MonitoredVersion), required=True)
    comparisons = fields.List(
        fields.Nested(Comparison), **about("Each shadow against each served version, on the same decisions.")
    )
    period = fields.String(**about("The length of the periods.", enum=["day", "week", "month"]))
    periods = fields.List(fields.Nested(MonitoredPeriod), **about("Those with decisions, the oldest first."))
    warnings = fields.List(fields.Nested(MonitoringWarning), required=True)


class StoredOutcomes(Shape):
    model = fields.String(required=True)
    outcomes = fields.Integer(**about("How many were stored."))


class LoggedDecision(Shape):
    format = fields.Integer(required=True)
    id = fields.String(**about("The result's decision_id."))
    caller_id = fields.Raw(allow_none=True, **about("The caller's id.", type=["string", "integer"]))
    time = fields.String(**about("UTC, in ISO 8601."))
    release = fields.String(**about("Of whyso."))
    model = fields.String(required=True)
    version = fields.Integer(required=True)
    sha256 = fields.String(required=True)
    record = fields.Dict(**about("As the caller sent it."))
    options = fields.Dict(**about("The request's explain, unseen, minimal and counterfactual."))
    prediction = fields.Raw(**about("As answered, like the keys below.", type=["string", "number"]))
    probabilities = fields.Dict(values=fields.Float(), allow_none=True)
    reason = fields.String(required=True)
    score = fields.Integer()
    reason_codes = fields.List(fields.Dict())
    warnings = fields.List(fields.Dict())
    minimal_reason = fields.List(fields.Dict(), allow_none=True)
    counterfactual = fields.Dict()
