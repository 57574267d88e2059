"""Text in the rule language, as a rule list."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from whyso.errors import InvalidInput, TooLarge, listed, shown, suggestion
from whyso.models.conditions import LOWER_BOUNDS, UPPER_BOUNDS, Condition
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.rulelang.lexer import Token
from whyso.rulelang.parser import ClassNumbers, ConditionNode, RuleListNode, RuleNode, parse
from whyso.schema import Feature, Schema, Target, Vocabulary
from whyso.schema.sentinels import Sentinels
from whyso.schema.spec import ColumnSpec, Spec

_ORDERINGS = LOWER_BOUNDS + UPPER_BOUNDS
_MAX_VOTE_CELLS = 10_000_000


def compile_rules(
    text: str, schema: Schema | None = None, *, spec: Spec | None = None, positive: str | None = None
) -> RuleList:
    """Without a schema, features take any category, unless a rule compares them by order or `spec` objects.

    A given schema already holds its spec, the written sentinels included, and its positive class.
    """
    written = parse(text)
    resolver = _Resolver(schema or _specified_schema(written, spec or Spec(), positive), written.voting)
    target = resolver.schema.target
    if written.voting and len(written.rules) * len(target.classes) > _MAX_VOTE_CELLS:
        raise TooLarge(f"Voting rules times classes may come to at most {_MAX_VOTE_CELLS:,}.")
    if written.counts and not schema:
        target = replace(target, counts=resolver.per_class(written.counts))
    if written.threshold:
        target = resolver.with_threshold(target, written.threshold)
    rules = tuple(map(resolver.rule, _identifiers(written.rules), written.rules))
    return RuleList(replace(resolver.schema, target=target), rules, written.voting)


def with_written_sentinels(spec: Spec, text: str) -> Spec:
    """The spec by which to read a table for these rules."""
    return _with_sentinels(spec, parse(text))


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
    if positive is None and written.threshold:
        positive = written.threshold[0][0].text
    return spec.applied_to(replace(schema, features=tuple(features)), positive)


def _implied_schema(written: RuleListNode) -> Schema:
    uses: dict[str, list[ConditionNode]] = {}
    classes = {label.text for label, _ in written.counts + written.threshold}
    for rule in written.rules:
        classes.update([rule.label.text], (label.text for label, _ in rule.votes))
        for condition in rule.conditions:
            uses.setdefault(condition.name.text, []).append(condition)
    features = tuple(map(_implied_feature, uses, uses.values()))
    return Schema(features, Target(None, tuple(sorted(classes)), (0.0,) * len(classes)))


def _implied_feature(name: str, uses: list[ConditionNode]) -> Feature:
    if any(use.op in _ORDERINGS for use in uses):
        return Feature(name, "numeric")
    values = {value.text for use in uses for value in use.values}
    return Feature(name, "nominal", tuple(sorted(values)), open=True)


def _identifiers(rules: list[RuleNode]) -> Iterator[str]:
    """A rule without an id is numbered by its place, or by the next number that is free."""
    lines: dict[str, int] = {}
    for given in filter(None, (rule.id for rule in rules)):
        if given.text == DEFAULT_ID:
            raise given.error(f"the id '{DEFAULT_ID}' belongs to the ELSE rule")
        if given.text in lines:
            raise given.error(f"the id {shown(given.text)} is already used on line {lines[given.text]}")
        lines[given.text] = given.line
    number = 0
    for place, rule in enumerate(rules[:-1], start=1):
        if rule.id:
            yield rule.id.text
            continue
        number = max(number + 1, place)
        while f"R{number}" in lines:
            number += 1
        yield f"R{number}"
    yield DEFAULT_ID


class _Resolver:
    """Finds each written name and value in the schema, or says where and why it cannot."""

    def __init__(self, schema: Schema, voting: bool) -> None:
        self.schema = schema
        self._voting = voting
        self._classes = Vocabulary(schema.target.classes)

    def rule(self, identifier: str, written: RuleNode) -> Rule:
        conditions = tuple(map(self._condition, written.conditions))
        label = self._class(written.label)
        votes = self.per_class(written.votes or [(written.label, 1.0)]) if self._voting else None
        if votes and not any(votes):
            raise written.label.error("the rule's votes are all zero")
        return Rule(identifier, conditions, label, votes=votes)

    def per_class(self, class_numbers: ClassNumbers) -> tuple[float, ...]:
        numbers: dict[int, float] = {}
        for label, number in class_numbers:
            if (position := self._class(label)) in numbers:
                raise label.error(f"the class {shown(label.text)} is listed twice")
            numbers[position] = number
        return tuple(numbers.get(position, 0.0) for position in range(len(self.schema.target.classes)))

    def with_threshold(self, target: Target, class_numbers: ClassNumbers) -> Target:
        label, threshold = class_numbers[-1]
        if len(class_numbers) > 1:
            raise label.error("THRESHOLD takes one class")
        positive = target.classes[self._class(label)]
        if target.positive not in (None, positive):
            raise label.error(f"THRESHOLD is for the positive class, which is {shown(target.positive)}")
        try:
            return replace(target, positive=positive, threshold=threshold)
        except InvalidInput as error:
            raise label.error(str(error).removesuffix(".")) from None

    def _class(self, label: Token) -> int:
        position, classes = self._classes.find(label.text), self.schema.target.classes
        if position is None:
            near = suggestion(label.text, classes)
            raise label.error(f"the data has no class {shown(label.text)}{near}; it has {listed(classes)}")
        return position

    def _condition(self, written: ConditionNode) -> Condition:
        position = self._position(written.name)
        feature = self.schema.features[position]
        if written.op in _ORDERINGS and not feature.numeric:
            raise written.name.error(
                f"'{written.op}' needs numbers, and the column {shown(feature.name)} "
                f"holds the categories {listed(feature.values, most=5)}"
            )
        for value in written.values if written.op not in _ORDERINGS else ():
            if value.text in feature.sentinels:
                raise value.error(f"{shown(value.text)} counts as missing, so test it with 'is missing'")
        encode = _number if feature.numeric else _category
        values = dict.fromkeys(encode(feature, value) for value in written.values)
        return Condition(position, written.op, tuple(values))

    def _position(self, name: Token) -> int:
        if name.text in self.schema.positions:
            return self.schema.positions[name.text]
        if name.text == self.schema.target.name:
            raise name.error(f"{shown(name.text)} is the target, so a rule cannot test it")
        if name.text in self.schema.other_columns:
            raise name.error(
                f"the column {shown(name.text)} was left out of the features; "
                "name it with --nominal or --numeric to keep it"
            )
        near = suggestion(name.text, self.schema.positions)
        raise name.error(f"the data has no column {shown(name.text)}{near}")


def _number(feature: Feature, value: Token) -> float:
    if value.number is None:
        cause = (
            "holds numbers in the data"
            if feature.profile
            else "is compared by order or is numeric in the spec"
        )
        raise value.error(f"{shown(value.text)} is not a finite number, and {shown(feature.name)} {cause}")
    return value.number


def _category(feature: Feature, value: Token) -> float:
    code = feature.vocabulary.find(value.text)
    if code is None:
        near = suggestion(value.text, feature.values)
        raise value.error(
            f"the column {shown(feature.name)} has no category {shown(value.text)}{near}; "
            f"it has {listed(feature.values)}"
        )
    return code
