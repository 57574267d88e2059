"""Finds the table in a spreadsheet-like grid: its header, and the rows that are records."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import dropwhile, islice, takewhile
from typing import Any, TypeAlias

from whyso.errors import InvalidInput, listed, shown
from whyso.tables.names import Names, count_names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers import footer, header
from whyso.tables.readers.rows import Row, has_word, is_blank, last_line, texts_of, used_width
from whyso.tables.table import Chunk, rows_per_chunk
from whyso.text import counted

ChunkBuilder: TypeAlias = Callable[[Names, Sequence[list[Any]], Sequence[int], str], Chunk]

ROWS_SEARCHED = 50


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
        self._rows, self._unit, self._reading, self._notify = rows, unit, reading, reading.notify
        head = list(islice((row for row in rows() if not is_blank(row[1])), ROWS_SEARCHED))
        if not head:
            start = f" from {unit} {reading.header_line} on" if reading.header_line else ""
            raise InvalidInput(f"The table is empty{start}: it has no header and no rows.")
        self._repeated_header: list[Any] | None = None
        self.header_end = head[0][0] - 1
        names, below = (_numbered(head), head) if reading.no_header else self._find_header(head, wanted)
        self._width = len(names)
        fitting = takewhile(lambda row: self._fits(row[1]), below)
        records = [
            (n, texts_of(cells[: len(names)])) for n, cells in fitting if cells != self._repeated_header
        ]
        if not reading.no_header and not reading.header_line:
            advice = self._check_is_header(names, records, wanted) or advice
        self.names = Names(names, advice)
        self.categorical: frozenset[str] = frozenset()
        if records and not reading.no_header:
            records = records[self._skip_descriptions(records) :]
        # A row with one cell may be a note, and is no example of a record.
        full = [row for row in records if sum(map(bool, row[1])) > 1]
        self._examples = self._sample(full or records[:1]).columns

    def _find_header(self, head: list[Row], wanted: Collection[str]) -> tuple[list[str], list[Row]]:
        """Returns the header's cells, and the rows below it."""
        texts = [texts_of(cells) for _, cells in head]
        index = 0 if self._reading.header_line else header.header_index(texts, wanted)
        self.header_end, self._repeated_header = head[index]
        names = texts[index]
        if index:
            self._notify(
                f"The header is {self._unit} {self.header_end}, and what is above it is skipped "
                "(see --header-line)."
            )
        if header.lacks_row_names(names, texts[index + 1 :]):
            self._notify("The header is one cell short, so the first column is taken as row names, as in R.")
            names = ["", *names]
        return names[: max(map(used_width, [names, *texts[index + 1 :]]))], head[index + 1 :]

    def _check_is_header(self, names: list[str], records: list[Row], wanted: Collection[str]) -> str | None:
        """Refuses a record that was taken for the header. If it lacks the wanted names, returns advice."""
        sample = self._sample(records)
        if not sample.resembles(names, wanted):
            return None
        doubt = (
            f"{self._unit.capitalize()} {self.header_end} looks like data, not a header: "
            f"{listed(names, most=5)}. If it is data, add --no-header and name the columns by number, from 1"
        )
        if not count_names(names, wanted):
            return f" {doubt}."
        if not count_names(filter(has_word, set(names) - set(sample.recurring(names))), wanted):
            raise InvalidInput(f"{doubt}; if not, add --header-line {self.header_end} to say so.")
        self._notify(f"{doubt}.")
        return None

    def _skip_descriptions(self, records: list[Row]) -> int:
        """Extends the header over Orange's types and roles, or a row of units. Returns their count."""
        first, second = records[0][1], records[1][1] if len(records) > 1 else []
        count = 2 if second and header.is_orange_roles(second) else 1
        if self._sample(records[count:]).is_orange_types(first, second):
            kinds = zip(self.names, first, strict=True)
            self.categorical = frozenset(name for name, kind in kinds if header.is_orange_categorical(kind))
        elif self._sample(records[1:]).is_units(first):
            count = 1
        else:
            return 0
        for self.header_end, cells in records[:count]:
            self._notify(
                f"Skipped {self._unit} {self.header_end}, which describes the columns: "
                f"{listed(list(filter(None, cells)), most=5)}."
            )
        return count

    def _sample(self, records: list[Row]) -> header.Sample:
        return header.Sample([cells for _, cells in records], self._width, self._reading.missing)

    def chunks(self, build: ChunkBuilder) -> Iterator[Chunk]:
        limit = rows_per_chunk(self._width)
        rows: list[list[Any]] = []
        lines: list[int] = []
        for line, cells in self._records(self._notify):
            if len(rows) == limit:
                yield build(self.names, rows, lines, self._unit)
                rows, lines = [], []
            rows.append(cells)
            lines.append(line)
        if rows and footer.holds_totals(rows[-1], self._records_above(lines[-1])):
            rows.pop()
            self._notify(f"Skipped {self._unit} {lines.pop()}, which holds totals.")
        if rows:
            yield build(self.names, rows, lines, self._unit)

    def _records_above(self, end: int) -> Iterator[list[Any]]:
        """Reads the file again, which costs less than adding up every table in case it ends with totals."""
        yield from (cells for line, cells in self._records(lambda _: None) if line < end)

    def _records(self, notify: Callable[[str], None]) -> Iterator[Row]:
        width, notes = self._width, list[Row]()
        empty = empty_inside = 0
        for row in dropwhile(lambda row: row[0] <= self.header_end, self._rows()):
            line, cells = row
            # This spares nearly every row the slower tests. In a table of one column, any cell is a record.
            full = len(cells) == width and (cells.count("") < width - 1 or width == 1)
            if not (full and (width == 1 or str(cells[0]).strip())) and is_blank(cells):
                empty += 1
            elif cells == self._repeated_header:
                notify(f"Skipped {self._unit} {line}, which repeats the header.")
            elif (not full or empty > empty_inside) and self._is_note(
                cells, set_apart=bool(notes) or empty > empty_inside
            ):
                notes.append(row)
            else:
                if notes:
                    yield from self._notes_inside(notes, empty > empty_inside, notify)
                    notes = []
                empty_inside = empty
                yield row if full else self._fit_to_width(row)
        if empty_inside:
            notify(f"Empty rows within the table are skipped: {empty_inside:,}.")
        for row in notes:
            notify(self._skipped_note(row, "below"))

    def _is_note(self, cells: list[Any], *, set_apart: bool) -> bool:
        return footer.is_note(cells, self._examples, set_apart=set_apart)

    def _notes_inside(self, rows: list[Row], set_apart: bool, notify: Callable[[str], None]) -> Iterator[Row]:
        """More records follow these rows, so they are records too, unless they are plainly a heading."""
        for row in rows:
            if set_apart and len(row[1]) == 1 < self._width and self._is_note(row[1], set_apart=False):
                notify(self._skipped_note(row, "within"))
            else:
                yield self._fit_to_width(row)

    def _skipped_note(self, row: Row, where: str) -> str:
        text = " ".join(filter(None, texts_of(row[1])))
        return f"Skipped {self._unit} {row[0]}, a note {where} the table: {shown(text)}."

    def _fits(self, cells: list[Any]) -> bool:
        return used_width(cells) <= self._width <= len(cells)

    def _fit_to_width(self, row: Row) -> Row:
        line, cells = row
        if self._fits(cells):
            return line, cells[: self._width]
        count = len(cells) if len(cells) < self._width else used_width(cells)
        if (last := last_line(line, cells)) > line and self._unit == "line":
            raise InvalidInput(
                f"A quote on line {line} and another on line {last} make one row, "
                f"with {counted(count, 'cell')} and not {self._width}; look for stray quotes."
            )
        raise InvalidInput(
            f"The {'first ' + self._unit if self._reading.no_header else 'header'} has "
            f"{counted(self._width, 'column')}, but {self._unit} {line}, which starts with "
            f"{shown(cells[0])}, has {count}; fix that {self._unit}, or see --separator and --header-line."
        )


def _numbered(head: list[Row]) -> list[str]:
    width = min(len(head[0][1]), max(used_width(cells) for _, cells in head))
    return [str(position) for position in range(1, width + 1)]
