"""The grammar of the rule language. What the names mean is left to the compiler.

file      = {sentinels} [VOTE [COUNTS tally] [THRESHOLD tally]] {rule} ELSE outcome
sentinels = MISSING name "{" value {"," value} "}"
rule      = [id ":"] IF condition {AND condition} THEN outcome
outcome   = class [VOTES tally]
tally     = "{" class ":" number {"," class ":" number} "}"
condition = name comparison value | number comparison name comparison number
          | name [NOT] IN "{" value {"," value} "}" | name IS [NOT] MISSING
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias, TypeVar

from whyso.errors import InvalidInput, shown
from whyso.models.conditions import LOWER_BOUNDS, UPPER_BOUNDS, Operator
from whyso.rulelang.lexer import END, TEXT, Token, tokens_of
from whyso.text import KEYWORDS

_Item = TypeVar("_Item")
ClassNumbers: TypeAlias = list[tuple[Token, float]]

_COMPARISONS: dict[str, Operator] = {"=": "=", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_MIRRORED: dict[str, Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class ConditionNode(NamedTuple):
    name: Token
    op: Operator
    values: list[Token]


class RuleNode(NamedTuple):
    id: Token | None
    conditions: list[ConditionNode]
    label: Token
    votes: ClassNumbers


class RuleListNode(NamedTuple):
    """The last rule is the default."""

    rules: list[RuleNode]
    voting: bool
    counts: ClassNumbers
    threshold: ClassNumbers
    sentinels: list[tuple[Token, list[Token]]]


def parse(text: str) -> RuleListNode:
    return _Parser(text).rule_list()


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = list(tokens_of(text))
        self._position = 0
        self._voting = False

    def rule_list(self) -> RuleListNode:
        sentinels = []
        while self._accept("missing"):
            sentinels.append((self._expect(TEXT, "a column's name"), self._braced(self._value)))
        self._voting = self._accept("vote")
        counts, threshold = self._setting("counts"), self._setting("threshold")
        rules = []
        while not self._accept("else"):
            rules.append(self._rule())
        rules.append(self._outcome(None, []))
        self._expect(END, "nothing after the ELSE rule")
        return RuleListNode(rules, self._voting, counts, threshold, sentinels)

    def _setting(self, name: str) -> ClassNumbers:
        if self._voting and self._peek().text.lower() == name and self._peek(1).kind == "{":
            self._take()
            return self._braced(self._class_and_number)
        return []

    def _rule(self) -> RuleNode:
        identifier = None
        if self._peek().kind == END:
            raise self._peek().error("the rules must end with a default, such as ELSE other")
        if self._peek().kind == TEXT and self._peek(1).kind == ":":
            identifier, _ = self._take(), self._take()
        self._expect("if", "IF" if identifier else "IF or ELSE")
        conditions = self._condition()
        while self._accept("and"):
            conditions += self._condition()
        self._expect("then", "AND or THEN")
        return self._outcome(identifier, conditions)

    def _outcome(self, identifier: Token | None, conditions: list[ConditionNode]) -> RuleNode:
        label = self._expect(TEXT, "a class")
        if self._peek().kind == "votes" and not self._voting:
            raise self._peek().error("VOTES needs the line VOTE before the first rule")
        votes = self._braced(self._class_and_number) if self._accept("votes") else []
        return RuleNode(identifier, conditions, label, votes)

    def _condition(self) -> list[ConditionNode]:
        if self._peek(1).kind in _MIRRORED and self._peek(3).kind in _MIRRORED:
            return self._interval()
        name = self._expect(TEXT, "a column's name")
        op = self._operator()
        if op.endswith("missing"):
            return [ConditionNode(name, op, [])]
        values = [self._value()] if op in _COMPARISONS else self._braced(self._value)
        return [ConditionNode(name, op, values)]

    def _interval(self) -> list[ConditionNode]:
        start, first = self._value(), self._take()
        name, second = self._expect(TEXT, "a column's name"), self._take()
        if not any(first.kind in side and second.kind in side for side in (LOWER_BOUNDS, UPPER_BOUNDS)):
            raise second.error("the signs of an interval must point the same way, as in 30 < age <= 45")
        return [
            ConditionNode(name, _MIRRORED[first.kind], [start]),
            ConditionNode(name, _COMPARISONS[second.kind], [self._value()]),
        ]

    def _operator(self) -> Operator:
        if self._peek().kind in _COMPARISONS:
            return _COMPARISONS[self._take().kind]
        if self._accept("is"):
            negated = self._accept("not")
            self._expect("missing", "'is missing' or 'is not missing'")
            return "is not missing" if negated else "is missing"
        negated = self._accept("not")
        self._expect("in", "one of =, !=, <, <=, >, >=, in, not in, is missing, is not missing")
        return "not in" if negated else "in"

    def _value(self) -> Token:
        return self._expect(TEXT, "a value")

    def _class_and_number(self) -> tuple[Token, float]:
        label = self._expect(TEXT, "a class")
        self._expect(":", "':' and a number")
        number = self._peek().number
        if number is None or not 0 <= number <= 1e100:
            raise self._unexpected("a number from 0 to 1e100")
        self._take()
        return label, number

    def _braced(self, read: Callable[[], _Item]) -> list[_Item]:
        self._expect("{", "'{'")
        items = [read()]
        while self._accept(","):
            items.append(read())
        self._expect("}", "',' or '}'")
        return items

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._position + ahead, len(self._tokens) - 1)]

    def _take(self) -> Token:
        token = self._peek()
        self._position += 1
        return token

    def _accept(self, kind: str) -> bool:
        found = self._peek().kind == kind
        self._position += found
        return found

    def _expect(self, kind: str, wanted: str) -> Token:
        if self._peek().kind != kind:
            raise self._unexpected(wanted, self._advice(kind))
        return self._take()

    def _unexpected(self, wanted: str, advice: str = "") -> InvalidInput:
        token = self._peek()
        found = "the end of the file" if token.kind == END else shown(token.text)
        return token.error(f"expected {wanted}, but found {found}{advice}")

    def _advice(self, wanted_kind: str) -> str:
        token, before = self._peek(), self._tokens[max(self._position - 1, 0)]
        if token.kind in KEYWORDS and wanted_kind == TEXT:
            return "; a keyword needs double quotes to be a name or value"
        if token.text.lower() == "or":
            return "; for OR, write two rules or use 'in {a, b}'"
        if token.kind == before.kind == TEXT and token.line == before.line and self._position:
            return "; a name or value with spaces needs double quotes"
        return ""
