"""Gives an imported model what its file does not hold: a spec and a positive class."""

from dataclasses import replace

import numpy as np

from whyso.explain.monotonicity import check_monotone
from whyso.models.base import Model
from whyso.models.ensemble.model import Ensemble
from whyso.models.linear.model import Linear
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import LEAF, Tree
from whyso.schema import Schema
from whyso.schema.spec import Spec


def specified(model: Model, spec: Spec, positive: str | None) -> Model:
    """A threshold that came with the model stays, unless `positive` is another class."""
    spec, schema = spec.for_model(model.schema)
    own = schema.target
    applied = spec.applied_to(schema, own.positive if positive is None else positive)
    threshold = own.threshold if applied.target.positive == own.positive else None
    floors = {feature.name: feature.min for feature in schema.features if feature.min is not None}
    features = (
        replace(f, min=max(f.bounds[0], floors[f.name])) if f.name in floors else f for f in applied.features
    )
    model = _under(
        model, replace(applied, features=tuple(features), target=replace(applied.target, threshold=threshold))
    )
    check_monotone(model)
    return model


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
    if isinstance(model, Ensemble):
        features = tuple(sorted(moved[list(model.features)].tolist()))
        return replace(model, schema=schema, features=features, column_features=moved[model.column_features])
    assert isinstance(model, Linear)
    positions = moved[model.one_hot.positions]
    order, columns = np.argsort(positions), np.argsort(positions[model.one_hot.owners], kind="stable")
    features = tuple(positions[order].tolist())
    return replace(
        model, schema=schema, features=features, center=model.center[order], weights=model.weights[columns]
    )
