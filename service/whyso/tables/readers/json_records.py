"""JSON: an array of objects, or one object per line. An absent key is a missing value."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any, BinaryIO

import orjson

from whyso.errors import InvalidInput, json_fault
from whyso.tables.limits import check_columns
from whyso.tables.names import Names
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.text import decoded, lines_of
from whyso.tables.table import Table, chunks_of

_OPENING_CHARACTERS = 1024


def read(file: BinaryIO, _wanted: Collection[str], reading: ReadOptions) -> Table:
    encoding = reading.encoding or "utf-8"
    with decoded(file, encoding) as text:
        opening = text.read(_OPENING_CHARACTERS).removeprefix("\ufeff")
        array = _parsed(opening + text.read()) if opening.lstrip().startswith("[") else None
    if array is None:
        return _table(partial(_lines, file, encoding), "line")
    return _table(partial(enumerate, array, 1), "record")


def _table(records: Callable[[], Iterator[tuple[int, Any]]], unit: str) -> Table:
    keys: dict[str, object] = {}
    for number, record in records():
        if not isinstance(record, dict):
            raise InvalidInput(f"{unit.capitalize()} {number} is not a JSON object of names and values.")
        keys |= record
        check_columns(len(keys))
    if not keys:
        raise InvalidInput("The table is empty: it has no records.")
    names = Names(keys)
    rows = ((number, list(map(record.get, keys))) for number, record in records())
    return Table(names, chunks_of(names, rows, unit))


def _parsed(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidInput(f"The file is not one JSON array, at {place}: {json_fault(error)}.") from None


def _lines(file: BinaryIO, encoding: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines_of(file, encoding), start=1):
        try:
            if not line.isspace():
                yield number, orjson.loads(line)
        except orjson.JSONDecodeError as error:
            raise InvalidInput(
                f"Line {number} is not one JSON object: {json_fault(error)}. "
                "A table is an array of objects, or one object per line."
            ) from None
