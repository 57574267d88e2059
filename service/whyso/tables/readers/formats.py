"""Opens a file, or standard input, with the reader for its format."""

import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from whyso.tables.read_options import ReadOptions
from whyso.tables.readers import arff, delimited, excel, json_lines, parquet
from whyso.tables.table import Table

STANDARD_INPUT = "-"
READERS = {
    "csv": delimited.read,
    "tsv": delimited.read,
    "excel": excel.read,
    "parquet": parquet.read,
    "arff": arff.read,
    "jsonl": json_lines.read,
}
_BY_SUFFIX = {
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    ".arff": "arff",
}


def format_of(path: str | Path) -> str:
    return _BY_SUFFIX.get(Path(path).suffix.lower(), "csv")


@contextmanager
def open_table(source: str, wanted: Collection[str], reading: ReadOptions) -> Iterator[Table]:
    """`wanted` are names that the header is expected to hold."""
    kind = reading.format or format_of(source)
    with ExitStack() as stack:
        file: BinaryIO = sys.stdin.buffer
        if source != STANDARD_INPUT:
            file = stack.enter_context(open(source, "rb"))
        if source == STANDARD_INPUT or not file.seekable():
            # Every reader needs to seek.
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, file)
            file.seek(0)
        yield READERS[kind](file, wanted, replace(reading, format=kind))
