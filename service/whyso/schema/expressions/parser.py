"""Reads an expression's text, by recursive descent within stated limits."""

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from whyso.errors import InvalidInput, shown, suggestion
from whyso.schema.expressions.syntax import (
    BARE_NAME,
    DATE_FUNCTIONS,
    FUNCTIONS,
    NEGATE,
    Call,
    Expression,
    Name,
    Number,
    OperandKind,
)

MAX_LENGTH = 2000
MAX_OPERATIONS = 64
MAX_NESTING = 16

_END = "end"
_PIECE = re.compile(
    rf"""
      (?P<blank> \s+ )
    | (?P<number> (?: [0-9]+ \.? [0-9]* | \.[0-9]+ ) (?: [eE][+-]?[0-9]+ )? )
    | (?P<bare> {BARE_NAME.pattern} )
    | (?P<quoted> "(?: [^"\\] | \\. )*+" )
    | (?P<symbol> [-+*/(),] )
    | (?P<stray> . )
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTE_ADVICE = 'write a name with spaces or signs in double quotes, as in "net income"'


class ExpressionError(InvalidInput):
    """`position` counts characters from 0, so that a caller can place `problem` in a longer text."""

    def __init__(self, problem: str, position: int = 0) -> None:
        super().__init__(f"At character {position + 1}: {problem}.")
        self.problem, self.position = problem, position


class _Token(NamedTuple):
    """`kind` is a group of `_PIECE`, a symbol itself, or `_END`."""

    kind: str
    text: str
    position: int

    def error(self, problem: str) -> ExpressionError:
        return ExpressionError(problem, self.position)

    def unexpected(self, wanted: str) -> ExpressionError:
        found = "the expression ends" if self.kind == _END else f"found {shown(self.text)}"
        return self.error(f"expected {wanted}, but {found}")


def parse_expression(text: str) -> Expression:
    _check_length(text)
    expression = _Parser(text).whole()
    _check_length(str(expression))  # A model stores this text, and must be able to read it again.
    return expression


def _check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"an expression has at most {MAX_LENGTH:,} characters, spaces included")


def _tokens(text: str) -> Iterator[_Token]:
    for piece in _PIECE.finditer(text):
        token = _Token(piece.lastgroup or "", piece.group(), piece.start())
        if token.text == '"':
            raise token.error("this quote is never closed")
        if token.kind == "stray":
            raise token.error(f"{shown(token.text)} is not one of + - * /; {_QUOTE_ADVICE}")
        if token.kind != "blank":
            yield token._replace(kind=token.text) if token.kind == "symbol" else token
    yield _Token(_END, "", len(text.rstrip()))


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = _tokens(text)
        self._next = next(self._tokens)
        self._operations = self._nesting = 0
        self._kinds: dict[str, OperandKind] = {}

    def whole(self) -> Expression:
        expression = self._sum()
        self._expect(_END, "+, -, * or /")
        return expression

    def _take(self) -> _Token:
        token, self._next = self._next, next(self._tokens, self._next)
        return token

    def _expect(self, kind: str, wanted: str) -> None:
        if self._next.kind in ("bare", "number"):
            raise self._next.error(f"expected {wanted} before {shown(self._next.text)}; {_QUOTE_ADVICE}")
        if self._next.kind != kind:
            raise self._next.unexpected(wanted)
        self._take()

    def _count(self, operation: _Token) -> None:
        self._operations += 1
        if self._operations > MAX_OPERATIONS:
            raise operation.error(f"an expression has at most {MAX_OPERATIONS} operations")

    def _sum(self) -> Expression:
        return self._chain(("+", "-"), lambda: self._chain(("*", "/"), self._operand))

    def _chain(self, signs: tuple[str, str], operand: Callable[[], Expression]) -> Expression:
        expression = operand()
        while self._next.kind in signs:
            self._count(sign := self._take())
            expression = Call(sign.text, (expression, operand()))
        return expression

    def _operand(self) -> Expression:
        token = self._take()
        if token.kind in ("-", "+"):
            self._count(token)
            return Call(NEGATE, (self._operand(),)) if token.kind == "-" else self._operand()
        if token.kind == "number":
            if not math.isfinite(value := float(token.text)):
                raise token.error(f"the number {shown(token.text)} is too large")
            return Number(value)
        if token.kind == "(":
            return self._bracketed(token, self._sum, several=False)[0]
        if token.kind == "bare" and self._next.kind == "(":
            return self._call(token)
        if token.kind in ("bare", "quoted"):
            return self._name(token, "numeric")
        raise token.unexpected("a column, a number or '('")

    def _bracketed(self, opening: _Token, item: Callable[[], Expression], several: bool) -> list[Expression]:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise opening.error(f"brackets nest at most {MAX_NESTING} deep")
        items = [item()]
        while several and self._next.kind == ",":
            self._count(self._take())
            items.append(item())
        self._expect(")", "')'")
        self._nesting -= 1
        return items

    def _call(self, name: _Token) -> Call:
        if (function := name.text.lower()) not in FUNCTIONS:
            hint = suggestion(function, FUNCTIONS)
            raise name.error(f"{shown(name.text)} is not a function{hint}; there are {', '.join(FUNCTIONS)}")
        self._count(name)
        item = self._date if function in DATE_FUNCTIONS else self._sum
        arguments = self._bracketed(self._take(), item, several=True)
        if function in ("min", "max"):
            if len(arguments) < 2:
                raise name.error(f"{function} takes two numbers or more")
        elif len(arguments) != (2 if function == "days" else 1):
            wanted = "two dates, from and to" if function == "days" else "one argument"
            raise name.error(f"{function} takes {wanted}, not {len(arguments)}")
        return Call(function, tuple(arguments))

    def _date(self) -> Name:
        token = self._take()
        if token.kind not in ("bare", "quoted") or self._next.kind == "(":
            raise token.unexpected("a date column")
        return self._name(token, "date")

    def _name(self, token: _Token, kind: OperandKind) -> Name:
        name = token.text if token.kind == "bare" else _unquoted(token)
        if self._kinds.setdefault(name, kind) != kind:
            raise token.error(f"{shown(name)} is used both as a date and as a number")
        return Name(name, kind)


def _unquoted(token: _Token) -> str:
    try:
        name: str = json.loads(token.text, strict=False)
        name.encode()  # Half a surrogate pair is valid JSON, but no file could store it.
    except ValueError:
        raise token.error(r"this name has a bad escape; write a backslash as \\") from None
    return name
