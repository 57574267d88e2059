"""Tells a real cell of several lines from the records that two stray quotes have swallowed."""

from collections.abc import Callable

from whyso.errors import InvalidInput
from whyso.tables.columns.numbers import MISSING_NUMBER
from whyso.tables.readers.rows import LINE_BREAK, last_line, looks_numeric


class QuoteCheck:
    def __init__(self, separator: str, notify: Callable[[str], None]) -> None:
        self._separator, self._notify = separator, notify
        self._has_doubted = False

    def check(self, record: list[str], line: int) -> None:
        """Refuses a cell if, without its quotes, its lines would be records like this one."""
        last = last_line(line, record)
        for at, cell in enumerate(record if last > line else ()):
            rows = [text.split(self._separator) for text in LINE_BREAK.split(cell)]
            rows[0] = record[:at] + rows[0]
            rows[-1] = rows[-1] + record[at + 1 :]
            rows = [row for row in rows if len(row) == len(record)]
            # Prose has a space after each comma, and it takes more such lines to pass for records.
            needed = max(4 if f"{self._separator} " in cell else 2, (last - line + 1) / 2)
            if sum(_numbers_align(row, record, at) for row in rows) >= needed:
                raise InvalidInput(
                    f"A quote on line {line} and another on line {last} make one cell of lines that look "
                    'like records. Remove stray quotes, or quote their cells and double them, as in "12""".'
                )
            if len(rows) > 1 and not self._has_doubted:
                self._has_doubted = True
                self._notify(
                    f"Lines {line} to {last} are read as one record; if they are several, a quote is stray."
                )


def _numbers_align(row: list[str], record: list[str], quoted: int) -> bool:
    pairs = (pair for at, pair in enumerate(zip(row, record, strict=True)) if at != quoted)
    known = (pair for pair in pairs if not any(text.strip().lower() in MISSING_NUMBER for text in pair))
    return all(looks_numeric(one) == looks_numeric(other) for one, other in known)
