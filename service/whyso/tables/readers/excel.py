"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Iterator
from itertools import product
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from whyso.errors import InvalidInput, listed, shown
from whyso.schema import Vocabulary
from whyso.tables.names import count_names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.grid import Grid
from whyso.tables.readers.header import ROWS_SEARCHED
from whyso.tables.readers.padding import padded_cells
from whyso.tables.table import Chunk, Table, text_of


def read(file: BinaryIO, wanted: Collection[str], reading: ReadOptions) -> Table:
    try:
        sheet = _sheet(CalamineWorkbook.from_filelike(file), wanted, reading)
    except CalamineError as error:
        raise InvalidInput(f"The file cannot be read as a workbook ({error}); see --format.") from None
    cells, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for row, column, text in padded_cells(file, sheet.name):
        cells[row - top][column - left] = text
    rows = list(enumerate(cells, start=top + 1))[max((reading.header_line or 1) - top - 1, 0) :]
    advice = f" That is the sheet {shown(sheet.name)}; see --sheet and --header-line."
    grid = Grid(lambda: iter(rows), "row", wanted, reading, advice)
    for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges or ():
        if first_row >= max(grid.header.end, top) and first_column >= left:
            merged = cells[first_row - top : last_row - top + 1]
            _fill(merged, range(first_column - left, min(last_column - left + 1, sheet.width)))
    return grid.table(grid.chunks(Chunk.of_rows))


def _fill(rows: list[list[Any]], columns: range) -> None:
    """Gives a merged cell's value to all that it covers, unless it is a note that has its rows to itself."""
    if rows and columns and not (len(columns) > 1 and sum(cell != "" for cell in rows[0]) == 1):
        for row, column in product(rows, columns):
            row[column] = rows[0][columns[0]]


def _sheet(workbook: CalamineWorkbook, wanted: Collection[str], reading: ReadOptions) -> CalamineSheet:
    """Returns the requested sheet, or else the first visible one with the most wanted columns."""
    names = workbook.sheet_names
    if reading.sheet is not None:
        if (position := Vocabulary(names).find(reading.sheet)) is None:
            raise InvalidInput(f"There is no sheet {shown(reading.sheet)}; the workbook has {listed(names)}.")
        return workbook.get_sheet_by_index(position)
    visible = (
        workbook.get_sheet_by_name(entry.name)
        for entry in workbook.sheets_metadata
        if entry.visible == SheetVisibleEnum.Visible and entry.typ == SheetTypeEnum.WorkSheet
    )
    nonempty = (sheet for sheet in visible if sheet.height)
    sheet = max(nonempty, key=lambda sheet: count_names(_top_cells(sheet), wanted), default=None)
    if sheet is None:
        raise InvalidInput("The workbook is empty: no visible sheet has any rows.")
    if len(names) > 1:
        reading.notify(f"Reading the sheet {shown(sheet.name)} of {listed(names)} (see --sheet).")
    return sheet


def _top_cells(sheet: CalamineSheet) -> Iterator[str]:
    return (text_of(cell) for row in sheet.to_python(nrows=ROWS_SEARCHED) for cell in row)
