"""Looks up a rule file's names and values in a schema."""

from collections.abc import Iterator
from dataclasses import replace

from whyso.errors import InvalidInput, listed, shown, suggestion
from whyso.models.conditions import LOWER_BOUNDS, NULL_OPERATORS, UPPER_BOUNDS, Condition
from whyso.models.policy.model import is_one_line
from whyso.models.policy.rule import Comparison, PolicyRule
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.rulelang.definitions import Definitions
from whyso.rulelang.lexer import Token
from whyso.rulelang.syntax import ClassNumbers, CodeNode, ConditionNode, RuleNode
from whyso.schema import Feature, Schema, Target, Vocabulary
from whyso.schema.features import KIND_WORDS

_ORDERINGS = LOWER_BOUNDS + UPPER_BOUNDS


def identifiers(rules: list[RuleNode]) -> Iterator[str]:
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


class Resolver:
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

    def policy_rule(self, identifier: str, written: RuleNode, definitions: Definitions) -> PolicyRule:
        conditions = tuple(self._condition(own) for own in written.conditions if not own.other)
        comparisons = tuple(self._comparison(own, own.other) for own in written.conditions if own.other)
        rule = PolicyRule(identifier, conditions, self._class(written.label), comparisons=comparisons)
        return self._with_code(rule, written.code, definitions) if written.code else rule

    def _with_code(self, rule: PolicyRule, code: CodeNode, definitions: Definitions) -> PolicyRule:
        word, text = code.word, code.text
        if not code.borrowed:
            for token in word, text or word:
                if not is_one_line(token.text):
                    raise token.error("a code and its text are each one line, and not blank")
            return replace(rule, code=word.text, code_text=text.text if text else None)
        if word.text not in definitions.readings:
            unknown = f"{shown(word.text)} is none{suggestion(word.text, definitions.readings)}"
            raise word.error(f"CODE FROM needs a LET of probability() or score(), and {unknown}")
        if not (held := definitions.models[definitions.readings[word.text][0]]).model.has_reason_codes:
            raise word.error(f"{held.label} gives no reason codes; it needs a spec with a code")
        return replace(rule, code_from=self.schema.positions[word.text])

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
        if feature.is_date and written.op not in NULL_OPERATORS:
            raise written.name.error(
                f"{shown(feature.name)} holds dates; test a number from them, as in LET age = days(from, to)"
            )
        _check_order(written, feature)
        for value in written.values if written.op not in _ORDERINGS else ():
            if value.text in feature.sentinels:
                raise value.error(f"{shown(value.text)} counts as missing, so test it with 'is missing'")
        encode = _number if feature.numeric else _category
        values = dict.fromkeys(encode(feature, value) for value in written.values)
        return Condition(position, written.op, tuple(values))

    def _comparison(self, written: ConditionNode, other: Token) -> Comparison:
        comparison = Comparison(self._position(written.name), written.op, self._position(other))
        left, right = self.schema.features[comparison.feature], self.schema.features[comparison.other]
        if left.kind != right.kind:
            holds = (f"{shown(own.name)} holds {KIND_WORDS[own.kind]}" for own in (left, right))
            raise other.error(f"{' and '.join(holds)}, so they cannot be compared")
        _check_order(written, left)
        return comparison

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


def _check_order(written: ConditionNode, feature: Feature) -> None:
    if written.op in _ORDERINGS and feature.categorical:
        raise written.name.error(
            f"'{written.op}' needs numbers, and the column {shown(feature.name)} "
            f"holds the categories {listed(feature.values, most=5)}"
        )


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
