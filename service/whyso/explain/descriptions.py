"""The description of any model, as text."""

from whyso.models.base import Model
from whyso.models.registry import kind_named
from whyso.models.rules.model import RuleList
from whyso.rulelang.printer import rules_text
from whyso.text import quoted


def model_text(model: Model) -> str:
    """A rule list's own source, or the kind's description, or else what is known of every model."""
    if isinstance(model, RuleList):
        return rules_text(model)
    kind = kind_named(model.name)
    if kind.describe:
        return kind.describe(model)
    inputs = ", ".join(quoted(feature.name) for feature in model.encoder.features) or "no column"
    return f"{kind.title} with {kind.size_text(model.size)}. It reads {inputs}."
