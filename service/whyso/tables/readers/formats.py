"""Opens a file, or standard input, with the reader for its format."""

import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import PurePath
from typing import BinaryIO

from whyso.tables.read_options import ReadOptions
from whyso.tables.readers import arff, delimited, excel, json_records, parquet
from whyso.tables.readers.compression import first_bytes, unpack
from whyso.tables.table import Table

STANDARD_INPUT = "-"
READERS = {
    "csv": delimited.read,
    "tsv": delimited.read,
    "excel": excel.read,
    "parquet": parquet.read,
    "arff": arff.read,
    "json": json_records.read,
    "jsonl": json_records.read,
}
_BY_SUFFIX = {
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    ".arff": "arff",
    ".csv": "csv",
}


def format_of(path: str | PurePath) -> str:
    return _BY_SUFFIX.get(PurePath(path).suffix.lower(), "csv")


def is_parquet(file: BinaryIO) -> bool:
    """Hive and others write Parquet files without an extension."""
    # A page's header, or an empty file's schema, follows the four letters.
    return first_bytes(file).startswith(b"PAR1\x15")


@contextmanager
def open_table(source: str, wanted: Collection[str], reading: ReadOptions) -> Iterator[Table]:
    """`wanted` are names that the header is expected to hold."""
    with ExitStack() as stack:

        def scratch() -> BinaryIO:
            return stack.enter_context(tempfile.TemporaryFile())

        file: BinaryIO = sys.stdin.buffer
        if source != STANDARD_INPUT:
            file = stack.enter_context(open(source, "rb"))
        if source == STANDARD_INPUT or not file.seekable():
            # Every reader needs to seek.
            pipe, file = file, scratch()
            shutil.copyfileobj(pipe, file)
        file, name = unpack(file, PurePath(source), scratch, _BY_SUFFIX)
        kind = reading.format or ("parquet" if is_parquet(file) else format_of(name))
        file.seek(0)
        yield READERS[kind](file, wanted, replace(reading, format=kind))
