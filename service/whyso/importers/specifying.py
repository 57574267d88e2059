"""Gives an imported model what its file does not hold: a spec, a positive class and a threshold."""

from dataclasses import replace

import numpy as np

from whyso.explain.monotonicity import check_monotone
from whyso.explain.reason_codes.coders import check_codes
from whyso.models.base import Model
from whyso.models.linear.model import Linear
from whyso.models.rules.model import RuleList
from whyso.models.threshold import relabelled
from whyso.models.tree.model import LEAF, Tree
from whyso.schema import Schema
from whyso.schema.spec import Spec


def specified(model: Model, spec: Spec, positive: str | None, threshold: float | None) -> Model:
    spec, schema = spec.for_model(model.schema)
    model = _under(model, spec.applied_to(schema, positive, threshold))
    check_codes(model)
    check_monotone(model)
    return model if threshold is None else relabelled(model)


def _under(model: Model, schema: Schema) -> Model:
    """The same model in a schema whose features may have moved, since derived ones come last."""
    moved = np.array([schema.positions[feature.name] for feature in model.schema.features])
    if isinstance(model, Tree):
        return replace(model, schema=schema, feature=np.append(moved, LEAF)[model.feature])
    if isinstance(model, RuleList):
        rules = (
            replace(rule, conditions=tuple(replace(c, feature=moved[c.feature]) for c in rule.conditions))
            for rule in model.rules
        )
        return replace(model, schema=schema, rules=tuple(rules))
    assert isinstance(model, Linear)
    positions = moved[model.one_hot.positions]
    order, columns = np.argsort(positions), np.argsort(positions[model.one_hot.owners], kind="stable")
    features = tuple(positions[order].tolist())
    return replace(
        model, schema=schema, features=features, center=model.center[order], weights=model.weights[columns]
    )
