"""Arrow's parser, for the stretches of a large CSV file that hold nothing but well-formed records.

It is several times as fast as reading row by row, but tells no line numbers and forgives stray quotes. So it
gets only text on which the two cannot differ.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from whyso.tables.readers.footer import names_a_total
from whyso.tables.readers.header import Header

_SEPARATORS = ("\t", ";", ",", "|")


def regular_columns(block: str, separator: str, header: Header) -> list[Any] | None:
    """The block's cells by column, if each of its lines is one record. Otherwise None."""
    if separator not in _SEPARATORS:
        return None
    text = pa.array([block], pa.large_string())
    cell = rf'("([^"\r\n]|"")*"|[^{separator}\r\n" \x{{feff}}][^{separator}\r\n]*)?'
    if not pc.match_substring_regex(text, rf"^({cell}([{separator}]{cell})*\r?\n)*$")[0].as_py():
        return None
    names = list(map(str, range(len(header.names))))
    try:
        table = csv.read_csv(
            text[0].as_buffer(),
            csv.ReadOptions(use_threads=False, block_size=text.nbytes, column_names=names),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.chunk(0) for column in table.combine_chunks().columns]
    doubtful = (
        _has_sparse_row(columns)
        or _has_row(columns, header.cells)
        or names_a_total([column[-1].as_py() for column in columns])
    )
    return None if doubtful else columns


def _has_sparse_row(columns: Sequence[Any]) -> bool:
    """Such a row may be blank, or a note."""
    filled = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        filled += np.asarray(pc.binary_length(pc.utf8_trim_whitespace(column))) > 0
        if filled.min() >= min(2, len(columns)):
            return False
    return True


def _has_row(columns: Sequence[Any], cells: Sequence[str] | None) -> bool:
    same = np.full(len(columns[0]), cells is not None)
    for column, cell in zip(columns, cells or (), strict=False):
        if same.any():
            same &= np.asarray(pc.equal(column, cell))
    return bool(same.any())
