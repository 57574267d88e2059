"""Parquet."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from whyso.errors import InvalidInput
from whyso.tables.names import Names
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Cells, Chunk, Table, rows_per_chunk

_BUFFER_BYTES = 2**16
_PERIOD = re.compile(r"period\[(.+)\]")


def read(file: BinaryIO, _wanted: Collection[str], reading: ReadOptions) -> Table:
    with _translating_errors():
        parquet = pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        schema = parquet.schema_arrow
    stored = Names(schema.names)
    partition = {key: value for key, value in reading.partition if stored.find(key) is None}
    names = Names([*schema.names, *partition])
    # Parquet itself has no periods, and keeps only categories that are text.
    described = {
        column.get("field_name"): column for column in (schema.pandas_metadata or {}).get("columns", ())
    }
    categorical, periods, types = set(), {}, {}
    for name, field in zip(stored, schema, strict=True):
        in_pandas = described.get(field.name, {})
        if period := _PERIOD.fullmatch(in_pandas.get("numpy_type") or ""):
            periods[name] = period[1]
        else:
            types[name] = field.type
        if period or pa.types.is_dictionary(field.type) or in_pandas.get("pandas_type") == "categorical":
            categorical.add(name)
    chunks = _chunks(parquet, names, periods, partition.values())
    from_path = frozenset(names) - frozenset(stored)
    return Table(names, chunks, categorical=frozenset(categorical), types=types, partition=from_path)


def _chunks(
    parquet: Any, names: Names, periods: dict[str, str], constants: Collection[str | None]
) -> Iterator[Chunk]:
    first = 1
    with _translating_errors():
        for batch in parquet.iter_batches(rows_per_chunk(len(names)), use_threads=False):
            repeated = (pa.repeat(pa.scalar(value, pa.string()), len(batch)) for value in constants)
            columns = {
                name: Cells.of_array(_period_texts(array, periods[name]) if name in periods else array)
                for name, array in zip(names, [*batch.columns, *repeated], strict=True)
            }
            yield Chunk(columns, np.arange(first, first + len(batch)), "row")
            first += len(batch)


def _period_texts(array: Any, frequency: str) -> Any:
    """Periods as pandas writes them to CSV, such as 2024-01 or 2024Q1."""
    import pandas as pd  # Slow to import, and scoring needs it for nothing else.

    ordinals = array.cast(pa.int64()).dictionary_encode()
    try:
        texts = [str(pd.Period(ordinal=value, freq=frequency)) for value in ordinals.dictionary.to_pylist()]
    except ValueError as error:
        raise InvalidInput(f"The file has periods that pandas cannot read: {error}") from None
    return pa.array(texts, pa.string()).take(ordinals.indices)


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        cause = " ".join(str(error).split()).removesuffix(".")
        raise InvalidInput(f"The file cannot be read as Parquet: {cause}.") from None
