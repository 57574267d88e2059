"""Writes rows as an .xlsx workbook, in which text is always text and never a formula."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from whyso.errors import InvalidInput, TooLarge, shown
from whyso.tables.bulk.binding import Binding
from whyso.tables.table import Chunk

MAX_ROWS = 1_048_576
_MAX_CHARACTERS = 32_767
# Excel shows 15 digits, and would change the rest of a longer number.
_LARGEST_EXACT = 1e15
_OTHER_FORMATS = "write .csv or .parquet instead"
# The format spells these as _x000D_, and so must escape that spelling too.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Sheet:
    def __init__(self, sheet: Any) -> None:
        self._sheet, self._rows = sheet, 0

    def write_rows(self, columns: Sequence[Any]) -> None:
        """A column is an Arrow array, or a list of numbers and texts."""
        self._rows += len(columns[0])
        if self._rows > MAX_ROWS:
            raise TooLarge(f"A sheet holds {MAX_ROWS - 1:,} rows below its header; {_OTHER_FORMATS}.")
        for row in zip(*(c if isinstance(c, list) else c.to_pylist() for c in columns), strict=True):
            self._sheet.append([self._text(value) if isinstance(value, str) else value for value in row])

    def _text(self, text: str) -> Any:
        escaped = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        if len(escaped) > _MAX_CHARACTERS:
            raise TooLarge(
                f"A cell of a workbook holds {_MAX_CHARACTERS:,} characters, and {shown(text)} has more; "
                f"{_OTHER_FORMATS}."
            )
        if not text.startswith(("=", "#")):
            return escaped or None
        # The library would take it for a formula or an error.
        cell = WriteOnlyCell(self._sheet, escaped)
        cell.data_type = "s"
        # Nor does it become one when someone edits the cell.
        cell.quotePrefix = True
        return cell


@contextmanager
def new_sheet(names: Iterable[str], file: BinaryIO) -> Iterator[Sheet]:
    workbook = Workbook(write_only=True)
    worksheet = workbook.create_sheet("Answers")
    worksheet.freeze_panes = "A2"
    sheet = Sheet(worksheet)
    try:
        sheet.write_rows([[name] for name in names])
        yield sheet
    finally:
        worksheet.close()
    workbook.save(file)


def given_values(binding: Binding, chunk: Chunk, name: str) -> list[float | str]:
    """A column of the table: numbers where the file or the model says so, and otherwise its own text."""
    cells = chunk.columns[name]
    numbers = np.full(len(chunk), np.nan)
    numbers[cells.is_number] = (
        pc.if_else(pc.equal(cells.text, ""), "nan", cells.text).filter(cells.is_number).cast(pa.float64())
    )
    if name in binding.numeric_inputs:
        plain = binding.numbers.numerals(chunk, name)[0] & ~cells.is_number
        # A column that the model does not read may hold anything.
        with suppress(InvalidInput):
            numbers[plain] = binding.numbers.parse(chunk, name)[plain]
    pairs = zip(numbers.tolist(), cells.text.to_pylist(), strict=True)
    return [number if abs(number) < _LARGEST_EXACT else text for number, text in pairs]
