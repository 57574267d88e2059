"""The stages of the query for a policy: its models', its LETs', and then its rules'."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from whyso.export.sql_conditions import out_of_bounds, predicate, value_of
from whyso.export.sql_expressions import derived_notes, derived_stages
from whyso.export.sql_syntax import Dialect, Stage, case
from whyso.models.base import REASON_CODE_COLUMNS, Model
from whyso.models.conditions import Condition
from whyso.models.policy.held import HeldModel
from whyso.models.policy.model import Policy
from whyso.models.policy.rule import Comparison
from whyso.schema import Feature, Schema
from whyso.schema.expressions import name_text

# The stages that answer for a model of another kind, given a prefix for their columns.
StageWriter: TypeAlias = Callable[[Dialect, Any, str], list[Stage]]


def held_models(policy: Policy) -> Iterator[HeldModel]:
    """At any depth."""
    for held in policy.models:
        yield held
        if isinstance(held.model, Policy):
            yield from held_models(held.model)


@dataclass
class PolicyStages:
    """Gathers the `early` stages, which the answers need, and tests for the rows that a model `refuses`."""

    stages_of: StageWriter
    early: list[Stage] = field(default_factory=list)
    refuses: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def answers(self, sql: Dialect, policy: Policy, prefix: str) -> list[Stage]:
        """A model's columns are named for it, as in credit_3_score."""
        prefixes = [f"{prefix}{held.name}_{held.version}_" for held in policy.models]
        for held, own in zip(policy.models, prefixes, strict=True):
            self._add_model(sql, policy.schema, held.model, own)
        readings = {}
        for feature, place, label in ((own.feature, own.model, own.label) for own in policy.readings):
            classes = policy.models[place].model.schema.target.classes
            read = "score" if label is None else f"p_{classes[label]}"
            readings[policy.schema.features[feature].name] = sql.column(prefixes[place] + read)
        self._add(sql, [readings])
        stages = self._rule_stages(sql, policy, prefix)
        return [*stages, self._codes(sql, policy, prefix, prefixes)] if policy.has_reason_codes else stages

    def _add(self, sql: Dialect, stages: list[Stage]) -> None:
        self.early += (
            {sql.aliases.get(name, name): value for name, value in own.items()} for own in stages if own
        )

    def _add_model(self, sql: Dialect, schema: Schema, model: Model, prefix: str) -> None:
        """Where the policy sees a column otherwise, the model reads a copy with only the policy's values."""
        features, copies = list(model.schema.features), {}
        for position in model.used_inputs:
            own, source = features[position], schema.positions[features[position].name]
            given = schema.features[source]
            if (own.values, own.unseen, own.open) != (given.values, given.unseen, given.open):
                copies[own.name] = f"CASE WHEN {_known(sql, source, schema)} THEN {sql.column(own.name)} END"
                features[position] = replace(own, unseen="other")
            elif own.missing != given.missing:
                copies[own.name] = value_of(sql, given)
        model = replace(model, schema=replace(model.schema, features=tuple(features)))  # type: ignore[type-var]
        derived = [own for own in features if own.derived]
        sql = _aliasing(sql, {name: prefix + name for name in [*copies, *(own.name for own in derived)]})
        self._add(sql, [copies])
        if isinstance(model, Policy):
            self._add(sql, self.answers(sql, model, prefix))
        else:
            self._add(sql, [*derived_stages(sql, model.schema, prefix), *self.stages_of(sql, model, prefix)])
            self.notes += derived_notes(sql, model.schema)
        self.refuses += filter(None, [out_of_bounds(sql, derived)])

    def _rule_stages(self, sql: Dialect, policy: Policy, prefix: str) -> list[Stage]:
        """A comparison becomes a number to compare with 0, and a date a number that is null when it is."""
        schema, plain = policy.schema, policy.rule_list
        features, numbers, signs, aliases = list(plain.schema.features), [], {}, dict[str, str]()
        for position in plain.used:
            own, name = features[position], f"{prefix}test_{len(aliases) + 1}"
            if comparison := policy.comparisons.get(position):
                if difference := _difference(comparison, schema):
                    numbers.append(Feature(name, "numeric", derived=True, expression=difference))
                else:
                    signs[name] = _differs(sql, comparison, schema)
            elif own.is_date:
                numbers.append(
                    Feature(name, "numeric", derived=True, expression=f"year({name_text(own.name)})")
                )
            else:
                continue
            aliases[own.name], features[position] = name, Feature(own.name, "numeric", derived=own.derived)
        extended = replace(schema, features=(*schema.features, *numbers))
        self._add(sql, [*derived_stages(sql, extended, prefix), signs])
        self.notes += derived_notes(sql, extended)
        # The LETs are columns by now.
        tested = tuple(replace(own, expression=None, required=False) for own in features)
        return self.stages_of(
            _aliasing(sql, aliases), replace(plain, schema=replace(schema, features=tested)), prefix
        )

    def _codes(self, sql: Dialect, policy: Policy, prefix: str, prefixes: list[str]) -> Stage:
        sources = {}
        for place, source in policy.code_sources.items():
            held = policy.models[source]
            if held.model.has_score or isinstance(held.model, Policy):
                sources[policy.rules[place].id] = prefixes[source]
            else:
                self.notes.append(
                    f"The reason codes from {held.label} are NULL; only a scorecard's can be exported."
                )
        stage = {}
        for name in REASON_CODE_COLUMNS:
            codes = {rule: sql.column(source + name) for rule, source in sources.items()}
            if name == REASON_CODE_COLUMNS[0]:
                codes |= {rule.id: sql.text(rule.code) for rule in policy.rules if rule.code}
            branches = ((sql.text(rule), code) for rule, code in codes.items())
            stage[prefix + name] = case(
                branches, sql.null_text(), sql.exact(sql.column(f"{prefix}decided_by"))
            )
        return stage


def _aliasing(sql: Dialect, aliases: dict[str, str]) -> Dialect:
    return replace(sql, aliases={**sql.aliases, **aliases})


def _known(sql: Dialect, position: int, schema: Schema) -> str:
    """True where a category does not count as missing."""
    if (feature := schema.features[position]).unseen == "other":
        return f"{value_of(sql, feature)} IS NOT NULL"
    return predicate(sql, Condition(position, "is not missing"), schema)


def _difference(comparison: Comparison, schema: Schema) -> str | None:
    """As an expression; None for categories."""
    feature, other = schema.features[comparison.feature], schema.features[comparison.other]
    left, right = name_text(feature.name), name_text(other.name)
    return {"numeric": f"{left} - {right}", "date": f"days({right}, {left})"}.get(feature.kind)


def _differs(sql: Dialect, comparison: Comparison, schema: Schema) -> str:
    """1 or 0 for two categories, and NULL if either is missing."""
    positions = comparison.feature, comparison.other
    known = " AND ".join(_known(sql, position, schema) for position in positions)
    left, right = (sql.as_text(sql.column(schema.features[position].name)) for position in positions)
    return f"CASE WHEN {known} THEN CASE WHEN {left} = {right} THEN 0 ELSE 1 END END"
