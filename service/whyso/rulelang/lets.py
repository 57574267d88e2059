"""The right side of a LET: a model's answer, or an expression, which has a parser of its own."""

import re
from collections.abc import Sequence
from itertools import pairwise

from whyso.rulelang.lexer import Token, tokens_of
from whyso.rulelang.syntax import ModelCall
from whyso.schema.expressions import Expression, ExpressionError, parse_expression

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_MODEL_CALL = re.compile(
    rf"""(?i: (?P<probability> probability ) | score ) \ ? \( \ ? (?P<model> [^\s,()"]+ ) \ ?
        (?(probability) , \ ? (?P<label> {_QUOTED} | [^\s,("][^\s,"]* ) \ ? ) \)""",
    re.VERBOSE,
)
_ANY_MODEL_CALL = re.compile(r"\b(probability|score) ?\(", re.IGNORECASE)


def let_value(tokens: Sequence[Token]) -> Expression | ModelCall:
    source = _Source(tokens)
    if call := _MODEL_CALL.fullmatch(source.text):
        model, label = source.at(call.start("model"), call["model"]), call["label"]
        if label is None:
            return ModelCall(model, None)
        text = next(tokens_of(label)).text if label.startswith('"') else label
        return ModelCall(model, source.at(call.start("label"), text))
    if _ANY_MODEL_CALL.search(re.sub(_QUOTED, "", source.text)):
        raise tokens[0].error(
            "a model's answer needs a LET of its own, as in LET risk = probability(credit@3, bad) "
            "or LET points = score(credit@3)"
        )
    try:
        return parse_expression(source.text)
    except ExpressionError as error:
        raise source.at(error.position).error(error.problem) from None


class _Source:
    """Tokens as they were written, with one space for each gap, line break or comment."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens
        self._pieces = [
            before.source
            + " " * ((token.line, token.column) != (before.line, before.column + len(before.source)))
            for before, token in pairwise([*tokens, tokens[-1]])
        ]
        self.text = "".join(self._pieces).rstrip()

    def at(self, position: int, text: str = "") -> Token:
        """A token that stands where this character does in the file."""
        for token, piece in zip(self._tokens, self._pieces, strict=True):
            if position < len(piece):
                return token._replace(text=text, column=token.column + position)
            position -= len(piece)
        return self._tokens[-1]
