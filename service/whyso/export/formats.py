"""Which models can be written in which language."""

from whyso.errors import InvalidInput, shown
from whyso.export.pmml import pmml_export
from whyso.export.pmml_scorecard import scorecard_pmml
from whyso.export.rules import rules_export
from whyso.export.sql import SqlModel, sql_export
from whyso.export.sql_policy import held_models
from whyso.models.base import Model
from whyso.models.policy.model import Policy
from whyso.models.rules.model import RuleList
from whyso.models.scorecard.model import Scorecard
from whyso.models.tree.model import Tree
from whyso.rulelang.policy_printer import policy_text
from whyso.text import with_article

LANGUAGES = ("rules", "sql", "pmml")


def export(model: Model, label: str, language: str, table: str, prefix: str, dialect: str = "sqlite") -> str:
    """`label` names the model in a refusal."""
    if isinstance(model, Policy):
        if language == "rules":
            return policy_text(model)
        _check_policy(model, label, language)
    if not isinstance(model, SqlModel):
        raise InvalidInput(
            f"Only trees, rule lists, scorecards and linear models can be exported, and {label} is "
            f"{with_article(model.name)} model; whyso distill learns a rule list that imitates it."
        )
    if language == "sql":
        return sql_export(model, table, prefix, dialect)
    if language == "pmml":
        _check_for_pmml(model, label)
    if isinstance(model, Tree | RuleList):
        return rules_export(model) if language == "rules" else pmml_export(model, prefix)
    if isinstance(model, Scorecard) and language == "pmml":
        return scorecard_pmml(model, prefix)
    able = "sql or --format pmml" if isinstance(model, Scorecard) else "sql"
    raise InvalidInput(
        f"{label} is a {model.name} model, which cannot be written as {language}; use --format {able}, "
        "or whyso distill to learn a rule list that imitates it."
    )


def _check_policy(policy: Policy, label: str, language: str) -> None:
    if language != "sql":
        raise InvalidInput(f"{label} is a policy, which cannot be written as {language}; use --format sql.")
    for held in held_models(policy):
        if not isinstance(held.model, SqlModel):
            raise InvalidInput(
                f"{label} holds {held.label}, which is {with_article(held.model.name)} model; "
                "only trees, rule lists, scorecards and linear models can be exported."
            )


def _check_for_pmml(model: Model, label: str) -> None:
    for position, feature in enumerate(model.schema.features):
        # A tree blends an `other` category as it does a null.
        other = feature.unseen == "other" and not (feature.open or isinstance(model, Tree))
        if feature.derived or (other and position in model.used):
            what = "is derived" if feature.derived else 'has unseen = "other"'
            raise InvalidInput(
                f"{label} cannot be written as PMML, since {shown(feature.name)} {what}; use --format sql."
            )
