"""JSON Lines: one object per line. An absent key is a missing value."""

from collections.abc import Collection, Iterator
from typing import BinaryIO

import orjson

from whyso.errors import InvalidInput
from whyso.schema import Json
from whyso.tables.limits import check_columns
from whyso.tables.names import Names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.text import lines_of
from whyso.tables.table import Table, chunks_of


def read(file: BinaryIO, _wanted: Collection[str], reading: ReadOptions) -> Table:
    encoding = reading.encoding or "utf-8"
    keys: dict[str, object] = {}
    for _, record in _records(file, encoding):
        keys |= record
        check_columns(len(keys))
    if not keys:
        raise InvalidInput("The table is empty: it has no records.")
    names = Names(keys)
    rows = ((number, list(map(record.get, keys))) for number, record in _records(file, encoding))
    return Table(names, chunks_of(names, rows))


def _records(file: BinaryIO, encoding: str) -> Iterator[tuple[int, Json]]:
    for number, line in enumerate(lines_of(file, encoding), start=1):
        if line.isspace():
            continue
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            raise InvalidInput(f"Line {number} is not one JSON object: {error.msg}.") from None
        if not isinstance(record, dict):
            raise InvalidInput(f"Line {number} is not a JSON object; each line must hold one record.")
        yield number, record
