"""Finds the header among a table's first rows, and where the records start."""

from collections.abc import Collection
from itertools import takewhile
from typing import Any

from whyso.errors import InvalidInput, listed
from whyso.tables.names import Names, count_names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.rows import Row, fits, has_word, texts_of, used_width
from whyso.tables.readers.sample import MIN_RECORDS, Sample, is_orange_categorical, is_orange_roles

ROWS_SEARCHED = 50


class Header:
    """`head` holds the first rows that are not blank. `advice` is for a name that is not found.

    `cells` is the header as the file has it, and `end` the last line above the records. `examples` holds the
    first values of each column.
    """

    def __init__(
        self, head: list[Row], unit: str, wanted: Collection[str], reading: ReadOptions, advice: str
    ) -> None:
        self._unit, self._reading, self._notify = unit, reading, reading.notify
        self.cells: list[Any] | None = None
        self.end = head[0][0] - 1
        self.categorical: frozenset[str] = frozenset()
        names, below = (_numbered(head), head) if reading.no_header else self._find(head, wanted)
        self._width = width = len(names)
        fitting = takewhile(lambda row: fits(row[1], width), below)
        records = [(line, texts_of(cells[:width])) for line, cells in fitting if cells != self.cells]
        if not reading.no_header and not reading.header_line:
            advice = self._check_not_data(names, records, wanted) or advice
        self.names = Names(names, advice)
        if records and not reading.no_header:
            records = records[self._skip_descriptions(records) :]
        # A row with one cell may be a note, and is no example of a record.
        full = [row for row in records if sum(map(bool, row[1])) > 1]
        self.examples = self._sample(full or records[:1]).columns

    def _find(self, head: list[Row], wanted: Collection[str]) -> tuple[list[str], list[Row]]:
        """Returns the names, and the rows below them."""
        texts = [texts_of(cells) for _, cells in head]
        index = 0 if self._reading.header_line else _likeliest(texts, wanted)
        self.end, self.cells = head[index]
        names, below = texts[index], texts[index + 1 :]
        if index:
            self._notify(
                f"The header is {self._unit} {self.end}, and what is above it is skipped (see --header-line)."
            )
        if _lacks_row_names(names, below):
            self._notify("The header is one cell short, so the first column is taken as row names, as in R.")
            names = ["", *names]
        return names[: max(map(used_width, [names, *below]))], head[index + 1 :]

    def _check_not_data(self, names: list[str], records: list[Row], wanted: Collection[str]) -> str | None:
        """Refuses a record that was taken for the header. If it lacks the wanted names, returns advice."""
        sample = self._sample(records)
        if not sample.resembles(names, wanted):
            return None
        doubt = (
            f"{self._unit.capitalize()} {self.end} looks like data, not a header: {listed(names, most=5)}. "
            "If it is data, add --no-header and name the columns by number, from 1"
        )
        if not count_names(names, wanted):
            return f" {doubt}."
        # Names may be numbers, such as years. A wanted word that no record has speaks for that.
        if not count_names(filter(has_word, set(names) - set(sample.recurring(names))), wanted):
            raise InvalidInput(f"{doubt}; if not, add --header-line {self.end} to say so.")
        self._notify(f"{doubt}.")
        return None

    def _skip_descriptions(self, records: list[Row]) -> int:
        """Extends the header over Orange's types and roles, or a row of units. Returns their count."""
        first, second = records[0][1], records[1][1] if len(records) > 1 else []
        count = 2 if second and is_orange_roles(second) else 1
        if self._sample(records[count:]).is_orange_types(first, second):
            kinds = zip(self.names, first, strict=True)
            self.categorical = frozenset(name for name, kind in kinds if is_orange_categorical(kind))
        else:
            count = int(self._sample(records[1:]).is_units(first))
        for line, cells in records[:count]:
            self.end, filled = line, listed(list(filter(None, cells)), most=5)
            self._notify(f"Skipped {self._unit} {line}, which describes the columns: {filled}.")
        return count

    def _sample(self, records: list[Row]) -> Sample:
        return Sample([cells for _, cells in records], self._width, self._reading.missing)


def _likeliest(rows: list[list[str]], wanted: Collection[str]) -> int:
    """The header is the row that holds the most `wanted` names."""
    filled = [sum(map(bool, row)) for row in rows]
    full = [index for index, count in enumerate(filled) if count == max(filled)]
    # A title may be as wide as a narrow table, but below two full rows there is only data.
    last = full[1] if len(full) > 1 else len(rows) - 1

    def score(index: int) -> tuple[int, bool]:
        return count_names(rows[index], wanted), 2 * filled[index] > max(filled)

    return max(range(last + 1), key=score)


def _lacks_row_names(header: list[str], below: list[list[str]]) -> bool:
    """R writes a distinct name before each row, and nothing for it in the header."""
    rows = [row for row in below if len(row) > 1]
    if not all(len(row) == len(header) + 1 for row in rows) or not any(row[-1] for row in rows):
        return False
    names = [row[0] for row in rows]
    return len(set(names)) == len(names) >= MIN_RECORDS or names == ["1", "2"]


def _numbered(head: list[Row]) -> list[str]:
    width = min(len(head[0][1]), max(used_width(cells) for _, cells in head))
    return [str(position) for position in range(1, width + 1)]
