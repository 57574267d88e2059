"""Writes columns as CSV that a spreadsheet can open safely."""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from whyso.tables.table import Cells, concatenated

_FORMULA_START = r"^\s*[=+\-@]"
# A number or a lone sign computes nothing, so it is left as it is.
_HARMLESS = r"^\s*[+-]([\d.,\pZ']*\d([eE][+-]?\d+)?%?)?\s*$"
# Where the list separator is a semicolon or a tab, a spreadsheet would split there.
_NEEDS_QUOTES = '[",;\t\r\n]'
_SUSPECT = f"{_NEEDS_QUOTES}|[=+@-]"


def write_header(names: Iterable[str], file: BinaryIO) -> None:
    write_rows([pa.array([name]) for name in names], file)


def write_rows(columns: Sequence[Any], file: BinaryIO) -> None:
    """A column may be a dictionary array."""
    *others, last = columns
    fields = (column if _is_plain(column) else _fields(column) for column in others)
    lines = pc.binary_join_element_wise(*fields, _fields(last, "\n"), ",")
    _, offsets, characters = lines.buffers()
    file.write(characters[: memoryview(offsets).cast("i")[len(lines)]])


def _is_plain(column: Any) -> bool:
    is_text = pa.types.is_string(column.type) and not column.null_count
    return is_text and not _where(concatenated(column), _SUSPECT)[0].as_py()


def _fields(column: Any, ending: str = "") -> Any:
    # Most columns repeat a few values, so each is looked at once.
    if not pa.types.is_dictionary(column.type):
        values = column if pa.types.is_float64(column.type) else Cells.of_array(column).text
        column = values.dictionary_encode()
    text = Cells.of_array(column.dictionary).text
    formula = pc.and_not(_where(text, _FORMULA_START), _where(text, _HARMLESS))
    text = pc.if_else(formula, _joined("'", text), text)
    quoted = _joined('"', pc.replace_substring(text, '"', '""'), '"')
    text = pc.if_else(_where(text, _NEEDS_QUOTES), quoted, text)
    return _joined(text, ending).take(column.indices).fill_null(ending)


def _where(text: Any, pattern: str) -> Any:
    return pc.match_substring_regex(text, pattern)


def _joined(*parts: Any) -> Any:
    return pc.binary_join_element_wise(*parts, "")
