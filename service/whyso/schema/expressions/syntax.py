"""An expression as a tree. Its `str` is the canonical text, which parses to the same tree."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from whyso.schema.numbers import number_text
from whyso.text import KEYWORDS

BARE_NAME = re.compile(r"[^\W\d][\w.]*")

NEGATE = "negate"
PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, NEGATE: 3}
# Their arguments are date columns; all other operands are numbers.
DATE_FUNCTIONS = ("days", "year", "month", "weekday", "hour")
FUNCTIONS = ("abs", "min", "max", "log", *DATE_FUNCTIONS)

OperandKind: TypeAlias = Literal["numeric", "date"]


@dataclass(frozen=True)
class Number:
    """Finite, and not negative: a sign is an operation."""

    value: float

    def __str__(self) -> str:
        return number_text(self.value)


@dataclass(frozen=True)
class Name:
    """A column, and the kind that its place in the expression asks of it."""

    name: str
    kind: OperandKind = "numeric"

    def __str__(self) -> str:
        return name_text(self.name)


@dataclass(frozen=True)
class Call:
    """`function` is a key of `PRECEDENCE` or one of `FUNCTIONS`."""

    function: str
    arguments: tuple["Expression", ...]

    def __str__(self) -> str:
        if self.function not in PRECEDENCE:
            return f"{self.function}({', '.join(map(str, self.arguments))})"
        rank = PRECEDENCE[self.function]
        if self.function == NEGATE:
            return f"-{_operand_text(self.arguments[0], rank)}"
        # Floating point is not associative, so a + (b + c) keeps its brackets.
        left, right = self.arguments
        return f"{_operand_text(left, rank)} {self.function} {_operand_text(right, rank + 1)}"


Expression: TypeAlias = Number | Name | Call


def name_text(name: str) -> str:
    """A column's name as an expression spells it, in a rule file too."""
    if not name.isprintable():
        return json.dumps(name).replace("\x7f", "\\u007f")
    bare = BARE_NAME.fullmatch(name) and name.lower() not in KEYWORDS
    return name if bare else json.dumps(name, ensure_ascii=False)


def nodes(expression: Expression) -> Iterator[Expression]:
    """The expression and all its parts, in the order of the text."""
    waiting = [expression]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Call):
            waiting += reversed(node.arguments)


def columns_read(expression: Expression) -> dict[str, OperandKind]:
    """Each column, with the kind that it must have."""
    return {node.name: node.kind for node in nodes(expression) if isinstance(node, Name)}


def renamed(expression: Expression, names: Mapping[str, str]) -> Expression:
    if isinstance(expression, Name):
        return Name(names.get(expression.name, expression.name), expression.kind)
    if isinstance(expression, Call):
        return Call(expression.function, tuple([renamed(own, names) for own in expression.arguments]))
    return expression


def _operand_text(operand: Expression, least_rank: int) -> str:
    looser = isinstance(operand, Call) and PRECEDENCE.get(operand.function, least_rank) < least_rank
    return f"({operand})" if looser else str(operand)
