"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Iterator
from typing import BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from whyso.errors import InvalidInput, listed, shown
from whyso.schema import Vocabulary
from whyso.tables.names import Names, count_names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.grid import ROWS_SEARCHED, Grid
from whyso.tables.table import Chunk, Table, text_of


def read(file: BinaryIO, wanted: Collection[str], reading: ReadOptions) -> Table:
    try:
        sheet = _sheet(CalamineWorkbook.from_filelike(file), wanted, reading)
    except CalamineError as error:
        raise InvalidInput(f"The file cannot be read as a workbook ({error}); see --format.") from None
    top = sheet.start[0] + 1 if sheet.start else 1
    rows = (
        (number, cells if any(str(cell).strip() for cell in cells) else [])
        for number, cells in enumerate(sheet.to_python(), start=top)
        if number >= (reading.header_line or 1)
    )
    grid = Grid(rows, "row", wanted, reading)
    names = Names(grid.header, f" That is the sheet {shown(sheet.name)}; see --sheet and --header-line.")
    return Table(names, grid.chunks(names, Chunk.of_rows))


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
