"""Codes that an .xlsx workbook stores as numbers and shows with leading zeros, such as 02134."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import BinaryIO

from whyso.errors import InvalidInput

_STYLES = "xl/styles.xml"
# Zeros, perhaps in groups: 00000, or 000\-00\-0000.
_PADDED = r"0(?:0|\\?[- ]0)+"


def padded_cells(file: BinaryIO, sheet: str) -> Iterator[tuple[int, int, str]]:
    """Yields the row and the column, both from 0, and the text shown."""
    if not _has_padded_format(file):
        return
    # Calamine does not report formats. This reader does, but is many times slower.
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            cells = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet]
            cells.reset_dimensions()
            padded = [
                (cell.row - 1, cell.column - 1, _shown(int(cell.value), cell.number_format))
                for row in cells.iter_rows()
                for cell in row
                if _is_whole(cell.value) and re.fullmatch(_PADDED, cell.number_format)
            ]
    except (ValueError, TypeError, LookupError, SyntaxError) as error:
        raise InvalidInput(f"The workbook's number formats cannot be read ({error}).") from None
    yield from padded


def _has_padded_format(file: BinaryIO) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        styles = archive.read(_STYLES) if _STYLES in archive.namelist() else b""
    return bool(re.search(f'formatCode="{_PADDED}"'.encode(), styles))


def _is_whole(value: object) -> bool:
    return (type(value) is int and value >= 0) or (type(value) is float and value >= 0 and value.is_integer())


def _shown(number: int, pattern: str) -> str:
    digits = list(str(number).zfill(pattern.count("0")))
    backwards = [digits.pop() if mark == "0" else mark for mark in reversed(pattern.replace("\\", ""))]
    return "".join([*digits, *reversed(backwards)])
