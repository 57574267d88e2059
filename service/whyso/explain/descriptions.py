"""The description of any model, as text."""

from whyso.models.base import Model
from whyso.models.policy.model import Policy
from whyso.models.registry import kind_named
from whyso.models.rules.model import RuleList
from whyso.rulelang.policy_printer import policy_text
from whyso.rulelang.printer import commented, rules_text
from whyso.schema import Feature
from whyso.text import quoted


def model_text(model: Model) -> str:
    """The source of rules, or the kind's description, or else what is known of every model."""
    if isinstance(model, RuleList):
        return "\n\n".join(filter(None, [rules_text(model), _labels_text(model)]))
    if isinstance(model, Policy):
        copies = (
            commented(f"Its copy of {held.label}, whose SHA-256 is {held.sha256}:\n{model_text(held.model)}")
            for held in model.models
        )
        return "\n\n".join(filter(None, [policy_text(model), _labels_text(model), *copies]))
    kind = kind_named(model.name)
    if kind.describe:
        return kind.describe(model)
    inputs = ", ".join(quoted(feature.title) for feature in model.encoder.features) or "no column"
    return f"{kind.title} with {kind.size_text(model.size)}. It reads {inputs}."


def _labels_text(model: Model) -> str:
    """The source keeps the names, so that it compiles."""
    features = (model.schema.features[position] for position in model.used)
    return "\n".join(f"# {quoted(own.name)}: {quoted(own.label)}" for own in features if own.label)


def spec_text(feature: Feature) -> str:
    """What the column spec says of a feature, as one line."""
    parts = [
        feature.expression and f"= {feature.expression}",
        feature.label and quoted(feature.label),
        feature.bounds_text,
        feature.missing_text and f"missing {feature.missing_text}",
        feature.unseen and f"unseen {feature.unseen}",
        feature.monotone and f"risk {feature.monotone}",
        feature.change and f"changes only {feature.change}",
        feature.code and f"code {quoted(feature.code)}",
    ]
    return "; ".join(filter(None, parts))
