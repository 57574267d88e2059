"""Models in words. Each family has a module of its name, with `describe(model) -> str`."""

from importlib import import_module

from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.rulelang.printer import rules_text


def model_text(model: Model) -> str:
    if isinstance(model, RuleList):
        return rules_text(model)
    text: str = import_module(f"whyso.models.{model.name}.description").describe(model)
    return text
