"""What each kind of explanation holds. These schemas only document, and the contract tests keep them true."""

from typing import Any, get_args

from marshmallow import fields

from whyso.api.v1.replies import Shape, about
from whyso.models.conditions import Operator


def _optional(description: str, **documentation: object) -> dict[str, Any]:
    return about(description, required=False, **documentation)


def _kind(name: str) -> fields.String:
    return fields.String(required=True, metadata={"enum": [name]})


def _by_class(**options: Any) -> fields.Dict:
    return fields.Dict(values=fields.Float(), **options)


def _scores(**options: Any) -> fields.Dict:
    return fields.Dict(values=fields.Float(allow_none=True), **options)


def _observed() -> fields.Raw:
    return fields.Raw(allow_none=True, **about("The record's value.", type=["number", "string"]))


def _revealed() -> fields.Dict:
    return fields.Dict(**_optional("The row itself, if the model was trained with --reveal-examples."))


class Condition(Shape):
    feature = fields.String(required=True)
    op = fields.String(required=True, metadata={"enum": [*get_args(Operator)]})
    value = fields.Raw(
        allow_none=True,
        **about("A list for `in` and `not in`; null for `is missing`.", type=["number", "string", "array"]),
    )
    column = fields.String(**_optional("In a policy, the other column from which `value` comes."))
    observed = _observed()


class Derived(Shape):
    name = fields.String(required=True)
    expression = fields.String(allow_none=True, **about("How it is computed from the record."))
    value = fields.Float(allow_none=True, **about("For this record."))
    model = fields.String(**_optional("In a policy, the model whose answer this is."))
    version = fields.Integer(**_optional("Of that model."))
    sha256 = fields.String(**_optional("Of the file that the policy copied."))
    result = fields.Dict(**_optional("That model's whole result.", component="Result"))


class _Explanation(Shape):
    derived = fields.List(fields.Nested(Derived), **_optional("The model's derived features."))


class _Rule(Shape):
    id = fields.String(required=True)
    label = fields.String(**about("The class that the rule gives."))
    default = fields.Boolean(**about("Whether this is the ELSE."))
    conditions = fields.List(fields.Nested(Condition), **about("All of them hold."))
    coverage = fields.Float(allow_none=True, **about("The share of the training rows that the rule fits."))
    accuracy = fields.Float(allow_none=True, **about("The share of those rows that have its label."))
    decided = fields.Integer(allow_none=True, **about("The training rows that no earlier rule took."))


class RuleExplanation(_Rule, _Explanation):
    """From ordered rules and policies: the first rule that holds. The prediction is its `label`."""

    kind = _kind("rule")
    probabilities = _by_class(allow_none=True, **about("The result's. null for rules written without data."))
    also_matched = fields.List(fields.String(), **about("The later rules that hold too."))
    label_rates = _by_class(
        allow_none=True, **_optional("In a policy, each label's share of the rows that the rule decided.")
    )


class VotingRule(_Rule):
    votes = _by_class(**about("By class."))


class VotesExplanation(_Explanation):
    """From unordered rules: each that holds. A class's probability is its share of all their votes."""

    kind = _kind("votes")
    rules = fields.List(fields.Nested(VotingRule), required=True)


class TreePath(Shape):
    id = fields.String(**about("The leaf's, or `other` for the lightest paths, merged."))
    weight = fields.Float(**about("The weights add up to 1."))
    conditions = fields.List(fields.Nested(Condition), **about("From the root to the leaf."))
    probabilities = _by_class(**_optional("The leaf's, by class."))
    value = fields.Float(**_optional("The leaf's number, in a regression tree."))
    rows = fields.Float(**about("The training rows in the leaf."))


class PathExplanation(_Explanation):
    """From trees. The probabilities, or the number, are the weighted sum of the leaves'."""

    kind = _kind("path")
    paths = fields.List(fields.Nested(TreePath), **about("One, unless a value is missing or unknown."))


class Term(Shape):
    feature = fields.String(required=True)
    observed = _observed()
    scores = _scores(**about("The feature's contribution, by class. null rules a class out."))
    bin = fields.String(**_optional("In a scorecard, the value's bin in words."))
    points = fields.Integer(**_optional("That bin's points."))


class SupportVector(Shape):
    row = fields.Integer(**about("In the training data, from 0."))
    label = fields.String(required=True)
    similarity = fields.Float(**about("The kernel's value for this row and the record."))
    score = fields.Float(**about("What it adds to the predicted class's score."))
    values = _revealed()


class SumExplanation(_Explanation):
    """From scorecards, Bayes, linear models, SVMs, networks and ensembles.

    For each class, `scores` = `base` + the terms' `scores` + any `remainder`.
    The probabilities are the softmax of `scores` / `temperature`, unless there is a `link`.
    """

    kind = _kind("sum")
    exact = fields.Boolean(**about("Whether the terms add up to the scores. If not, they are estimates."))
    method = fields.String(**_optional("How an ensemble's terms are computed.", enum=["tree_shap"]))
    base = _scores(**about("By class. It stands in for `scores` if all of those are null."))
    terms = fields.List(fields.Nested(Term), required=True)
    remainder = _scores(**_optional("What estimated terms leave over, by class."))
    scores = _scores(**about("By class. null rules a class out."))
    temperature = fields.Float(required=True)
    link = fields.String(**_optional("The scores are the probabilities themselves.", enum=["identity"]))
    base_points = fields.Integer(**_optional("With the terms' `points`, a scorecard's `score`."))
    support_vectors = fields.List(fields.Nested(SupportVector), **_optional("A kernel SVM's strongest."))


class Neighbor(Shape):
    row = fields.Integer(allow_none=True, **about("In the training data, from 0. null for merged rows."))
    rows = fields.Integer(**_optional("How many rows were merged, where too many tie to be listed."))
    distance = fields.Float(required=True)
    label = fields.String(required=True)
    vote = fields.Float(required=True)
    values = _revealed()


class NeighborsExplanation(_Explanation):
    """From kNN, PEBLS and rote learning. A class's probability is its share of the votes."""

    kind = _kind("neighbors")
    neighbors = fields.List(fields.Nested(Neighbor), **about("The nearest first."))
    priors = _by_class(**_optional("The probabilities, if there is no neighbour."))


EXPLANATIONS: dict[str, type[Shape]] = {
    "rule": RuleExplanation,
    "votes": VotesExplanation,
    "path": PathExplanation,
    "sum": SumExplanation,
    "neighbors": NeighborsExplanation,
}
