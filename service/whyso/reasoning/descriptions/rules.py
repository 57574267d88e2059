"""A rule list describes itself in the rule language."""

from whyso.families.rules import RuleList
from whyso.reasoning.printing import rules_text


def describe(model: RuleList) -> str:
    return rules_text(model)
