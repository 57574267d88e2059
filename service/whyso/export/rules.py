"""A tree or a rule list in the rule language."""

from whyso.export.tree_rules import rules_of
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.rulelang.printer import commented, rules_text


def rules_export(model: Tree | RuleList) -> str:
    if isinstance(model, RuleList):
        return rules_text(model)
    notes = [
        "One rule for each leaf of a tree. They give the tree's answer on every complete record.",
        "Where the tree would meet a missing value and blend its branches, ELSE answers instead.",
    ]
    if model.schema.target.numeric:
        notes.append("Rules have only classes: once compiled, these give each leaf's number as text.")
    return "\n".join([*map(commented, notes), rules_text(rules_of(model))])
