"""A rule list describes itself in the rule language."""

from whyso.models.rules.model import RuleList
from whyso.rulelang.printer import rules_text


def describe(model: RuleList) -> str:
    return rules_text(model)
