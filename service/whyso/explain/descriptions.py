"""Models in words. Each family has a module of its name, with `describe(model) -> str`."""

from importlib import import_module

from whyso.models.base import Family
from whyso.models.rules.model import RuleList
from whyso.rulelang.printer import rules_text


def model_text(family: Family) -> str:
    if isinstance(family, RuleList):
        return rules_text(family)
    text: str = import_module(f"whyso.models.{family.name}.description").describe(family)
    return text
