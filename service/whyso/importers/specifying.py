"""Gives an imported model what its file does not hold: a spec, a positive class and a threshold."""

from dataclasses import replace

import numpy as np

from whyso.explain.monotonicity import check_monotone
from whyso.explain.reason_codes.coders import check_codes
from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.schema.spec import Spec


def specified(model: Model, spec: Spec, positive: str | None, threshold: float | None) -> Model:
    spec, schema = spec.for_model(model.schema)
    model = replace(model, schema=spec.applied_to(schema, positive, threshold))  # type: ignore[type-var]
    check_codes(model)
    check_monotone(model)
    return _relabelled(model) if isinstance(model, RuleList) and threshold is not None else model


def _relabelled(model: RuleList) -> RuleList:
    """A rule stores its class, where a leaf takes it from the threshold."""
    labels, _ = model.schema.target.choose(np.array([rule.probabilities for rule in model.rules]))
    rules = (replace(rule, label=label) for rule, label in zip(model.rules, labels.tolist(), strict=True))
    return replace(model, rules=tuple(rules))
