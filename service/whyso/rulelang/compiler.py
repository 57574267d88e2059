"""Text in the rule language, as a rule list or a policy."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from whyso.errors import NotFound, TooLarge, shown, suggestion
from whyso.models.conditions import LOWER_BOUNDS, UPPER_BOUNDS
from whyso.models.policy.held import HeldModel, Reading
from whyso.models.policy.model import Policy
from whyso.models.rules.model import RuleList
from whyso.rulelang.definitions import Definitions, ModelFinder
from whyso.rulelang.parser import parse
from whyso.rulelang.policy_schema import Novelties, PolicyColumns
from whyso.rulelang.resolver import Resolver, identifiers
from whyso.rulelang.slips import slips
from whyso.rulelang.syntax import ConditionNode, RuleListNode
from whyso.schema import Feature, Schema, Target, Vocabulary
from whyso.schema.sentinels import Sentinels
from whyso.schema.spec import ColumnSpec, Spec

_MAX_VOTE_CELLS = 10_000_000
_QUIET = Novelties()


def _no_model(reference: str) -> HeldModel:
    raise NotFound(f"There is no model directory in which to find {shown(reference)}.")


def compile_rules(
    text: str, schema: Schema | None = None, *, spec: Spec | None = None, positive: str | None = None
) -> RuleList | Policy:
    """For text that reads no model."""
    return RuleFile(text, spec or Spec()).compile(schema, positive)


class RuleFile:
    """Parsed, and with its models found, so that it can say how to read a table before it is compiled."""

    def __init__(self, text: str, spec: Spec, find_model: ModelFinder = _no_model) -> None:
        self._written = written = parse(text)
        self._given_spec, self._spec = spec, _with_sentinels(spec, written)
        self._definitions = Definitions(written, find_model, spec.derived if written.is_policy else {})
        self._columns = PolicyColumns(written, self._definitions, self._spec)

    @property
    def models(self) -> list[HeldModel]:
        return self._definitions.models

    @property
    def table_spec(self) -> Spec:
        """What the spec and the MISSING lines say of a table's own columns."""
        if not self._written.is_policy:
            return self._spec
        lets = self._definitions.lets.keys() - self._spec.derived.keys()
        return replace(
            self._spec, columns={name: own for name, own in self._spec.columns.items() if name not in lets}
        )

    @property
    def assumed(self) -> Spec:
        """How a policy needs a table's columns to be read, where the table has them."""
        kinds, inherited = self._columns.kinds() if self._written.is_policy else {}, self._columns.inherited
        missing = {name: feature.missing for name, feature in inherited.items()}
        return Spec(
            {name: ColumnSpec(kind=kind, missing=missing.get(name, ())) for name, kind in kinds.items()}
        )

    def slips(self, data: Schema | None) -> Iterator[str]:
        schemas = [*(held.model.schema for held in self.models), *filter(None, [data])]
        return slips(self._written, schemas, all_columns=data is not None)

    def compile(
        self, data: Schema | None = None, positive: str | None = None, novelties: Novelties = _QUIET
    ) -> RuleList | Policy:
        """Without data, features take any category, unless a rule compares them by order or the spec objects.

        The data's schema already holds the `table_spec` and the positive class. Text whose only addition is
        expressions makes a plain rule list, as a learner's does.
        """
        written = self._written
        if positive is None and written.threshold:
            positive = written.threshold[0][0].text
        if not written.is_policy:
            return self._rule_list(data or _specified_schema(written, self._given_spec, positive), data)
        schema = self._columns.schema(data, positive, novelties)
        labels = data.target if data and data.target != schema.target else None
        dates = {feature.name for feature in schema.inputs if feature.is_date}
        tests_dates = any(condition.name.text in dates for condition in written.conditions)
        if written.beyond_rule_lists or labels or (tests_dates and not written.voting):
            return self._policy(schema)
        return self._rule_list(schema, data)

    def _rule_list(self, schema: Schema, data: Schema | None) -> RuleList:
        written, target = self._written, schema.target
        resolver = Resolver(schema, written.voting)
        if written.voting and len(written.rules) * len(target.classes) > _MAX_VOTE_CELLS:
            raise TooLarge(f"Voting rules times classes may come to at most {_MAX_VOTE_CELLS:,}.")
        if written.counts and not data:
            target = replace(target, counts=resolver.per_class(written.counts))
        if written.threshold:
            target = resolver.with_threshold(target, written.threshold)
        rules = tuple(map(resolver.rule, identifiers(written.rules), written.rules))
        return RuleList(replace(schema, target=target), rules, written.voting)

    def _policy(self, schema: Schema) -> Policy:
        resolver, definitions = Resolver(schema, voting=False), self._definitions
        numbered = zip(identifiers(self._written.rules), self._written.rules, strict=True)
        rules = tuple(resolver.policy_rule(identifier, rule, definitions) for identifier, rule in numbered)
        readings = (Reading(schema.positions[name], *read) for name, read in definitions.readings.items())
        return Policy(schema, rules, tuple(definitions.models), tuple(readings))


def _with_sentinels(spec: Spec, written: RuleListNode) -> Spec:
    columns = dict(spec.columns)
    for name, values in written.sentinels:
        place = Vocabulary(list(columns)).find(name.text)
        key = name.text if place is None else list(columns)[place]
        column, missing = columns.get(key, ColumnSpec()), Sentinels([value.text for value in values]).values
        if column.missing and set(Sentinels(column.missing).values) != set(missing):
            raise name.error(f"{shown(name.text)} already has other values that count as missing")
        columns[key] = structs.replace(column, missing=missing)
    return replace(spec, columns=columns)


def _specified_schema(written: RuleListNode, spec: Spec, positive: str | None) -> Schema:
    schema = _implied_schema(written)
    for name, _ in written.sentinels:
        if name.text not in schema.positions:
            raise name.error(f"no rule tests {shown(name.text)}{suggestion(name.text, schema.positions)}")
    spec, schema = spec.for_model(schema)
    spec = _with_sentinels(spec, written)
    features = (Feature(own.name, "numeric") if spec[own.name].numeric else own for own in schema.features)
    return spec.applied_to(replace(schema, features=tuple(features)), positive)


def _implied_schema(written: RuleListNode) -> Schema:
    uses: dict[str, list[ConditionNode]] = {}
    for condition in written.conditions:
        uses.setdefault(condition.name.text, []).append(condition)
    classes = {label.text for label in written.outcomes}
    features = tuple(map(_implied_feature, uses, uses.values()))
    return Schema(features, Target(None, tuple(sorted(classes)), (0.0,) * len(classes)))


def _implied_feature(name: str, uses: list[ConditionNode]) -> Feature:
    if any(use.op in LOWER_BOUNDS + UPPER_BOUNDS for use in uses):
        return Feature(name, "numeric")
    values = {value.text for use in uses for value in use.values}
    return Feature(name, "nominal", tuple(sorted(values)), open=True)
