"""The tokens of the rule language, each with its position in the text."""

import json
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from whyso.errors import InvalidInput, shown
from whyso.text import BARE_WORD, KEYWORDS

TEXT, END = "text", "end"

_PIECE = re.compile(
    rf"""
      (?P<newline> \r\n | [\r\n] )
    | (?P<blank> [^\S\r\n]+ | \#[^\r\n]* )
    | (?P<quoted> "(?: [^"\\\r\n] | \\[^\r\n] )*+" )
    | (?P<symbol> [<>!]= | [<>={{}},:(] )
    | (?P<bare> {BARE_WORD.pattern} )
    | (?P<stray> . )
    """,
    re.VERBOSE,
)
_STRAY_ADVICE = {
    '"': "this quote is never closed",
    "!": "'!' stands only in '!='",
}
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class Token(NamedTuple):
    """`kind` is TEXT for a name or value, END, or else the symbol itself or the keyword in lower case.

    `source` is the token as it was written, with any quotes.
    """

    kind: str
    text: str
    line: int
    column: int
    source: str = ""

    def remark(self, text: str) -> str:
        return f"Line {self.line}, column {self.column}: {text}."

    def error(self, problem: str) -> InvalidInput:
        return InvalidInput(self.remark(problem))

    def spells(self, word: str) -> bool:
        """For the words that are keywords only in some places. Quotes make them plain text."""
        return self.source.lower() == word

    @property
    def number(self) -> float | None:
        if _NUMBER.fullmatch(self.text) and math.isfinite(number := float(self.text)):
            return number
        return None


def tokens_of(text: str) -> Iterator[Token]:
    line, line_start, last = 1, 0, Token(END, "", 1, 1)
    for piece in _PIECE.finditer(text):
        if (group := piece.lastgroup) == "newline":
            line, line_start = line + 1, piece.end()
        elif group != "blank":
            yield (last := _read(group, piece.group(), line, piece.start() - line_start + 1))
    yield Token(END, "", last.line, last.column + len(last.source))


def _read(group: str | None, text: str, line: int, column: int) -> Token:
    lowered = text.lower()
    written = Token(lowered if group == "symbol" or lowered in KEYWORDS else TEXT, text, line, column, text)
    if group == "quoted":
        return written._replace(text=_unquoted(written))
    if group == "stray":
        raise written.error(_STRAY_ADVICE.get(text, f'use straight double quotes (") in place of {text}'))
    if not text.isprintable():
        raise written.error(f"{shown(text)} holds an invisible character")
    return written


def _unquoted(written: Token) -> str:
    try:
        text: str = json.loads(written.text, strict=False)
        # Half a surrogate pair is valid JSON, but no file could store it.
        text.encode()
    except ValueError:
        raise written.error(r"this text has a bad escape; write a backslash as \\") from None
    return text
