"""The records of a spreadsheet-like grid, without its empty rows, notes and totals."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import dropwhile, islice
from typing import Any, TypeAlias

from whyso.errors import InvalidInput, shown
from whyso.tables.names import Names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.footer import holds_totals, is_note
from whyso.tables.readers.header import ROWS_SEARCHED, Header
from whyso.tables.readers.rows import Row, fits, is_blank, last_line, texts_of, used_width
from whyso.tables.table import Chunk, Table, rows_per_chunk
from whyso.text import counted

ChunkBuilder: TypeAlias = Callable[[Names, Sequence[list[Any]], Sequence[int], str], Chunk]


class Grid:
    """`rows` starts from the top each time that it is called. `advice` is for a name that is not found."""

    def __init__(
        self,
        rows: Callable[[], Iterator[Row]],
        unit: str,
        wanted: Collection[str],
        reading: ReadOptions,
        advice: str,
    ) -> None:
        head = list(islice((row for row in rows() if not is_blank(row[1])), ROWS_SEARCHED))
        if not head:
            start = f" from {unit} {reading.header_line} on" if reading.header_line else ""
            raise InvalidInput(f"The table is empty{start}: it has no header and no rows.")
        self.header = Header(head, unit, wanted, reading, advice)
        self._rows, self._unit, self._notify, self._width = rows, unit, reading.notify, len(self.header.names)

    def table(self, chunks: Iterator[Chunk], separator: str = ",") -> Table:
        return Table(self.header.names, chunks, separator, self.header.categorical)

    def first_line(self) -> int | None:
        """Where the first row below the header starts, if there is one."""
        return next((line for line, _ in self._rows() if line > self.header.end), None)

    def chunks(self, build: ChunkBuilder, rest: Iterator[Row] | None = None) -> Iterator[Chunk]:
        """Of all the records, or of the `rest` of the rows where the reader has taken the first itself."""
        limit = rows_per_chunk(self._width)
        rows: list[list[Any]] = []
        lines: list[int] = []
        for line, cells in self._records(rest or self._rows(), self._notify):
            if len(rows) == limit:
                yield build(self.header.names, rows, lines, self._unit)
                rows, lines = [], []
            rows.append(cells)
            lines.append(line)
        if rows and holds_totals(rows[-1], self._records_above(lines[-1])):
            rows.pop()
            self._notify(f"Skipped {self._unit} {lines.pop()}, which holds totals.")
        if rows:
            yield build(self.header.names, rows, lines, self._unit)

    def _records_above(self, end: int) -> Iterator[list[Any]]:
        """Reads the file again, which costs less than adding up every table in case it ends with totals."""
        yield from (cells for line, cells in self._records(self._rows(), lambda _: None) if line < end)

    def _records(self, rows: Iterator[Row], notify: Callable[[str], None]) -> Iterator[Row]:
        header, width, notes = self.header, self._width, list[Row]()
        empty = empty_inside = 0
        for row in dropwhile(lambda row: row[0] <= header.end, rows):
            line, cells = row
            after_gap = empty > empty_inside
            # This spares nearly every row the slower tests. In a table of one column, any cell is a record.
            full = len(cells) == width and (cells.count("") < width - 1 or width == 1)
            if not (full and (width == 1 or str(cells[0]).strip())) and is_blank(cells):
                empty += 1
            elif cells == header.cells:
                notify(f"Skipped {self._unit} {line}, which repeats the header.")
            elif (after_gap or not full) and is_note(cells, header.examples, after_gap or bool(notes)):
                notes.append(row)
            else:
                if notes:
                    yield from self._notes_inside(notes, after_gap, notify)
                    notes = []
                empty_inside = empty
                yield row if full else self._fit_to_width(row)
        if empty_inside:
            notify(f"Empty rows within the table are skipped: {empty_inside:,}.")
        for row in notes:
            notify(self._skipped_note(row, "below"))

    def _notes_inside(self, rows: list[Row], after_gap: bool, notify: Callable[[str], None]) -> Iterator[Row]:
        """More records follow these rows, so they are records too, unless they are plainly a heading."""
        for row in rows:
            if after_gap and len(row[1]) == 1 < self._width and is_note(row[1], self.header.examples):
                notify(self._skipped_note(row, "within"))
            else:
                yield self._fit_to_width(row)

    def _skipped_note(self, row: Row, where: str) -> str:
        text = " ".join(filter(None, texts_of(row[1])))
        return f"Skipped {self._unit} {row[0]}, a note {where} the table: {shown(text)}."

    def _fit_to_width(self, row: Row) -> Row:
        line, cells = row
        if fits(cells, self._width):
            return line, cells[: self._width]
        count = len(cells) if len(cells) < self._width else used_width(cells)
        if (last := last_line(line, cells)) > line and self._unit == "line":
            raise InvalidInput(
                f"A quote on line {line} and another on line {last} make one row, "
                f"with {counted(count, 'cell')} and not {self._width}; look for stray quotes."
            )
        raise InvalidInput(
            f"The {'header' if self.header.cells else 'first row'} has "
            f"{counted(self._width, 'column')}, but {self._unit} {line}, which starts with "
            f"{shown(cells[0])}, has {count}; fix that {self._unit}, or see --separator and --header-line."
        )
