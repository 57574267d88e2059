"""Finds the table in a spreadsheet-like grid, skipping titles, empty rows and totals."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import dropwhile, islice, tee
from typing import Any, TypeAlias

from whyso.errors import InvalidInput, shown
from whyso.tables.names import Names, clean_text, count_names
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Chunk, rows_per_chunk, text_of
from whyso.text import counted

# A row's line number, and its cells; the list is empty if they are all blank.
Row: TypeAlias = tuple[int, list[Any]]
ChunkBuilder: TypeAlias = Callable[[Names, Sequence[list[Any]], Sequence[int], str], Chunk]

ROWS_SEARCHED = 50
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]")


class Grid:
    """The header is the row that holds the most `wanted` names."""

    def __init__(self, rows: Iterator[Row], unit: str, wanted: Collection[str], reading: ReadOptions) -> None:
        self._unit, self._notify = unit, reading.notify
        rows, ahead = tee(dropwhile(lambda row: not row[1], rows))
        head = list(islice((row for row in ahead if row[1]), ROWS_SEARCHED))
        if not head:
            start = f" from {unit} {reading.header_line} on" if reading.header_line else ""
            raise InvalidInput(f"The table is empty{start}: it has no header and no rows.")
        index = 0 if reading.header_line else _header_index([_texts(cells) for _, cells in head], wanted)
        line, self._header = head[index]
        if index:
            self._notify(f"The header is {unit} {line}, and what is above it is skipped (see --header-line).")
        used = max(len(_trim_end(cells)) for _, cells in head[index:])
        self.header = _texts(self._header[:used])
        self._rows = dropwhile(lambda row: row[0] <= line, rows)

    def chunks(self, names: Names, build: ChunkBuilder) -> Iterator[Chunk]:
        width, limit = len(names), rows_per_chunk(len(names)) + 2
        rows: list[list[Any]] = []
        lines: list[int] = []
        empty = empty_inside = 0
        for line, cells in self._rows:
            if not cells:
                empty += 1
                continue
            empty_inside = empty
            if cells == self._header:
                self._notify(f"Skipped {self._unit} {line}, which repeats the header.")
                continue
            if len(rows) == limit:
                # Hold two rows back: detecting a totals row needs others to compare with.
                yield build(names, rows[:-2], lines[:-2], self._unit)
                rows, lines = rows[-2:], lines[-2:]
            rows.append(cells if len(cells) == width else self._fit_to_width(cells, width, line))
            lines.append(line)
        if empty_inside:
            self._notify(f"Empty rows within the table are skipped: {empty_inside:,}.")
        if _ends_with_totals(rows):
            rows.pop()
            self._notify(f"Skipped {self._unit} {lines.pop()}, which holds totals.")
        if rows:
            yield build(names, rows, lines, self._unit)

    def _fit_to_width(self, cells: list[Any], width: int, line: int) -> list[Any]:
        if len(_trim_end(cells)) <= width <= len(cells):
            return cells[:width]
        count = len(cells) if len(cells) < width else len(_trim_end(cells))
        raise InvalidInput(
            f"The header has {counted(width, 'column')}, but {self._unit} {line}, which starts with "
            f"{shown(cells[0])}, has {count}; fix that {self._unit}, or see --separator and --header-line."
        )


def _texts(cells: list[Any]) -> list[str]:
    return [clean_text(text_of(cell)) for cell in cells]


def _trim_end(cells: list[Any]) -> list[Any]:
    return cells[: max((index for index, text in enumerate(_texts(cells), start=1) if text), default=0)]


def _header_index(rows: list[list[str]], wanted: Collection[str]) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    full = [index for index, count in enumerate(filled) if count == max(filled)]
    # A title may be as wide as a narrow table, but below two full rows there is only data.
    last = full[1] if len(full) > 1 else len(rows) - 1

    def score(index: int) -> tuple[int, bool]:
        return count_names(rows[index], wanted), 2 * filled[index] > max(filled)

    return max(range(last + 1), key=score)


def _ends_with_totals(rows: list[list[Any]]) -> bool:
    """Whether the last row's only word is Total or similar, and no other row has it in that column."""
    if len(rows) < 3:
        return False
    texts = _texts(rows[-1])
    words = [index for index, text in enumerate(texts) if _WORD.search(text) and not text.startswith("=")]
    if len(words) != 1 or len(texts) == 1 or not _TOTAL.fullmatch(texts[words[0]]):
        return False
    return all(row[words[0]] != rows[-1][words[0]] for row in rows[:-1])
