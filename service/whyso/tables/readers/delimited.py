"""CSV and TSV."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO

import clevercsv
import numpy as np
import pyarrow as pa

from whyso.errors import InvalidInput, shown
from whyso.tables.columns.numbers import MISSING_NUMBER
from whyso.tables.names import Names, count_names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.grid import Grid
from whyso.tables.readers.rows import Row, looks_numeric
from whyso.tables.readers.text import encoding_of, lines_of
from whyso.tables.table import Cells, Chunk, Table

_SEPARATORS = ("\t", ";", ",", "|")
# The header that R's write.table writes by default.
_QUOTED_AND_SPACED = re.compile(r'"[^"]+"( "[^"]+")+')
_SAMPLE_LINES = 100
# The library's time grows with the square of a cell's length.
_SAMPLE_WIDTH = 5000
_SAMPLE_CHARACTERS = 30_000


def read(file: BinaryIO, wanted: Collection[str], reading: ReadOptions) -> Table:
    encoding, skipped = encoding_of(file, reading), (reading.header_line or 1) - 1

    def lines() -> Iterator[str]:
        return islice(lines_of(file, encoding), skipped, None)

    given = reading.separator or ("\t" if reading.format == "tsv" else None)
    separator = given or _separator(lines(), () if reading.no_header else wanted)
    advice = f" If that is a misreading, see --separator (now {shown(separator)}), --header-line or --format."
    doubts: list[str] = []
    grid = Grid(lambda: _rows(lines(), separator, skipped, doubts), "line", wanted, reading, advice)

    def chunks() -> Iterator[Chunk]:
        yield from grid.chunks(_to_chunk)
        if doubts:
            reading.notify(doubts[0])

    return Table(grid.names, chunks(), separator, grid.categorical)


def _separator(lines: Iterable[str], wanted: Collection[str]) -> str:
    head = [line[:_SAMPLE_WIDTH].rstrip("\r\n") for line in islice(lines, _SAMPLE_LINES)]
    if head and _QUOTED_AND_SPACED.fullmatch(head[0]):
        return " "
    # Addresses and prose are full of commas, but only the real separator isolates the wanted names.
    unquoted = [line.replace('"', "") for line in head]
    likely = [sep for sep in _SEPARATORS if any(count_names(line.split(sep), wanted) for line in unquoted)]
    sample = "\n".join(head)[:_SAMPLE_CHARACTERS]
    try:
        dialect = clevercsv.Detector().detect(sample, likely or _SEPARATORS, method="consistency")
    except clevercsv.Error as error:
        raise InvalidInput(f"The file does not read as CSV ({error}); see --format and --encoding.") from None
    if dialect is None:
        raise InvalidInput("More than one separator fits the file; give --separator.")
    # A file with one column has no separator.
    return dialect.delimiter or ","


def _rows(lines: Iterable[str], separator: str, skipped: int, doubts: list[str]) -> Iterator[Row]:
    """Adds to `doubts` the first quoted cell that may hide a record."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            if (last := skipped + reader.line_num) > line:
                doubt = _check_quotes(cells, separator, line, last)
                doubts += [doubt] if doubt and not doubts else []
            yield line, cells
            line = last + 1
    except csv.Error as error:
        last = skipped + reader.line_num
        span = f" (reading stopped at line {last})" if last > line else ""
        raise InvalidInput(f"Line {line} has a stray quote or a huge cell{span}: {error}.") from None


def _check_quotes(cells: list[str], separator: str, first: int, last: int) -> str | None:
    """Refuses a cell of several lines if, without its quotes, those lines would be records like this one."""
    doubt = None
    for at, cell in enumerate(cells):
        rows = [line.split(separator) for line in re.split(r"[\r\n]+", cell)]
        if len(rows) < 2:
            continue
        rows[0], rows[-1] = cells[:at] + rows[0], rows[-1] + cells[at + 1 :]
        rows = [row for row in rows if len(row) == len(cells)]
        alike = sum(_numbers_align(row, cells, at) for row in rows)
        # Prose has a space after each comma, and so takes more lines to be mistaken for records.
        if alike >= max(4 if f"{separator} " in cell else 2, (last - first + 1) / 2):
            raise InvalidInput(
                f"A quote on line {first} and another on line {last} make one cell of lines that look like "
                'records. Remove the stray quotes, or quote their cells and double them, as in "12""".'
            )
        if len(rows) > 1:
            doubt = f"Lines {first} to {last} are read as one record; if that is wrong, a quote is stray."
    return doubt


def _numbers_align(row: list[str], record: list[str], quoted: int) -> bool:
    pairs = (pair for at, pair in enumerate(zip(row, record, strict=True)) if at != quoted)
    known = (pair for pair in pairs if not any(text.strip().lower() in MISSING_NUMBER for text in pair))
    return all(looks_numeric(one) == looks_numeric(other) for one, other in known)


def _to_chunk(names: Names, rows: Sequence[list[str]], lines: Sequence[int], unit: str) -> Chunk:
    cells = pa.array(rows, pa.list_(pa.string())).values
    starts = np.arange(0, len(cells), len(names))
    columns = {name: Cells.of_array(cells.take(starts + position)) for position, name in enumerate(names)}
    return Chunk(columns, np.array(lines), unit)
