"""A policy's schema: its models' columns, its own, its LETs and its outcomes."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from whyso.errors import argument, listed, shown, suggestion
from whyso.models.conditions import LOWER_BOUNDS, UPPER_BOUNDS
from whyso.rulelang.definitions import Definitions
from whyso.rulelang.inheritance import inherited, narrowed, with_values, without_risk
from whyso.rulelang.lexer import Token
from whyso.rulelang.slips import near_misses
from whyso.rulelang.syntax import RuleListNode
from whyso.schema import Feature, Schema, Target, Vocabulary
from whyso.schema.expressions import columns_read
from whyso.schema.features import KIND_WORDS, FeatureKind
from whyso.schema.spec import Spec


class Novelties(NamedTuple):
    """Hears of each outcome or value that is new. Those `meant` are never taken for misspellings."""

    notify: Callable[[str], None] = lambda message: None
    meant: Collection[str] = ()

    def check(self, tokens: Iterable[Token], known: Iterable[str], what: str) -> None:
        doubted = {token.text: token for token in tokens if token.text not in self.meant}
        for text, near in near_misses(doubted, known if doubted else ()):
            raise doubted[text].error(
                f"there is no {what} {shown(text)} (did you mean {shown(near)}?); "
                f"if it is meant, add --new {argument(text)}"
            )


@dataclass
class PolicyColumns:
    written: RuleListNode
    definitions: Definitions
    spec: Spec

    def __post_init__(self) -> None:
        self.inherited = inherited(self.definitions.models)
        self._schemas = [held.model.schema for held in self.definitions.models]
        reads = ((let, columns_read(expression)) for let, expression in self.definitions.expressions)
        self._operands = [
            (let._replace(text=name), kind) for let, read in reads for name, kind in read.items()
        ]
        tested = [name for condition in self.written.conditions for name in condition.names]
        mentions = [*tested, *(name for name, _ in self._operands)]
        self._mentions = [name for name in mentions if name.text not in self.definitions.lets]

    def kinds(self) -> dict[str, FeatureKind]:
        """Those that the models, the spec or the uses settle."""
        kinds: dict[str, FeatureKind] = {name.text: kind for name, kind in reversed(self._operands)}
        for name, column in self.spec.columns.items():
            if kind := "numeric" if column.numeric else column.kind:
                kinds[name] = kind
        kinds |= {
            feature.name: feature.kind for feature in [*self.inherited.values(), *self.definitions.features]
        }
        # Only numbers can be ordered, but for two dates.
        ordered = [own for own in self.written.conditions if own.op in LOWER_BOUNDS + UPPER_BOUNDS]
        for conditions in [own for own in ordered if not own.other], ordered:
            self._share_kinds(kinds)
            kinds |= {
                name.text: "numeric" for own in conditions for name in own.names if name.text not in kinds
            }
        self._share_kinds(kinds)
        return kinds

    def _share_kinds(self, kinds: dict[str, FeatureKind]) -> None:
        """Columns that are compared have one kind."""
        partners: dict[str, list[str]] = {}
        for name, other in ((own.name.text, own.other.text) for own in self.written.conditions if own.other):
            partners.setdefault(name, []).append(other)
            partners.setdefault(other, []).append(name)
        settled = list(kinds)
        for name in settled:
            for partner in partners.get(name, ()):
                if partner not in kinds:
                    kinds[partner] = kinds[name]
                    settled.append(partner)

    def schema(self, data: Schema | None, positive: str | None, novelties: Novelties) -> Schema:
        """The `data`'s schema already holds the spec, but for what that says of the LETs."""
        tables = [*self._schemas, *filter(None, [data])]
        self._check_names(tables, data, novelties)
        inputs = self._table_inputs(data) if data else self._implied_inputs()
        self._check_operands(inputs)
        self._add_values(inputs, data, novelties)
        derived = [self.spec[own.name].applied_to(own) for own in self.definitions.features]
        target = self._target(data, positive, novelties)
        ignored = [name for name, column in self.spec.columns.items() if column.ignore]
        carried = {name for table in tables for name in table.known_columns}.union(ignored)
        others = carried - inputs.keys() - {target.name}
        features = [*inputs.values(), *derived]
        if self.written.beyond_rule_lists or (data and target != data.target):
            features = self._without_risk(features, novelties)
        return Schema(tuple(features), target, tuple(sorted(others)))

    def _without_risk(self, features: list[Feature], novelties: Novelties) -> list[Feature]:
        if names := [feature.name for feature in features if feature.monotone or feature.code]:
            novelties.notify(
                f"The spec's monotone, code and reason for {listed(names)} do not bear on a policy, "
                "whose reason codes come from CODE."
            )
        return list(map(without_risk, features))

    def _check_names(self, tables: list[Schema], data: Schema | None, novelties: Novelties) -> None:
        columns = {name for table in tables for name in table.known_columns}
        for name, _ in self.definitions.lets.values():
            if name.text in columns:
                raise name.error(f"{shown(name.text)} is already a column; give the LET another name")
        known = sorted(columns | self.definitions.lets.keys())
        mentions = {name.text: name for name in reversed(self._mentions)}.values()
        if not data:
            novelties.check((name for name in mentions if name.text not in columns), known, "column")
        for name in mentions:
            if any(name.text == table.target.name for table in tables):
                raise name.error(f"{shown(name.text)} is the target, so a policy cannot read it")
            if data and name.text in data.other_columns:
                raise name.error(
                    f"the column {shown(name.text)} was left out of the features; "
                    "name it with --nominal or --numeric to keep it"
                )
            if data and name.text not in data.positions and name.text not in self.inherited:
                raise name.error(f"the data has no column {shown(name.text)}{suggestion(name.text, known)}")

    def _table_inputs(self, data: Schema) -> dict[str, Feature]:
        inputs, names = dict(self.inherited), Vocabulary(list(self.inherited))
        for feature in data.inputs:
            if (place := names.find(feature.name)) is None:
                inputs[feature.name] = feature
            else:
                inputs[names.values[place]] = narrowed(inputs[names.values[place]], feature)
        return inputs

    def _implied_inputs(self) -> dict[str, Feature]:
        names = dict.fromkeys([*self.inherited, *(name.text for name in self._mentions)])
        ignored = (name for name, column in self.spec.columns.items() if column.ignore)
        carried = (name for schema in self._schemas for name in schema.known_columns)
        known = {
            *names,
            *self.definitions.lets,
            *carried,
            *ignored,
            *self.spec.sources,
        } - self.spec.derived.keys()
        advice = " If records carry it all the same, give it ignore = true."
        self.spec = self.spec.for_columns(sorted(known), "the policy", advice)
        kinds, inputs = self.kinds(), {}
        for name in names:
            kind, own = kinds.get(name, "nominal"), self.inherited.get(name)
            stated = self.spec[name].applied_to(Feature(name, kind, open=kind == "nominal" and not own))
            inputs[name] = narrowed(own, stated) if own else stated
        return inputs

    def _check_operands(self, inputs: dict[str, Feature]) -> None:
        for name, kind in self._operands:
            if (actual := inputs[name.text].kind if name.text in inputs else "numeric") != kind:
                holds = f"{shown(name.text)} holds {KIND_WORDS[actual]}"
                raise name.error(f"the expression needs {KIND_WORDS[kind]}, but {holds}")

    def _add_values(self, inputs: dict[str, Feature], data: Schema | None, novelties: Novelties) -> None:
        """A rule may name a category that training never saw, as a block list does."""
        named: dict[str, dict[str, Token]] = {}
        for condition in self.written.conditions:
            for value in condition.values:
                named.setdefault(condition.name.text, {}).setdefault(value.text, value)
        for name, values in named.items():
            if name not in inputs or not (feature := inputs[name]).categorical:
                continue
            known = feature.vocabulary
            new = [text for text in values if known.find(text) is None and text not in feature.sentinels]
            inputs[name] = with_values(feature, new)
            if new and not feature.open:
                seen = {
                    text for own in (data.inputs if data else ()) if own.name == name for text in own.values
                }
                doubted = (values[text] for text in new if text not in seen)
                novelties.check(doubted, known.values, f"category of {shown(name)} called")
                lacks = "its model never saw" if name in self.inherited else "the data lacks"
                novelties.notify(f"In {shown(name)}, the policy takes {listed(new)}, which {lacks}.")

    def _target(self, data: Schema | None, positive: str | None, novelties: Novelties) -> Target:
        outcomes = {label.text: label for label in reversed(self.written.outcomes)}
        if data:
            labels = Vocabulary(data.target.classes)
            new = sorted(text for text in outcomes if labels.find(text) is None)
            if not new or self.written.voting:
                return data.target
            novelties.check((outcomes[text] for text in new), labels.values, "class")
            novelties.notify(
                f"These outcomes are not labels in the data: {listed(new)}. "
                "So the policy has no probabilities, and shows each rule's rate of the labels."
            )
        return Target(None, tuple(sorted(outcomes)), (0.0,) * len(outcomes)).with_positive(positive)
