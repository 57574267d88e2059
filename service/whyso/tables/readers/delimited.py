"""CSV and TSV."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from whyso.errors import InvalidInput, shown
from whyso.tables.names import Names, count_names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.grid import ChunkBuilder, Grid
from whyso.tables.readers.quotes import QuoteCheck
from whyso.tables.readers.regular import regular_columns
from whyso.tables.readers.rows import Row
from whyso.tables.readers.text import blocks_of, encoding_of, lines_in, lines_of
from whyso.tables.table import Cells, Chunk, Table

_SEPARATORS = ("\t", ";", ",", "|")
# The header that R's write.table writes by default.
_QUOTED_AND_SPACED = re.compile(r'"[^"]+"( "[^"]+")+')
_SAMPLE_LINES = 100
# The library's time grows with the square of a cell's length.
_SAMPLE_WIDTH = 5000
_SAMPLE_CHARACTERS = 30_000
_BLOCK_CHARACTERS = 2**22
# A block of short lines has very many, and a model answers a whole chunk at once.
_MAX_CHUNK_ROWS = 2**16


def read(file: BinaryIO, wanted: Collection[str], reading: ReadOptions) -> Table:
    encoding, skipped = encoding_of(file, reading), (reading.header_line or 1) - 1

    def lines() -> Iterator[str]:
        return islice(lines_of(file, encoding), skipped, None)

    given = reading.separator or ("\t" if reading.format == "tsv" else None)
    separator = given or _separator(lines(), () if reading.no_header else wanted)
    advice = f" If that is a misreading, see --separator (now {shown(separator)}), --header-line or --format."
    grid = Grid(lambda: _rows(lines(), separator, skipped), "line", wanted, reading, advice)
    build = partial(_to_chunk, QuoteCheck(separator, reading.notify))
    return grid.table(
        _chunks(grid, blocks_of(file, encoding, _BLOCK_CHARACTERS), separator, build), separator
    )


def _chunks(grid: Grid, blocks: Iterator[str], separator: str, build: ChunkBuilder) -> Iterator[Chunk]:
    """Whole blocks at a time, up to the last or the first irregular one. From there on, row by row."""
    if (first := grid.first_line()) is None:
        return
    header, line = grid.header, first - 1
    blocks = _without_lines(blocks, line)
    block = next(blocks)
    while (following := next(blocks, "")) and (columns := regular_columns(block, separator, header)):
        numbers = line + 1 + np.arange(len(columns[0]))
        for start in range(0, len(numbers), _MAX_CHUNK_ROWS):
            rows = slice(start, start + _MAX_CHUNK_ROWS)
            cells = (Cells.of_array(column[rows]) for column in columns)
            yield Chunk(dict(zip(header.names, cells, strict=True)), numbers[rows], "line")
        block, line = following, int(numbers[-1])
    yield from grid.chunks(build, _rows(lines_in(chain([block, following], blocks)), separator, line))


def _without_lines(blocks: Iterator[str], count: int) -> Iterator[str]:
    for block in blocks:
        dropped = list(islice(lines_in([block]), count)) if count else []
        count -= len(dropped)
        if kept := block[sum(map(len, dropped)) :]:
            yield kept


def _separator(lines: Iterable[str], wanted: Collection[str]) -> str:
    head = [line[:_SAMPLE_WIDTH].rstrip("\r\n") for line in islice(lines, _SAMPLE_LINES)]
    if head and _QUOTED_AND_SPACED.fullmatch(head[0]):
        return " "
    # Addresses and prose are full of commas, but only the real separator isolates the wanted names.
    unquoted = [line.replace('"', "") for line in head]
    likely = [sep for sep in _SEPARATORS if any(count_names(line.split(sep), wanted) for line in unquoted)]
    if len(likely) == 1:
        return likely[0]
    import clevercsv  # Slow to import.

    sample = "\n".join(head)[:_SAMPLE_CHARACTERS]
    try:
        dialect = clevercsv.Detector().detect(sample, likely or _SEPARATORS, method="consistency")
    except clevercsv.Error as error:
        raise InvalidInput(f"The file does not read as CSV ({error}); see --format and --encoding.") from None
    if dialect is None:
        raise InvalidInput("More than one separator fits the file; give --separator.")
    # A file with one column has no separator.
    return dialect.delimiter or ","


def _rows(lines: Iterable[str], separator: str, skipped: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        last = skipped + reader.line_num
        span = f" (reading stopped at line {last})" if last > line else ""
        raise InvalidInput(f"Line {line} has a stray quote or a huge cell{span}: {error}.") from None


def _to_chunk(
    quotes: QuoteCheck, names: Names, rows: Sequence[list[str]], lines: Sequence[int], unit: str
) -> Chunk:
    # Only a record that the next does not directly follow can have several lines.
    for row in np.flatnonzero(np.diff(lines, append=0) != 1).tolist():
        quotes.check(rows[row], lines[row])
    cells = pa.array(rows, pa.list_(pa.string())).values
    starts = np.arange(0, len(cells), len(names))
    columns = {name: Cells.of_array(cells.take(starts + position)) for position, name in enumerate(names)}
    return Chunk(columns, np.array(lines), unit)
