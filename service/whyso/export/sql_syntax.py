"""How each database spells names, texts, numbers and the steps of a query."""

import re
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

from whyso.errors import InvalidInput, shown
from whyso.export.outputs import refuse_characters
from whyso.schema import number_text

# New columns by name. Each stage of a query can read the columns of those before it.
Stage: TypeAlias = dict[str, str]
_Texts: TypeAlias = tuple[tuple[str, ...], tuple[str, ...]]

# Engines limit the depth of an expression, and each operator in a chain adds a level.
_LONGEST_CHAIN = 40
# PostgreSQL and MySQL raise an error where EXP leaves the range of a double.
_LARGEST_EXPONENT = 690
_SHORTENED_BYTES = 54


@dataclass(frozen=True)
class Dialect:
    """What SQLite and DuckDB both read. `own_columns` are the table's, which cannot be renamed.

    `aliases` names the columns that stand for features, where a policy's models must keep theirs apart.
    """

    own_columns: Collection[str] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)

    title = "SQL"
    # Categories that a boolean column may stand for, false and then true.
    truth_words: ClassVar[_Texts] = (("false",), ("true",))
    # What `as_text` makes of a stored boolean, false and then true.
    booleans: ClassVar[_Texts] = (("false", "0", "0.0"), ("true", "1", "1.0"))

    def identifier(self, name: str) -> str:
        """The name of a table, or of one of its own columns."""
        if not name:
            raise InvalidInput("SQL cannot hold an empty name.")
        return _quoted(name, '"')

    def can_hold(self, name: str) -> bool:
        return True

    def name_key(self, name: str) -> object:
        """Equal for names that the database takes for the same."""
        return name.encode().lower()

    def column_name(self, name: str) -> str:
        """An added column's name is cut to what the database can hold, and a checksum keeps it distinct."""
        if name in self.own_columns or self.can_hold(name):
            return name
        start = re.sub(r"[^\w ]", "_", name.strip()).encode()[:_SHORTENED_BYTES].decode(errors="ignore")
        return f"{start}_{zlib.crc32(name.encode()):08x}"

    def column(self, name: str) -> str:
        # Qualified, because SQLite reads a lone quoted name that it cannot find as text.
        return f"t.{self.identifier(self.column_name(self.aliases.get(name, name)))}"

    def text(self, value: str) -> str:
        return _quoted(value, "'")

    def double(self, number: float) -> str:
        """Without an exponent, DuckDB and MySQL would read a decimal, and SQLite a whole number."""
        digits = number_text(number)
        return digits if "e" in digits else f"{digits}e0"

    def null_text(self) -> str:
        return "CAST(NULL AS TEXT)"

    def as_text(self, value: str) -> str:
        """A value of any type, for comparing with texts character by character."""
        return f"CAST({value} AS TEXT)"

    def exact(self, value: str) -> str:
        """A text column, for comparing with texts character by character."""
        return value

    def exp(self, power: str) -> str:
        return f"EXP({power})"

    def step(self, name: str, select: str) -> str:
        # Unless it is materialized, a column is computed again wherever it is named.
        return f"{name} AS MATERIALIZED (\n{select}\n)"


class DuckDB(Dialect):
    """It differs from SQLite only in its date functions."""


class _Server(Dialect):
    """A column has a strict type and a collation, which may ignore case, accents or trailing spaces."""

    def exact(self, value: str) -> str:
        return self.as_text(value)

    def exp(self, power: str) -> str:
        return f"EXP(LEAST(GREATEST({power}, -{_LARGEST_EXPONENT}), {_LARGEST_EXPONENT}))"


class PostgreSQL(_Server):
    title = "PostgreSQL"
    truth_words = (("false", "f", "no", "n", "0", "0.0"), ("true", "t", "yes", "y", "1", "1.0"))

    def can_hold(self, name: str) -> bool:
        return len(name.encode()) <= 63

    def name_key(self, name: str) -> object:
        return name.encode()[:63].decode(errors="ignore")

    def text(self, value: str) -> str:
        # An E string means the same whatever standard_conforming_strings is.
        literal = super().text(value)
        return "E" + literal.replace("\\", "\\\\") if "\\" in value else literal

    def double(self, number: float) -> str:
        return f"{number_text(number)}::float8"

    def as_text(self, value: str) -> str:
        return f'CAST({value} AS TEXT) COLLATE "C"'


class MySQL(_Server):
    """MariaDB too."""

    title = "MySQL"
    booleans = (("false", "0", "\0"), ("true", "1", "\1"))  # The last is a BIT(1).

    def identifier(self, name: str) -> str:
        if not self.can_hold(name):
            raise InvalidInput(
                f"MySQL cannot hold the name {shown(name)}: a name has 1 to 64 characters, "
                "no emoji and no space at either end."
            )
        return _quoted(name, "`")

    def can_hold(self, name: str) -> bool:
        return 0 < len(name) <= 64 and name == name.strip() and max(name) <= "\uffff"

    def name_key(self, name: str) -> object:
        return name.lower()

    def text(self, value: str) -> str:
        # What a backslash means depends on sql_mode, and the mysql client drops some control characters.
        if "\\" in value or not value.isprintable():
            return f"_utf8mb4 X'{value.encode().hex()}'"
        return ("" if value.isascii() else "_utf8mb4") + super().text(value)

    def null_text(self) -> str:
        return "CAST(NULL AS CHAR)"

    def as_text(self, value: str) -> str:
        # The two databases share no collation that counts trailing spaces.
        return f"CAST(CONVERT({value} USING utf8mb4) AS BINARY)"

    def step(self, name: str, select: str) -> str:
        # There is no MATERIALIZED, but a step with a limit is never merged into the next.
        return f"{name} AS (\n{select}\nLIMIT {2**63 - 1}\n)"


DIALECTS: dict[str, type[Dialect]] = {
    "sqlite": Dialect,
    "duckdb": DuckDB,
    "postgresql": PostgreSQL,
    "postgres": PostgreSQL,
    "mysql": MySQL,
    "mariadb": MySQL,
}


def _quoted(content: str, mark: str) -> str:
    refuse_characters("\0", [content], "SQL")
    return mark + content.replace(mark, mark * 2) + mark


def chain(operator: str, terms: Sequence[str]) -> str:
    while len(terms) > _LONGEST_CHAIN:
        starts = range(0, len(terms), _LONGEST_CHAIN)
        terms = [f"({chain(operator, terms[start : start + _LONGEST_CHAIN])})" for start in starts]
    return f" {operator} ".join(terms)


def case(branches: Iterable[tuple[str, str]], otherwise: str, subject: str = "") -> str:
    lines = [f"    WHEN {when} THEN {then}" for when, then in branches]
    opening = f"CASE {subject}".rstrip()
    return "\n".join([opening, *lines, f"    ELSE {otherwise}", "  END"]) if lines else otherwise
