"""Derived features in SQL, as the first stages of a query."""

import sys
from typing import NamedTuple

from whyso.export.sql_conditions import value_of
from whyso.export.sql_syntax import Dialect, DuckDB, MySQL, PostgreSQL, Stage, chain
from whyso.schema import Feature, Schema
from whyso.schema.dates import DAY
from whyso.schema.expressions import Call, Expression, Name, Number
from whyso.schema.expressions.syntax import DATE_FUNCTIONS, NEGATE


class _DateFunctions(NamedTuple):
    """Each is a template for one date. `seconds` counts whole ones since 1970."""

    seconds: str
    year: str
    month: str
    weekday: str
    hour: str
    note: str


def _strftime(code: str) -> str:
    return f"CAST(strftime('%{code}', {{}}) AS REAL)"


def _extract(part: str) -> str:
    return f"FLOOR(CAST(EXTRACT({part} FROM CAST({{}} AS TIMESTAMPTZ)) AS FLOAT8))"


_STANDARD = _DateFunctions(
    _extract("EPOCH"),
    _extract("YEAR"),
    _extract("MONTH"),
    _extract("ISODOW"),
    _extract("HOUR"),
    note="whyso counts times in UTC, so the session's time zone must be UTC.",
)
_DATE_FUNCTIONS = {
    Dialect: _DateFunctions(
        _strftime("s"),
        _strftime("Y"),
        _strftime("m"),
        f"(({_strftime('w')} + 6) % 7 + 1)",
        _strftime("H"),
        note="Dates are ISO 8601 text. Their functions are SQLite's; for DuckDB, use --dialect duckdb.",
    ),
    DuckDB: _STANDARD,
    PostgreSQL: _STANDARD,
    MySQL: _DateFunctions(
        "TIMESTAMPDIFF(SECOND, '1970-01-01', {})",
        "YEAR({})",
        "MONTH({})",
        "(WEEKDAY({}) + 1)",
        "HOUR({})",
        note="Times are in UTC, without an offset.",
    ),
}


def derived_notes(sql: Dialect, schema: Schema) -> list[str]:
    has_dates = any(schema.features[position].is_date for position in schema.sources_of(schema.formulas))
    return [_DATE_FUNCTIONS[type(sql)].note] * has_dates


def derived_stages(sql: Dialect, schema: Schema, prefix: str) -> list[Stage]:
    """Each feature that has an expression becomes a column of its own name."""
    writer = _Writer(sql, schema, prefix)
    for position, formula in schema.formulas.items():
        writer.add(schema.features[position].name, formula.expression)
    return writer.stages


class _Writer:
    """An operand that SQL must name twice gets a column, or the text would double at each level."""

    def __init__(self, sql: Dialect, schema: Schema, prefix: str) -> None:
        self._sql, self._schema, self._prefix = sql, schema, prefix
        self.stages: list[Stage] = []
        self._parts = 0

    def add(self, name: str, expression: Expression) -> None:
        value = self._text(expression)
        finite = f"CASE WHEN ABS({value}) <= {self._sql.double(sys.float_info.max)} THEN {value} END"
        # A stage can read only those before it.
        if not self.stages or any(self._sql.column(own) in value for own in self.stages[-1]):
            self.stages.append({})
        self.stages[-1][name] = finite

    def _operand(self, node: Expression) -> str:
        """Short, and finite or NULL."""
        if not isinstance(node, Call):
            return self._text(node)
        self._parts += 1
        self.add(name := f"{self._prefix}derived_part_{self._parts}", node)
        return self._sql.column(name)

    def _text(self, node: Expression) -> str:
        if isinstance(node, Number):
            return self._sql.double(node.value)
        if isinstance(node, Name):
            # As a double, since whole numbers would divide without a remainder.
            return f"({value_of(self._sql, self._feature(node))} * {self._sql.double(1)})"
        function, arguments = node.function, node.arguments
        if function in DATE_FUNCTIONS:
            return self._of_dates(function, [self._feature(own) for own in arguments])
        if function in ("min", "max"):
            return _extreme("<=" if function == "min" else ">=", list(map(self._operand, arguments)))
        if function == "log":
            operand = self._operand(arguments[0])
            return f"LN(CASE WHEN {operand} > 0 THEN {operand} END)"
        first = self._text(arguments[0])
        if function in ("abs", NEGATE):
            return f"ABS({first})" if function == "abs" else f"(- {first})"
        if function == "/":
            return f"({first} / NULLIF({self._operand(arguments[1])}, 0))"
        return f"({first} {function} {self._text(arguments[1])})"

    def _feature(self, node: Expression) -> Feature:
        assert isinstance(node, Name)
        return self._schema.features[self._schema.positions[node.name]]

    def _of_dates(self, function: str, features: list[Feature]) -> str:
        sql, functions = self._sql, _DATE_FUNCTIONS[type(self._sql)]

        def applied(template: str, feature: Feature) -> str:
            date = value_of(sql, feature)
            value = f"({template.format(date)} * {sql.double(1)})"
            if sentinels := ", ".join(map(sql.double, feature.sentinels.dates)):
                return f"CASE WHEN {functions.seconds.format(date)} NOT IN ({sentinels}) THEN {value} END"
            return value

        if function != "days":
            return applied(getattr(functions, function), features[0])
        start, end = (applied(functions.seconds, feature) for feature in features)
        return f"(({end} - {start}) / {sql.double(DAY)})"


def _extreme(sign: str, operands: list[str]) -> str:
    """LEAST and GREATEST skip nulls in some databases, and SQLite has neither."""
    branches = []
    for own in operands:
        beats = chain("AND", [f"{own} {sign} {other}" for other in operands if other != own])
        branches.append(f"WHEN {beats or '1 = 1'} THEN {own}")
    return f"CASE {' '.join(branches)} END"
