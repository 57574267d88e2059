"""Finds the table in a grid that a person laid out: below any title, without empty rows and totals."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import dropwhile, islice, tee
from typing import Any, TypeAlias

from whyso.errors import InvalidInput, shown
from whyso.tables.names import Names, count_named, tidied
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Chunk, rows_in_a_chunk, text_of
from whyso.text import counted

# A row's line number, and its cells: none at all if they are empty.
Row: TypeAlias = tuple[int, list[Any]]
Packer: TypeAlias = Callable[[Names, Sequence[list[Any]], Sequence[int], str], Chunk]

ROWS_SEARCHED = 50
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]")


class Grid:
    """The header is the row that names most of the `wanted` columns."""

    def __init__(self, rows: Iterator[Row], unit: str, wanted: Collection[str], reading: ReadOptions) -> None:
        self._unit, self._tell = unit, reading.notify
        rows, ahead = tee(dropwhile(lambda row: not row[1], rows))
        head = list(islice((row for row in ahead if row[1]), ROWS_SEARCHED))
        if not head:
            start = f" from {unit} {reading.header_line} on" if reading.header_line else ""
            raise InvalidInput(f"The table is empty{start}: it has no header and no rows.")
        place = 0 if reading.header_line else _header_place([_texts(cells) for _, cells in head], wanted)
        line, self._header = head[place]
        if place:
            self._tell(f"The header is {unit} {line}, and what is above it is skipped (see --header-line).")
        used = max(len(_without_empty_end(cells)) for _, cells in head[place:])
        self.header = _texts(self._header[:used])
        self._rows = dropwhile(lambda row: row[0] <= line, rows)

    def chunks(self, names: Names, pack: Packer) -> Iterator[Chunk]:
        width, most = len(names), rows_in_a_chunk(len(names)) + 2
        rows: list[list[Any]] = []
        lines: list[int] = []
        empty = between = 0
        for line, cells in self._rows:
            if not cells:
                empty += 1
                continue
            between = empty
            if cells == self._header:
                self._tell(f"Skipped {self._unit} {line}, which repeats the header.")
                continue
            if len(rows) == most:
                # The last few stay behind, so that a totals row is never judged alone.
                yield pack(names, rows[:-2], lines[:-2], self._unit)
                rows, lines = rows[-2:], lines[-2:]
            rows.append(cells if len(cells) == width else self._fitted(cells, width, line))
            lines.append(line)
        if between:
            self._tell(f"Empty rows within the table are skipped: {between:,}.")
        if _ends_with_totals(rows):
            rows.pop()
            self._tell(f"Skipped {self._unit} {lines.pop()}, which holds totals.")
        if rows:
            yield pack(names, rows, lines, self._unit)

    def _fitted(self, cells: list[Any], width: int, line: int) -> list[Any]:
        if len(_without_empty_end(cells)) <= width <= len(cells):
            return cells[:width]
        count = len(cells) if len(cells) < width else len(_without_empty_end(cells))
        raise InvalidInput(
            f"The header has {counted(width, 'column')}, but {self._unit} {line}, which starts with "
            f"{shown(cells[0])}, has {count}; mend that {self._unit}, or see --separator and --header-line."
        )


def _texts(cells: list[Any]) -> list[str]:
    return [tidied(text_of(cell)) for cell in cells]


def _without_empty_end(cells: list[Any]) -> list[Any]:
    return cells[: max((place for place, text in enumerate(_texts(cells), start=1) if text), default=0)]


def _header_place(rows: list[list[str]], wanted: Collection[str]) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    full = [place for place, count in enumerate(filled) if count == max(filled)]
    # A title may be as wide as a narrow table, but below two full rows there is only data.
    last = full[1] if len(full) > 1 else len(rows) - 1

    def merit(place: int) -> tuple[int, bool]:
        return count_named(rows[place], wanted), 2 * filled[place] > max(filled)

    return max(range(last + 1), key=merit)


def _ends_with_totals(rows: list[list[Any]]) -> bool:
    """The last row's only word is Total or the like, and no other row has it there."""
    if len(rows) < 3:
        return False
    texts = _texts(rows[-1])
    worded = [place for place, text in enumerate(texts) if _WORD.search(text) and not text.startswith("=")]
    if len(worded) != 1 or len(texts) == 1 or not _TOTAL.fullmatch(texts[worded[0]]):
        return False
    return all(row[worded[0]] != rows[-1][worded[0]] for row in rows[:-1])
