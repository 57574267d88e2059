"""Writes columns as CSV that a spreadsheet can open safely."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from whyso.tables.table import Cells

_FORMULA_START = r"^\s*[=+\-@]"
# A number or a lone sign computes nothing, so it is left as it is.
_HARMLESS = r"^\s*[+-]([\d.,\pZ']*\d([eE][+-]?\d+)?%?)?\s*$"
# Where the list separator is a semicolon or a tab, a spreadsheet would split there.
_NEEDS_QUOTES = '[",;\t\r\n]'


def write_header(names: Iterable[str], file: BinaryIO) -> None:
    write_rows([pa.array([name]) for name in names], file)


def write_rows(columns: Iterable[Any], file: BinaryIO) -> None:
    *fields, last = map(_fields, columns)
    lines = pc.binary_join_element_wise(*fields, _joined(last, "\n"), ",")
    file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer())


def _fields(column: Any) -> Any:
    # Most columns repeat a few values, so each is looked at once.
    values = column if pa.types.is_float64(column.type) else Cells.of_array(column).text
    encoded = values.dictionary_encode()
    text = Cells.of_array(encoded.dictionary).text
    formula = pc.and_not(_where(text, _FORMULA_START), _where(text, _HARMLESS))
    text = pc.if_else(formula, _joined("'", text), text)
    quoted = _joined('"', pc.replace_substring(text, '"', '""'), '"')
    text = pc.if_else(_where(text, _NEEDS_QUOTES), quoted, text)
    return text.take(encoded.indices).fill_null("")


def _where(text: Any, pattern: str) -> Any:
    return pc.match_substring_regex(text, pattern)


def _joined(*parts: Any) -> Any:
    return pc.binary_join_element_wise(*parts, "")
