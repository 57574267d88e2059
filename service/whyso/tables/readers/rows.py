"""The rows of a CSV file or a sheet, before it is known which of them are records."""

import re
from typing import Any, TypeAlias

from whyso.tables.names import clean_text
from whyso.tables.table import text_of

# A row's line number, and its cells.
Row: TypeAlias = tuple[int, list[Any]]

LINE_BREAK = re.compile(r"\r\n?|\n")
_NUMBER = re.compile(r"[-+\u2212($€£¥\s]*[.,]?\d[\d.,'\u2019\s]*(e[+-]?\d+)?[)%$€£¥\s]*", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")


def is_blank(cells: list[Any]) -> bool:
    return not any(str(cell).strip() for cell in cells)


def texts_of(cells: list[Any]) -> list[str]:
    return [clean_text(text_of(cell)) for cell in cells]


def used_width(cells: list[Any]) -> int:
    """The number of cells, without the blank ones at the end."""
    width = len(cells)
    while width and not clean_text(text_of(cells[width - 1])):
        width -= 1
    return width


def fits(cells: list[Any], width: int) -> bool:
    return used_width(cells) <= width <= len(cells)


def last_line(line: int, cells: list[Any]) -> int:
    """Where a row of a CSV file ends, since a quoted cell may hold line breaks."""
    return line + len(LINE_BREAK.findall(",".join(map(str, cells))))


def looks_numeric(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def has_word(text: str) -> bool:
    return bool(_LETTER.search(text)) and not looks_numeric(text)
