"""What every reader returns: named columns of cells, one chunk of rows at a time."""

import datetime
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whyso.schema import Floats, Ints, Mask, number_text
from whyso.tables.names import Names

_CELLS_IN_A_CHUNK = 150_000
_TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def rows_per_chunk(width: int) -> int:
    return max(_CELLS_IN_A_CHUNK // max(width, 10), 1)


@dataclass(frozen=True, eq=False)
class Cells:
    """One column of a file. `is_number` marks the cells that the file stores as numbers, not as text."""

    array: Any
    is_number: Mask

    @classmethod
    def of_array(cls, array: Any) -> "Cells":
        kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration
        return cls(array, np.full(len(array), any(kind(array.type) for kind in kinds)))

    @classmethod
    def of_values(cls, values: Sequence[object]) -> "Cells":
        is_number = np.array([type(value) in (int, float) for value in values], dtype=bool)
        return cls(pa.array(map(text_of, values), pa.string()), is_number)

    @classmethod
    def concat(cls, parts: Sequence["Cells"]) -> "Cells":
        return cls(pa.concat_arrays([p.text for p in parts]), np.concatenate([p.is_number for p in parts]))

    @cached_property
    def text(self) -> Any:
        """The cells as Arrow strings, empty where the file has nothing."""
        if pa.types.is_duration(self.array.type):
            # Always seconds, so that the unit of the file cannot change a prediction.
            ticks = self.array.cast(pa.int64()).cast(pa.float64(), safe=False)
            return Cells.of_array(pc.divide(ticks, _TICKS_PER_SECOND[self.array.type.unit])).text
        if pa.types.is_float32(self.array.type) or pa.types.is_float16(self.array.type):
            # Its own shortest text would read back as a slightly different float64.
            return Cells.of_array(self.array.cast(pa.float64())).text
        try:
            text = self.array.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return Cells.of_values(self.array.to_pylist()).array
        if pa.types.is_floating(self.array.type):
            text = pc.replace_substring(text, "nan", "")
        return text.fill_null("")

    def only(self, kept: Mask) -> "Cells":
        return Cells(self.array.filter(kept), self.is_number[kept])


def concatenated(text: Any) -> Any:
    """An array of one string, which is many times quicker to search than its parts."""
    return pc.binary_join(pa.ListArray.from_arrays([0, len(text)], text), "")


def text_of(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case float():
            return "" if math.isnan(value) else number_text(value)
        case datetime.date() | datetime.time() | datetime.timedelta():
            return str(value)
    return msgspec.json.encode(value, enc_hook=str).decode()


@dataclass(frozen=True, eq=False)
class Chunk:
    """`lines` holds the position of each row in the file; `unit` is "line", "row" or "record".

    `weights` are those that the format itself gives to rows, apart from any column.
    """

    columns: dict[str, Cells]
    lines: Ints
    unit: str
    weights: Floats | None = None

    @classmethod
    def of_rows(
        cls, names: Iterable[str], rows: Sequence[Sequence[object]], lines: Sequence[int], unit: str
    ) -> "Chunk":
        columns = map(Cells.of_values, zip(*rows, strict=True))
        return cls(dict(zip(names, columns, strict=True)), np.array(lines), unit)

    @classmethod
    def concat(cls, parts: Sequence["Chunk"]) -> "Chunk":
        columns = {name: Cells.concat([part.columns[name] for part in parts]) for name in parts[0].columns}
        weights = None if parts[0].weights is None else np.concatenate([part.weights for part in parts])
        return cls(columns, np.concatenate([part.lines for part in parts]), parts[0].unit, weights)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def only(self, kept: Mask) -> "Chunk":
        if kept.all():
            return self
        columns = {name: cells.only(kept) for name, cells in self.columns.items()}
        return Chunk(
            columns, self.lines[kept], self.unit, None if self.weights is None else self.weights[kept]
        )


def chunks_of(names: Names, numbered: Iterator[tuple[int, Sequence[object]]], unit: str) -> Iterator[Chunk]:
    """Gathers rows, each given with its position, into chunks."""
    while batch := list(islice(numbered, rows_per_chunk(len(names)))):
        lines, rows = zip(*batch, strict=True)
        yield Chunk.of_rows(names, rows, lines, unit)


@dataclass(frozen=True, eq=False)
class Table:
    """`categorical` names the columns that the file declares as such. No chunk is empty.

    `types` holds the Arrow types of the columns that are not text. `partition` names the columns that
    come from the file's path.
    """

    names: Names
    chunks: Iterator[Chunk]
    separator: str = ","
    categorical: frozenset[str] = frozenset()
    types: dict[str, Any] = field(default_factory=dict)
    partition: frozenset[str] = frozenset()

    @property
    def own_columns(self) -> list[str]:
        return [name for name in self.names if name not in self.partition]
