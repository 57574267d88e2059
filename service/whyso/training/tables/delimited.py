"""CSV and TSV."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from whyso.errors import InvalidInput, shown
from whyso.training.tables.grid import Grid, Row
from whyso.training.tables.names import Names, count_named
from whyso.training.tables.reading import Reading
from whyso.training.tables.table import Cells, Chunk, Table
from whyso.training.tables.text import encoding_of, lines_of

# In order of preference: where commas and semicolons both recur, the commas are decimal.
_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 30_000
_ANY_BOUNDARY = re.compile(f'[{_SEPARATORS}"]')
_QUOTED = re.compile(r"""(?<!\w)"[^"]*"|["']""")
_EXCEL_DECLARATION = re.compile(r"sep=(.)\s*$")


def read(file: BinaryIO, wanted: Collection[str], reading: Reading) -> Table:
    encoding, skipped = encoding_of(file, reading), (reading.header_line or 1) - 1
    sample = list(islice(lines_of(file, encoding), skipped, skipped + _SAMPLE_LINES))
    separator = reading.separator or _separator(sample, wanted, "\t" if reading.format == "tsv" else ",")
    lines = islice(lines_of(file, encoding), skipped, None)
    grid = Grid(_rows(lines, separator, skipped), "line", wanted, reading)
    advice = f" If that is a misreading, see --separator (now {shown(separator)}), --header-line or --format."
    names = Names(grid.header, advice)
    return Table(names, grid.chunks(names, _packed), separator)


def _separator(lines: list[str], wanted: Collection[str], usual: str) -> str:
    if lines and (declared := _EXCEL_DECLARATION.match(lines[0])):
        return declared[1]
    # The library is shown neither a title nor quoted text: both mislead it, and quotes can stall it.
    top = next((n for n, line in enumerate(lines) if count_named(_ANY_BOUNDARY.split(line), wanted)), 0)
    sample = "\n".join(filter(None, (line.strip(" \r\n") for line in lines[top:])))
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(_QUOTED.sub("x", sample[:_SAMPLE_CHARACTERS]), _SEPARATORS).delimiter
    except csv.Error:
        return usual


def _rows(lines: Iterable[str], separator: str, skipped: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells if cells and (cells[0].strip() or "".join(cells).strip()) else []
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"Line {line} has a stray quote or a huge cell: {error}.") from None


def _packed(names: Names, rows: Sequence[list[str]], lines: Sequence[int], unit: str) -> Chunk:
    cells = pa.array(rows, pa.list_(pa.string())).values
    starts = np.arange(0, len(cells), len(names))
    columns = {name: Cells.of_array(cells.take(starts + place)) for place, name in enumerate(names)}
    return Chunk(columns, np.array(lines), unit)
