"""The grammar of the rule language. What the names mean is left to the compiler.

file      = {sentinels | let} [VOTE [COUNTS tally] [THRESHOLD tally]] {rule | let} ELSE outcome
sentinels = MISSING name "{" value {"," value} "}"
let       = LET name "=" (expression | "probability(" model "," class ")" | "score(" model ")")
rule      = [id ":"] IF condition {AND condition} THEN outcome
outcome   = class [VOTES tally] [CODE code [text] | CODE FROM name]
tally     = "{" class ":" number {"," class ":" number} "}"
condition = name comparison (value | COLUMN name) | number comparison name comparison number
          | name [NOT] IN "{" value {"," value} "}" | name IS [NOT] MISSING

LET, COLUMN and CODE are keywords only before a name, where no other reading is possible. So a file may still
use those words, unquoted, for its columns, values, classes and ids.
"""

from collections.abc import Callable
from typing import TypeVar

from whyso.errors import InvalidInput, shown
from whyso.models.conditions import LOWER_BOUNDS, UPPER_BOUNDS, Operator
from whyso.rulelang.lets import let_value
from whyso.rulelang.lexer import END, TEXT, Token, tokens_of
from whyso.rulelang.syntax import ClassNumbers, CodeNode, ConditionNode, LetNode, RuleListNode, RuleNode
from whyso.text import KEYWORDS

_Item = TypeVar("_Item")

_COMPARISONS: dict[str, Operator] = {"=": "=", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_MIRRORED: dict[str, Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NO_BRACKETS = "rules have no round brackets; write a set as {a, b}, and quote a value that opens with one"


def parse(text: str) -> RuleListNode:
    return _Parser(text).rule_list()


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = list(tokens_of(text))
        self._position = 0
        self._voting = False

    def rule_list(self) -> RuleListNode:
        sentinels, lets = [], self._lets()
        while self._accept("missing"):
            sentinels.append((self._expect(TEXT, "a column's name"), self._braced(self._value)))
            lets += self._lets()
        self._voting = self._accept("vote")
        counts, threshold = self._setting("counts"), self._setting("threshold")
        rules = []
        lets += self._lets()
        while not self._accept("else"):
            rules.append(self._rule())
            lets += self._lets()
        rules.append(self._outcome(None, []))
        self._expect(END, "nothing after the ELSE rule")
        written = RuleListNode(rules, self._voting, counts, threshold, sentinels, lets)
        if self._voting and (uses := written.beyond_rule_lists):
            raise uses[0].error("rules that VOTE cannot read a model, or use COLUMN or CODE")
        return written

    def _lets(self) -> list[LetNode]:
        lets = []
        while self._peek().spells("let") and self._peek(1).kind != ":":
            self._take()
            name = self._expect(TEXT, "a name for the value")
            self._expect("=", "'='")
            lets.append(LetNode(name, let_value(self._rest_of_statement())))
        return lets

    def _rest_of_statement(self) -> list[Token]:
        start = self._position
        while not self._at_statement():
            self._take()
        if not (tokens := self._tokens[start : self._position]):
            raise self._unexpected("an expression")
        return tokens

    def _at_statement(self) -> bool:
        token, before = self._peek(), self._tokens[self._position - 1]
        if token.kind == END or self._peek(1).kind == ":":
            return True
        operand_due = token.line == before.line and before.source[-1] in "=+-*/(,"
        return token.source.lower() in ("if", "else", "let", "missing", "vote") and not operand_due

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
        return RuleNode(identifier, conditions, label, votes, self._code())

    def _code(self) -> CodeNode | None:
        if not self._peek().spells("code") or self._peek(1).kind == ":":
            return None
        self._take()
        if self._peek().spells("from"):
            self._take()
            return CodeNode(self._expect(TEXT, "the name of a model's value"), borrowed=True)
        code = self._expect(TEXT, "a code, or FROM")
        has_text = self._peek().kind == TEXT and not self._peek().spells("let") and self._peek(1).kind != ":"
        return CodeNode(code, self._take() if has_text else None)

    def _condition(self) -> list[ConditionNode]:
        if self._peek(1).kind in _MIRRORED and self._peek(3).kind in _MIRRORED:
            return self._interval()
        name = self._expect(TEXT, "a column's name")
        op = self._operator()
        if op.endswith("missing"):
            return [ConditionNode(name, op, [])]
        if op not in _COMPARISONS:
            return [ConditionNode(name, op, self._braced(self._value))]
        value = self._value()
        if value.spells("column") and self._peek().kind == TEXT:
            return [ConditionNode(name, op, [], self._take())]
        return [ConditionNode(name, op, [value])]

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
        if token.kind == "(":
            return token.error(_NO_BRACKETS)
        found = "the end of the file" if token.kind == END else shown(token.text)
        return token.error(f"expected {wanted}, but found {found}{advice}")

    def _advice(self, wanted_kind: str) -> str:
        token, before = self._peek(), self._tokens[max(self._position - 1, 0)]
        if token.kind in KEYWORDS and wanted_kind == TEXT:
            return "; a keyword needs double quotes to be a name or value"
        if token.text.lower() == "or":
            return "; for OR, write two rules or use 'in {a, b}'"
        if wanted_kind == "in" and token.source[:1] in ("+", "-", "*", "/"):
            return "; compute a value before the rules, as in LET lti = amount / income"
        if token.kind == before.kind == TEXT and token.line == before.line and self._position:
            return "; a name or value with spaces needs double quotes"
        return ""
