"""Parquet."""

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


def read(file: BinaryIO, _wanted: Collection[str], _reading: ReadOptions) -> Table:
    with _translating_errors():
        parquet = pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        schema = parquet.schema_arrow
    names = Names(schema.names)
    types = dict(zip(names, schema.types, strict=True))
    categorical = frozenset(name for name, kind in types.items() if pa.types.is_dictionary(kind))
    return Table(names, _chunks(parquet, names), categorical=categorical, types=types)


def _chunks(parquet: Any, names: Names) -> Iterator[Chunk]:
    first = 1
    with _translating_errors():
        for batch in parquet.iter_batches(rows_per_chunk(len(names)), use_threads=False):
            columns = dict(zip(names, map(Cells.of_array, batch.columns), strict=True))
            yield Chunk(columns, np.arange(first, first + len(batch)), "row")
            first += len(batch)


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        cause = " ".join(str(error).split()).removesuffix(".")
        raise InvalidInput(f"The file cannot be read as Parquet: {cause}.") from None
