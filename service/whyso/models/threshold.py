"""Gives a fitted model another threshold."""

from dataclasses import replace

import numpy as np

from whyso.errors import InvalidInput, shown
from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import Rule


def with_threshold(model: Model, positive: str | None, threshold: float) -> Model:
    """Its probabilities stay. `positive` is by default the model's own, or else the rarer class."""
    schema, own = model.schema, model.schema.target.positive
    target = schema.target.with_positive(own if positive is None else positive, threshold)
    if target.positive != own and any(feature.monotone or feature.code for feature in schema.features):
        raise InvalidInput(
            f"The model's spec refers to {shown(own)} as the positive class; set the threshold for it."
        )
    return relabelled(replace(model, schema=replace(schema, target=target)))  # type: ignore[type-var]


def relabelled(model: Model) -> Model:
    """A rule of an ordered list stores its class, where other kinds take theirs from the threshold."""
    if not isinstance(model, RuleList) or model.voting:
        return model
    if not model.has_probabilities:
        raise InvalidInput("These rules have no probabilities for a threshold to cut.")
    labels, _ = model.schema.target.choose(np.array([rule.probabilities for rule in model.rules]))
    return replace(model, rules=tuple(map(_with_label, model.rules, labels.tolist())))


def _with_label(rule: Rule, label: int) -> Rule:
    if label == rule.label:
        return rule
    return replace(rule, label=label, accuracy=None if rule.accuracy is None else 1 - rule.accuracy)
