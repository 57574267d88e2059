"""A rule file as the parser leaves it: tokens in their roles, with no name looked up yet."""

from typing import NamedTuple, TypeAlias

from whyso.models.conditions import Operator
from whyso.rulelang.lexer import Token
from whyso.schema.expressions import Expression

ClassNumbers: TypeAlias = list[tuple[Token, float]]


class ConditionNode(NamedTuple):
    """With `other`, the name of a second column, it has no values."""

    name: Token
    op: Operator
    values: list[Token]
    other: Token | None = None

    @property
    def names(self) -> list[Token]:
        return [self.name, self.other] if self.other else [self.name]


class CodeNode(NamedTuple):
    """`word` is the code; or with `borrowed`, the name of a model's answer."""

    word: Token
    text: Token | None = None
    borrowed: bool = False


class ModelCall(NamedTuple):
    """A model's probability of `label`, or without one its score."""

    model: Token
    label: Token | None


class LetNode(NamedTuple):
    name: Token
    value: Expression | ModelCall


class RuleNode(NamedTuple):
    id: Token | None
    conditions: list[ConditionNode]
    label: Token
    votes: ClassNumbers
    code: CodeNode | None


class RuleListNode(NamedTuple):
    """The last rule is the default."""

    rules: list[RuleNode]
    voting: bool
    counts: ClassNumbers
    threshold: ClassNumbers
    sentinels: list[tuple[Token, list[Token]]]
    lets: list[LetNode]

    @property
    def conditions(self) -> list[ConditionNode]:
        return [condition for rule in self.rules for condition in rule.conditions]

    @property
    def outcomes(self) -> list[Token]:
        """Every mention of a class."""
        tallies = [*self.counts, *self.threshold, *(vote for rule in self.rules for vote in rule.votes)]
        return [*(rule.label for rule in self.rules), *(label for label, _ in tallies)]

    @property
    def beyond_rule_lists(self) -> list[Token]:
        """Each use of a model, COLUMN or CODE. A plain rule list can hold all else, expressions included."""
        return [
            *(let.value.model for let in self.lets if isinstance(let.value, ModelCall)),
            *(condition.other for condition in self.conditions if condition.other),
            *(rule.code.word for rule in self.rules if rule.code),
        ]

    @property
    def is_policy(self) -> bool:
        return bool(self.lets or self.beyond_rule_lists)
