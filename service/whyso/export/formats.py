"""Which models can be written in which language."""

from whyso.errors import InvalidInput
from whyso.export.pmml import pmml_export
from whyso.export.rules import rules_export
from whyso.export.sql import sql_export
from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree

LANGUAGES = ("rules", "sql", "pmml")


def export(model: Model, label: str, language: str, table: str, prefix: str) -> str:
    """`label` names the model in the refusal that every other kind gets."""
    if not isinstance(model, Tree | RuleList):
        raise InvalidInput(
            f"Only trees and rule lists can be exported, and {label} is a {model.name} model; "
            "whyso distill learns a rule list that imitates it."
        )
    if language == "rules":
        return rules_export(model)
    return sql_export(model, table, prefix) if language == "sql" else pmml_export(model, prefix)
