"""ARFF, as Weka reads it: commas and white space both separate values, and % starts a comment."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from typing import BinaryIO, NamedTuple

import numpy as np

from whyso.errors import InvalidInput, shown
from whyso.tables.limits import check_columns
from whyso.tables.names import Names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.text import encoding_of, lines_of
from whyso.tables.table import Chunk, Table, rows_per_chunk

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_DECLARATION = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)(.*)", re.IGNORECASE)
# A word may end in a percent sign, as in {5%,10%}. The last choice is a quote that is never closed.
_TOKEN = re.compile(rf"""{_QUOTED}|[^\s,{{}}%'"]+(?:%(?=[,}}]|$))?|%.*|[^\s,]""")
# Other writers than Weka leave a missing value out, as in 1,,a.
_EMPTY_VALUE = re.compile(rf"({_QUOTED})|^(?=,)|(?<=,)\s*(?=,|$)")
_ESCAPE = re.compile(r"\\([0-7]{1,3}|u[0-9a-fA-F]{4}|.)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_NUMERIC, _TEXT = ("numeric", "real", "integer"), ("string", "date")


class _Attribute(NamedTuple):
    """`omitted` is the value where a sparse row has none."""

    name: str
    omitted: float | str | None
    categories: frozenset[str] | None = None

    def value(self, token: str) -> float | str | None:
        if token == "?":
            return None
        text = _unquoted(token)
        if self.categories is not None and text not in self.categories:
            raise _Undeclared
        return float(text) if isinstance(self.omitted, float) else text


class _Undeclared(ValueError):
    pass


def read(file: BinaryIO, _wanted: Collection[str], reading: ReadOptions) -> Table:
    numbered = enumerate(map(str.strip, lines_of(file, encoding_of(file, reading))), start=1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes = _attributes(lines)
    names = Names(attribute.name for attribute in attributes)
    categorical = frozenset(name for name, own in zip(names, attributes, strict=True) if own.categories)
    return Table(names, _chunks(lines, attributes, names), categorical=categorical)


def _attributes(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if not line.lower().startswith("@relation"):
            try:
                attributes.append(_attribute(line))
            except ValueError:
                raise InvalidInput(f"Line {number} is not valid ARFF: {shown(line)}.") from None
            check_columns(len(attributes))
    raise InvalidInput("The file is not valid ARFF: it has no line @data.")


def _attribute(line: str) -> _Attribute:
    if declared := _DECLARATION.fullmatch(line):
        name = _unquoted(declared[1])
        match _tokens(declared[2]):
            case ["{", *tokens, "}"]:
                values = list(map(_unquoted, tokens))
                return _Attribute(name, values[0] if values else None, frozenset(values))
            case [kind, *_] if kind.lower() in (*_NUMERIC, *_TEXT):
                return _Attribute(name, 0.0 if kind.lower() in _NUMERIC else None)
    raise ValueError(line)


def _chunks(lines: Iterator[tuple[int, str]], attributes: list[_Attribute], names: Names) -> Iterator[Chunk]:
    while batch := list(islice(lines, rows_per_chunk(len(names)))):
        rows, weights = zip(*(_row(number, line, attributes) for number, line in batch), strict=True)
        chunk = Chunk.of_rows(names, rows, [number for number, _ in batch], "line")
        yield replace(chunk, weights=np.array(weights))


def _row(number: int, line: str, attributes: list[_Attribute]) -> tuple[list[object], float]:
    """Returns the values and the weight."""
    try:
        tokens, weight = _weighted(_tokens(line))
        if tokens[:1] == ["{"] and tokens[-1] == "}":
            return _sparse(tokens[1:-1], attributes), weight
        if len(tokens) < len(attributes):
            tokens, _ = _weighted(_tokens(_EMPTY_VALUE.sub(lambda found: found[1] or "?", line)))
        return [own.value(token) for own, token in zip(attributes, tokens, strict=True)], weight
    except ValueError as error:
        problem = "has a category that is not declared" if type(error) is _Undeclared else "is not valid ARFF"
        raise InvalidInput(f"Line {number} {problem}: {shown(line)}.") from None


def _weighted(tokens: list[str]) -> tuple[list[str], float]:
    match tokens:
        case [_, *_, "{", weight, "}"]:
            return tokens[:-3], float(weight)
    return tokens, 1.0


def _sparse(tokens: list[str], attributes: list[_Attribute]) -> list[object]:
    row: list[object] = [attribute.omitted for attribute in attributes]
    for position, token in zip(map(int, tokens[::2]), tokens[1::2], strict=True):
        if not 0 <= position < len(row):
            raise ValueError(position)
        row[position] = attributes[position].value(token)
    return row


def _tokens(text: str) -> list[str]:
    tokens = _TOKEN.findall(text)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    if token in ("'", '"', "{", "}"):
        raise ValueError(token)
    return _ESCAPE.sub(_unescaped, token[1:-1]) if token[0] == token[-1] and token[0] in "'\"" else token


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)).encode(errors="replace").decode() if code[1:] else _CONTROLS.get(code, code)
